"""ClusterOperators and MachineConfigPools as rows. Their states are those that the rules go by."""

from typing import Any

from msgspec import Struct

from shiftwright.cluster.slim.shape import Shape, Slim, seconds
from shiftwright.diagnosis.conditions import earliest
from shiftwright.diagnosis.operators import OperatorState, failing_conditions, operator_state
from shiftwright.diagnosis.pools import PoolState, degraded_conditions, pool_state
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig, holds, since


class _Whole(Slim, frozen=True):  # a cluster has few of either
    spec: Any = None
    status: Any = None


class OperatorRow(Struct, frozen=True, gc=False):
    name: str
    state: OperatorState
    progressing: bool
    version: str
    since: float  # when it came into that state
    message: str  # empty while it is healthy and at rest

    @property
    def unhealthy(self) -> bool:
        return self.state is not OperatorState.HEALTHY


def _operator_row(slim: _Whole) -> OperatorRow:
    operator = {"status": slim.status}
    state, progressing = operator_state(operator), holds(operator, "Progressing")
    kinds = failing_conditions(operator) or (["Progressing"] if progressing else [])
    if state is OperatorState.UNKNOWN:
        kinds = ["Available"]
    recovered = max(filter(None, (since(operator, kind) for kind in ("Available", "Degraded"))), default=None)
    versions = {one.get("name"): one.get("version") for one in dig(operator, "status", "versions", default=[])}
    return OperatorRow(
        name=slim.metadata.name,
        state=state,
        progressing=progressing,
        version=str(versions.get("operator") or ""),
        since=seconds(earliest(operator, kinds) if kinds else recovered),
        message=_message(operator, kinds),
    )


class PoolRow(Struct, frozen=True, gc=False):
    name: str
    state: PoolState
    paused: bool
    total: int
    ready: int  # updated, Ready and not cordoned
    updated: int
    degraded: int
    since: float  # when it came into that state; 0 for a pause, of which no time is kept
    message: str

    @property
    def unhealthy(self) -> bool:
        return self.state in (PoolState.DEGRADED, PoolState.UNKNOWN)


def _pool_row(slim: _Whole) -> PoolRow:
    pool = {"spec": slim.spec, "status": slim.status}
    state = pool_state(pool)
    kinds = degraded_conditions(pool) or [state.name.title()]
    return PoolRow(
        name=slim.metadata.name,
        state=state,
        paused=bool(dig(pool, "spec", "paused")),
        total=dig(pool, "status", "machineCount", default=0),
        ready=dig(pool, "status", "readyMachineCount", default=0),
        updated=dig(pool, "status", "updatedMachineCount", default=0),
        degraded=dig(pool, "status", "degradedMachineCount", default=0),
        since=seconds(earliest(pool, [kind for kind in kinds if holds(pool, kind)])),
        message="" if state is PoolState.UPDATED else _message(pool, kinds[:1]),
    )


def _message(obj: Obj, kinds: list[str]) -> str:
    from shiftwright.diagnosis.operator_messages import shortened, statements

    return next(map(shortened, statements(obj, kinds)), "")


OPERATORS = Shape(resources.CLUSTER_OPERATORS, _Whole, _operator_row)
POOLS = Shape(resources.POOLS, _Whole, _pool_row)
