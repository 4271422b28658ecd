"""`shiftwright resume`: also the detached runner that the app starts."""

import json
import os
import sys
from argparse import Namespace
from contextlib import AsyncExitStack
from dataclasses import replace
from textwrap import indent

from shiftwright.cluster.answers import Answers, Question
from shiftwright.cluster.gate import Gate, LocalRequest
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.commands import applying
from shiftwright.commands.outcome import Outcome, say
from shiftwright.commands.terminal import has_terminal, prompt, terminal_answers
from shiftwright.engine.ids import STOPPED
from shiftwright.engine.journal.file import REVIEWED, Journal
from shiftwright.engine.journal.history import find_run
from shiftwright.engine.journal.records import NotStarted
from shiftwright.engine.journal.run_state import RunState, read_run
from shiftwright.engine.lock import LOCK_LEFT, operator_name
from shiftwright.engine.run.runner import free_left_lock
from shiftwright.engine.run.takeover import (
    SHARED_JOURNAL,
    Review,
    review_of,
    shared_journal_finding,
    without_bastion_changes,
)
from shiftwright.engine.workflow import Find
from shiftwright.model.finding import BadInput, Finding, Problem, Severity
from shiftwright.workflows import catalogue

EMPTY = applying.EMPTY


async def main(call: Namespace, options: Options) -> Outcome:
    journal = find_run(call.run)
    if (state := read_run(journal)).status == "done":
        return applying.run_outcome(await _without_left_lock(options, journal, state))
    resuming = LocalRequest("change", f"resuming run {journal.run}")
    Gate(options.read_only).permit(resuming)
    handed_over = call.claim is not None
    answers = Answers(json.load(sys.stdin)) if handed_over else terminal_answers(_answer(call.answer, state))
    with os.fdopen(call.claim, "ab") if handed_over else journal.take_runner_lock() as runner_lock:
        os.set_inheritable(runner_lock.fileno(), False)
        async with AsyncExitStack() as opened:
            find: Find = catalogue.built_in
            try:
                _hold(journal)
                session = await opened.enter_async_context(applying.session_of_run(options, journal, answers))
                session.gate.permit(resuming)  # the settings may have made its context read-only
                if handed_over:
                    _require_as_reviewed(journal, answers.known.pop(REVIEWED, None))
                elif (call.take_over or journal.is_held) and not await _is_approved(call, session, journal):
                    find = without_bastion_changes(find, journal.run)
            except Problem as problem:
                journal.append(NotStarted(findings=(problem.finding,)))
                raise
            unrecorded = await applying.drive(call, session, journal, take_over=call.take_over, find=find)
    return applying.run_outcome(read_run(journal), unrecorded)


def _hold(journal: Journal) -> None:
    """Ignore what others write to the journal from now on, and for an undo to that of the run that it takes back."""
    journal.hold()
    if journal.is_held and (undone := read_run(journal).approved.undoes):
        Journal(undone.partition("/")[0]).hold()


async def _is_approved(call: Namespace, session: Session, journal: Journal) -> bool:
    """Show what the run would do, and tell whether it may act on the bastion. Raises if it may not go on at all."""
    review = review_of(journal, catalogue.built_in)
    say(await _review_text(review, session, journal), sys.stderr)
    if not journal.is_held:
        return True
    if read_run(journal).approved.operator != operator_name() and not call.take_over:
        return False  # the runner refuses it, and says whose it is
    if call.reviewed:
        _require_as_reviewed(journal, call.reviewed)
        return True
    if has_terminal() and (review.on_bastion or not call.yes):
        if await prompt(Question("review", "Other users can write this journal. Go on?", ("no", "yes"))) != "yes":
            raise Problem(Finding(STOPPED, Severity.ERROR, journal.run, f"Run {journal.run} was not resumed"))
        return True
    if review.on_bastion:
        fix = f"If you expect each of them, add: --reviewed {review.digest}"
        raise Problem(shared_journal_finding(journal.run, review.on_bastion, fix))
    return False


def _require_as_reviewed(journal: Journal, digest: str | None) -> None:
    if digest and digest not in (journal.digest, review_of(journal, catalogue.built_in).digest):
        summary = f"The remaining steps of run {journal.run} are not those that were reviewed"
        fix = "Resume it again, without --reviewed, and read them."
        raise Problem(Finding(SHARED_JOURNAL, Severity.ERROR, journal.run, summary, fix=fix))


async def _review_text(review: Review, session: Session, journal: Journal) -> str:
    approved, ours = read_run(journal).approved, session.options
    where = f"cluster {session.target.cluster} ({session.target.server})" if session.target else "the hosts"
    lines = [f"What is left of run {journal.run}, on {where}"]
    files = (("Inventory", ours.inventory, approved.inventory), ("ssh_config", ours.ssh_config, approved.ssh_config))
    for name, own, theirs in files:
        if theirs and theirs != str(own and own.absolute()):
            lines.append(f"  {name}: {own or 'none'}; the run used {theirs}")
    lines += [f"  {waiver}" for waiver in review.waivers]
    for one, preview in zip(review.steps, await review.previews(session), strict=True):
        parts = [preview.beside_command, preview.command and f"$ {preview.command}"]
        parts += [f"ON THIS BASTION, AS YOU: {act}" for act in one.on_bastion]
        lines += [f"  {one.number}. {one.step.title}", *(indent(part, " " * 5) for part in parts if part)]
    if journal.is_held:
        lines.append(f"To approve these steps without a terminal: --reviewed {review.digest}")
    return "\n".join(lines) + "\n"


async def _without_left_lock(options: Options, journal: Journal, state: RunState) -> RunState:
    others = tuple(finding for finding in state.outcome if finding.id != LOCK_LEFT)
    if others == state.outcome:
        return state
    async with applying.session_of_run(options, journal, Answers()) as session:
        return replace(state, outcome=(*others, *await free_left_lock(session, state)))


def _answer(answer: str | None, state: RunState) -> dict[str, str]:
    if answer is None:
        return {}
    if state.question is None or not state.question.choices:
        fix = "Leave out --answer. A password is only ever typed at a prompt."
        raise BadInput("--answer", f"Run {state.run} is not waiting for a choice", fix)
    if answer not in state.question.choices:
        raise BadInput("--answer", f"{answer!r} is not one of: {', '.join(state.question.choices)}")
    return {state.question.key: answer}
