"""What a snapshot may hold of API objects and the inventory: the fields that the rules declare, without secrets."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from shiftwright.diagnosis.hosts import NAME_VARIABLES
from shiftwright.diagnosis.triage.rule import needs_of
from shiftwright.inventory.model import Inventory, Login, Place, Setting, TheInventory
from shiftwright.model.address import Address, Obj
from shiftwright.model.needs import METADATA, FieldTree, field_tree, paths_of
from shiftwright.model.redaction import redact, redact_finding
from shiftwright.model.secret_values import HIDDEN
from shiftwright.model.settings import only_address
from shiftwright.model.sources import POD_FIELDS, UNBOUND_POD_FIELDS, SlimPods

Path = tuple[str, ...]

# A secret may stand in these under any name, or they are large. A rule that needs one has to name it in a field.
_ONLY_IF_NAMED = frozenset(
    {"data", "binaryData", "stringData", "managedFields", "images", "env", "args", "command", "lifecycle"}
    | {"livenessProbe", "readinessProbe", "startupProbe", "volumeAttributes", "options", "parameters", "hooks"}
    | {"httpHeaders"}
)
_LABELS = frozenset({"labels", "matchLabels", "nodeSelector"})
_PLATFORMS_OWN = re.compile(r"(kubernetes\.io|openshift\.io|k8s\.io|argoproj\.io|helm\.sh)/|^deprecated\.daemonset\.")
_COPY_OF_AN_OBJECT = re.compile(r"last-applied|encoded-|original-|token-secret|description|change-cause")


def redact_objects(answers: Mapping[Address | SlimPods, list[Obj]]) -> dict[Address | SlimPods, list[Obj]]:
    """The objects, cut to their declared fields. A resource that no rule declares is left out."""
    resources = {source: "pods" if isinstance(source, SlimPods) else source.resource for source in answers}
    return {
        source: _cut(answers[source], *_declared(resource), ())
        for source, resource in resources.items()
        if needs_of(resource)
    }


def is_saved_unnamed(path: Path) -> bool:
    """Whether the last key is saved when a field names only something above it."""
    if path[-2:-1] == ("annotations",):
        return bool(_PLATFORMS_OWN.search(path[-1])) and not _COPY_OF_AN_OBJECT.search(path[-1])
    return path[-1] not in _ONLY_IF_NAMED or not _LABELS.isdisjoint(path[:-1])


@cache
def _declared(resource: str) -> tuple[FieldTree, frozenset[Path]]:
    """The fields to keep, and every path that one of them spells out."""
    fields = [*METADATA, *(field for need in needs_of(resource) for field in need.fields)]
    if resource == "pods":
        fields += [*POD_FIELDS, *UNBOUND_POD_FIELDS]
    paths = [path for field in fields for path in paths_of(field)]
    return field_tree(fields), frozenset(path[: end + 1] for path in paths for end in range(len(path)))


def _cut(value: Any, tree: FieldTree | None, named: frozenset[Path], path: Path) -> Any:
    if isinstance(value, str):
        return _text(path[-1], value)
    if isinstance(value, list):
        return [_cut(item, tree, named, path) for item in value]
    if not isinstance(value, dict) or (path and path[-1] in _LABELS):
        return value
    kept = {}
    for key, inner in value.items():
        if tree is None or key in tree or "*" in tree:
            if is_saved_unnamed(below := (*path, key)) or below in named:
                kept[key] = _cut(inner, tree and tree.get(key), named, below)
            elif path[-1:] == ("annotations",):
                kept[key] = HIDDEN
    if path[-1:] == ("env",) and "value" in kept:
        kept["value"] = only_address(str(value.get("name")), str(value["value"]))
    return kept


@lru_cache(maxsize=4096)
def _text(key: str, text: str) -> Any:
    return redact({key: text})[key]


def redact_inventory(answers: Mapping[TheInventory, Inventory | None]) -> dict[TheInventory, Inventory | None]:
    return {source: inventory and _hosts_only(inventory) for source, inventory in answers.items()}


def _hosts_only(inventory: Inventory) -> Inventory:
    """Its groups, its findings, and the names that tie a host to a Node."""

    def names(host: str) -> dict[str, Setting]:
        values = {name: inventory.value(host, name) for name in NAME_VARIABLES}
        return {name: Setting(name, value, Place("")) for name, value in values.items() if isinstance(value, str)}

    return replace(
        inventory,
        logins={host: Login(login.address, connection=login.connection) for host, login in inventory.logins.items()},
        settings={host: names(host) for host in inventory.hosts},
        findings=tuple(map(redact_finding, inventory.findings)),
    )
