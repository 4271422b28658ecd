"""The wizard's third page: every change before it is made, and the question whether to make them."""

import asyncio
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.cluster.reader import Reader
from shiftwright.diagnosis.ids import MANAGED_ELSEWHERE
from shiftwright.engine.approval.export import REQUEST, export
from shiftwright.engine.approval.saving import save_plan
from shiftwright.engine.approval.stages import owners_in_git
from shiftwright.engine.plan import Plan
from shiftwright.engine.run.launch import start_detached
from shiftwright.engine.script import as_script
from shiftwright.model.finding import Severity
from shiftwright.model.suggestions import with_options
from shiftwright.screens.dialogs import Confirm
from shiftwright.screens.saving import save_as, save_by
from shiftwright.screens.shell import OpenRun
from shiftwright.screens.widgets.findings import render_findings
from shiftwright.screens.widgets.plain import STRONG, WARN, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph, Prose
from shiftwright.screens.wizard.review import Review
from shiftwright.screens.wizard.stage import Stage
from shiftwright.screens.wizard.steps import labelled, no_undo_lines, target_lines
from shiftwright.screens.wizard.verify import Chosen, VerifyPage
from shiftwright.text import count, quote, some


class PlanPage(Stage):
    STAGE = "Plan"
    ABOUT = (
        "Each step shows its change, the command that would do the same, and what has to be seen before it counts "
        "as done. A step whose object has changed since this plan was made stops the run instead of writing."
    )
    AUTO_FOCUS = "Review"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "apply", "apply…", tooltip="apply the plan, after one more question"),
        Binding("s", "save", "script", tooltip="save the plan as a commented shell script, for a change review"),
        Binding("p", "save_plan", "save plan", tooltip="save the plan for approval; `shiftwright apply` applies it"),
        Binding("e", "export", "export", tooltip="write manifests for Git, with a change request"),
        Binding("v", "verify", "verify", tooltip="write nothing, and wait for the change to take effect after a sync"),
    ]

    def __init__(self, plan: Plan, chosen: Chosen | None = None) -> None:
        super().__init__(plan.title)
        self._plan, self._chosen = plan, chosen
        self._is_starting = False
        self._advice = Prose(focusable=False, classes="line")
        self._advice.display = False

    def content(self) -> ComposeResult:
        yield Review(self._plan)
        if reason := self._why_it_cannot_run():
            yield Prose([Paragraph(Text(reason, f"{STRONG} {WARN}"))], focusable=False, classes="line")
        if self._can_be_handed_over and any(finding.id == MANAGED_ELSEWHERE for finding in self._plan.findings):
            yield self._advice

    def on_mount(self) -> None:
        if self._advice.is_attached:
            self.shell.work(self, self._advise, group="advice")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("save_plan", "export", "verify"):
            return self._can_be_handed_over
        return action != "apply" or not (self._why_it_cannot_run() or self._is_starting)

    def action_apply(self) -> None:
        plan = self._plan
        question = f"Apply this to cluster {plan.cluster.name}?" if plan.cluster else "Apply this to the hosts?"
        self.app.push_screen(Confirm(question, self._confirmation(), "apply"), self._answered)

    def action_save(self) -> None:
        prefix = "undo-" if self._plan.undoes else ""
        name = f"{prefix}{self._name_of_files}.sh"
        self.shell.work(self, partial(save_as, self.shell, "script", name, as_script(self._plan)), group="saving")

    def action_save_plan(self) -> None:
        async def write(path: Path) -> list[Paragraph]:
            digest = (await save_plan(self.shell.session, self._plan, path)).digest
            command = with_options(f"shiftwright apply {quote(path)} --reviewed {digest}")
            return [labelled("Digest", digest, STRONG), labelled("To apply", command)]

        self.shell.work(
            self, partial(save_by, self.shell, "plan", f"{self._name_of_files}.json", write), group="saving"
        )

    def action_export(self) -> None:
        async def write(path: Path) -> list[Paragraph]:
            assert self._chosen
            _, remarks = await export(self.shell.session, self._chosen.workflow, self._plan, path)
            after = Paragraph(Text(f"Start with {REQUEST}. After the sync, v verifies the change."))
            return [GAP, after, *([GAP, *render_findings(remarks)] if remarks else [])]

        saving = partial(save_by, self.shell, "export", self._name_of_files, write, kind="folder")
        self.shell.work(self, saving, group="saving")

    def action_verify(self) -> None:
        assert self._chosen
        self.app.push_screen(VerifyPage(self._chosen))

    @property
    def _can_be_handed_over(self) -> bool:
        return bool(self._chosen and not self._plan.blocked and any(planned.writes for planned in self._plan.steps))

    @property
    def _name_of_files(self) -> str:
        return f"{self._plan.workflow}-{datetime.now(UTC):%Y%m%d-%H%M%S}"

    async def _advise(self) -> None:
        if owners := await Reader(self.shell.session).evaluate(partial(owners_in_git, self._plan)):
            advice = f"{some(owners, 2)} may put this change back: e exports it for Git"
            self._advice.show([Paragraph(plain(advice, f"{STRONG} {WARN}"))])
            self._advice.display = True

    def _why_it_cannot_run(self) -> str | None:
        if self.shell.session.gate.read_only:
            return "Read-only mode goes no further. To apply this, start without --read-only and SHIFTWRIGHT_READ_ONLY."
        return "This plan is blocked, and cannot be applied. Go back to see by what." if self._plan.blocked else None

    def _confirmation(self) -> Iterator[Paragraph]:
        plan = self._plan
        yield from target_lines(plan.cluster, self.shell.session.options.inventory, self.shell.user)
        yield labelled("Plan", f"{plan.title}: {count(sum(step.writes for step in plan.steps), 'change')}")
        yield from no_undo_lines(plan)
        if plan.accepted:
            yield labelled("Waived", ", ".join(sorted(plan.accepted)), WARN)
        if unknown := sum(finding.severity is Severity.UNKNOWN for finding in plan.findings):
            yield labelled("Unknown", f"{count(unknown, 'check')} could not be made", WARN)

    def _answered(self, yes: int | None) -> None:
        if yes and not self._is_starting:
            self._is_starting = True
            self.shell.work(self.shell, self._start, group="starting")

    async def _start(self) -> None:
        try:
            journal = await asyncio.to_thread(start_detached, self.shell.session, self._plan)
        except Exception:
            self._is_starting = False
            raise
        self.shell.followed.add(journal.run)
        self.shell.post_message(OpenRun(journal.run))
