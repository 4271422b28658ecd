"""`shiftwright undo`"""

from argparse import Namespace
from dataclasses import replace

from shiftwright.cluster.options import Options
from shiftwright.commands import applying
from shiftwright.commands.outcome import Outcome
from shiftwright.commands.terminal import terminal_answers
from shiftwright.engine.journal.history import find_run
from shiftwright.engine.journal.run_state import read_run
from shiftwright.engine.run.runner import free_left_lock
from shiftwright.engine.run.takeover import plan_undo_of
from shiftwright.workflows import catalogue

EMPTY = applying.EMPTY


async def main(call: Namespace, options: Options) -> Outcome:
    journal = find_run(call.run)
    state = read_run(journal)
    plan_options = applying.plan_options_of(call)
    options = replace(options, read_only=options.read_only or not plan_options.applying)
    async with applying.session_of_run(options, journal, terminal_answers()) as session:
        if not journal.is_running:
            journal.hold()
        plan = await plan_undo_of(session, journal, catalogue.built_in, plan_options)
        outcome = await applying.review_and_apply(call, session, plan)
        if plan_options.applying and not plan.blocked and not any(planned.writes for planned in plan.steps):
            return replace(outcome, findings=[*outcome.findings, *await free_left_lock(session, state)])
        return outcome
