"""The first screen: the workflows beside a live pane, and any run that was left unfinished."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widget import Widget

from shiftwright.diagnosis.finding import Problem
from shiftwright.screens import switching
from shiftwright.screens.home_panes import HOME_PANES, HomePane
from shiftwright.screens.page import Command, Page
from shiftwright.screens.reminder import Reminder
from shiftwright.screens.shell import OpenHistory, OpenRun
from shiftwright.screens.widgets.plain import ACCENT, STRONG, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph, Prose
from shiftwright.screens.workflow_menu import WorkflowMenu

_HISTORY = "history: watch, stop, resume or undo a run"
_PURPOSE = "shiftwright names the cause of a fault, shows each change before making it, and can take it back."
_WAYS_ON = (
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
        *(Binding(pane.key, f"show('{pane.name}')", pane.name, tooltip=f"show {pane.name}") for pane in HOME_PANES),
        Binding("r", "unfinished", "unfinished run", show=False),
        Binding("h", "history", "history", tooltip=_HISTORY),
        Binding("d", "practise", "practice cluster"),
        Binding("s", "namespace", "namespace", tooltip="switch namespace"),
        Binding("c", "context", "context", tooltip="switch context"),
        Binding("colon,ctrl+p", "palette", "commands", tooltip="find a workflow or a command by name"),
        Binding("tab", "app.focus_next", "between the workflows and the pane", show=False),
        Binding("slash", "filter", "filter", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._stage = Container(id="stage")
        self._reminder = Reminder()
        self._menu = WorkflowMenu()
        self._made: dict[HomePane, Widget] = {}
        self._served: set[str] = set()

    def body(self) -> ComposeResult:
        yield self._reminder
        with Container(id="home"):
            yield self._menu
            yield self._stage

    def on_mount(self) -> None:
        offered = [pane for pane in HOME_PANES if self._is_offered(pane)]
        for pane in [pane for pane in offered if pane.pinned] + [pane for pane in offered if not pane.pinned][:1]:
            self._bring_up(pane)
        if not offered:
            self._stage.mount(Prose(self._welcome(), title="Getting started", focusable=False, classes="frame"))
        self.watch(self.shell, "namespace", self._remake, init=False)

    def on_screen_resume(self) -> None:
        self.call_after_refresh(self.shell.work, self, self._reminder.keep_current, group="reminder")
        if self.shell.session.target:
            self.call_after_refresh(self.shell.work, self, self._discover, group="discovery")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "show":
            return any(self._is_offered(pane) for pane in HOME_PANES if (pane.name,) == parameters)
        has_cluster = self.shell.session.target is not None
        return {
            "back": self._stage.has_focus_within,
            "unfinished": bool(self._reminder.run),
            "filter": bool(self._made),
            "practise": not self._made,
            "namespace": has_cluster,
            "context": has_cluster,
        }.get(action, True)

    def commands(self) -> Iterator[Command]:
        for offer in self._menu.offers:
            yield Command(offer.title, offer.id, partial(self._menu.start, offer))
        yield Command(_HISTORY, do=self.action_history)
        if self.shell.session.target:
            yield Command("switch namespace", do=self.action_namespace)
            yield Command("switch context", do=self.action_context)

    def action_namespace(self) -> None:
        self.shell.work(self, partial(switching.switch_namespace, self.shell), group="switching")

    def action_context(self) -> None:
        self.shell.work(self, partial(switching.switch_context, self.shell), group="switching")

    def action_practise(self) -> None:
        self.shell.work(self, partial(switching.practise, self.shell), group="switching")

    async def action_show(self, name: str) -> None:
        pane = next(pane for pane in HOME_PANES if pane.name == name)
        self._bring_up(pane)
        await self._focus(self._made[pane])

    async def action_filter(self) -> None:
        *_, lowest = (widget for widget in self._made.values() if widget.display)
        await self._focus(lowest)
        await lowest.run_action("filter")

    def action_back(self) -> None:
        self.set_focus(self._menu)

    def action_history(self) -> None:
        self.post_message(OpenHistory())

    def action_unfinished(self) -> None:
        assert self._reminder.run
        self.post_message(OpenRun(self._reminder.run))

    def on_descendant_focus(self) -> None:
        self.query_one("#home").set_class(self._stage.has_focus_within, "-on-pane")

    def _is_offered(self, pane: HomePane) -> bool:
        return pane.is_offered(self.shell.session) and pane.needs_api in (None, *self._served)

    def _bring_up(self, pane: HomePane) -> None:
        if pane not in self._made and (made := pane.make(self.shell.namespace)):
            self._made[pane] = made.set_class(pane.pinned, "-pinned")
            self._stage.mount(made)
        for other, widget in self._made.items():
            widget.display = other.pinned or other is pane or (pane.pinned and widget.display)

    async def _remake(self) -> None:
        shown = [pane for pane, widget in self._made.items() if widget.display]
        self.set_focus(self._menu)
        old, self._made = self._made, {}
        for pane in shown:
            self._bring_up(pane)
        await self._stage.remove_children(list(old.values()))

    async def _focus(self, pane: Widget) -> None:
        while not pane.is_mounted:
            await asyncio.sleep(0.01)
        parts = pane.walk_children(Widget, with_self=True)
        self.set_focus(next((part for part in parts if part.can_focus and part.display), None))

    async def _discover(self) -> None:
        await self.shell.load("cluster.watch")
        while lacking := {pane.needs_api for pane in HOME_PANES if pane.needs_api} - self._served:
            with suppress(Problem):
                self._served |= {resource for resource in lacking if await self.shell.session.kube.served_as(resource)}
                self.refresh_bindings()
                return
            await asyncio.sleep(15)

    def _welcome(self) -> list[Paragraph]:
        inventory = self.shell.session.options.inventory
        state = f"There is no kubeconfig, so only the hosts of {inventory} can be reached."
        ways = [Paragraph(Text(why), Text(command.ljust(31), ACCENT)) for command, why in _WAYS_ON]
        offer = Text.assemble(
            "Press ", ("d", f"{STRONG} {ACCENT}"), " to try it on a practice cluster. For a real one:"
        )
        first = Text.assemble(plain(state if inventory else "No cluster is configured.", STRONG), f" {_PURPOSE}")
        return [Paragraph(first), GAP, Paragraph(offer), *ways]
