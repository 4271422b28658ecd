"""The first screen: the findings, the workflows, a live pane, and any run that was left unfinished."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.model.finding import Problem, Severity
from shiftwright.model.platform import ServedAs
from shiftwright.screens import switching
from shiftwright.screens.findings.pane import FindingsPane
from shiftwright.screens.home_panes import PaneStack
from shiftwright.screens.page import Command, Page
from shiftwright.screens.panes import pane_kinds
from shiftwright.screens.reminder import Reminder
from shiftwright.screens.shell import OpenHistory, OpenRun
from shiftwright.screens.widgets.plain import ACCENT, STRONG
from shiftwright.screens.widgets.prose import GAP, Paragraph, Prose
from shiftwright.screens.workflow_menu import WorkflowMenu

_MOST_USED = ("findings", "operators", "nodes", "pods")  # their keys are the last to leave the footer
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
        "The line under the header is the verdict; it counts the healthy operators, pools and nodes. Enter on a "
        "finding opens the workflow that fixes it. A workflow asks for its inputs, makes its checks and shows its "
        "plan. Nothing changes until you confirm that plan. Panes are live, with unhealthy rows first; a title says "
        "stale when its source is lost, and saved when it shows a file."
    )
    AUTO_FOCUS = ""  # the cursor is placed once, when it is known whether anything is wrong
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("w", "workflows", "workflows", tooltip="go to the workflows"),
        Binding("enter,up,down,left,right,j,k", "begin", show=False),
        *(
            Binding(pane.key, f"show('{pane.name}')", pane.label, tooltip=f"show {pane.label}")
            for pane in sorted(pane_kinds().values(), key=lambda pane: pane.name not in _MOST_USED)
        ),
        Binding("escape,b", "back", "back to the workflows", show=False),
        Binding("r", "unfinished", "unfinished run", show=False),
        Binding("h", "history", "history", tooltip=_HISTORY),
        Binding("d", "practise", "practice cluster"),
        Binding("s", "namespace", "namespace", tooltip="switch namespace"),
        Binding("c", "context", "context", show=False, tooltip="switch context"),
        Binding("colon,ctrl+p", "palette", "go to", tooltip="go to an object, a list, a workflow or a command"),
        Binding("tab", "app.focus_next", "between the workflows and the panes", show=False),
        Binding("slash", "filter", "filter", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._reminder = Reminder()
        self._menu = WorkflowMenu()
        self._stack = PaneStack(None if self.shell.saved else self._menu)
        self._is_placed = False

    def body(self) -> ComposeResult:
        yield self._reminder
        if self._is_configured:
            yield self._stack
        else:
            yield Prose(_welcome(), title="Getting started", focusable=False, classes="frame")
            yield self._menu

    def on_mount(self) -> None:
        if self.shell.saved:
            self.call_after_refresh(self.action_show, "findings")
        elif self._is_configured:
            self.watch(self.shell, "situation", self._follow_situation, init=False)
        else:
            self.action_workflows()

    async def _follow_situation(self) -> None:
        """Errors lead, and take the cursor if it is nowhere yet and no key was pressed."""
        if (now := self.shell.situation) is None:
            return
        has_errors = bool(now.seen and any(one.severity is Severity.ERROR for one in now.seen.triage.findings))
        self.set_class(has_errors, "-with-errors")
        if self._is_placed or not (now.seen or now.health.failure):
            return
        if has_errors and not self.shell.has_had_key:
            await self.action_show("findings")
        elif not now.is_connecting:
            self.action_workflows()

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
            "workflows": self.focused is not self._menu and not self.shell.saved,
            "begin": self.focused is None and not self.shell.saved,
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
        self._is_placed = True
        await self._stack.turn_to(name)

    async def action_filter(self) -> None:
        (await self._stack.turn_to()).action_filter()

    def action_workflows(self) -> None:
        self._is_placed = True
        self.set_focus(self._menu)

    def action_begin(self) -> None:
        """A key that comes before the cursor only shows the cursor."""
        self.action_workflows()

    def action_back(self) -> None:
        self.action_workflows()

    def action_history(self) -> None:
        self.post_message(OpenHistory())

    def action_unfinished(self) -> None:
        assert self._reminder.run
        self.post_message(OpenRun(self._reminder.run))

    def on_descendant_focus(self) -> None:
        self._is_placed = True
        is_on_findings = isinstance(self.focused and self.focused.parent, FindingsPane)
        self.set_class(self._is_on_pane and not is_on_findings, "-on-pane")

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
