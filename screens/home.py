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

from shiftwright.model.finding import Problem
from shiftwright.model.platform import ServedAs
from shiftwright.screens import switching
from shiftwright.screens.home_panes import PaneStack
from shiftwright.screens.page import Command, Page
from shiftwright.screens.panes import pane_kinds
from shiftwright.screens.reminder import Reminder
from shiftwright.screens.shell import OpenHistory, OpenRun
from shiftwright.screens.widgets.plain import ACCENT, STRONG
from shiftwright.screens.widgets.prose import GAP, Paragraph, Prose
from shiftwright.screens.workflow_menu import WorkflowMenu

_HISTORY = "history: watch, stop, resume or undo a run"
_PURPOSE = "shiftwright names the cause of a fault, shows each change before making it, and can take it back."
_WAYS_ON = (
    ("oc login SERVER", "log in, then start shiftwright again"),
    ("shiftwright --kubeconfig FILE", "use a kubeconfig from elsewhere"),
    ("shiftwright -i INVENTORY", "work on hosts, with no API server"),
    ("shiftwright --from PATH", "open a snapshot or a must-gather"),
)


class Home(Page):
    ABOUT = (
        "A workflow asks for its inputs, makes its checks and shows its plan. Nothing changes until you confirm that "
        "plan. Enter on a finding opens the workflow that fixes it. Panes are live, with unhealthy rows first; "
        "a title says stale when its source is lost, and saved when it shows a file."
    )
    AUTO_FOCUS = "WorkflowMenu"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(pane.key, f"show('{pane.name}')", pane.label, tooltip=f"show {pane.label}")
            for pane in pane_kinds().values()
        ),
        Binding("r", "unfinished", "unfinished run", show=False),
        Binding("h", "history", "history", tooltip=_HISTORY),
        Binding("d", "practise", "practice cluster"),
        Binding("s", "namespace", "namespace", tooltip="switch namespace"),
        Binding("c", "context", "context", tooltip="switch context"),
        Binding("colon,ctrl+p", "palette", "commands", tooltip="find a workflow or a command by name"),
        Binding("tab", "app.focus_next", "between the workflows and the panes", show=False),
        Binding("slash", "filter", "filter", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._stack = PaneStack()
        self._reminder = Reminder()
        self._menu = WorkflowMenu()

    def body(self) -> ComposeResult:
        yield self._reminder
        with Container(id="home"):
            if not self.shell.saved:
                yield self._menu
            yield (
                self._stack
                if self._is_configured
                else Prose(_welcome(), title="Getting started", focusable=False, classes="frame")
            )

    def on_mount(self) -> None:
        if self.shell.saved:
            self.call_after_refresh(self.action_show, "findings")

    def on_screen_resume(self) -> None:
        if not self.shell.saved:
            self.call_after_refresh(self.shell.work, self, self._reminder.keep_current, group="reminder")
        if self.shell.session.target or self.shell.saved:
            self.call_after_refresh(self.shell.work, self, self._discover, group="discovery")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "show":
            return self._is_configured and parameters[0] in self._stack.offered
        has_cluster = self.shell.session.target is not None
        return {
            "back": self._is_on_pane and not self.shell.saved,
            "history": not self.shell.saved,
            "unfinished": bool(self._reminder.run),
            "filter": self._is_configured,
            "practise": not self._is_configured,
            "namespace": has_cluster,
            "context": has_cluster,
        }.get(action, True)

    def commands(self) -> Iterator[Command]:
        for offer in self._menu.offers:
            yield Command(offer.title, offer.id, partial(self._menu.start, offer))
        if not self.shell.saved:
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
        await self._stack.turn_to(name)

    async def action_filter(self) -> None:
        (await self._stack.turn_to()).action_filter()

    def action_back(self) -> None:
        self.set_focus(self._menu)

    def action_history(self) -> None:
        self.post_message(OpenHistory())

    def action_unfinished(self) -> None:
        assert self._reminder.run
        self.post_message(OpenRun(self._reminder.run))

    def on_descendant_focus(self) -> None:
        self.query_one("#home").set_class(self._is_on_pane, "-on-pane")

    @property
    def _is_configured(self) -> bool:
        return bool(self.shell.session.target or self.shell.session.inventory or self.shell.saved)

    @property
    def _is_on_pane(self) -> bool:
        return self.focused not in (None, self._menu)

    async def _discover(self) -> None:
        await self.shell.load("cluster.live.watch", "cluster.reader")
        optional = {pane.optional_resource for pane in pane_kinds().values() if pane.optional_resource}
        while lacking := optional - self._stack.served:
            with suppress(Problem):
                self._stack.served |= {
                    resource for resource in lacking if await self.shell.reader.fetch(ServedAs(resource))
                }
                self.refresh_bindings()
                return
            await asyncio.sleep(15)


def _welcome() -> list[Paragraph]:
    first = Text.assemble(("No cluster is configured.", STRONG), f" {_PURPOSE}")
    offer = Text.assemble("Press ", ("d", f"{STRONG} {ACCENT}"), " to try it on a practice cluster. For a real one:")
    ways = [Paragraph(Text(why), Text(command.ljust(31), ACCENT)) for command, why in _WAYS_ON]
    return [Paragraph(first), GAP, Paragraph(offer), *ways]
