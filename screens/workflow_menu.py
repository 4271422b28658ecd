"""The workflows on offer. One that does not apply to this cluster says why."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual import getters
from textual.binding import Binding, BindingType

from shiftwright.model.finding import Finding
from shiftwright.model.snapshot import Snapshot
from shiftwright.screens.dialogs import Notice
from shiftwright.screens.shell import OpenWorkflow, Shell
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.plain import ACCENT, QUIET, STRONG, one_line, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph, Prose

_TITLE_WIDTH, _GUTTER = 24, 2
_NO_API = "It needs the API server. Use oc login, or --kubeconfig FILE."


@dataclass(frozen=True)
class Offer:
    id: str
    title: str
    summary: str
    refusal: str | None = None

    @property
    def about(self) -> str:
        return f"Not here: {self.refusal}" if self.refusal and self.id else self.refusal or self.summary


class WorkflowMenu(Prose, inherit_bindings=False):
    """The titles, in columns where it lies above the panes, and under them what the marked one does."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "start", "start", tooltip="start the marked workflow"),
        Binding("up,k", "step(-1)", "previous workflow", show=False),
        Binding("down,j", "step(1)", "next workflow", show=False),
        Binding("left", "column(-1)", "column to the left", show=False),
        Binding("right", "column(1)", "column to the right", show=False),
        Binding("home,g,pageup", "jump(0)", "first workflow", show=False),
        Binding("end,G,pagedown", "jump(-1)", "last workflow", show=False),
    ]

    shell = getters.app(Shell)

    def __init__(self) -> None:
        super().__init__([Paragraph(Text("Loading…", QUIET))], id="workflows", classes="frame")
        self.border_title = Text("Workflows", STRONG)
        self.offers: list[Offer] = []
        self._marked, self._rows = 0, 1
        self._starts_when_loaded = False

    def on_mount(self) -> None:
        self.call_after_refresh(self.shell.work, self, self._load, group="offers", failed=self._failed)

    def on_resize(self) -> None:
        self._draw()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._draw()

    def action_step(self, by: int) -> None:
        self.action_jump(self._marked + by)

    def action_column(self, by: int) -> None:
        if 0 <= (to := self._marked + by * self._rows) < len(self.offers):
            self.action_jump(to)

    def action_jump(self, to: int) -> None:
        self._marked = to % max(1, len(self.offers))
        self._draw()

    def action_start(self) -> None:
        if not self.offers:
            self._starts_when_loaded = True
        else:
            self.start(self.offers[self._marked])

    def start(self, offer: Offer) -> None:
        if offer.refusal:
            self.app.push_screen(Notice(f"{offer.title}: cannot be started", [Paragraph(plain(offer.refusal))]))
        else:
            self.app.post_message(OpenWorkflow(offer.id))

    async def _load(self) -> None:
        catalogue = await self.shell.catalogue()
        workflows = [workflow for workflow in catalogue.workflows if workflow.in_menu]
        broken = [
            Offer("", f"Broken: {Path(f.subject).name}", "", f"{f.summary} {f.fix or ''}") for f in catalogue.broken
        ]
        no_api = None if self.shell.session.target else _NO_API
        self.offers = [Offer(w.id, w.title, w.summary, no_api if w.needs_api else None) for w in workflows] + broken
        self._draw()
        if self._starts_when_loaded:
            self.action_start()

        def reasons(cluster: Snapshot) -> list[object]:
            return [cluster.attempt(workflow.why_not_applicable, cluster) for workflow in workflows]

        await self.shell.load("screens.routes")
        found = await self.shell.reader.evaluate(reasons)
        self.offers = [
            replace(offer, refusal=reason if isinstance(reason, str) else offer.refusal)
            for offer, reason in zip(self.offers, found, strict=False)
        ] + broken
        self._draw()

    def _failed(self, finding: Finding) -> None:
        if not self.offers:
            self.show(render_finding(finding))

    def _draw(self) -> None:
        if not self.offers or not (width := self.size.width):
            return
        beside = self.screen.has_class("-wide")
        columns = 1 if beside else max(1, (width + _GUTTER) // (_TITLE_WIDTH + _GUTTER))
        self._rows = -(-len(self.offers) // columns)
        widths = [width] if beside else self._widths(width)
        cells = [self._cell(number, widths[number // self._rows]) for number in range(len(self.offers))]
        lines = [Paragraph(Text(" " * _GUTTER).join(cells[row :: self._rows])) for row in range(self._rows)]
        marked, row = self.offers[self._marked], self._marked % self._rows
        if beside:
            about = [GAP, Paragraph(one_line(marked.title, f"{STRONG} {ACCENT}")), Paragraph(one_line(marked.about))]
            about += [GAP, Paragraph(one_line(f"shiftwright run {marked.id}", QUIET))] if marked.id else []
        else:
            about = [Paragraph(one_line(marked.about, ACCENT))]
            about[0].text.truncate(width, overflow="ellipsis")
        # As far down the frame as lets the lines before it stay in sight.
        self.show([*lines, *about], reveal=max(0, row - max(0, self.size.height - 1 - len(about))))

    def _widths(self, total: int) -> list[int]:
        """Each column is as wide as its titles need. The widest gives way."""
        titles = [cell_len(offer.title) for offer in self.offers]
        widths = [max(titles[first : first + self._rows]) for first in range(0, len(titles), self._rows)]
        for _ in range(sum(widths) + _GUTTER * (len(widths) - 1) - total):
            widths[-1 - widths[::-1].index(max(widths))] -= 1
        return widths

    def _cell(self, number: int, width: int) -> Text:
        offer = self.offers[number]
        has_cursor = number == self._marked and self.has_focus
        cell = one_line(offer.title, f"reverse {STRONG}" if has_cursor else QUIET if offer.refusal else "")
        cell.truncate(width, overflow="ellipsis", pad=True)
        return Text.assemble(cell)
