"""What a snapshot may hold. Where a secret could go by any name, only what the rules read is kept."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from shiftwright.cluster.saved.redact_hosts import host_answers
from shiftwright.diagnosis.hosts import NAME_VARIABLES
from shiftwright.inventory.model import Inventory, Login, Place, Setting
from shiftwright.model.address import Address, Source
from shiftwright.model.redaction import redact, redact_finding
from shiftwright.model.secret_values import HIDDEN
from shiftwright.model.sources import SlimPods
from shiftwright.probes.probe import Probe

_DROPPED = frozenset(
    {"data", "binaryData", "stringData", "managedFields", "images", "env", "args", "command", "lifecycle"}
    | {"livenessProbe", "readinessProbe", "startupProbe", "volumeAttributes", "options", "parameters", "hooks"}
)
_LABELS = frozenset({"labels", "matchLabels"})
_PLATFORMS_OWN = re.compile(r"(kubernetes\.io|openshift\.io|k8s\.io|argoproj\.io|helm\.sh)/|^deprecated\.daemonset\.")
_COPY_OF_AN_OBJECT = re.compile(r"last-applied|encoded-|original-|token-secret|description|change-cause")


def without_secrets(answers: Mapping[Source[Any], Any]) -> dict[Source[Any], Any]:
    kept = dict(answers)
    by_host: dict[str, dict[Probe[Any], Any]] = {}
    for source, answer in answers.items():
        if isinstance(source, Address | SlimPods):
            kept[source] = _bare(answer)
        elif isinstance(source, Probe):
            by_host.setdefault(source.host, {})[source] = answer
        elif isinstance(answer, Inventory):
            kept[source] = _hosts_only(answer)
    for probed in by_host.values():
        kept.update(host_answers(probed).items())
    return kept


def _bare(value: Any, key: str = "") -> Any:
    if isinstance(value, str):
        return _text(key, value)
    if isinstance(value, list):
        return [_bare(item) for item in value]
    if not isinstance(value, dict) or key in _LABELS or key == "nodeSelector":
        return value
    if key == "annotations":
        return {name: _text(name, text) if _is_read(name) else HIDDEN for name, text in value.items()}
    return {name: _bare(inner, name) for name, inner in value.items() if name not in _DROPPED}


def _is_read(annotation: str) -> bool:
    return bool(_PLATFORMS_OWN.search(annotation)) and not _COPY_OF_AN_OBJECT.search(annotation)


@lru_cache(maxsize=4096)
def _text(key: str, text: str) -> Any:
    return redact({key: text})[key]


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
