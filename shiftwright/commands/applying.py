"""From a plan to a finished run, in this process: what `run`, `undo` and `resume` share."""

import asyncio
import signal
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from shiftwright.cluster.answers import Answers, Question
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.commands.outcome import Outcome, say
from shiftwright.commands.plan_text import blocked_text, plan_text, step_json
from shiftwright.commands.terminal import has_terminal, prompt
from shiftwright.engine.approval.saving import write_new
from shiftwright.engine.journal import records
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.run_state import RunState, read_run
from shiftwright.engine.lock import LOCKED, NO_LOCK
from shiftwright.engine.plan import Plan
from shiftwright.engine.planner import PlanOptions
from shiftwright.engine.run.launch import approve
from shiftwright.engine.run.runner import Runner, RunOptions
from shiftwright.engine.run.takeover import require_own_files
from shiftwright.engine.script import as_script
from shiftwright.engine.workflow import Find
from shiftwright.model.finding import BadInput, Finding, Problem, Severity, by_urgency
from shiftwright.workflows import catalogue

EMPTY: dict[str, Any] = {"run": None, "status": "blocked", "steps": []}


def will_apply(call: Namespace) -> bool:
    return bool(call.yes or (not call.plan and has_terminal()))


def plan_options_of(call: Namespace) -> PlanOptions:
    waived = {name for text in call.accept for name in text.split(",")}
    waived |= {name for name, given in ((LOCKED, call.take_over), (NO_LOCK, call.no_lock)) if given}
    return PlanOptions(frozenset(waived), will_apply(call))


def session_of_run(options: Options, journal: Journal, answers: Answers) -> Session:
    """A session on the run's API server. Its inventory and ssh_config are taken only from a private journal."""
    is_private, approved = journal.is_private, read_run(journal).approved
    options = replace(options, ssh_nodes=options.ssh_nodes or approved.ssh_nodes)
    if is_private:
        options = replace(
            options,
            inventory=options.inventory or (Path(approved.inventory) if approved.inventory else None),
            ssh_config=options.ssh_config or (Path(approved.ssh_config) if approved.ssh_config else None),
        )
    try:
        session = Session(replace(options, server=approved.cluster.server if approved.cluster else None), answers)
    except BadInput:
        # The cluster may have a second address. Its UID decides, before anything is written.
        session = Session(options, answers)
    require_own_files(journal, session.options)
    return session


async def review_and_apply(call: Namespace, session: Session, plan: Plan) -> Outcome:
    def unapplied(status: str, after: str, code: int) -> Outcome:
        steps = [step_json(planned.step.title, "planned", planned.preview) for planned in plan.steps]
        return Outcome(plan.findings, EMPTY | {"status": status, "steps": steps}, "", after, plan.findings, code)

    if not call.json or (will_apply(call) and not call.yes):
        say(plan_text(plan) + "\n", sys.stderr if call.json else sys.stdout)
    if call.script:
        _save_script(call.script, plan)
    if plan.blocked:
        return unapplied("blocked", blocked_text(plan), Outcome(plan.findings).exit_code or 1)
    if not plan.steps:
        return unapplied("done" if will_apply(call) else "planned", "There is nothing to change.", 0)
    if not will_apply(call):
        return unapplied("planned", "Nothing was changed. To apply this plan, add --yes.", 0)
    where = f"cluster {plan.cluster.name}" if plan.cluster else "these hosts"
    if not call.yes and await prompt(Question("apply", f"Apply this to {where}?", ("no", "yes"))) != "yes":
        return unapplied("planned", "Nothing was changed.", 0)
    journal, runner_lock = approve(session, plan, call.timeout, unattended=call.yes)
    with runner_lock:
        journal.hold()
        unrecorded = await drive(call, session, journal, take_over=LOCKED in plan_options_of(call).accept)
    return run_outcome(read_run(journal), unrecorded)


async def drive(
    call: Namespace, session: Session, journal: Journal, *, take_over: bool, find: Find = catalogue.built_in
) -> Finding | None:
    """Run to the end, with progress on standard error. A lost terminal does not stop it; Ctrl-C does, safely.

    Returns why the run ended, when the journal could not take that.
    """
    runner = Runner(session, journal, find, RunOptions(take_over, call.no_lock, call.timeout), _progress)
    loop = asyncio.get_running_loop()

    def stop() -> None:
        say("\nThe run will not go on: it halts at its next safe point. Ctrl-C again ends it at once.", sys.stderr)
        runner.stop()
        session.answers.close()
        loop.remove_signal_handler(signal.SIGINT)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    loop.add_signal_handler(signal.SIGHUP, session.answers.close)
    loop.add_signal_handler(signal.SIGINT, stop)
    loop.add_signal_handler(signal.SIGTERM, stop)
    try:
        await runner.run()
    except Problem as problem:
        return problem.finding
    return None


def run_outcome(state: RunState, unrecorded: Finding | None = None) -> Outcome:
    if unrecorded:
        state = replace(state, status="failed", outcome=(unrecorded,), refused=False, question=None)
    status = "blocked" if state.refused else state.status
    findings = by_urgency([*state.findings, *state.approved.findings])
    steps = [step_json(step.planned.title, step.status, step.planned.preview) for step in state.steps]
    faults_remain = any(finding.severity is Severity.ERROR for finding in findings)
    return Outcome(
        findings,
        {"run": state.run, "status": status, "steps": steps},
        after=_closing_text(state, status, faults_remain),
        told=state.approved.findings,
        code=0 if status == "done" and not faults_remain else 1,
    )


def _save_script(path: Path, plan: Plan) -> None:
    write_new(path, as_script(plan).encode(errors="backslashreplace"), 0o600)
    say(f"The plan is saved as {path}", sys.stderr)


def _closing_text(state: RunState, status: str, faults_remain: bool) -> str:
    resume, undo = f"shiftwright resume {state.run}", f"shiftwright undo {state.run}"
    wrote = any(step.intent and step.planned.preview.undo == "possible" for step in state.steps)
    way_back = f"\nTo take it back: {undo}" if wrote and not state.approved.undoes else ""
    if status == "done":
        is_unsure = any(finding.severity is Severity.UNKNOWN for finding in state.findings)
        verdict = "is done, but not all could be checked" if is_unsure else "is done and verified"
        verdict = "is done, but the errors above remain" if faults_remain else verdict
        return f"Run {state.run} {verdict}.{way_back}"
    if status == "blocked":
        return f"Run {state.run} could not start. Nothing was changed by this attempt."
    if state.question and state.question.choices:
        resume += f" --answer {'|'.join(state.question.choices[1:])}"
    return f"Run {state.run} {'failed' if status == 'failed' else f'is {status}'}.\nTo go on: {resume}{way_back}"


def _progress(state: RunState, record: records.Record) -> None:
    if isinstance(record, records.Started):
        say(f"Run {state.run}", sys.stderr)
    elif isinstance(record, records.Intent | records.Skipped):
        planned = state.steps[record.step].planned
        say(f"[{record.step + 1}/{len(state.steps)}] {planned.title}", sys.stderr)
        if planned.note and not planned.writes:
            say(planned.note, sys.stderr)
    elif isinstance(record, records.Observed):
        say(f"      {record.event}: {'; '.join(record.text.splitlines())}", sys.stderr)
    elif isinstance(record, records.Saved):
        say(f"      saved {record.name} as {Journal(state.run).folder / record.file}", sys.stderr)
