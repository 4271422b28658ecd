"""Stopping and resuming a run, each after its question."""

import asyncio

from rich.text import Text

from shiftwright.cluster.gate import LocalRequest
from shiftwright.diagnosis.finding import Severity
from shiftwright.engine.journal import Journal
from shiftwright.engine.launch import resume_detached
from shiftwright.engine.lock import LOCKED, NO_LOCK
from shiftwright.engine.run_state import RunState
from shiftwright.screens.dialogs import Confirm, ask, shown
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.findings import all_told
from shiftwright.screens.widgets.prose import GAP, Paragraph
from shiftwright.screens.wizard.plan import labelled, whereabouts


def possible(shell: Shell, state: RunState | None, *, is_undone: bool) -> dict[str, bool]:
    """By the name of the action. Undo only plans, so read-only mode offers it too."""
    if state is None:
        return dict.fromkeys(("stop", "resume", "undo"), False)
    may_write, is_running = not shell.session.gate.read_only, state.status == "running"
    wrote = any(step.intent and step.planned.preview.undo == "possible" for step in state.steps)
    return {
        "stop": may_write and is_running,
        "resume": may_write and not is_running and state.status != "done" and not is_undone,
        "undo": wrote and not is_running and not state.approved.undoes,
    }


async def stop(shell: Shell, state: RunState) -> None:
    how = Paragraph(Text("It halts at its next safe point, and can then be resumed or undone."))
    if await shown(shell, Confirm("Stop this run?", [*_about(state), GAP, how], "stop it")):
        shell.session.gate.permit(LocalRequest("change", f"stopping run {state.run}"))
        Journal(state.run).ask_to_stop()


async def resume(shell: Shell, state: RunState) -> None:
    """The question is the run's own, or else whether to go on, which also covers the lock that was in the way."""
    session, errors = shell.session, [f for f in state.outcome if f.severity is Severity.ERROR]
    waived = [f for f in errors if state.refused and f.waivable and f.id in (LOCKED, NO_LOCK)]
    if state.question and not waived:
        answer = await ask(shell, state.question)
        if answer is None or (state.question.key.startswith("step-") and (answer,) == state.question.choices[:1]):
            return
        session.answers.known[state.question.key] = answer
    else:
        cluster = state.approved.cluster
        question = f"Resume on cluster {cluster.name}?" if cluster else "Resume on the hosts?"
        yes = "resume" if not waived else "take over" if waived[0].id == LOCKED else "go on without the lock"
        if not await shown(
            shell, Confirm(question, [*_about(state), *([GAP] if waived else ()), *all_told(waived)], yes)
        ):
            return
    await asyncio.to_thread(resume_detached, session, Journal(state.run), frozenset(f.id for f in waived))


def _about(state: RunState) -> list[Paragraph]:
    approved = state.approved
    step = [labelled("At", state.current.planned.title)] if state.current else []
    run = labelled("Run", f"{approved.title}, started by {approved.operator}")
    return [*whereabouts(approved.cluster, approved.inventory), run, *step]
