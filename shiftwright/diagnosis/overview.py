"""The cluster at a glance: its findings, its upgrade, and the state of each operator, pool and node.

It asks only for what the rules ask for, so it costs no request of its own.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from shiftwright.diagnosis.extensions.firing import PLATFORM_ALERTS, counts, severity_of
from shiftwright.diagnosis.namespaces import readable
from shiftwright.diagnosis.operators import OperatorState, operator_state
from shiftwright.diagnosis.pools import PoolState, pool_state
from shiftwright.diagnosis.triage import Triage, triage
from shiftwright.diagnosis.triage.run import RULE_FAILED
from shiftwright.diagnosis.upgrade.progress import progress_of, version_of
from shiftwright.diagnosis.upgrade.refusal import is_running
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.finding import Severity
from shiftwright.model.ids import NO_KUBECONFIG
from shiftwright.model.objects import dig, holds, name_of
from shiftwright.model.platform import Flavour, running_version
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import FiringAlerts

_PRESSURES = ("MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable", "OutOfDisk")
_POOL_SEVERITIES = {PoolState.DEGRADED: Severity.ERROR, PoolState.UNKNOWN: Severity.UNKNOWN, PoolState.UPDATED: None}


@dataclass(frozen=True)
class Member:
    """One operator, pool, node or alert."""

    name: str
    state: str
    severity: Severity | None = None  # None for healthy and at rest; INFO for healthy and changing
    progress: str = ""  # of a pool: how many of its nodes are updated, as in "1/4"

    @property
    def is_healthy(self) -> bool:
        return self.severity in (None, Severity.INFO)


Members = tuple[Member, ...] | None
"""None if they could not be read."""


@dataclass(frozen=True)
class Upgrade:
    is_installation: bool
    updated: int  # operators at the new version
    operators: int
    stalled_since: float | None  # in seconds since the epoch
    is_failing: bool


@dataclass(frozen=True)
class Overview:
    triage: Triage
    members: dict[str, Members]  # by the plural noun; without those that this cluster does not have
    version: str | None  # of OpenShift 4
    target: str | None  # of an upgrade under way
    upgrade: Upgrade | None
    gaps: frozenset[Hashable]  # the sources that could not be read, and the rules that failed


def overview(cluster: Snapshot, namespace: str | None = None) -> Overview:
    seen = triage(cluster, namespace)
    failed = {one.subject for one in seen.findings if one.id == RULE_FAILED}
    members, version, target, upgrade = {}, None, None, None
    try:
        members = dict(_members(cluster, namespace))
        for one in readable(cluster, resources.CLUSTER_VERSIONS):
            version = running_version(one)
            if is_running(cluster, one):
                target, upgrade = _upgrade(cluster, one)
    except (TypeError, KeyError, AttributeError, ValueError):  # an edited object, which the rules report
        members = dict.fromkeys(members or ["nodes"])
    gaps = frozenset({*cluster.unread, *failed, *{PLATFORM_ALERTS}.intersection(seen.skipped)})
    return Overview(seen, members, version, target, upgrade, gaps)


def _members(cluster: Snapshot, namespace: str | None) -> Iterator[tuple[str, Members]]:
    platform = cluster.attempt(lambda: cluster.platform)
    is_4 = not isinstance(platform, Unread) and platform.flavour is Flavour.OPENSHIFT4
    lists: dict[str, tuple[str, Callable[[Obj], Member]]] = {
        "operators": (resources.CLUSTER_OPERATORS, _operator),
        "pools": (resources.POOLS, _pool),
        "nodes": ("nodes", _node),
    }
    for noun, (resource, member) in lists.items():
        if not isinstance(objects := cluster.attempt(cluster.all, resource), Unread):
            if objects:
                yield noun, tuple(map(member, objects))
        elif objects.finding.id != NO_KUBECONFIG and (is_4 or noun == "nodes"):
            yield noun, None
    if not is_4:
        return
    if isinstance(firing := cluster.attempt(cluster.read, FiringAlerts()), Unread):
        yield "alerts", None
    else:
        near = (one for one in firing if counts(one, namespace))
        yield "alerts", tuple(Member(one["labels"]["alertname"], "firing", severity_of(one)) for one in near)


def _operator(operator: Obj) -> Member:
    name, state = name_of(operator), operator_state(operator)
    if state is not OperatorState.HEALTHY:
        return Member(name, state.name.title(), Severity.UNKNOWN if state is OperatorState.UNKNOWN else Severity.ERROR)
    return Member(name, "Progressing", Severity.INFO) if holds(operator, "Progressing") else Member(name, "Available")


def _pool(pool: Obj) -> Member:
    state = pool_state(pool)
    updated, size = (dig(pool, "status", key, default=0) for key in ("updatedMachineCount", "machineCount"))
    return Member(name_of(pool), state.name.title(), _POOL_SEVERITIES.get(state, Severity.INFO), f"{updated}/{size}")


def _node(node: Obj) -> Member:
    fault = next((kind for kind in _PRESSURES if holds(node, kind)), None) if holds(node, "Ready") else "NotReady"
    return Member(name_of(node), fault or "Ready", Severity.ERROR if fault else None)


def _upgrade(cluster: Snapshot, version: Obj) -> tuple[str, Upgrade]:
    progress, operators = progress_of(cluster, version), readable(cluster, resources.CLUSTER_OPERATORS)
    return progress.target, Upgrade(
        progress.is_installation,
        sum(version_of(one) == progress.target for one in operators),
        len(operators),
        progress.moved.timestamp() if progress.is_stalled and progress.moved else None,
        holds(version, "Failing"),
    )
