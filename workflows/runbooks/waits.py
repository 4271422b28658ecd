"""A runbook's `until`, as the engine's conditions."""

from typing import assert_never

from shiftwright.engine.condition import Condition
from shiftwright.engine.conditions.etcd import EtcdHealthy
from shiftwright.engine.conditions.nodes import NodeReady
from shiftwright.engine.conditions.objects import Gone, HasCondition, Rebooted, Shows, boot_of
from shiftwright.engine.conditions.pods import PodsOn, RolledOut
from shiftwright.engine.conditions.pools import PoolUpdated
from shiftwright.engine.conditions.units import UnitUp
from shiftwright.model.address import Address
from shiftwright.model.objects import dig
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.substitution import Substitution


def condition_of(wait: model.Wait, filled: Substitution) -> Condition:
    match wait:
        case model.RolledOut():
            workload = filled.address(wait.rolled_out)
            now = dig(filled.cluster.get(workload), "metadata", "generation", default=0) if wait.changed else None
            return RolledOut(rolled_out=workload, beyond=now)
        case model.PodsOn():
            return PodsOn(pods_of=filled.address(wait.pods_of), on_nodes=filled.selector(wait.on_nodes))
        case model.Gone():
            return Gone(gone=filled.address(wait.gone))
        case model.Shows():
            return Shows(shows=filled.address(wait.shows), fields=filled.data(wait.fields))
        case model.HasCondition():
            address = filled.address(wait.has_condition)
            return HasCondition(has_condition=address, type=filled.text(wait.type), status=str(wait.status))
        case model.NodeReady():
            return NodeReady(node_ready=filled.name(wait.node_ready))
        case model.Rebooted():
            return rebooted(filled.name(wait.rebooted), filled)
        case model.UnitActive():
            host = filled.host(wait.host)
            return UnitUp(unit_up=filled.unit(wait.unit_active, host), host=host)
        case model.PoolUpdated():
            return PoolUpdated(pool_updated=filled.name(wait.pool_updated), changed=wait.changed)
        case model.EtcdHealthy():
            return EtcdHealthy(etcd_healthy=filled.name(wait.etcd_healthy))
    assert_never(wait)


def rebooted(node: str, filled: Substitution) -> Rebooted:
    return Rebooted(rebooted=node, boot=boot_of(filled.cluster.one(Address("nodes", name=node))))
