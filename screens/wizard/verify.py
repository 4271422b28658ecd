"""Watching a change that Git or someone else applies take effect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.engine.approval.sightings import Sighting
from shiftwright.engine.approval.verify import verify
from shiftwright.engine.ids import TIMEOUT
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.workflow import Workflow
from shiftwright.model.finding import Finding, Severity
from shiftwright.screens.page import Page
from shiftwright.screens.widgets.findings import render_finding, render_findings, verdict
from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, STRONG, UNSURE, WARN, one_line, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph, Prose

_STATES = {"verified": ("ok", GOOD), "waiting": ("waiting", WARN), "unknown": ("UNKNOWN", UNSURE)}


@dataclass(frozen=True)
class Chosen:
    workflow: Workflow[Any]
    given: Inputs


class VerifyPage(Page):
    ABOUT = (
        "It writes nothing. It waits until each change shows in the cluster and has had its effect, as after a sync "
        "from Git. `shiftwright run WORKFLOW --verify` does the same."
    )
    BINDINGS: ClassVar[list[BindingType]] = [Binding("r", "verify", "verify again")]

    def __init__(self, chosen: Chosen) -> None:
        super().__init__()
        self._chosen = chosen
        self._text = Prose(classes="frame")
        self._steps: list[Paragraph] = []

    def body(self) -> ComposeResult:
        yield Prose(
            [Paragraph(one_line(f"Verify: {self._chosen.workflow.title}", STRONG))], focusable=False, classes="line"
        )
        yield self._text

    def on_mount(self) -> None:
        self.action_verify()

    def action_verify(self) -> None:
        self._steps = []
        self._show(Text("Reading…"), [])
        self.shell.work(self, self._verify, group="verify", failed=self._failed)

    async def _verify(self) -> None:
        result = await verify(self.shell.session, self._chosen.workflow, self._chosen.given, None, None, self._seen)
        is_good = result.status == "done" and all(finding.severity is not Severity.ERROR for finding in result.findings)
        said = [finding for finding in result.findings if finding.severity is not Severity.INFO]
        found = [replace(finding, evidence=()) if finding.id == TIMEOUT else finding for finding in said]
        title = Text("Verified" if is_good else "Not verified", f"{STRONG} {GOOD if is_good else BAD}")
        self._show(
            title, [*render_findings(found), *([GAP] if found else []), Paragraph(Text(result.verdict, STRONG)), GAP]
        )

    def _seen(self, basis: str, steps: Sequence[Sighting]) -> None:
        self._steps = [*_lines(steps), Paragraph(plain(f"Against {basis}.", QUIET))]
        done = sum(step.state == "verified" for step in steps)
        self._show(Text.assemble((f"Waiting: {done} of {len(steps)} verified", STRONG), " · nothing is written"), [])

    def _failed(self, finding: Finding) -> None:
        self._show(Text("Not verified", f"{STRONG} {BAD}"), [*render_finding(finding), GAP])

    def _show(self, title: Text, first: list[Paragraph]) -> None:
        self._text.border_title = title
        self._text.show([*first, *self._steps])


def _lines(steps: Sequence[Sighting]) -> Iterator[Paragraph]:
    for step in steps:
        yield Paragraph(plain(step.title, STRONG), verdict(*_STATES[step.state]))
        yield from (Paragraph(plain(step.text), verdict("", "")), GAP)
