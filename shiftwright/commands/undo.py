"""`shiftwright undo`"""

from argparse import Namespace
from dataclasses import replace

from shiftwright.cluster.options import Options
from shiftwright.commands import applying
from shiftwright.commands.outcome import Outcome
from shiftwright.commands.terminal import terminal_answers
from shiftwright.engine.history import find_run
from shiftwright.engine.run_state import read_run
from shiftwright.engine.undo import plan_undo
from shiftwright.workflows import catalogue

EMPTY = applying.EMPTY


async def main(call: Namespace, options: Options) -> Outcome:
    journal = find_run(call.run)
    approved = read_run(journal).approved
    terms = applying.terms_of(call)
    options = replace(options, read_only=options.read_only or not terms.applying)
    async with applying.session_of_run(options, approved, terminal_answers()) as session:
        plan = await plan_undo(session, journal, catalogue.built_in, terms)
        return await applying.review_and_apply(call, session, plan)
