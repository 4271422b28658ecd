"""The workflows on offer, in groups. One that does not apply to this cluster is left to the palette, which says why."""

from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import getters
from textual.binding import Binding, BindingType
from textual.message import Message

from shiftwright.model.finding import Finding
from shiftwright.model.snapshot import Snapshot
from shiftwright.screens.dialogs import Notice
from shiftwright.screens.shell import OpenWorkflow, Shell
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.plain import ACCENT, BETWEEN, MARKED, QUIET, STRONG, one_line, plain
from shiftwright.screens.widgets.prose import Paragraph, Prose

_GROUP_WIDTH, _GUTTER = 8, 2
_NO_API = "It needs the API server. Use oc login, or --kubeconfig FILE."


@dataclass(frozen=True)
class Offer:
    id: str
    group: str
    name: str  # within its group
    title: str
    summary: str
    refusal: str | None = None
    applies: bool = True

    @property
    def about(self) -> str:
        return f"Not here: {self.refusal}" if self.refusal and self.id else self.refusal or self.summary


class WorkflowMenu(Prose, inherit_bindings=False):
    """A line or two for each group, and under them what the marked workflow does."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "start", "start", tooltip="start the marked workflow"),
        Binding("up,k", "line(-1)", "line above", show=False),
        Binding("down,j", "line(1)", "line below", show=False),
        Binding("left", "step(-1)", "previous workflow", show=False),
        Binding("right", "step(1)", "next workflow", show=False),
        Binding("home,g,pageup", "jump(0)", "first workflow", show=False),
        Binding("end,G,pagedown", "jump(-1)", "last workflow", show=False),
    ]

    class Resized(Message):
        """It takes another number of lines."""

    shell = getters.app(Shell)

    def __init__(self) -> None:
        super().__init__([Paragraph(Text("Loading…", QUIET))], id="workflows", classes="frame")
        self.border_title = Text("Workflows", STRONG)
        self.offers: list[Offer] = []
        self._marked = 0  # among all offers, so that it stays on its workflow when others are left off
        self._rows: list[list[int]] = []

    def on_mount(self) -> None:
        self.call_after_refresh(self.shell.work, self, self._load, group="offers", failed=self._failed)

    def on_resize(self) -> None:
        self._draw()
        self.post_message(self.Resized())

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._rows)

    def action_step(self, by: int) -> None:
        self.action_jump(self._shown.index(self._marked) + by)

    def action_line(self, by: int) -> None:
        row = self._rows[(self._marked_row + by) % len(self._rows)]
        self._marked = row[min(len(row) - 1, self._rows[self._marked_row].index(self._marked))]
        self._draw()

    def action_jump(self, to: int) -> None:
        self._marked = self._shown[to % len(self._shown)]
        self._draw()

    def action_start(self) -> None:
        self.start(self.offers[self._marked])

    def start(self, offer: Offer) -> None:
        if offer.refusal:
            self.app.push_screen(Notice(f"{offer.title}: cannot be started", [Paragraph(plain(offer.refusal))]))
        else:
            self.app.post_message(OpenWorkflow(offer.id))

    @property
    def _shown(self) -> list[int]:
        """The marked one stays while it has the cursor, so that Enter never starts its neighbour."""
        kept = self._marked if self.has_focus else None
        return [number for number, offer in enumerate(self.offers) if offer.applies or number == kept]

    @property
    def _marked_row(self) -> int:
        return next(number for number, row in enumerate(self._rows) if self._marked in row)

    async def _load(self) -> None:
        catalogue = await self.shell.catalogue()
        from shiftwright.workflows.menu import OTHERS, grouped

        menu, no_api = grouped(catalogue.workflows), None if self.shell.session.target else _NO_API
        self.offers = [
            Offer(one.id, group, name, one.title, one.summary, no_api if one.needs_api else None)
            for group, name, one in menu
        ]
        for fault in catalogue.broken:
            title = f"Broken: {Path(fault.subject).name}"
            self.offers.append(Offer("", OTHERS, title, title, "", f"{fault.summary} {fault.fix or ''}"))
        self._draw()
        self.refresh_bindings()

        def reasons(cluster: Snapshot) -> list[object]:
            return [cluster.attempt(workflow.why_not_applicable, cluster) for _, _, workflow in menu]

        await self.shell.load("screens.routes")
        for number, reason in enumerate(await self.shell.reader.evaluate(reasons)):
            if isinstance(reason, str):
                self.offers[number] = replace(self.offers[number], refusal=reason, applies=False)
        self._draw()

    def _failed(self, finding: Finding) -> None:
        if not self.offers:
            self.show(render_finding(finding))

    def _draw(self) -> None:
        if not (shown := self._shown) or not (width := self.size.width):
            return
        self._marked = self._marked if self._marked in shown else shown[0]
        self._rows, lines = [], []
        for group, numbers in groupby(shown, lambda number: self.offers[number].group):
            line = None
            for number in numbers:
                cell = self._cell(number, width - _GROUP_WIDTH)
                if line is None or line.cell_len + cell.cell_len > width + 1:
                    line = Text.assemble((("" if line else group).ljust(_GROUP_WIDTH), ACCENT))
                    lines.append(line)
                    self._rows.append([])
                line.append_text(cell)
                self._rows[-1].append(number)
        marked, title = self.offers[self._marked], Text("Workflows", STRONG)
        if self.has_focus:
            title = Text.assemble(title, f" {BETWEEN} ", one_line(marked.title))
            command = f"  {BETWEEN}  shiftwright run {marked.id}" if marked.id and self._is_wide else ""
            lines.append(one_line(marked.about + command, QUIET))
            lines[-1].truncate(width, overflow="ellipsis")
        for line in lines:
            line.truncate(width)
        self.border_title = title
        # As far down the frame as lets the lines before it stay in sight.
        self.show(map(Paragraph, lines), reveal=max(0, self._marked_row - max(0, self.size.height - 2)))

    @property
    def _is_wide(self) -> bool:
        return self.screen.has_class("-wide")

    def _cell(self, number: int, width: int) -> Text:
        offer = self.offers[number]
        name = one_line(offer.title if self._is_wide else offer.name)
        name.truncate(max(1, width - _GUTTER), overflow="ellipsis")
        has_cursor = number == self._marked and self.has_focus
        tone = f"{STRONG} {MARKED}" if has_cursor else QUIET if offer.refusal else ""
        return Text.assemble((f" {name.plain} ", tone), " " * self._is_wide)
