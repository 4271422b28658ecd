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
_USEFUL = _FOR_ONE_FINDING = 7  # lines with a frame: a heading and four rows; the longest statement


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
        if (hosts := self._made.get(units.PANE)) and hosts.has_focus_within and not self._keeps_units:
            self._chosen = units.PANE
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
        is_tall = self.screen.has_class("-tall")
        least = len(lower) * (_LEAST if is_tall else 1)
        row = top.table.current if top.has_focus_within else None
        for_step, for_all = self._show_evidence(row.finding) if row else (0, 0)
        leads = top.has_focus_within or self.screen.has_class("-with-errors") or top.health.failure
        if any(pane.has_focus_within for pane in lower) or not leads:
            most = room // 3
        else:
            most = room * 3 // 5 if is_tall else room - least
        wanted = _FRAME + top.is_filtering + top.table.lines_wanted(self.size.width - _SIDES)
        wanted += _NOTICE * bool(top.health.failure)
        # The workflows give way to the next step, but not on the first sight of a list that leaves it no room at all.
        lacks_room = wanted + for_step > most and (self.shell.has_had_key or wanted + _LEAST <= most)
        if row is None or is_tall or (for_step and lacks_room):
            self.set_class(row is not None and not is_tall, "-on-step")
        if self.has_class("-on-step"):
            most = max(most - for_step, min(most, _FOR_ONE_FINDING))
        top.styles.height = height = min(wanted, max(_LEAST, most))
        room -= height
        spare = room - least
        self._marked.display = bool(for_all) and spare >= min(_LEAST, for_step or for_all)
        if self._marked.display:
            evidence = min(spare, max(_MOST_EVIDENCE, for_step), for_all)
            self._marked.styles.height = evidence = spare if room - evidence < _LEAST * len(lower) else evidence
            room -= evidence
        self._fold(lower, room)

    def _fold(self, lower: list[Pane[Any]], room: int) -> None:
        """Where two panes would each have next to no rows, the one with unhealthy rows gets them all."""
        hosts = self._made.get(units.PANE)
        ranked = sorted(lower, key=lambda pane: (pane.has_focus_within, bool(pane.table.unhealthy), pane is hosts))
        for pane in lower:
            needed = _LEAST if pane is ranked[-1] else _USEFUL * len(lower)
            pane.set_class(room < needed and not pane.has_focus_within, "-folded")

    def _show_evidence(self, finding: "Linked") -> tuple[int, int]:
        """Show the next step first, as the end may be out of sight. Returns the heights for it alone, and for all."""
        _, *rest = render_finding(finding)
        proof, step = (rest[:-1], rest[-1:]) if finding.fix else (rest, [])
        self._marked.border_title = one_line(finding.id)
        self._marked.show(replace(one, indent=0) for one in (*step, *proof, *keys_for(finding, "i then o")))
        lines = self._marked.get_content_height(self.size, self.size, self.size.width - _SIDES)
        of_step = self._marked.lines_before(len(step))
        return of_step and _FRAME + of_step, lines and _FRAME + lines

    async def _remake(self) -> None:
        old, self._made = self._made, {}
        had_focus = any(pane.has_focus_within for pane in old.values())
        self._arrange()
        if had_focus:
            await self.turn_to()
        await self.remove_children(list(old.values()))
