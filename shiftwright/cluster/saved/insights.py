"""The archive that the Insights Operator writes. Its folders give the kinds, which many of its objects lack.

The paths and the gatherers' names are those of insights-operator's pkg/gatherers/clusterconfig.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from shiftwright.cluster.saved.files import SavedFile, check_size
from shiftwright.cluster.saved.flavour import flavour_of
from shiftwright.cluster.saved.objects import resource_of
from shiftwright.cluster.saved.oc_get import SavedObjects, by_resource, latest_moment
from shiftwright.model.address import Address, Obj, Source
from shiftwright.model.finding import BadInput
from shiftwright.model.objects import dig
from shiftwright.model.platform import ServedAs
from shiftwright.model.snapshot import Unread, within
from shiftwright.model.sources import SlimPods, VisibleNamespaces


class _Kind(NamedTuple):
    path: str  # a pattern, without .json
    api_version: str
    kind: str
    gatherer: str | None = None  # the one that takes all of them; None where only some are taken


_CONFIG, _MACHINE = "config.openshift.io/v1", "machine.openshift.io/v1beta1"
_POOLS = "machineconfiguration.openshift.io/v1"
_KINDS = (
    _Kind("config/node/[^/]+", "v1", "Node", "nodes"),
    _Kind("config/version", _CONFIG, "ClusterVersion", "version"),
    _Kind("config/clusteroperator/[^/]+", _CONFIG, "ClusterOperator", "operators"),
    _Kind("config/infrastructure", _CONFIG, "Infrastructure", "infrastructures"),
    _Kind("config/proxy", _CONFIG, "Proxy", "proxies"),
    _Kind("config/schedulers/[^/]+", _CONFIG, "Scheduler", "schedulers"),
    _Kind("config/machineconfigpools/[^/]+", _POOLS, "MachineConfigPool", "machine_config_pools"),
    _Kind("config/machines/.+", _MACHINE, "Machine", "machines"),
    _Kind("machinesets/.+", _MACHINE, "MachineSet", "machine_sets"),
    _Kind("config/machinehealthchecks/.+", _MACHINE, "MachineHealthCheck", "machine_healthchecks"),
    _Kind("config/storage/storageclasses/[^/]+", "storage.k8s.io/v1", "StorageClass", "storage_classes"),
    _Kind("config/pod/[^/]+/[^/]+", "v1", "Pod"),
    _Kind("events/[^/]+", "v1", "Event"),
)
_MARK = re.compile(r"(.*/)?config/(?:node|clusteroperator)/[^/]+\.json")
_REPORTS = "insights-operator/gathers.json"
_GATHER = "Take a must-gather, which holds more: oc adm must-gather"


def insights_roots(files: Sequence[SavedFile]) -> list[str]:
    """The folder of each unpacked Insights archive among the files: empty, or with a slash at its end."""
    names = {file.name for file in files}
    roots = {found[1] or "" for name in names if (found := _MARK.fullmatch(name))}
    return sorted(root for root in roots if names & {f"{root}config/id", f"{root}config/version.json", root + _REPORTS})


class Insights(SavedObjects):
    def __init__(self, files: Sequence[SavedFile], root: str) -> None:
        inside = {file.name.removeprefix(root): file for file in files if file.name.startswith(root)}
        errors = _errors_by_gatherer(inside.get(_REPORTS))
        self._found: dict[str, list[Obj]] = {}
        self._faults: dict[str, list[str]] = {}
        whole: dict[str, list[Obj]] = {}
        for kind in _KINDS:
            resource = resource_of(kind.api_version, kind.kind)
            its = [file for name, file in inside.items() if re.fullmatch(rf"{kind.path}\.json", name)]
            check_size(its, f"What was gathered of {resource}")
            faults = self._faults[resource] = list(errors.get(kind.gatherer or "", ()))
            objects = (("", obj) for file in its for obj in _objects_in(file, kind, faults))
            found = self._found[resource] = by_resource(objects).get(resource, [])
            if kind.gatherer and not faults and (found or kind.gatherer in errors):
                whole[resource] = found
        platform = flavour_of(self._found)
        super().__init__(latest_moment(self._found) or datetime.now(UTC), whole, platform)
        for kind in _KINDS:
            if whole.get(resource := resource_of(kind.api_version, kind.kind)) == []:
                self.record(ServedAs(resource), kind.api_version)
        # The pods are judged one by one. No rule may count on their being all.
        pods = self._found["pods"]
        namespaces = sorted({str(pod["metadata"].get("namespace")) for pod in pods})
        self.record(VisibleNamespaces(), namespaces)
        for namespace in namespaces:
            self.record(SlimPods(namespace), within(Address("pods", namespace), pods))
        self.left_out = ("what an Insights archive lacks: most pods, and all workloads, Secrets and whole CSRs",)

    def collected(self, resource: str) -> list[Obj]:
        return self._found.get(resource, [])

    def _unread(self, source: Source[Any]) -> Unread:
        unread = super()._unread(source)
        if not isinstance(source, Address | ServedAs):
            return unread
        summary = ": ".join([unread.finding.summary, *self._faults.get(source.resource, [])[:1]])[:400]
        return Unread(replace(unread.finding, summary=summary, fix=_GATHER))


def _errors_by_gatherer(reports: SavedFile | None) -> dict[str, list[str]]:
    """For each gatherer that ran. A record that was dropped for the archive's size is an error too."""
    errors = {}
    for _, document in reports.documents() if reports else ():
        listed = dig(document, "status_reports")
        for report in listed if isinstance(listed, list) else ():
            said = dig(report, "errors") or dig(report, "panic") or []
            name = str(dig(report, "name")).removeprefix("clusterconfig/")
            errors[name] = [*map(str, said if isinstance(said, list) else [said])]
    return errors


def _objects_in(file: SavedFile, kind: _Kind, faults: list[str]) -> list[Obj]:
    """What is wrong with the file is added to `faults`."""
    typed = {"apiVersion": kind.api_version, "kind": kind.kind}
    try:
        documents = [(place, typed | obj) for place, document in file.documents() for obj in _items(document, kind)]
        objects = [obj for found in by_resource(documents).values() for obj in found]
    except BadInput as bad:
        faults.append(bad.finding.summary)
        return []
    if not objects:
        faults.append(f"{file.place} holds no {kind.kind}")
    return objects


def _items(document: Any, kind: _Kind) -> Iterator[Obj]:
    """Events are cut to their time, type, reason and message: they have no name and no object."""
    if kind.kind != "Event":
        yield from [document] if isinstance(document, dict) else []
    elif isinstance(events := dig(document, "items"), list):
        for number, event in enumerate(one for one in events if isinstance(one, dict)):
            yield event | {"metadata": {"name": str(number), "namespace": event.get("namespace")}}
