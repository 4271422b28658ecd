"""`shiftwright run`"""

from argparse import Namespace
from dataclasses import replace

from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.commands import applying
from shiftwright.commands.outcome import Outcome
from shiftwright.commands.terminal import terminal_answers
from shiftwright.engine.planner import make_plan
from shiftwright.model.finding import BadInput
from shiftwright.workflows import catalogue

EMPTY = applying.EMPTY


async def main(call: Namespace, options: Options) -> Outcome:
    workflow = catalogue.find(call.workflow)
    given = workflow.inputs.from_text(_settings(call.set))
    plan_options = applying.plan_options_of(call)
    options = replace(options, read_only=options.read_only or not plan_options.applying)
    async with Session(options, terminal_answers()) as session:
        plan = await make_plan(session, workflow, given, plan_options)
        outcome = await applying.review_and_apply(call, session, plan)
    if workflow.next and outcome.data["status"] == "done":
        return replace(outcome, after=f"{outcome.after}\nNext: shiftwright run {workflow.next}")
    return outcome


def _settings(pairs: list[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not key or not equals:
            raise BadInput("--set", f"{pair!r} is not KEY=VALUE", "See the inputs with: shiftwright workflows")
        if settings.setdefault(key, value) != value:
            raise BadInput("--set", f"{key} is set twice", f"For a list, write {key}=FIRST,SECOND")
    return settings
