"""`shiftwright resume`: also the detached runner that the app starts."""

import json
import os
import sys
from argparse import Namespace
from dataclasses import replace

from shiftwright.cluster.answers import Answers
from shiftwright.cluster.gate import Gate, LocalRequest
from shiftwright.cluster.options import Options
from shiftwright.commands import applying
from shiftwright.commands.outcome import Outcome
from shiftwright.commands.terminal import terminal_answers
from shiftwright.diagnosis.finding import BadInput, Problem
from shiftwright.engine.history import find_run
from shiftwright.engine.lock import LOCK_LEFT
from shiftwright.engine.records import NotStarted
from shiftwright.engine.run_state import RunState, read_run
from shiftwright.engine.runner import free_left_lock

EMPTY = applying.EMPTY


async def main(call: Namespace, options: Options) -> Outcome:
    journal = find_run(call.run)
    if (state := read_run(journal)).status == "done":
        return applying.run_outcome(await _without_left_lock(options, state))
    resuming = LocalRequest("change", f"resuming run {journal.run}")
    Gate(options.read_only).permit(resuming)
    handed_over = call.claim is not None
    answers = Answers(json.load(sys.stdin)) if handed_over else terminal_answers(_answer(call.answer, state))
    with os.fdopen(call.claim, "ab") if handed_over else journal.claim() as claim:
        os.set_inheritable(claim.fileno(), False)
        try:
            session = applying.session_of_run(options, state.approved, answers)
            session.gate.permit(resuming)  # the settings may have made its context read-only
        except Problem as problem:
            journal.append(NotStarted(findings=(problem.finding,)))
            raise
        async with session:
            unrecorded = await applying.drive(call, session, journal, take_over=call.take_over)
    return applying.run_outcome(read_run(journal), unrecorded)


async def _without_left_lock(options: Options, state: RunState) -> RunState:
    others = tuple(finding for finding in state.outcome if finding.id != LOCK_LEFT)
    if others == state.outcome:
        return state
    async with applying.session_of_run(options, state.approved, Answers()) as session:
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
