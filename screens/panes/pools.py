"""The MachineConfigPool pane."""

from collections.abc import Iterator

from shiftwright.cluster.slim.operator_rows import POOLS, PoolRow
from shiftwright.diagnosis.pools import PoolState
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig
from shiftwright.screens.objects.age import age_column
from shiftwright.screens.objects.descriptions import Fact, joined
from shiftwright.screens.panes.kind import ResourcePaneKind
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.plain import BAD, GOOD, UNSURE, WARN

_TONES = {PoolState.DEGRADED: BAD, PoolState.UNKNOWN: UNSURE, PoolState.UPDATED: GOOD}


def status_of(pool: PoolRow) -> tuple[str, str]:
    """A word and its tone."""
    also = ",Paused" if pool.paused and pool.state is not PoolState.PAUSED else ""
    return pool.state.name.title() + also, _TONES.get(pool.state, WARN)


_LISTING: Listing[PoolRow] = Listing(
    "pool",
    [
        Column("NAME", lambda pool: pool.name, least=16, keep_end=True),
        Column("STATUS", lambda pool: status_of(pool)[0], lambda pool: status_of(pool)[1]),
        age_column("SINCE", lambda pool: pool.since),
        Column("UPDATED", lambda pool: f"{pool.updated}/{pool.total}", right=True),
        Column("READY", lambda pool: f"{pool.ready}/{pool.total}", right=True),
        Column("DEGRADED", lambda pool: str(pool.degraded), spare=1, right=True),
        Column("MESSAGE", lambda pool: pool.message, least=24, rest=True, if_any=True),
    ],
    order=lambda pool: (not pool.unhealthy, pool.state.value),
    is_unhealthy=lambda pool: pool.unhealthy,
)


def _describe(pool: Obj) -> Iterator[Fact]:
    yield Fact("Paused", "its nodes get no new configuration" if dig(pool, "spec", "paused") else "", WARN)
    has, wanted = (dig(pool, side, "configuration", "name", default="") for side in ("status", "spec"))
    yield Fact("Config", has)
    yield Fact("Updating to", "" if wanted == has else wanted, WARN)
    for one in dig(pool, "status", "conditions", default=[]):
        if one.get("status") == "True":
            yield Fact("Condition", joined(f"{one.get('type')}=True", one.get("message") or one.get("reason")))


PANE = ResourcePaneKind(
    "pools", "P", kind="MachineConfigPool", shape=POOLS, listing=_LISTING, describe=_describe, namespaced=False
)
