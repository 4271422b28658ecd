"""Which master's controllers are active. Those on standby run too, so the units' state does not tell."""

import json
from collections.abc import Sequence

from shiftwright.diagnosis.hosts import Host
from shiftwright.diagnosis.units.discovery import discover
from shiftwright.diagnosis.units.roles import UnitRole
from shiftwright.model.address import Address
from shiftwright.model.objects import annotations_of, moment
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.journal import WonLease

LEADER_RECORDS = tuple(
    Address("configmaps", "kube-system", name) for name in ("openshift-master-controllers", "kube-controller-manager")
)
_LAPSED_SECONDS = 120


def active_controllers(cluster: Snapshot, masters: Sequence[str]) -> str | None:
    """Which of these masters has the active controllers. None when that is unknown."""
    holder = _by_lease(cluster, masters)
    if holder or len(masters) < 2:
        return holder
    # Before 3.7 the lease is only in etcd, and holds a random id.
    winners = [host for host in masters if cluster.attempt(_won_lease, cluster, host) is True]
    return winners[0] if len(winners) == 1 else None


def _won_lease(cluster: Snapshot, host: str) -> bool:
    running = (unit for unit in discover(cluster, Host(host)).with_role(UnitRole.CONTROLLERS) if unit.is_up)
    return any(cluster.read(WonLease(host, unit.name, unit.main_pid)) for unit in running)


def _by_lease(cluster: Snapshot, masters: Sequence[str]) -> str | None:
    locks = [cluster.attempt(cluster.get, record) for record in LEADER_RECORDS]
    for lock in locks:
        if lock is None or isinstance(lock, Unread):
            continue
        try:
            lease = json.loads(annotations_of(lock)["control-plane.alpha.kubernetes.io/leader"])
            holder, renewed = str(lease["holderIdentity"]), moment(lease["renewTime"])
        except (KeyError, ValueError, TypeError):
            continue
        holders = [
            host for host in masters if _is_holder(host, holder.removeprefix("master-")) or _is_holder(host, holder)
        ]
        if holders and renewed and (cluster.now - renewed).total_seconds() < _LAPSED_SECONDS:
            return max(holders, key=len)
    return None


def _is_holder(host: str, identity: str) -> bool:
    """Whether a lease's identity is this host's name, full or short, with an address or a random part after it."""
    names = (host, host.partition(".")[0])
    return any(identity == name or identity.startswith((f"{name}-", f"{name}_", f"{name}.")) for name in names)
