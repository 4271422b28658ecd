"""`shiftwright resume`: also the detached runner that the app starts."""

import json
import os
import sys
from argparse import Namespace

from shiftwright.cluster.answers import Answers
from shiftwright.cluster.gate import Gate, LocalRequest
from shiftwright.cluster.options import Options
from shiftwright.commands import applying
from shiftwright.commands.outcome import Outcome
from shiftwright.commands.terminal import terminal_answers
from shiftwright.diagnosis.finding import BadInput, Problem
from shiftwright.engine.history import find_run
from shiftwright.engine.records import NotStarted
from shiftwright.engine.run_state import RunState, read_run

EMPTY = applying.EMPTY


async def main(call: Namespace, options: Options) -> Outcome:
    journal = find_run(call.run)
    if (state := read_run(journal)).status == "done":
        return applying.run_outcome(state)
    Gate(options.read_only).permit(LocalRequest("change", f"resuming run {journal.run}"))
    handed_over = call.claim is not None
    answers = Answers(json.load(sys.stdin)) if handed_over else terminal_answers(_answer(call.answer, state))
    with os.fdopen(call.claim, "ab") if handed_over else journal.claim() as claim:
        os.set_inheritable(claim.fileno(), False)
        try:
            session = applying.session_of_run(options, state.approved, answers)
        except Problem as problem:
            journal.append(NotStarted(findings=(problem.finding,)))
            raise
        async with session:
            await applying.drive(call, session, journal, take_over=call.take_over)
    return applying.run_outcome(read_run(journal))


def _answer(answer: str | None, state: RunState) -> dict[str, str]:
    if answer is None:
        return {}
    if state.question is None or not state.question.choices:
        fix = "Leave out --answer. A password is only ever typed at a prompt."
        raise BadInput("--answer", f"Run {state.run} is not waiting for a choice", fix)
    if answer not in state.question.choices:
        raise BadInput("--answer", f"{answer!r} is not one of: {', '.join(state.question.choices)}")
    return {state.question.key: answer}
