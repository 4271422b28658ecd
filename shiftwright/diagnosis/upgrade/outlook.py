"""`diagnose upgrade`: the progress of a running upgrade and what holds it, or else a rehearsal of the next one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from shiftwright.diagnosis.drain.on_paper import Turns
from shiftwright.diagnosis.rules.drains import DRAIN_BLOCKED
from shiftwright.diagnosis.rules.pools import NODE_CONFIG_FAILED, NODE_UPDATING, POOL_MEMBERSHIP
from shiftwright.diagnosis.topology import is_master
from shiftwright.diagnosis.triage import Linked, triage
from shiftwright.diagnosis.triage.linking import linked
from shiftwright.diagnosis.upgrade.gates import before_pool, gates, single_node
from shiftwright.diagnosis.upgrade.members import is_failing, is_updating, max_unavailable, members, why_unavailable
from shiftwright.diagnosis.upgrade.progress import progress_of, version_of
from shiftwright.diagnosis.upgrade.refusal import is_running
from shiftwright.diagnosis.upgrade.rehearsal import rehearse
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import dig, name_of
from shiftwright.model.snapshot import Snapshot, Unread

_OWN_IDS = (DRAIN_BLOCKED, NODE_CONFIG_FAILED, NODE_UPDATING, POOL_MEMBERSHIP)
_OWN_KINDS = ("ClusterVersion", "ClusterOperator", "MachineConfigPool")
_NEEDED = ("nodes", resources.CLUSTER_VERSIONS, resources.CLUSTER_OPERATORS, resources.POOLS)


@dataclass(frozen=True)
class Outlook:
    findings: list[Linked]
    upgrade: dict[str, Any] | None  # the running one
    pools: dict[str, dict[str, Any]]
    rehearsal: dict[str, Any] | None  # None while nodes or operators are being updated
    skipped: tuple[str, ...]


def outlook(cluster: Snapshot) -> Outlook:
    seen, lists = triage(cluster), [cluster.attempt(cluster.all, resource) for resource in _NEEDED]
    nodes, versions, operators, pools = ([] if isinstance(one, Unread) else one for one in lists)
    found: list[Finding] = [one.finding for one in lists if isinstance(one, Unread)]
    present = [top for top in seen.findings if any(map(_is_of_upgrades, (top, *(one for _, one in top.beneath()))))]
    running = next((one for one in versions if is_running(cluster, one)), None)
    rehearsal = None
    if nodes and not running and not any(is_updating(node) or is_failing(node) for node in nodes):
        found += (one for version in versions for one in gates(version, operators))
        found += (one for pool in pools for one in before_pool(pool, cluster.once(members)[name_of(pool)]))
        if len(nodes) == 1:
            found.append(single_node(nodes[0]))
        rehearsed = rehearse(cluster, *_stages(cluster, pools, nodes))
        found, rehearsal = found + rehearsed.findings, rehearsed.names
    told = {(one.id, one.about) for one in present}
    added = linked([replace(one, caused_by=()) for one in found if (one.id, one.about) not in told])
    order = (Severity.ERROR, Severity.WARNING, Severity.UNKNOWN, Severity.INFO)
    return Outlook(
        sorted((*present, *added), key=lambda one: order.index(one.severity)),
        running and _upgrade(cluster, running, operators),
        {name_of(pool): _pool(pool, cluster.once(members)[name_of(pool)]) for pool in pools},
        rehearsal,
        tuple(what for what in seen.skipped if "drain" in what),
    )


def _is_of_upgrades(finding: Finding) -> bool:
    return finding.id in _OWN_IDS or (finding.about is not None and finding.about.kind in _OWN_KINDS)


def _stages(cluster: Snapshot, pools: list[Obj], nodes: list[Obj]) -> Iterator[list[Turns]]:
    """The pools that would run, then the paused ones. With no pools, one node at a time, the masters first."""
    if len(nodes) == 1:  # it is not drained
        return
    if not pools:
        ordered = sorted(nodes, key=lambda node: not is_master(node))
        yield [Turns(tuple(name_of(node) for node in ordered if not why_unavailable(node)), 1)]
    stages: dict[bool, list[Turns]] = {False: [], True: []}
    for pool in pools:
        its = cluster.once(members)[name_of(pool)]
        able = tuple(name_of(node) for node in its if not why_unavailable(node))
        at_once = max(1, max_unavailable(pool, len(its)) - (len(its) - len(able)))
        stages[bool(dig(pool, "spec", "paused"))].append(Turns(able, at_once))
    yield from stages.values()


def _upgrade(cluster: Snapshot, version: Obj, operators: list[Obj]) -> dict[str, Any]:
    progress = progress_of(cluster, version)
    return {
        "target": progress.target,
        "installation": progress.is_installation,
        "seconds": progress.started and int((cluster.now - progress.started).total_seconds()),
        "operators": len(operators),
        "operators_updated": sum(version_of(one) == progress.target for one in operators),
        "waits_for": list(progress.awaited),
    }


def _pool(pool: Obj, nodes: list[Obj]) -> dict[str, Any]:
    size = dig(pool, "status", "machineCount", default=len(nodes))
    return {
        "nodes": size,
        "updated": dig(pool, "status", "updatedMachineCount", default=0),
        "max_unavailable": max_unavailable(pool, size),
        "paused": bool(dig(pool, "spec", "paused")),
        "order": list(map(name_of, nodes)),
        "updating": [name_of(node) for node in nodes if is_updating(node) or is_failing(node)],
    }
