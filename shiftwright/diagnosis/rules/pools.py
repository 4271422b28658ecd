"""MachineConfigPools that are degraded, paused or stalled, and the updates of their nodes."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.conditions import earliest, said_by, words_of
from shiftwright.diagnosis.edits import EDITS, edited_at, last_edit
from shiftwright.diagnosis.ids import POOL_DEGRADED, POOL_PAUSED
from shiftwright.diagnosis.namespaces import readable
from shiftwright.diagnosis.pools import PoolState, degraded_conditions, has_pending_config, pool_state
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.diagnosis.upgrade import members as nodes_of
from shiftwright.diagnosis.upgrade.members import POOLS, failures, members, noted, pools_of
from shiftwright.diagnosis.upgrade.messages import clause, node_failure
from shiftwright.diagnosis.upgrade.progress import awaited_operators
from shiftwright.diagnosis.upgrade.refusal import is_running
from shiftwright.diagnosis.upgrade.rendering import MACHINE_CONFIGS, render_failure
from shiftwright.diagnosis.upgrade.stalled_pool import stalled
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Remedy, Severity, declare
from shiftwright.model.needs import watch
from shiftwright.model.objects import condition, dig, holds, name_of, since
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, quote, some

POOL_MEMBERSHIP = declare("pool-membership", "A node is in two custom pools or in none, so none updates it.")
NODE_CONFIG_FAILED = declare("node-config-failed", "The machine-config daemon cannot apply a node's configuration.")
NODE_UPDATING = declare("node-updating", "The machine-config operator is draining or rebooting a node, and is on time.")


@rule(Layer.OPERATORS, POOLS, watch(resources.POOLS, EDITS), needs.NODES, needs.VERSIONS, MACHINE_CONFIGS)
def pools(cluster: Snapshot) -> Iterator[Finding]:
    for pool in cluster.all(resources.POOLS):
        nodes = cluster.once(members)[name_of(pool)]
        if holds(pool, "RenderDegraded"):
            summary, evidence, fix = render_failure(cluster, pool)
            finding = Finding(POOL_DEGRADED, Severity.ERROR, name_of(pool), summary, evidence, fix)
            about, began = Ref.of("MachineConfigPool", pool), since(pool, "RenderDegraded")
            yield replace(finding, about=about, since=began, breaks=(links.ANY_POOL,))
        elif pool_state(pool) is PoolState.DEGRADED:
            yield _degraded(pool, nodes)
        elif not dig(pool, "spec", "paused"):
            yield from stalled(cluster, pool, nodes)
        if dig(pool, "spec", "paused"):
            yield from _paused(cluster, pool)


@rule(Layer.NODES, needs.NODES, POOLS)
def node_updates(cluster: Snapshot) -> Iterator[Finding]:
    """Find the nodes that are being updated as planned, those that fail to be, and those that no pool updates."""
    nodes, all_pools = readable(cluster, "nodes"), readable(cluster, resources.POOLS)
    if names := [name_of(one) for one in nodes if nodes_of.is_updating(one) and nodes_of.is_on_time(one, cluster.now)]:
        summary = f"The machine-config operator is updating {some(names, 3)}: a drain and a reboot are expected"
        finding = Finding(NODE_UPDATING, Severity.INFO, some(names, 3), summary, about=Ref("Node", names[0]))
        yield replace(finding, is_planned=True, breaks=tuple(map(links.planned_reboot, names)))
    yield from _failing_nodes(cluster)
    misplaced: dict[tuple[str, ...], list[str]] = {}
    for node in nodes if all_pools else ():
        if len(its := pools_of(node, all_pools)) > 1 or (not its and noted(node, "currentConfig")):
            misplaced.setdefault(tuple(its), []).append(name_of(node))
    for both, names in misplaced.items():
        if both or {"master", "worker"} <= set(map(name_of, all_pools)):  # else only some pools were saved
            yield _misplaced(names, both)


def _degraded(pool: Obj, nodes: list[Obj]) -> Finding:
    name, kinds = name_of(pool), degraded_conditions(pool)
    message = next(filter(None, (condition(pool, kind).get("message") for kind in kinds)), "")
    named = [*words_of([message]), *(name_of(node) for node in nodes if nodes_of.is_failing(node))]
    return Finding(
        POOL_DEGRADED,
        Severity.ERROR,
        name,
        f"MachineConfigPool {name} is degraded, so its nodes get no new configuration",
        (f"{kinds[0]}=True: {clause(message, 300)}",) if message else said_by(pool, *kinds),
        None if holds(pool, "NodeDegraded") else f"oc describe mcp {quote(name)}",
        about=Ref.of("MachineConfigPool", pool),
        since=earliest(pool, kinds),
        breaks=(links.ANY_POOL,),
        caused_by=(*map(links.node_config, named), *map(links.node_ready, named)),
    )


def _paused(cluster: Snapshot, pool: Obj) -> Iterator[Finding]:
    name, size = name_of(pool), dig(pool, "status", "machineCount", default=0)
    running = [one for one in readable(cluster, resources.CLUSTER_VERSIONS) if is_running(cluster, one)]
    if not size or not (running or has_pending_config(pool)):
        return
    is_required = name == "master" and bool(running)
    holds_up = is_required and "machine-config" in awaited_operators(running[0], "Progressing", "Failing")
    effect = "the upgrade cannot end" if is_required else f"its {count(size, 'node')} will not be updated"
    has, wanted = (dig(pool, side, "configuration", "name") for side in ("status", "spec"))
    yield Finding(
        POOL_PAUSED,
        Severity.ERROR if holds_up else Severity.WARNING,
        name,
        f"MachineConfigPool {name} is paused, so {effect}",
        (*([f"It is on {has}, and {wanted} waits"] if has != wanted else []), *last_edit(cluster, "Pool", pool)),
        None if is_required else "A pause may be meant, as in a canary or Control Plane Only upgrade. Ask first.",
        about=Ref.of("MachineConfigPool", pool),
        since=edited_at(cluster, pool),
        breaks=(links.ANY_POOL,) if name == "master" else (),
    ).offering("To let it drain and reboot its nodes", Remedy.of("unpause-pool", pool=name))


def _failing_nodes(cluster: Snapshot) -> Iterator[Finding]:
    reasons, alike = cluster.once(failures), dict[str, list[str]]()
    for name, reason in reasons.items():
        if not nodes_of.is_drain_failure(reason):
            alike.setdefault(node_failure(reason, name).what, []).append(name)
    began = {
        name_of(node): since(pool, "NodeDegraded")
        for pool in readable(cluster, resources.POOLS)
        if holds(pool, "NodeDegraded")
        for node in cluster.once(members)[name_of(pool)]
    }
    for what, names in alike.items():
        who = f"Node {names[0]} cannot apply its" if len(names) == 1 else f"Nodes {some(names, 3)} cannot apply their"
        yield Finding(
            NODE_CONFIG_FAILED,
            Severity.ERROR,
            names[0],
            f"{who} configuration: {what}",
            (f"{names[0]} reports: {clause(reasons[names[0]], 400)}",) if reasons[names[0]] else (),
            node_failure(reasons[names[0]], names[0]).fix,
            about=Ref("Node", names[0]),
            since=began.get(names[0]),
            breaks=tuple(map(links.node_config, names)),
            may_follow=(links.node_disk(names[0]), links.node_pressure(names[0])),
        )


def _misplaced(names: list[str], both: tuple[str, ...]) -> Finding:
    who = f"Node {names[0]} is" if len(names) == 1 else f"Nodes {some(names, 3)} are"
    where = f"{len(both)} custom MachineConfigPools, {' and '.join(both)}" if both else "no MachineConfigPool"
    fix = "Remove the label of all but one of them" if both else "Give it the label that a pool selects, such as worker"
    return Finding(
        POOL_MEMBERSHIP,
        Severity.ERROR if both else Severity.WARNING,
        names[0],
        f"{who} in {where}, so no upgrade or new configuration arrives there",
        fix=f"{fix}. The pool may then reboot it. Its labels: oc get node {quote(names[0])} --show-labels",
        about=Ref("Node", names[0]),
        breaks=tuple(map(links.node_config, names)),
    )
