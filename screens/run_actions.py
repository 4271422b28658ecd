"""Stopping and resuming a run, each after its question."""

import asyncio
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.text import Text

from shiftwright.cluster.answers import Question
from shiftwright.cluster.gate import LocalRequest
from shiftwright.engine.change import Preview
from shiftwright.engine.journal.file import REVIEWED, Journal
from shiftwright.engine.journal.records import Approved
from shiftwright.engine.journal.run_state import RunState
from shiftwright.engine.lock import LOCKED, NO_LOCK
from shiftwright.engine.run.launch import resume_detached
from shiftwright.engine.run.takeover import Review, require_own_files, review_of
from shiftwright.model.finding import BadInput, Finding
from shiftwright.screens.dialogs import Confirm, ask, shown
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.diff import diff_lines
from shiftwright.screens.widgets.findings import render_findings
from shiftwright.screens.widgets.plain import QUIET, STRONG, WARN, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph
from shiftwright.screens.wizard.steps import labelled, note_lines, target_lines
from shiftwright.workflows import catalogue

# The question, and its yes.
LOCK_QUESTIONS = {
    LOCKED: ("Take over from someone else?", "take over"),
    NO_LOCK: ("Go on without the cluster lock?", "go on without it"),
}


def possible(shell: Shell, state: RunState | None, *, is_undone: bool) -> dict[str, bool]:
    """Which actions a run allows, by name. Undo only plans, so read-only mode offers it too."""
    if state is None:
        return dict.fromkeys(("stop", "resume", "undo", "report"), False)
    may_write, is_running = not shell.session.gate.read_only, state.status == "running"
    wrote = any(step.intent and step.planned.preview.undo == "possible" for step in state.steps)
    return {
        "stop": may_write and is_running,
        "resume": may_write and not is_running and state.status != "done" and not is_undone,
        "undo": wrote and not is_running and not state.approved.undoes,
    }


def has_question(state: RunState) -> bool:
    """Whether the run has halted only to wait for the operator's answer."""
    return state.status != "running" and bool(_lock_findings(state) or (state.question and not state.refused))


async def stop(shell: Shell, state: RunState) -> None:
    how = Paragraph(Text("It halts at its next safe point, and can then be resumed or undone."))
    if await shown(shell, Confirm("Stop this run?", [*_about(state), GAP, how], "stop it")):
        shell.session.gate.permit(LocalRequest("change", f"stopping run {state.run}"))
        Journal(state.run).ask_to_stop()


async def resume(shell: Shell, state: RunState) -> None:
    """Resume a run after asking its own question, or else whether to go on, which covers a lock that was in the way.

    Before a take-over, and for a journal that other users can write, it shows the steps that are left.
    """
    require_own_inventory(shell, state.approved)
    session, waived, journal = shell.session, _lock_findings(state), Journal(state.run)
    await asyncio.to_thread(require_own_files, journal, session.options)
    is_own_question = state.question and not waived
    review = None
    if any(finding.id == LOCKED for finding in waived) or not journal.is_private:
        review = await asyncio.to_thread(review_of, journal, catalogue.built_in)
    if review or not is_own_question:
        cluster = state.approved.cluster
        plainly = f"Resume on cluster {cluster.name}?" if cluster else "Resume on the hosts?", "resume"
        question, yes = LOCK_QUESTIONS[waived[0].id] if waived else plainly
        why = [GAP, *render_findings(waived)] if waived else []
        left = [*_left(review, await review.previews(session))] if review else []
        warning = [*_on_bastion(review)] if review else []
        if not await shown(shell, Confirm(question, [*warning, *_about(state), *why, *left], yes)):
            return
    if is_own_question and state.question and not await _answered(shell, state, state.question):
        return
    if review:
        session.answers.known[REVIEWED] = review.digest
    try:
        await asyncio.to_thread(resume_detached, session, journal, frozenset(f.id for f in waived))
    finally:
        session.answers.known.pop(REVIEWED, None)


def require_own_inventory(shell: Shell, approved: Approved) -> None:
    """Refuse a run that was made with another inventory, where the same host names may mean other machines."""
    ours = shell.session.options.inventory
    if ours and approved.inventory and ours.resolve() != Path(approved.inventory).resolve():
        summary = f"Run {approved.run} was made with the inventory {approved.inventory}, and this app has {ours}"
        start = f"the app with: shiftwright -i {shlex.quote(approved.inventory)}"
        careful = f"Other users can write its journal, and an inventory can start programs. Read it, then start {start}"
        raise BadInput(approved.run, summary, f"Start {start}" if Journal(approved.run).is_private else careful)


async def _answered(shell: Shell, state: RunState, question: Question) -> bool:
    """Whether the run can go on. A step's own question comes under that step's instructions."""
    is_of_step, title, before = question.key.startswith("step-"), "", []
    if is_of_step and (step := state.current):
        title = f"Step {state.steps.index(step) + 1}: {step.planned.title}"
        note = note_lines(step.planned.note, 0, of_runbook=bool(state.approved.runbook))
        before = [*note, GAP] if note else []
    answer = await ask(shell, question, title, before)
    if answer is None or (answer,) == question.choices[:1]:
        return False
    shell.session.answers.known[question.key] = answer
    return True


def _on_bastion(review: Review) -> Iterator[Paragraph]:
    """What the run would do on this bastion. It comes first in the dialog, to be seen without scrolling."""
    if review.on_bastion:
        yield Paragraph(Text("On this bastion, as you:", f"{STRONG} {WARN}"))
        yield from (Paragraph(plain(act, WARN), indent=2) for act in review.on_bastion)
        yield GAP


def _left(review: Review, previews: Sequence[Preview]) -> Iterator[Paragraph]:
    yield GAP
    yield Paragraph(Text("What is left to do", STRONG))
    yield from (Paragraph(plain(waiver, WARN)) for waiver in review.waivers)
    for one, preview in zip(review.steps, previews, strict=True):
        yield Paragraph(plain(one.step.title), Text(f"{one.number}. "))
        yield from diff_lines(preview.beside_command or "", 3)
        if preview.command:
            yield Paragraph(plain(preview.command), Text("$ ", QUIET), 3)


def _lock_findings(state: RunState) -> list[Finding]:
    return [f for f in state.outcome if state.refused and f.waivable and f.id in LOCK_QUESTIONS]


def _about(state: RunState) -> list[Paragraph]:
    approved = state.approved
    step = [labelled("At", state.current.planned.title)] if state.current else []
    run = labelled("Run", f"{approved.title}, started by {approved.operator}")
    return [*target_lines(approved.cluster, approved.inventory), run, *step]
