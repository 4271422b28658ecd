"""The findings, the workflows and the chosen pane, and how they share the height of the home screen."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from textual import getters
from textual.app import ComposeResult
from textual.containers import Container

from shiftwright.screens.findings.evidence import keys_for
from shiftwright.screens.findings.pane import FindingsPane
from shiftwright.screens.panes import findings, pane_kinds, pods, units
from shiftwright.screens.panes.kind import PaneKind
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.pane import Pane
from shiftwright.screens.widgets.plain import one_line
from shiftwright.screens.widgets.prose import Prose
from shiftwright.screens.workflow_menu import WorkflowMenu

if TYPE_CHECKING:
    from shiftwright.diagnosis.triage import Linked

_SIDES = 4  # columns of a frame
_FRAME, _LEAST, _NOTICE = 2, 4, 3  # lines: of a frame; of a pane with a heading and a row; of a lost source's reason
_MOST_EVIDENCE = 10


class PaneStack(Container):
    """The findings, and under them the chosen pane. On a tall screen, hosts that SSH may reach stay in sight too."""

    shell = getters.app(Shell)

    def __init__(self, menu: WorkflowMenu | None) -> None:
        super().__init__(id="stack")
        self._menu = menu
        self.served: set[str] = set()
        self._made: dict[PaneKind, Pane[Any]] = {}
        self._chosen: PaneKind | None = None
        self._marked = Prose(focusable=False, id="marked", classes="frame")

    @property
    def offered(self) -> dict[str, PaneKind]:
        return {
            name: kind
            for name, kind in pane_kinds().items()
            if kind.is_on_home(self.shell.session, saved=self.shell.saved is not None)
            and kind.optional_resource in (None, *self.served)
        }

    def compose(self) -> ComposeResult:
        yield self._marked
        if self._menu:
            yield self._menu

    def on_mount(self) -> None:
        self._chosen = self.offered.get(pods.PANE.name) or self.offered.get(units.PANE.name)
        self._arrange()
        self.watch(self.shell, "namespace", self._remake, init=False)
        self.watch(self.shell, "situation", self._fit_soon, init=False)

    def _fit_soon(self) -> None:
        """After the findings pane has taken in the new situation."""
        self.call_later(self._fit)

    def on_workflow_menu_resized(self) -> None:
        self._fit()

    def on_resize(self) -> None:
        self._arrange()

    async def turn_to(self, name: str | None = None) -> Pane[Any]:
        """Focus a pane; by default the chosen one."""
        pane = self.offered[name] if name else self._chosen or findings.PANE
        if pane is not findings.PANE and not (pane is units.PANE and self._keeps_units):
            self._chosen = pane
        self._arrange()
        widget = self._made[pane]
        while not widget.is_mounted:
            await asyncio.sleep(0.01)
        self.screen.set_focus(widget.table)
        return widget

    def on_table_changed(self) -> None:
        self._fit()

    def on_descendant_focus(self) -> None:
        self._fit()

    def on_descendant_blur(self) -> None:
        self._fit()

    @property
    def _keeps_units(self) -> bool:
        options = self.shell.session.options
        return self.screen.has_class("-tall") and bool(options.inventory or options.ssh_nodes)

    def _arrange(self) -> None:
        wanted = {findings.PANE, self._chosen, units.PANE if self._keeps_units else None}
        for pane in sorted(self.offered.values(), key=lambda pane: pane is not findings.PANE):
            if pane in wanted and pane not in self._made:
                self._made[pane] = made = pane.make(self.shell.namespace)
                above = (
                    self._marked
                    if pane is findings.PANE
                    else self._made.get(units.PANE)
                    if pane is not units.PANE
                    else None
                )
                self.mount(made, before=above)
        for pane, widget in self._made.items():
            widget.display = pane in wanted
        self._fit()

    def _fit(self) -> None:
        """Give the findings the lines that they need, and the marked one's evidence and the other panes what is left.

        What has the focus is served first. A pane with no room for a row keeps its title.
        """
        top = self._made.get(findings.PANE)
        if not isinstance(top, FindingsPane) or not self.size.height:
            return
        lower = [pane for pane in self._made.values() if pane.display and pane is not top]
        room = self.size.height - (self._menu.outer_size.height if self._menu else 0)
        each = _LEAST if self.screen.has_class("-tall") else 1
        leads = top.has_focus_within or self.screen.has_class("-with-errors") or top.health.failure
        if any(pane.has_focus_within for pane in lower) or not leads:
            most = room // 3
        else:
            most = room * 3 // 5 if self.screen.has_class("-tall") else room - len(lower)
        wanted = top.table.lines_wanted(self.size.width - _SIDES) + _NOTICE * bool(top.health.failure)
        top.styles.height = height = min(_FRAME + wanted + top.is_filtering, max(_LEAST, most))
        room -= height
        row, spare = top.table.current if top.has_focus_within else None, room - len(lower) * each
        self._marked.display = row is not None and spare >= _LEAST
        if row and self._marked.display:
            evidence = min(spare, _MOST_EVIDENCE, _FRAME + self._show_evidence(row.finding))
            self._marked.styles.height = evidence = spare if room - evidence < _LEAST * len(lower) else evidence
            room -= evidence
        for pane in lower:
            pane.set_class(room < _LEAST * len(lower) and not pane.has_focus_within, "-folded")

    def _show_evidence(self, finding: "Linked") -> int:
        """Show the next step first, as the end may be out of sight. Returns how many lines it all takes."""
        _, *rest = render_finding(finding)
        proof, step = (rest[:-1], rest[-1:]) if finding.fix else (rest, [])
        self._marked.border_title = one_line(finding.id)
        self._marked.show(replace(one, indent=0) for one in (*step, *proof, *keys_for(finding, "i then o")))
        return max(1, self._marked.get_content_height(self.size, self.size, self.size.width - _SIDES))

    async def _remake(self) -> None:
        old, self._made = self._made, {}
        had_focus = any(pane.has_focus_within for pane in old.values())
        self._arrange()
        if had_focus:
            await self.turn_to()
        await self.remove_children(list(old.values()))
