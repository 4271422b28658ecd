"""Undo is a new plan: the inverses of what a run did, in reverse order, reviewed and checked like any other."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from pydantic import ValidationError

from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.ids import NOT_APPLICABLE, NOT_CHECKED
from shiftwright.engine.change import Change
from shiftwright.engine.changes.api import Create, Delete
from shiftwright.engine.changes.run_workflow import RunWorkflow
from shiftwright.engine.condition import Condition
from shiftwright.engine.conditions.objects import Gone
from shiftwright.engine.identity import require_same
from shiftwright.engine.ids import DRIFT, STILL_RUNNING
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.history import History, already_undone, read_history
from shiftwright.engine.journal.records import Applied, Approved, Skipped
from shiftwright.engine.journal.run_state import RunState, StepState, read_run
from shiftwright.engine.plan import Plan
from shiftwright.engine.planner import Draft, PlanOptions, complete, preview_steps
from shiftwright.engine.run.step_runner import load_step
from shiftwright.engine.step import Step
from shiftwright.engine.value import Json
from shiftwright.engine.workflow import Find, Reached, Workflow, first_line
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Missing, Snapshot

ALREADY_UNDONE = declare("already-undone", "Undo skips a step whose change has been taken back already.")
NO_INVERSE = declare("no-inverse", "Undo skips a step that cannot be taken back, or that left nothing to take back.")


async def plan_undo(session: Session, journal: Journal, find: Find, plan_options: PlanOptions) -> Plan:
    undo = _Undo(session, journal, find, read_history())
    return await Reader(session).evaluate(
        lambda cluster: complete(undo.draft(cluster)[0], cluster, session, plan_options)
    )


def inputs_of(journal: Journal, approved: Approved, workflow: Workflow[Any]) -> Inputs | None:
    """The run's inputs. None when the journal has them only redacted, or this release reads them differently."""
    try:
        given: Inputs = workflow.inputs.model_validate(_real_inputs(journal, approved))
    except ValidationError:
        return None
    return given


def _real_inputs(journal: Journal, approved: Approved) -> dict[str, Any]:
    return dict(journal.load(approved.real_inputs)) if approved.real_inputs else approved.inputs


class _Undo:
    """What the journals say about one run and the earlier attempts to undo it."""

    def __init__(self, session: Session, journal: Journal, find: Find, history: History) -> None:
        self.session, self.journal, self.find, self.history = session, journal, find, history
        self.state = read_run(journal)
        self.steps = [load_step(journal, stored) for stored in self.state.approved.steps]
        outermost = Journal(journal.run.partition("/")[0])
        self.deleted_later = {number for run, number in _steps_on_deleted(outermost, set()) if run == journal.run}
        # An undo that did not finish has made some of its changes, and they are never made twice.
        self.made = Counter(
            (step.planned.title, change.subject)
            for earlier in history.undos_of(journal.run)
            for step in earlier.steps
            if isinstance(step.outcome, Applied) and (change := load_step(Journal(earlier.run), step.planned).do)
        )

    def draft(self, cluster: Snapshot) -> tuple[Draft, list[Finding]]:
        """The draft, and what stands in the way of its plain inverses."""
        approved = self.state.approved
        walk = _UndoWalk(self, cluster)
        walk.trace()
        # A runbook has no rules of its own for an undo, so its file may have changed or gone.
        workflow: Workflow[Any] = Workflow(approved.workflow, "", Inputs, lambda *_: ())
        given = None if approved.runbook else inputs_of(self.journal, approved, self.find(approved.workflow))
        if given is not None:
            workflow = self.find(approved.workflow)
        elif not approved.runbook:
            summary = f"The run's inputs cannot be read, so {approved.workflow}'s own checks of an undo are not made"
            walk.findings.append(Finding(NOT_CHECKED, Severity.ERROR, approved.run, summary, waivable=True))
        arguments = given or Inputs(), cluster, walk.reached
        checks = [("What the run changed is as it left it", partial(iter, walk.findings))]
        own = [(first_line(check), partial(check, *arguments)) for check in workflow.undo_checks]

        def inverses() -> Iterator[Step]:
            if walk.problem:
                raise walk.problem
            yield from workflow.undo(*arguments)

        title, inputs = f"Undo: {approved.title}", _real_inputs(self.journal, approved)
        all_checks = [] if walk.problem else [*checks, *own]
        return Draft(workflow.id, title, inputs, all_checks, inverses, approved.run, approved.runbook), walk.findings


@dataclass
class _UndoWalk:
    """Walks a run from its last step to its first, on the cluster as the inverses so far would leave it."""

    undo: _Undo
    cluster: Snapshot
    reached: list[Reached] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    problem: Problem | None = None

    def trace(self) -> None:
        state, made = self.undo.state, self.undo.made.copy()
        try:
            _require_undoable(state, self.undo.history)
            require_same(state.approved.cluster, self.undo.session, self.cluster)
            for number, progress in reversed(list(enumerate(state.steps))):
                if progress.started:
                    self.reached.insert(0, self._reach(number, progress, made))
        except Problem as problem:
            self.problem = problem

    def _reach(self, number: int, progress: StepState, made: Counter[tuple[str, str]]) -> Reached:
        step = self.undo.steps[number]
        journal, seen = self.undo.journal, progress.observed.seen if progress.observed else ()
        if step.do is None or progress.intent is None or isinstance(progress.outcome, Skipped):
            return Reached(step, None, None, seen, (), journal.folder)
        before = journal.load(progress.intent.before)
        after = journal.load(progress.outcome.after) if progress.outcome else None
        changes: list[Change] = []
        undo_kind = (progress.intent.preview or progress.planned.preview).undo
        if undo_kind == "impossible":
            summary = f"'{step.title}' cannot be taken back, and stays as it is"
            self.findings.append(Finding(NO_INVERSE, Severity.WARNING, step.do.subject, summary))
        elif number in self.undo.deleted_later and not step.undo:
            summary = f"The run went on to delete {step.do.subject}, so '{step.title}' leaves nothing to take back"
            self.findings.append(Finding(NO_INVERSE, Severity.INFO, step.do.subject, summary))
        elif made[key := (_title(step), (step.undo or step.do).subject)] and not step.undo_last:
            made[key] -= 1
            summary = f"'{step.title}' was taken back by an earlier undo"
            self.findings.append(Finding(ALREADY_UNDONE, Severity.INFO, step.do.subject, summary))
        elif undo_kind == "possible":
            try:
                after, changes = self._inverse(step, step.do, progress, before, after)
            except Missing as missing:
                summary = f"{missing.finding.subject} is gone, so '{step.title}' cannot be taken back"
                fix = "Waive this to take back the other steps."
                self.findings.append(replace(missing.finding, summary=summary, fix=fix, remedy=None, waivable=True))
        for change in changes:
            self.cluster = change.simulate(self.cluster)
        return Reached(step, before, after, seen, tuple(_steps(step, changes)), journal.folder)

    def _inverse(
        self, step: Step, change: Change, progress: StepState, before: Json, after: Json
    ) -> tuple[Json, list[Change]]:
        """The state that the write left, and the changes that take it back."""
        now = change.read(self.cluster)
        if progress.outcome is None:
            after = now
        if change.observable and not self._still_shows(step, change, progress, before, after, now):
            return after, []
        changes = [step.undo] if step.undo else change.inverse(before, after, self.cluster)
        return after, [self._with_undo_steps(one) if isinstance(one, RunWorkflow) else one for one in changes]

    def _still_shows(
        self, step: Step, change: Change, progress: StepState, before: Json, after: Json, now: Json
    ) -> bool:
        if not change.drifted(before, now):
            summary = f"{change.subject} is as it was before the run"
            self.findings.append(Finding(ALREADY_UNDONE, Severity.INFO, change.subject, summary))
            return False
        if progress.outcome is None:
            shows = change.is_in_place(now) if progress.failed else change.took_effect(before, now)
            if not change.is_by(self.undo.journal.run, now) or (progress.failed and not shows):
                summary = f"'{step.title}' did not succeed, and {change.subject} is someone else's work, so it stays"
                self.findings.append(Finding(NO_INVERSE, Severity.WARNING, change.subject, summary))
                return False
        # Someone may have written into a created object before the run could record it.
        if (
            change.drifted(after, now)
            or (isinstance(change, Create) and after.get("edited"))
            or not change.took_effect(before, now)
            or self._is_replaced(change, progress)
        ):
            summary = f"{change.subject} has changed since '{step.title}'; undoing it would overwrite that"
            fix = "Find out who changed it, and why."
            self.findings.append(Finding(DRIFT, Severity.ERROR, change.subject, summary, fix=fix, waivable=True))
        return True

    def _is_replaced(self, change: Change, progress: StepState) -> bool:
        """Whether another object has the name of the one that was patched."""
        if not (isinstance(progress.outcome, Applied) and progress.outcome.uid):
            return False
        return dig(self.cluster.get(change.subject), "metadata", "uid") not in (None, progress.outcome.uid)

    def _with_undo_steps(self, change: RunWorkflow) -> RunWorkflow:
        """The change with the steps that would undo its workflow. If they cannot be known yet, the run asks."""
        undo = self.undo
        if not (part := undo.journal.part(change.part)).exists:
            return change
        draft, findings = _Undo(undo.session, part, undo.find, undo.history).draft(self.cluster)
        self.findings += findings
        try:
            return change.with_planned_steps(preview_steps(draft.steps(), self.cluster)[0])
        except Problem:
            return change


def _steps_on_deleted(journal: Journal, removed: set[str]) -> Iterator[tuple[str, int]]:
    """The journal and number of each step whose object a later step removed. `removed` gathers their addresses."""
    for number, progress in reversed(list(enumerate(read_run(journal).steps))):
        change = load_step(journal, progress.planned).do
        if isinstance(change, RunWorkflow):
            if (part := journal.part(change.part)).exists:
                yield from _steps_on_deleted(part, removed)
        elif change and progress.intent:
            if change.subject in removed:
                yield journal.run, number
            if isinstance(progress.outcome, Applied):
                removed.update(change.targets(journal.load(progress.intent.before)).values())


def _require_undoable(state: RunState, history: History) -> None:
    if earlier := history.finished_undo_of(state.run):
        raise Problem(already_undone(state.run, earlier))
    if state.status == "running":
        fix = f"Halt it first: shiftwright stop {state.run}"
        raise Problem(Finding(STILL_RUNNING, Severity.ERROR, state.run, f"Run {state.run} is still running", fix=fix))
    if state.approved.undoes:
        summary = f"Run {state.run} is itself an undo"
        fix = f"To make the change again, run {state.approved.workflow} again: its checks have to pass anew."
        raise Problem(Finding(NOT_APPLICABLE, Severity.ERROR, state.run, summary, fix=fix))


def _title(original: Step) -> str:
    return f"Undo: {original.title}"


def _steps(original: Step, changes: list[Change]) -> Iterator[Step]:
    for change in changes:
        until: list[Condition] = [Gone(gone=change.delete, uid=change.uid)] if isinstance(change, Delete) else []
        until += original.undo_until if change is changes[-1] else ()
        yield Step(
            title=_title(original),
            do=change,
            until=tuple(until),
            timeout=original.timeout,
            watch=original.watch,
        )
