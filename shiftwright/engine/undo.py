"""Undo is a new plan: the inverses of what a run did, in reverse order, reviewed and checked like any other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.finding import Finding, Problem, Severity
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.engine.change import Change
from shiftwright.engine.changes.api import Delete
from shiftwright.engine.condition import Condition
from shiftwright.engine.conditions.objects import Gone
from shiftwright.engine.identity import require_same
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.journal import Journal
from shiftwright.engine.performer import load_step
from shiftwright.engine.plan import Plan
from shiftwright.engine.planner import Draft, Terms, complete
from shiftwright.engine.records import Applied
from shiftwright.engine.run_state import RunState, StepState, read_run
from shiftwright.engine.step import Step
from shiftwright.engine.value import Json
from shiftwright.engine.workflow import Reached, Workflow, first_line


async def plan_undo(session: Session, journal: Journal, find: Callable[[str], Workflow[Any]], terms: Terms) -> Plan:
    state = read_run(journal)
    approved = state.approved
    steps = [load_step(journal, stored) for stored in approved.steps]
    # A runbook has no rules of its own for the way back, so its file may have changed or gone.
    workflow = Workflow(approved.workflow, "", Inputs, lambda *_: ()) if approved.runbook else find(approved.workflow)
    given = workflow.inputs.model_validate({} if approved.runbook else approved.inputs)

    def rule(cluster: Snapshot) -> Plan:
        way_back = _WayBack(journal, cluster)
        way_back.trace(state, steps, session)
        reached = way_back.reached
        checks = [("What the run changed is as it left it", partial(iter, way_back.findings))]
        own = [(first_line(check), partial(check, given, cluster, reached)) for check in workflow.undo_checks]

        def inverses() -> Iterator[Step]:
            if way_back.problem:
                raise way_back.problem
            yield from workflow.undo(given, cluster, reached)

        title = f"Undo: {approved.title}"
        all_checks = [] if way_back.problem else [*checks, *own]
        return complete(
            Draft(workflow.id, title, approved.inputs, all_checks, inverses, state.run, approved.runbook),
            cluster,
            session,
            terms,
        )

    return await Reader(session).evaluate(rule)


@dataclass
class _WayBack:
    """Walks a run from its last step to its first, on the cluster as the inverses so far would leave it."""

    journal: Journal
    cluster: Snapshot
    reached: list[Reached] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    problem: Problem | None = None

    def trace(self, state: RunState, steps: list[Step], session: Session) -> None:
        try:
            _require_undoable(state)
            require_same(state.approved.cluster, session, self.cluster)
            for step, progress in reversed(list(zip(steps, state.steps, strict=True))):
                if progress.started:
                    self.reached.insert(0, self._reach(step, progress))
        except Problem as problem:
            self.problem = problem

    def _reach(self, step: Step, progress: StepState) -> Reached:
        seen = progress.observed.seen if progress.observed else ()
        if step.do is None or progress.intent is None:
            return Reached(step, None, None, seen, (), self.journal.folder)
        before = self.journal.load(progress.intent.before)
        applied = isinstance(progress.outcome, Applied)
        after = self.journal.load(progress.outcome.after) if isinstance(progress.outcome, Applied) else None
        changes: list[Change] = []
        way_back = (progress.intent.preview or progress.planned.preview).undo
        if way_back == "impossible":
            summary = f"'{step.title}' cannot be taken back, and stays as it is"
            self.findings.append(Finding("no-inverse", Severity.WARNING, step.do.subject, summary))
        elif way_back == "possible":
            now = step.do.read(self.cluster)
            if not step.do.observable or self._still_shows(step, step.do, before, after if applied else now, now):
                after = after if applied else now
                if applied or not step.do.observable or step.do.is_in_place(now) or not progress.failed:
                    changes = [step.undo] if step.undo else list(step.do.inverse(before, after, self.cluster))
        for change in changes:
            self.cluster = change.simulate(self.cluster)
        return Reached(step, before, after, seen, tuple(_steps(step, changes)), self.journal.folder)

    def _still_shows(self, step: Step, change: Change, before: Json, after: Json, now: Json) -> bool:
        if not change.drifted(before, now):
            summary = f"{change.subject} is as it was before the run"
            self.findings.append(Finding("already-undone", Severity.INFO, change.subject, summary))
            return False
        if change.drifted(after, now) or not change.took_effect(before, now):
            summary = f"{change.subject} has changed since '{step.title}'; undoing it would overwrite that"
            fix = "Find out who changed it, and why."
            self.findings.append(Finding("drift", Severity.ERROR, change.subject, summary, fix=fix, waivable=True))
        return True


def _require_undoable(state: RunState) -> None:
    if state.status == "running":
        fix = f"Halt it first: shiftwright stop {state.run}"
        raise Problem(Finding("still-running", Severity.ERROR, state.run, f"Run {state.run} is still running", fix=fix))
    if state.approved.undoes:
        summary = f"Run {state.run} is itself an undo"
        fix = f"To make the change again, run {state.approved.workflow} again: its checks have to pass anew."
        raise Problem(Finding("not-applicable", Severity.ERROR, state.run, summary, fix=fix))


def _steps(original: Step, changes: list[Change]) -> Iterator[Step]:
    for change in changes:
        until: list[Condition] = [Gone(gone=change.delete, uid=change.uid)] if isinstance(change, Delete) else []
        until += original.undo_until if change is changes[-1] else ()
        yield Step(
            title=f"Undo: {original.title}",
            do=change,
            until=tuple(until),
            timeout=original.timeout,
            watch=original.watch,
        )
