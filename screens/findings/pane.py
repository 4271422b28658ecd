"""What `diagnose` would say now. Enter opens the workflow that fixes the cause."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.message import Message

from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, FindingId, Severity
from shiftwright.model.sources import SlimPods
from shiftwright.model.verdicts import severity_counts
from shiftwright.screens.dialogs import Notice
from shiftwright.screens.findings.lines import FINDING_LIST, Line, lines_of
from shiftwright.screens.remedy import remedy_of
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.pane import Health, Pane
from shiftwright.screens.widgets.plain import QUIET
from shiftwright.screens.widgets.prose import GAP, Paragraph
from shiftwright.screens.widgets.table import Table
from shiftwright.text import count

if TYPE_CHECKING:
    from shiftwright.cluster.live.live_reader import LiveReader
    from shiftwright.diagnosis.triage import Triage


class FindingsPane(Pane[Line]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("i", "explain", "evidence", tooltip="show the finding's evidence, next step and consequences"),
    ]

    class NewError(Message):
        """An error that was not there when the pane last looked."""

    def __init__(self, namespace: str | None) -> None:
        super().__init__(FINDING_LIST)
        self._namespace = namespace
        self._reader: LiveReader | None = None
        self._seen: Triage | None = None
        self._errors: set[tuple[FindingId, str]] | None = None

    def on_mount(self) -> None:
        self.call_after_refresh(self.shell.work, self, self._follow, group="watch", failed=self._failed)

    def title_start(self) -> str:
        if self._seen is None:
            return "findings"
        counts = severity_counts(self._seen.findings)
        return f"findings: {', '.join(counts) or ('unknown' if self.health.failure else 'none')}"

    def last_contact(self) -> float | None:
        return self._reader.last_contact if self._reader else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.table.rows) if action == "explain" else super().check_action(action, parameters)

    def on_table_changed(self) -> None:
        if self.has_focus_within:
            self.refresh_bindings()

    def on_table_chosen(self, chosen: Table.Chosen) -> None:
        chosen.stop()
        line: Line = chosen.row
        may_fix = not (self.shell.session.gate.read_only or self.shell.saved)
        if may_fix and (remedy := remedy_of(line.cause) or remedy_of(line.finding)):
            self.post_message(remedy)
        else:
            self.action_explain()

    def action_explain(self) -> None:
        if line := self.table.current:
            self.app.push_screen(Notice(line.finding.id, _explanation(line)))

    async def _follow(self) -> None:
        session, watches = self.shell.session, self.shell.watches
        with ExitStack() as stack:
            with watches.delaying_lists():
                await self.shell.load("cluster.live.watch", "cluster.live.live_reader")
                from shiftwright.cluster.live.live_reader import LiveReader
                from shiftwright.diagnosis.triage import triage

                rule = partial(triage, namespace=self._namespace)
                if saved := self.shell.saved:
                    self._show(saved.with_remarks(await saved.evaluate(rule)))
                    return
                reader = LiveReader(session, watches, on_loss=lambda: self.report(self._health()))
                stack.callback(reader.close)
                await reader.subscribe_early(SlimPods(self._namespace), Address("nodes"))
            if session.inventory or session.options.ssh_nodes:
                await self.shell.load("cluster.ssh.remote")
            self._reader = reader
            await reader.keep(rule, self._show)

    def _show(self, seen: "Triage") -> None:
        health = self._health()
        if not health.failure:  # with every source lost, what was last known says more
            self._ring_for(seen)
            if seen != self._seen:
                self._seen = seen
                self.table.replace(lines_of(seen.findings))
        self.report(health)
        if not health.failure:
            self.table.when_empty = f"Nothing wrong was found in {', '.join(seen.examined)}."
        self._retitle()

    def _ring_for(self, seen: "Triage") -> None:
        """Post NewError for a new error. One that was only out of sight, at first or for a while, is not new."""
        if self._errors is None and self._reader and self._reader.connecting:
            return
        errors = {(one.id, one.subject) for one in seen.findings if one.severity is Severity.ERROR}
        if self._errors is not None and errors - self._errors:
            self.post_message(self.NewError())
        self._errors = errors | (self._errors or set()) if self._reader and self._reader.lost else errors

    def _health(self) -> Health:
        from shiftwright.cluster.live.host_watch import Contact

        scope = f"namespace {self._namespace}" if self._namespace else ""
        if (reader := self._reader) is None:
            return Health(loaded=True, scope=scope)
        failures = [state.failure for state in reader.hosts if state.contact is Contact.LOST]
        has_api = self.shell.session.target is not None and reader.lost is None
        if (
            not has_api
            and len(failures) == len(reader.hosts)
            and (failure := reader.lost or next(iter(failures), None))
        ):
            return Health(self._seen is not None, failure, reader.last_contact, scope)
        notes = (
            "API stale" if reader.lost else "",
            f"{count(len(failures), 'host')} stale" if failures else "",
            f"{count(reader.connecting, 'host')} connecting" if reader.connecting else "",
            scope,
        )
        return Health(loaded=True, scope=", ".join(filter(None, notes)))

    def _failed(self, finding: Finding) -> None:
        self.report(Health(self.health.loaded, finding))


def _explanation(line: Line) -> Iterator[Paragraph]:
    yield from render_finding(line.finding)
    if line.depth:
        yield from (GAP, Paragraph(Text("It follows from:", QUIET)), *render_finding(line.cause))
    if line.finding.consequences:
        yield from (GAP, Paragraph(Text("It leads to:", QUIET)))
        for _, consequence in line.finding.beneath():
            yield from render_finding(consequence)
