"""The columns of the unit pane."""

from dataclasses import dataclass

from shiftwright.diagnosis.hosts import Host
from shiftwright.screens.objects.age import age
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.plain import QUIET, WARN


@dataclass(frozen=True)
class Line:
    """A host, a remark on it, or one of its units."""

    host: Host
    about: str  # a unit's name; empty for the host, and starting with ! for a remark
    name: str
    name_tone: str = ""
    state: str = ""
    tone: str = ""
    since: float = 0
    restarts: str = ""
    at_boot: str = ""
    note: str = ""
    unhealthy: bool = False
    to_enable: bool = False
    order: tuple[int, ...] = ()

    @property
    def key(self) -> tuple[str, str]:
        return self.host.name, self.about

    @property
    def unit(self) -> str | None:
        return None if self.about[:1] in ("", "!") else self.about


UNIT_LIST = Listing[Line](
    "host",
    (
        Column("HOST, UNIT", lambda line: line.name, lambda line: line.name_tone, least=24),
        Column("STATE", lambda line: line.state, lambda line: line.tone),
        Column("SINCE", lambda line: age(line.since), spare=1, right=True),
        Column("RESTARTS", lambda line: line.restarts, spare=1, right=True),
        Column("AT BOOT", lambda line: line.at_boot, lambda line: WARN if line.to_enable else ""),
        Column("NOTE", lambda line: line.note, QUIET, least=16, spare=2),
    ),
    order=lambda line: line.order,
    group=lambda line: (line.order[:2], line.unit is not None),  # a unit stays beneath its host
    words=lambda line: " ".join((line.host.name, *line.host.roles, line.about, line.state, line.at_boot, line.note)),
    is_unhealthy=lambda line: line.unhealthy,
)
