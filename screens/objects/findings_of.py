"""A pane of some of the findings that the app already has. It runs no rule."""

from collections.abc import Callable, Sequence

from shiftwright.diagnosis.triage import Linked
from shiftwright.model.finding import Ref
from shiftwright.screens.findings.rows import FINDING_LIST, Ranked
from shiftwright.screens.findings.table import FindingTable
from shiftwright.screens.widgets.pane import Pane


class FindingsOf(Pane[Ranked]):
    def __init__(self, choose: Callable[[Sequence[Linked]], list[Linked]]) -> None:
        super().__init__(FINDING_LIST)
        self.table: FindingTable = FindingTable()
        self._choose = choose

    def on_mount(self) -> None:
        self.watch(self.shell, "situation", lambda: self.choose_again())

    def object_of(self, row: Ranked) -> Ref | None:
        return row.finding.about

    def choose_again(self) -> None:
        if situation := self.shell.situation:
            chosen = self._choose(situation.seen.triage.findings if situation.seen else ())
            rows = {(one.id, one.subject, one.summary): Ranked(place, one) for place, one in enumerate(chosen)}
            if rows != self.table.rows:
                self.table.replace(rows)
            self.report(situation.health)
