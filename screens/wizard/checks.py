"""The wizard's second page: what the checks found, the most urgent first."""

from collections.abc import Awaitable, Callable, Iterator
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.cluster.answers import NEEDS_ANSWER
from shiftwright.engine.plan import Plan
from shiftwright.engine.planner import PlanOptions
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.verdicts import CHECK_WORDS, severity_counts
from shiftwright.screens.dialogs import Confirm
from shiftwright.screens.run_actions import LOCK_QUESTIONS
from shiftwright.screens.shell import OpenWorkflow
from shiftwright.screens.widgets.findings import TONES, render_finding, verdict
from shiftwright.screens.widgets.markdown import markdown
from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, STRONG, UNSURE, WARN, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph, Prose
from shiftwright.screens.wizard.plan import PlanPage
from shiftwright.screens.wizard.stage import Stage
from shiftwright.screens.wizard.verify import Chosen, VerifyPage
from shiftwright.text import count

VERDICTS = {severity: word if severity is Severity.INFO else word.upper() for severity, word in CHECK_WORDS.items()}
_NOT_YET = "It can be waived once the other blockers are fixed."


class ChecksPage(Stage):
    STAGE = "Checks"
    ABOUT = (
        "BLOCK stops the plan. WARN does not, but is worth reading. UNKNOWN means that something needed could not "
        "be read, so that check proves nothing. A waiver holds for this plan only, and is recorded with the run."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "plan", "see the plan"),
        Binding("w", "waive", "waive", tooltip="go on in spite of the first blocker"),
        Binding("r", "check", "check again"),
        Binding("v", "verify", "verify", tooltip="write nothing, and wait for the change to take effect after a sync"),
        Binding("n", "skip", "next workflow", tooltip="leave this workflow out, and go on to the one after it"),
    ]

    def __init__(
        self,
        heading: str,
        planner: Callable[[PlanOptions], Awaitable[Plan]],
        next_workflow: str | None = None,
        description: str = "",
        given: str = "",
        chosen: Chosen | None = None,
    ) -> None:
        super().__init__(heading)
        self._planner, self._next, self._description = planner, next_workflow, description
        self._accepted: frozenset[str] = frozenset()
        self._plan: Plan | None = None
        self._text = Prose(classes="frame")
        self._given, self._chosen = given, chosen

    def content(self) -> ComposeResult:
        if self._given:
            yield Prose([Paragraph(plain(self._given), Text("With ", QUIET))], focusable=False, id="given")
        yield self._text

    def on_mount(self) -> None:
        self.action_check()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        can_run = bool(self._plan and self._plan.steps and not self._plan.blocked)
        return {
            "plan": bool(self._plan and self._plan.steps),
            "waive": bool(self._waivable()),
            "verify": bool(self._chosen and self._plan),
            "skip": bool(self._next and self._plan and not can_run),
        }.get(action, True)

    def action_check(self) -> None:
        for finding in self._plan.findings if self._plan else ():
            if finding.id == NEEDS_ANSWER:
                self.shell.session.answers.forget(finding.subject)
        self._plan = None
        self._show(Text("Checking…"), [Paragraph(Text("Reading what the checks need. Nothing is changed.", QUIET))])
        self.shell.work(self, self._check, group="checks", failed=self._failed)

    def action_plan(self) -> None:
        assert self._plan
        errors = {finding.id for finding in self._plan.findings if finding.severity is Severity.ERROR}
        if errors <= LOCK_QUESTIONS.keys() and self._waivable():
            self.action_waive()
        else:
            self.app.push_screen(PlanPage(self._plan, self._chosen))

    def action_verify(self) -> None:
        assert self._chosen
        self.app.push_screen(VerifyPage(self._chosen))

    def action_skip(self) -> None:
        assert self._next
        self.post_message(OpenWorkflow(self._next))

    def action_waive(self) -> None:
        waived = self._waivable()[0].id

        def answered(yes: int | None) -> None:
            if yes:
                self._accepted |= {waived}
                self.action_check()

        covered = [
            line for finding in self._waivable() if finding.id == waived for line in render_finding(finding, VERDICTS)
        ]
        risk = Paragraph(Text("The risk is then yours. The waiver is recorded with the run."))
        question, yes = LOCK_QUESTIONS.get(waived, (f"Waive {waived}?", "waive it"))
        self.app.push_screen(Confirm(question, [*covered, GAP, risk], yes), answered)

    def _waivable(self) -> list[Finding]:
        return _worth_waiving(self._plan) if self._plan else []

    async def _check(self) -> None:
        self._plan = await self._planner(PlanOptions(self._accepted, applying=not self.shell.session.gate.read_only))
        self._show(_conclusion(self._plan), [*_results(self._plan), *_described(self._description)])

    def _failed(self, finding: Finding) -> None:
        self._show(Text("The checks could not be made", f"{STRONG} {BAD}"), list(render_finding(finding)))

    def _show(self, title: Text, paragraphs: list[Paragraph]) -> None:
        self._text.border_title = title
        self._text.show(paragraphs, reveal=0)
        self.refresh_bindings()


def _worth_waiving(plan: Plan) -> list[Finding]:
    """The blockers, unless one of them would hold whatever is waived."""
    blockers = [finding for finding in plan.findings if finding.severity is Severity.ERROR]
    return blockers if all(finding.waivable for finding in blockers) else []


def _conclusion(plan: Plan) -> Text:
    tally = {severity: sum(f.severity is severity for f in plan.findings) for severity in Severity}
    if tally[Severity.ERROR]:
        head, tone = f"Blocked by {count(tally[Severity.ERROR], 'finding')}", BAD
    elif plan.blocked:
        head, tone = "No plan: something needed could not be read", UNSURE
    else:
        head = f"A plan of {count(len(plan.steps), 'step')} is ready" if plan.steps else "There is nothing to change"
        tone = WARN if tally[Severity.WARNING] or tally[Severity.UNKNOWN] else GOOD
    rest = severity_counts(finding for finding in plan.findings if finding.severity is not Severity.ERROR)
    return Text.assemble((head, f"{STRONG} {tone}"), *(f" · {part}" for part in rest))


def _described(description: str) -> list[Paragraph]:
    return [GAP, Paragraph(Text("About this runbook", STRONG)), *markdown(description)] if description else []


def _results(plan: Plan) -> Iterator[Paragraph]:
    """The findings, then the checks that passed. A title says what should hold, so a failed check shows none."""
    for finding in plan.findings:
        if finding.severity is not Severity.INFO:
            yield from render_finding(finding, VERDICTS)
            if finding.severity is Severity.ERROR and finding.waivable:
                way = f"It can be waived: w ({finding.id})" if _worth_waiving(plan) else _NOT_YET
                yield Paragraph(plain(way, QUIET), verdict("", ""))
            yield GAP
    for check in plan.checks:
        passed = check.severity is Severity.INFO
        if passed:
            yield Paragraph(plain(check.title), verdict("ok", TONES[Severity.INFO]))
        for finding in (finding for finding in check.findings if finding.severity is Severity.INFO):
            yield from render_finding(finding, {Severity.INFO: "" if passed else "note"})
