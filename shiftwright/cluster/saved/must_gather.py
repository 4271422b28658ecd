"""The folders that `oc adm inspect` writes, which are also the core of a must-gather.

The layout is that of dirPathForInfo and gatherNamespaceData in oc's pkg/cli/admin/inspect. A list is one file
`RESOURCE.yaml`, and single objects are `RESOURCE/NAME.yaml`. Single objects may be only those that an operator
calls related, so they prove nothing about the rest. A file is parsed when a rule first asks for its resource.
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from shiftwright.cluster.saved.files import SavedFile, check_size
from shiftwright.cluster.saved.flavour import flavour_of
from shiftwright.cluster.saved.oc_get import SavedObjects, by_resource, latest_moment
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj, Source
from shiftwright.model.finding import BadInput, Finding, Severity
from shiftwright.model.ids import NOT_COLLECTED
from shiftwright.model.objects import annotations_of, dig, moment, name_of, qualified_name
from shiftwright.model.platform import ServedAs
from shiftwright.model.snapshot import Unread, within
from shiftwright.model.sources import VisibleNamespaces
from shiftwright.text import quote, some

T = TypeVar("T")

_OBJECTS = re.compile(
    r"(?:^|/)(?:cluster-scoped-resources|namespaces/(?P<namespace>[^/]+))/"
    r"(?P<group>core|apps|batch|policy|autoscaling|[^/]+\.[^/]+)/(?P<plural>[a-z0-9]+)(?P<single>/[^/]+)?\.(?:yaml|json)$"
)
_NAMESPACE = re.compile(r"(?:^|/)namespaces/([^/]+)/\1\.yaml$")
_POD = re.compile(r"(?:^|/)namespaces/([^/]+)/pods/([^/]+)/\2\.yaml$")
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\S* ([+-]\d{4})")  # as Go prints a time

_OPERATORS, _VERSIONS = resources.CLUSTER_OPERATORS, resources.CLUSTER_VERSIONS
_REQUESTS, _API_SERVICES = resources.CSRS, "apiservices.apiregistration.k8s.io"
# must-gather's script asks for all of these in one command, which writes nothing for a kind that has no objects.
_ASKED_TOGETHER = ("nodes", _REQUESTS, "persistentvolumes", "storageclasses.storage.k8s.io")
# Operators relate these groups whole. Each is served where its ClusterOperator exists.
_OPERATOR_OF = {"machine.openshift.io": "machine-api", "machineconfiguration.openshift.io": "machine-config"}
_OLM = "operators.coreos.com"  # asked for in every namespace
_TAKEN_WHOLE: tuple[str, ...] = (
    *_OPERATOR_OF,
    "config.openshift.io",
    "operator.openshift.io",
    "apiregistration.k8s.io",
)
_TAKEN_WHOLE += ("admissionregistration.k8s.io", _OLM)
_COPIED_CSV = re.compile(r"^    olm\.copiedFrom: ", re.MULTILINE)


class _Filed(NamedTuple):
    resource: str
    namespace: str | None
    is_whole: bool  # whether it shows that nothing of the resource was left out there
    file: SavedFile


def gathered(files: Sequence[SavedFile]) -> "Gathered | None":
    """The must-gather in the files; None if they are laid out in any other way."""
    filed = [one for file in files if file.content is not None and (one := _filed(file))]
    resources: dict[str, set[str]] = {}
    for one in filed:
        if found := _OBJECTS.search(one.file.name):
            resources.setdefault(one.file.name[: found.start()], set()).add(one.resource)
    if not (roots := tuple(resources)):
        return None
    # The folders of plug-in images add to the main one. Two main ones are of different times or clusters.
    if len(whole := sorted(root for root in roots if resources[root] >= {"nodes", _OPERATORS, _VERSIONS})) > 1:
        summary = f"There are {len(whole)} must-gathers here, which cannot be read as one: {some(whole)}"
        raise BadInput("--from", summary, "Name the folder of one of them.")
    stamps = (_TIMESTAMP.findall(file.text()) for file in files if file.name.rpartition("/")[2] == "timestamp")
    gather = Gathered(filed, [when for found in stamps for parts in found if (when := moment("".join(parts)))])
    gather.skipped = [file.name for file in files if not file.name.startswith(roots) and file.holds_objects]
    return gather


def _filed(file: SavedFile) -> _Filed | None:
    if pod := _POD.search(file.name):
        return _Filed("pods", pod[1], True, file)
    if _NAMESPACE.search(file.name):
        return _Filed("namespaces", None, False, file)
    if not (found := _OBJECTS.search(file.name)):
        return None
    resource = found["plural"] if found["group"] == "core" else f"{found['plural']}.{found['group']}"
    is_whole = not found["single"] or found["group"] in _TAKEN_WHOLE or resource in _ASKED_TOGETHER
    return _Filed(resource, found["namespace"], is_whole, file)


def _inspected(one: _Filed) -> str | None:
    """The namespace whose workloads were gathered, as this file shows. OLM's objects are taken from every namespace."""
    if own := _NAMESPACE.search(one.file.name):
        return own[1]
    return one.namespace if one.is_whole and Address(one.resource).group in ("", "apps") else None


class Gathered(SavedObjects):
    def __init__(self, filed: Sequence[_Filed], stamps: Sequence[datetime]) -> None:
        self._filed: dict[str, list[_Filed]] = {}
        for one in filed:
            self._filed.setdefault(one.resource, []).append(one)
        self._parsed: dict[tuple[str, str | None, str], list[Obj]] = {}
        self._damage: dict[tuple[str, str | None], Finding] = {}
        telling = {name: self.collected(name) for name in ("nodes", "namespaces", "pods", _OPERATORS, _VERSIONS)}
        telling["configmaps"] = self._in("configmaps", "kube-public")
        now = max(filter(None, [*stamps, latest_moment(telling)]), default=None) or datetime.now(UTC)
        super().__init__(now, {}, flavour_of({resource: telling.get(resource, []) for resource in self._filed}))
        self.namespaces = sorted({name for one in filed if (name := _inspected(one))})
        self.record(VisibleNamespaces(), self.namespaces)
        self.left_out = (f"any namespace but the {len(self.namespaces)} gathered",)

    def read(self, source: Source[T]) -> T:
        if isinstance(source, ServedAs) and (source.resource in self._filed or self._is_known_empty(source.resource)):
            versions = (obj["apiVersion"] for obj in self.collected(source.resource))
            self.record(source, next(versions, f"{Address(source.resource).group}/v1".lstrip("/")))
        return super().read(source)

    def collected(self, resource: str, word: str = "") -> list[Obj]:
        """With a word, objects that do not hold it may be left out."""
        filed = self._filed.get(resource, [])
        if unparsed := [one.file for one in filed if (resource, one.namespace, word) not in self._parsed]:
            check_size((file for file in unparsed if not _POD.search(file.name)), f"What was gathered of {resource}")
        namespaces = sorted({one.namespace for one in filed}, key=lambda name: name or "")
        return [obj for namespace in namespaces for obj in self._in(resource, namespace, word)]

    def resources(self) -> list[str]:
        return list(self._filed)

    def _in(self, resource: str, namespace: str | None, word: str = "") -> list[Obj]:
        if (resource, namespace, word) not in self._parsed:
            filed = [one for one in self._filed.get(resource, []) if one.namespace == namespace]
            # Each pod is there twice, and one list is parsed more quickly than its many files.
            if any(one.file.name.endswith("/core/pods.yaml") for one in filed):
                filed = [one for one in filed if not _POD.search(one.file.name)]
            check_size((one.file for one in filed), f"What was gathered of {resource}")
            objects = by_resource(("", obj) for one in filed for obj in self._objects_in(one, word)).get(resource, [])
            self._parsed[resource, namespace, word] = sorted(objects, key=qualified_name)
        return self._parsed[resource, namespace, word]

    def _objects_in(self, one: _Filed, word: str) -> list[Obj]:
        try:
            if "/clusterserviceversions/" in one.file.name and _COPIED_CSV.search(one.file.text()):
                return []  # there is a large one in every namespace
            documents = [(place, document) for place, document in one.file.documents(word) if document]
            if not documents:
                raise BadInput(one.file.place, f"{one.file.place} is empty", "")
            return by_resource(documents).get(one.resource, [])
        except BadInput as bad:
            if word:  # so that the message counts the lines and items of the whole file
                return self._objects_in(one, "")
            why = Finding(NOT_COLLECTED, Severity.UNKNOWN, one.file.place, bad.finding.summary, (), "Gather it again.")
            self._damage[one.resource, one.namespace] = why
            return []

    def _objects(self, address: Address) -> list[Obj]:
        if address not in self._answers and address not in self._assumed and not self._is_foreign(address.resource):
            resource, namespace = address.resource, address.namespace
            if namespace:
                near = self._in(resource, namespace) + self._in(resource, None)
            else:  # events are half of what the rules read, and few have the reason that is asked for
                reason = re.fullmatch(r"reason=([A-Za-z]{6,})", address.fields or "")  # too long for true or null
                near = self.collected(resource, reason[1] if reason else "")
            objects = within(address, near)
            if not (address.name and objects):
                self._require_whole(address)
            self.record(address, objects)
        return super()._objects(address)

    def _require_whole(self, address: Address) -> None:
        for (resource, namespace), why in self._damage.items():
            if resource == address.resource and address.namespace in (None, namespace):
                raise Unread(why)
        whole = {one.namespace for one in self._filed.get(address.resource, ()) if one.is_whole}
        everywhere = () if address.group in _TAKEN_WHOLE else self.namespaces
        lacking = [name for name in ([address.namespace] if address.namespace else everywhere) if name not in whole]
        if address.group == _OLM and f"operatorgroups.{_OLM}" in self._filed:
            lacking = []
        if not (None in whole or (whole and not lacking) or self._is_known_empty(address.resource)):
            where = " ".join(quote(f"ns/{name}") for name in lacking[:5]) if whole else address.resource
            fix = f"Gather it too: oc adm inspect {where}"
            raise Unread(Finding(NOT_COLLECTED, Severity.UNKNOWN, str(address), f"Not collected: {address}", (), fix))

    def _is_known_empty(self, resource: str) -> bool:
        if resource in self._filed or not (self.collected(_OPERATORS) and self.collected("nodes")):
            return False
        if Address(resource).group == _OLM:
            return f"operatorgroups.{_OLM}" in self._filed
        has_machines = any("machine.openshift.io/machine" in annotations_of(node) for node in self.collected("nodes"))
        if Address(resource).group == "machine.openshift.io":
            return "openshift-machine-api" in self.namespaces and not has_machines
        return resource in _ASKED_TOGETHER

    def _is_foreign(self, resource: str) -> bool:
        group = Address(resource).group
        if any(Address(filed).group == group for filed in self._filed):
            return False
        services = {dig(service, "spec", "group", default="") for service in self.collected(_API_SERVICES)}
        if "apps" in services:  # no operator relates that one, so all of them were asked for
            return group not in services
        if group in _OPERATOR_OF and (operators := self.collected(_OPERATORS)):
            marked = any(key.startswith(group) for node in self.collected("nodes") for key in annotations_of(node))
            return not marked and _OPERATOR_OF[group] not in map(name_of, operators)
        return super()._is_foreign(resource)
