"""`shiftwright run`"""

from argparse import Namespace
from dataclasses import replace

from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.commands import applying, handing_over
from shiftwright.commands.outcome import Outcome
from shiftwright.commands.terminal import terminal_answers
from shiftwright.engine.planner import make_plan
from shiftwright.model.finding import BadInput
from shiftwright.workflows import catalogue

EMPTY = applying.EMPTY


async def main(call: Namespace, options: Options) -> Outcome:
    _require_fitting(call)
    call.plan = bool(call.plan or call.verify or call.save_plan or call.export)
    workflow = catalogue.find(call.workflow)
    given = workflow.inputs.from_text(settings_in(call.set))
    plan_options = applying.plan_options_of(call)
    options = replace(options, read_only=options.read_only or not plan_options.applying)
    async with Session(options, terminal_answers()) as session:
        if call.verify:
            return await handing_over.verified(call, session, workflow, given)
        plan = await make_plan(session, workflow, given, plan_options)
        outcome = await applying.review_and_apply(call, session, plan)
        if call.save_plan or call.export:
            return await handing_over.handed_over(call, session, workflow, plan, outcome)
    if workflow.next and outcome.data["status"] == "done":
        return replace(outcome, after=f"{outcome.after}\nNext: shiftwright run {workflow.next}")
    return outcome


def _require_fitting(call: Namespace) -> None:
    files = {"--save-plan": call.save_plan, "--export": call.export, "--script": call.verify and call.script}
    if (named := next((option for option, path in files.items() if path), None)) and (call.yes or call.verify):
        summary = f"{named} does not go with {'--yes' if call.yes else '--verify'}"
        fix = (
            "Save the plan first; then `shiftwright apply FILE --yes`."
            if call.yes
            else "To name an export, use --against."
        )
        raise BadInput(named, summary, fix)
    if call.against and not call.verify:
        raise BadInput("--against", "--against names what --verify waits for", "Add --verify.")


def settings_in(pairs: list[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not key or not equals:
            raise BadInput("--set", f"{pair!r} is not KEY=VALUE", "See the inputs with: shiftwright workflows")
        if settings.setdefault(key, value) != value:
            raise BadInput("--set", f"{key} is set twice", f"For a list, write {key}=FIRST,SECOND")
    return settings
