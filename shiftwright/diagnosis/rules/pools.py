"""MachineConfigPools."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.conditions import earliest, said_by, words_of
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.needs import watch
from shiftwright.model.objects import annotations_of, dig, holds, labels_of, name_of
from shiftwright.model.selectors import selects
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote

POOL_DEGRADED = declare("pool-degraded", "A MachineConfigPool is degraded, so its nodes get no new configuration.")
_NODE_STATE = "machineconfiguration.openshift.io/"


@rule(Layer.OPERATORS, watch(resources.POOLS, "spec", "status"), needs.NODES)
def pools(cluster: Snapshot) -> Iterator[Finding]:
    for pool in cluster.all(resources.POOLS):
        kinds = [kind for kind in ("NodeDegraded", "RenderDegraded", "Degraded") if holds(pool, kind)]
        if kinds or dig(pool, "status", "degradedMachineCount"):
            name, said = name_of(pool), (*said_by(pool, *kinds), *_degraded_members(cluster, pool))
            summary = f"MachineConfigPool {name} is degraded, so its nodes get no new configuration"
            finding = Finding(POOL_DEGRADED, Severity.ERROR, name, summary, said, f"oc describe mcp {quote(name)}")
            finding = replace(finding, about=Ref.of("MachineConfigPool", pool), since=earliest(pool, kinds))
            yield replace(finding, breaks=(links.ANY_POOL,), caused_by=tuple(map(links.node_ready, words_of(said))))


def _degraded_members(cluster: Snapshot, pool: Obj) -> Iterator[str]:
    nodes = cluster.attempt(cluster.all, "nodes")
    members = [] if isinstance(nodes, Unread) else nodes
    members = [node for node in members if selects(dig(pool, "spec", "nodeSelector"), labels_of(node))]
    for node in [one for one in members if annotations_of(one).get(f"{_NODE_STATE}state") == "Degraded"][:6]:
        yield f"{name_of(node)}: {annotations_of(node).get(f'{_NODE_STATE}reason') or 'degraded'}"[:600]
