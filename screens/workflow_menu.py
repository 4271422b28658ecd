"""The workflows on offer. One that does not apply to this cluster says why."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import getters
from textual.binding import Binding, BindingType

from shiftwright.diagnosis.finding import Finding
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.screens.dialogs import Notice
from shiftwright.screens.shell import OpenWorkflow, Shell
from shiftwright.screens.widgets.findings import told
from shiftwright.screens.widgets.plain import QUIET, STRONG, one_line, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph, Prose


@dataclass(frozen=True)
class Offer:
    id: str
    title: str
    summary: str
    unfit: str | None = None


class WorkflowMenu(Prose):
    """One line for each where it lies above the pane, and a paragraph for each where it stands beside it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "start", "start", tooltip="start the workflow; nothing changes before you confirm its plan"),
        Binding("up,k", "step(-1)", "previous workflow", show=False),
        Binding("down,j", "step(1)", "next workflow", show=False),
    ]

    shell = getters.app(Shell)

    def __init__(self) -> None:
        super().__init__([Paragraph(Text("Loading…", QUIET))], id="workflows", classes="frame")
        self.border_title = Text("Workflows", STRONG)
        self._offers: list[Offer] = []
        self._marked = 0
        self._starts_when_loaded = False

    def on_mount(self) -> None:
        self.call_after_refresh(self.shell.work, self, self._load, group="offers", failed=self._failed)

    def on_resize(self) -> None:
        self._draw()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._draw()

    def action_step(self, by: int) -> None:
        self._marked = (self._marked + by) % max(1, len(self._offers))
        self._draw()

    def action_start(self) -> None:
        if not self._offers:
            self._starts_when_loaded = True
        elif (offer := self._offers[self._marked]).unfit:
            self.app.push_screen(Notice(f"{offer.title}: not available here", [Paragraph(plain(offer.unfit))]))
        else:
            self.post_message(OpenWorkflow(offer.id))

    async def _load(self) -> None:
        catalogue = await self.shell.catalogue()
        workflows = catalogue.workflows
        broken = [
            Offer("", f"Broken: {Path(f.subject).name}", "", f"{f.summary} {f.fix or ''}") for f in catalogue.broken
        ]
        self._offers = [Offer(workflow.id, workflow.title, workflow.summary) for workflow in workflows] + broken
        self._draw()
        if self._starts_when_loaded:
            self.action_start()

        def reasons(cluster: Snapshot) -> list[object]:
            return [cluster.attempt(workflow.unfit, cluster) for workflow in workflows]

        await self.shell.load("screens.routes")
        found = await self.shell.reader.evaluate(reasons)
        self._offers = [
            replace(offer, unfit=reason if isinstance(reason, str) else None)
            for offer, reason in zip(self._offers, found, strict=False)
        ] + broken
        self._draw()

    def _failed(self, finding: Finding) -> None:
        if not self._offers:
            self.show(told(finding))

    def _draw(self) -> None:
        if not self._offers or not (width := self.size.width):
            return
        beside = self.screen.has_class("-wide")
        column = width if beside else max(len(offer.title) for offer in self._offers) + 2
        paragraphs: list[Paragraph] = []
        reveal = 0
        for number, offer in enumerate(self._offers):
            has_cursor = number == self._marked and self.has_focus
            title = one_line(offer.title.ljust(column), QUIET if offer.unfit else STRONG)
            about = one_line(f"Not here: {offer.unfit}" if offer.unfit else offer.summary, "" if has_cursor else QUIET)
            line = Text.assemble(title, "" if beside else about, style="reverse" if has_cursor else "")
            line.truncate(width, overflow="ellipsis", pad=True)
            if number == self._marked:
                reveal = len(paragraphs)
            paragraphs += [Paragraph(line), Paragraph(about)] if beside else [Paragraph(line)]
            if beside and self.size.height >= 4 * len(self._offers):
                paragraphs.append(GAP)
        # As far down the frame as lets the lines before it stay in sight.
        self.show(paragraphs, reveal=max(0, reveal - (self.size.height // 2 if beside else self.size.height - 1)))
