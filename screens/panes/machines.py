"""The Machine pane."""

from collections.abc import Iterator

from shiftwright.cluster.slim.rows import MACHINES, MachineRow
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig
from shiftwright.model.resources import MACHINE_API_NAMESPACE
from shiftwright.screens.objects.age import AGE
from shiftwright.screens.objects.descriptions import (
    Fact,
    addresses,
    bad_conditions,
    joined,
)
from shiftwright.screens.panes.kind import ResourcePaneKind
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, WARN

_LISTING: Listing[MachineRow] = Listing(
    "Machine",
    [
        Column("NAME", lambda machine: machine.name, least=26, cut_start=True),
        Column(
            "PHASE",
            lambda machine: machine.phase or "(none)",
            lambda machine: BAD if machine.phase == "Failed" else WARN if machine.unhealthy else GOOD,
        ),
        Column("INSTANCE", lambda machine: machine.instance, spare=1, if_any=True),
        Column("TYPE", lambda machine: machine.type, spare=5),
        Column("ZONE", lambda machine: machine.zone, spare=4),
        AGE,
        Column("NODE", lambda machine: machine.node or "(none)", QUIET, least=18, spare=1, cut_start=True),
        Column("ERROR", lambda machine: machine.error, BAD, least=36, rest=True, if_any=True),
    ],
    order=lambda machine: not machine.unhealthy,
    is_unhealthy=lambda row: row.unhealthy,
)


def _describe(machine: Obj) -> Iterator[Fact]:
    status = machine.get("status") or {}
    yield Fact("Phase", status.get("phase") or "none: no controller has reported on it")
    yield Fact("Error", joined(status.get("errorReason"), status.get("errorMessage")), BAD)
    yield from bad_conditions(status.get("conditions"))
    yield from bad_conditions(dig(status, "providerStatus", "conditions"))
    yield Fact("Node", dig(status, "nodeRef", "name") or "none yet")
    yield Fact("Instance", dig(machine, "spec", "providerID", default=""))
    yield Fact("Addresses", addresses(status))


PANE = ResourcePaneKind(
    "machines",
    "m",
    kind="Machine",
    shape=MACHINES,
    listing=_LISTING,
    describe=_describe,
    namespace=MACHINE_API_NAMESPACE,
)
