"""The page of one object: its facts, the findings about it, what belongs to it, and its events."""

from functools import partial
from typing import ClassVar, Literal

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.cluster.slim.rows import EVENTS
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Problem, Ref
from shiftwright.screens.objects.concerning import concerning, names_of
from shiftwright.screens.objects.descriptions import all_facts
from shiftwright.screens.objects.event_pane import EventPane
from shiftwright.screens.objects.facts import describer
from shiftwright.screens.objects.findings_of import FindingsOf
from shiftwright.screens.objects.frames import Frames
from shiftwright.screens.objects.pod_log import PodLog
from shiftwright.screens.objects.reading import NOT_IN_THE_API, absence, events_of, keep_reading, read_object, title_of
from shiftwright.screens.objects.related_pane import RelatedPane
from shiftwright.screens.page import Page
from shiftwright.screens.panes.events import EVENTS_OF_ONE_OBJECT
from shiftwright.screens.shell import OpenObject
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.pane import Health
from shiftwright.screens.widgets.plain import BAD, QUIET, STRONG, one_line, plain
from shiftwright.screens.widgets.prose import Paragraph, Prose

_REREAD_SECONDS = 3
_NO_FACTS = {
    "Host": "Tab goes on to its findings, its Node and its units.",
    "Webhook": "A webhook is part of a Mutating- or ValidatingWebhookConfiguration.",
}


class _Facts(Prose):
    def action_move(self, lines: int) -> None:
        """Down at the end goes on to the rows beneath."""
        if lines == 1 and self._top + self.size.height >= len(self._lines):
            self.screen.focus_next()
        else:
            super().action_move(lines)


class _Events(EventPane):
    def report(self, health: Health) -> None:
        super().report(health)
        self.post_message(self.table.Changed())

    @property
    def has_none(self) -> bool:
        return self.health.loaded and not (self.table.rows or self.health.failure or self.health.scope)


class Details(Page):
    ABOUT = (
        "The facts are read again every few seconds; pods and events follow by themselves. Tab moves on, and Enter "
        "opens a row. l, y and a act on the marked row, or else on the page's own object."
    )
    AUTO_FOCUS = "#status"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", "next pane"),
        Binding("l", "open('log')", "log"),
        Binding("y", "open('yaml')", "yaml"),
        Binding("a", "open('actions')", "actions", tooltip="the workflows that apply to this object"),
    ]

    def __init__(self, ref: Ref) -> None:
        super().__init__()
        self._ref = ref
        self._frames = Frames()
        self._status = _Facts([Paragraph(Text("Reading…", QUIET))], id="status", classes="frame")
        self._related = RelatedPane(ref)
        self._findings = FindingsOf(lambda causes: concerning(causes, names_of(ref, self._obj)))
        self._related.display = self._findings.display = False
        self._obj: Obj | None = None
        self._events: _Events | None = None
        self._state, self._title = "", Text()
        self._facts: list[Paragraph] = []
        self._log: PodLog | None = None

    def body(self) -> ComposeResult:
        with self._frames:
            yield self._status
            yield self._findings
            yield self._related
            if self._ref.kind not in (*NOT_IN_THE_API, "Alert"):
                self._events = _Events(events_of(self._ref), EVENTS, EVENTS_OF_ONE_OBJECT)
                yield self._events

    def on_mount(self) -> None:
        self._retitle()
        if self._ref.kind in NOT_IN_THE_API:
            self._status.show([Paragraph(Text(_NO_FACTS[self._ref.kind], QUIET))])
            self._related.follow({})
        else:
            job = partial(keep_reading, self.shell, self, self._read, _REREAD_SECONDS)
            self.shell.work(self, job, group="status", failed=self._failed)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return parameters != ("yaml",) or self._ref.kind not in NOT_IN_THE_API

    def action_open(self, view: Literal["yaml", "log", "actions"]) -> None:
        self.post_message(OpenObject(self._ref, view))

    def on_table_changed(self) -> None:
        if self._events and self._events.display == self._events.has_none:
            self._events.display = not self._events.has_none
            self._retitle(self._state)
        self._findings.display = bool(self._findings.table.rows)
        self._related.display = self._related.has_something_to_say
        self._frames.arrange_frames()

    async def _read(self) -> None:
        try:
            obj = await read_object(self.shell, self._ref)
        except Problem as problem:
            self._failed(problem.finding)
            return
        if obj:
            await self._show(obj)
        elif self._facts:
            self._status.show(self._facts)
            self._retitle("deleted")
            if self._log:
                self._log.mark_deleted()
        else:
            self._status.show([Paragraph(one_line(absence(self._ref)))])
            self._frames.arrange_frames()

    async def _show(self, obj: Obj) -> None:
        described = all_facts(obj, describer(self._ref.kind))
        self._facts = [Paragraph(plain(f.text, f.tone), Text(f"{f.label:<11} ", QUIET)) for f in described]
        self._status.show(self._facts)
        self._retitle()
        self._related.follow(obj)
        is_first, self._obj = self._obj is None, obj
        if is_first:
            self._findings.choose_again()
        if self._ref.kind == "Pod" and self._log is None and self.has_class("-tall"):
            self._log = PodLog()
            await self._frames.mount(self._log)
        self._frames.arrange_frames()
        if self._log:
            await self._log.show_pod(obj)

    def _failed(self, finding: Finding) -> None:
        self._status.show([*render_finding(finding), *self._facts])
        self._retitle("stale" if self._facts else "unknown")
        self._frames.arrange_frames()
        if self._log:
            self._log.mark_stale()

    def _retitle(self, state: str = "") -> None:
        self._state = state
        parts = [Text(state, f"{STRONG} {BAD}"), one_line(title_of(self._ref), STRONG)]
        parts += [Text("no events", QUIET)] if self._events and self._events.has_none else []
        if (title := Text(" · ").join(filter(None, parts))) != self._title:
            self._title = self._status.border_title = title
