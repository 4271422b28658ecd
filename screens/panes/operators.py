"""The ClusterOperator pane."""

from collections.abc import Iterator

from shiftwright.cluster.slim.operator_rows import OPERATORS, OperatorRow
from shiftwright.diagnosis.operators import OperatorState
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig
from shiftwright.screens.objects.age import age_column
from shiftwright.screens.objects.descriptions import Fact, joined
from shiftwright.screens.panes.kind import ResourcePaneKind
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, UNSURE, WARN


def status_of(operator: OperatorRow) -> tuple[str, str]:
    """A word and its tone."""
    if operator.unhealthy:
        return operator.state.name.title(), UNSURE if operator.state is OperatorState.UNKNOWN else BAD
    return ("Progressing", WARN) if operator.progressing else ("Available", GOOD)


_LISTING: Listing[OperatorRow] = Listing(
    "operator",
    [
        Column("NAME", lambda operator: operator.name, least=24, keep_end=True),
        Column("STATUS", lambda operator: status_of(operator)[0], lambda operator: status_of(operator)[1]),
        age_column("SINCE", lambda operator: operator.since),
        Column("VERSION", lambda operator: operator.version, QUIET, spare=2),
        Column("MESSAGE", lambda operator: operator.message, least=24, rest=True, if_any=True),
    ],
    order=lambda operator: (operator.state.value, not operator.progressing),
    is_unhealthy=lambda operator: operator.unhealthy,
)


_TONES = {("Available", "False"): BAD, ("Degraded", "True"): BAD, ("Progressing", "True"): WARN}


def _describe(operator: Obj) -> Iterator[Fact]:
    for one in dig(operator, "status", "conditions", default=[]):
        said = joined(f"{one.get('type')}={one.get('status')}", one.get("message"))
        yield Fact("Condition", said, _TONES.get((one.get("type"), one.get("status")), ""))


PANE = ResourcePaneKind(
    "operators", "o", kind="ClusterOperator", shape=OPERATORS, listing=_LISTING, describe=_describe, namespaced=False
)
