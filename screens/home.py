"""The first screen: the workflows beside a live pane, and any run that was left unfinished."""

import asyncio
from contextlib import suppress
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widget import Widget

from shiftwright.diagnosis.finding import Problem
from shiftwright.screens.home_panes import HOME_PANES, HomePane
from shiftwright.screens.page import Page
from shiftwright.screens.shell import OpenHistory, OpenRun
from shiftwright.screens.widgets.plain import ACCENT, STRONG, WARN, one_line, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph, Prose
from shiftwright.screens.workflow_menu import WorkflowMenu

_WAYS_ON = (
    ("shiftwright demo", "try everything on a practice cluster"),
    ("oc login SERVER", "log in, then start shiftwright again"),
    ("shiftwright --kubeconfig FILE", "use a kubeconfig from elsewhere"),
    ("shiftwright -i INVENTORY", "work on hosts, with no API server"),
)


class Home(Page):
    ABOUT = (
        "A workflow asks for its inputs, makes its checks and shows its plan. Nothing changes until you confirm that "
        "plan. The pane is live, with whatever is troubled first; its title says stale when its source is lost."
    )
    AUTO_FOCUS = "WorkflowMenu"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(pane.key, f"show('{pane.name}')", pane.name) for pane in HOME_PANES),
        Binding("r", "unfinished", "unfinished run", show=False),
        Binding("h", "history", "history", tooltip="the runs so far: watch, stop, resume or undo one"),
        Binding("tab", "app.focus_next", "between the workflows and the pane", show=False),
        Binding("slash", "filter", "filter", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._stage = Container(id="stage")
        self._reminder = Prose(focusable=False, id="reminder")
        self._reminder.display = False
        self._made: dict[str, Widget] = {}
        self._served: set[str] = set()
        self._unfinished: str | None = None

    def body(self) -> ComposeResult:
        yield self._reminder
        with Container(id="home"):
            yield WorkflowMenu()
            yield self._stage

    def on_mount(self) -> None:
        if first := next(filter(self._is_offered, HOME_PANES), None):
            self._bring_up(first)
        else:
            self._stage.mount(Prose(self._welcome(), title="Getting started", focusable=False, classes="frame"))

    def on_screen_resume(self) -> None:
        self.call_after_refresh(self.shell.work, self, self._remind, group="reminder")
        if self.shell.session.target:
            self.call_after_refresh(self.shell.work, self, self._discover, group="discovery")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "show":
            return any(self._is_offered(pane) for pane in HOME_PANES if (pane.name,) == parameters)
        on_pane = self._stage.has_focus_within
        return {"back": on_pane, "unfinished": bool(self._unfinished), "filter": bool(self._made)}.get(action, True)

    async def action_show(self, name: str) -> None:
        self._bring_up(next(pane for pane in HOME_PANES if pane.name == name))
        await self._focus_pane()

    async def action_filter(self) -> None:
        await self._focus_pane()
        await self._shown().run_action("filter")

    def action_back(self) -> None:
        self.set_focus(self.query_one(WorkflowMenu))

    def action_history(self) -> None:
        self.post_message(OpenHistory())

    def action_unfinished(self) -> None:
        assert self._unfinished
        self.post_message(OpenRun(self._unfinished))

    def on_descendant_focus(self) -> None:
        self.query_one("#home").set_class(self._stage.has_focus_within, "-on-pane")

    def _is_offered(self, pane: HomePane) -> bool:
        return pane.is_offered(self.shell.session) and pane.needs_api in (None, *self._served)

    def _bring_up(self, pane: HomePane) -> None:
        if pane.name not in self._made and (made := pane.make()):
            self._made[pane.name] = made
            self._stage.mount(made)
        for name, widget in self._made.items():
            widget.display = name == pane.name

    def _shown(self) -> Widget:
        return next(widget for widget in self._made.values() if widget.display)

    async def _focus_pane(self) -> None:
        while not self._shown().is_mounted:
            await asyncio.sleep(0.01)
        parts = self._shown().walk_children(Widget, with_self=True)
        self.set_focus(next((part for part in parts if part.can_focus and part.display), None))

    async def _discover(self) -> None:
        await self.shell.load("cluster.watch")
        while lacking := {pane.needs_api for pane in HOME_PANES if pane.needs_api} - self._served:
            with suppress(Problem):
                self._served |= {resource for resource in lacking if await self.shell.session.kube.served_as(resource)}
                self.refresh_bindings()
                return
            await asyncio.sleep(15)

    async def _remind(self) -> None:
        await self.shell.load("engine.history")
        from shiftwright.engine.history import read_history

        target = self.shell.session.target
        while True:
            history = await asyncio.to_thread(read_history)
            unfinished = [
                state
                for state in history.runs
                if state.status not in ("done", "blocked")
                and not history.undo_of(state.run)
                and (state.approved.cluster is None or (target and target.server == state.approved.cluster.server))
            ]
            self._reminder.display = bool(unfinished)
            self._unfinished = unfinished[0].run if unfinished else None
            if unfinished:
                state, more = unfinished[0], f", and {len(unfinished) - 1} more" if unfinished[1:] else ""
                text = one_line(f"{state.approved.title} ({state.status}){more}. ")
                text += Text.assemble(("r", f"{STRONG} {ACCENT}"), " opens it.")
                self._reminder.show([Paragraph(text, Text("Unfinished run: ", f"{STRONG} {WARN}"))])
            if not any(state.status == "running" for state in unfinished):
                return
            await asyncio.sleep(2)

    def _welcome(self) -> list[Paragraph]:
        inventory = self.shell.session.options.inventory
        state = f"There is no kubeconfig, so only the hosts of {inventory} can be reached."
        ways = [Paragraph(Text(why), Text(command.ljust(31), ACCENT)) for command, why in _WAYS_ON]
        return [Paragraph(plain(state if inventory else "No cluster is configured.", STRONG)), GAP, *ways]
