"""What `diagnose` would say now. Enter opens the workflow that fixes the cause."""

from collections import Counter

from shiftwright.model.finding import Ref
from shiftwright.model.verdicts import severity_counts
from shiftwright.screens.findings.rows import FINDING_LIST, Ranked
from shiftwright.screens.findings.situation import Situation, follow_rules
from shiftwright.screens.findings.table import FindingTable
from shiftwright.screens.widgets.pane import Pane
from shiftwright.text import count


class FindingsPane(Pane[Ranked]):
    """An app runs the rules only if it has this pane."""

    def __init__(self, namespace: str | None) -> None:
        super().__init__(FINDING_LIST)
        self.table: FindingTable = FindingTable()
        self._namespace = namespace
        self._situation = Situation()

    def on_mount(self) -> None:
        follow_rules(self.shell, self._namespace)
        self.watch(self.shell, "situation", self._show, init=False)

    @property
    def is_filtering(self) -> bool:
        return self._filter.display

    def title_start(self) -> str:
        if (seen := self._situation.seen) is None:
            return "findings"
        counts = severity_counts(seen.triage.findings)
        harmless = count(notes, "note") if (notes := len(seen.triage.findings)) else "none"
        return f"findings: {', '.join(counts) or ('unknown' if self.health.failure else harmless)}"

    def last_contact(self) -> float | None:
        return self._situation.last_contact()

    def object_of(self, row: Ranked) -> Ref | None:
        return row.finding.about

    def on_table_changed(self) -> None:
        if self.has_focus_within:
            self.refresh_bindings()

    def _show(self, situation: Situation) -> None:
        before, seen, self._situation = self._situation.seen, situation.seen, situation
        if seen and (not before or seen.triage != before.triage):
            rows, numbers = {}, Counter[tuple[str, str]]()
            for place, finding in enumerate(seen.triage.findings):
                numbers[name := (finding.id, finding.subject)] += 1
                rows[*name, numbers[name]] = Ranked(place, finding)
            self.table.replace(rows)
        self.report(situation.health)
        if seen and not situation.health.failure:
            self.table.when_empty = f"Nothing wrong was found in {', '.join(seen.triage.examined)}."
        self._retitle()
