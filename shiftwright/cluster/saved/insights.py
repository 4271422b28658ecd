"""The archive that the Insights Operator writes. Its folders give the kinds, which many of its objects lack.

The paths and the gatherers' names are those of insights-operator's pkg/gatherers/clusterconfig.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from shiftwright.cluster.saved.files import SavedFile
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


MAX_BYTES = 128 * 2**20  # of all its JSON files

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
        _check_size([file for name, file in inside.items() if name.endswith(".json")])
        reports = _reports_by_gatherer(inside.get(_REPORTS))
        self._found: dict[str, list[Obj]] = {}
        self._faults: dict[str, list[str]] = {}
        whole: dict[str, list[Obj]] = {}
        for kind in _KINDS:
            resource = resource_of(kind.api_version, kind.kind)
            its = [file for name, file in inside.items() if re.fullmatch(rf"{kind.path}\.json", name)]
            report = reports.get(kind.gatherer or "")
            faults = self._faults[resource] = _errors_in(report)
            if not its and dig(report, "records_count"):
                faults.append(f"the files that the gatherer {kind.gatherer} wrote are not in the archive")
            objects = (("", obj) for file in its for obj in _objects_in(file, kind, faults))
            found = self._found[resource] = by_resource(objects).get(resource, [])
            if kind.gatherer and not faults and (found or report):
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


def _check_size(files: Sequence[SavedFile]) -> None:
    if sum(file.size for file in files) > MAX_BYTES:
        largest = max(files, key=lambda file: file.size).place
        summary = f"The JSON files of the Insights archive are over the limit of {MAX_BYTES >> 20} MiB"
        raise BadInput(largest, summary, "Take out what was added to it, or get it again.", [f"The largest: {largest}"])


def _reports_by_gatherer(reports: SavedFile | None) -> dict[str, Any]:
    """For each gatherer that ran."""
    lists = (dig(document, "status_reports") for _, document in (reports.documents() if reports else ()))
    each = (report for listed in lists if isinstance(listed, list) for report in listed)
    return {str(dig(report, "name")).removeprefix("clusterconfig/"): report for report in each}


def _errors_in(report: Any) -> list[str]:
    """A record that was dropped for the archive's size is an error too."""
    said = dig(report, "errors") or dig(report, "panic") or []
    return [*map(str, said if isinstance(said, list) else [said])]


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
