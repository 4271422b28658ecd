"""Turning an approved plan into a run, and handing it to a runner that outlives the terminal."""

import json
import secrets
from dataclasses import replace
from datetime import UTC, datetime
from typing import BinaryIO

from shiftwright.cluster.detach import detach
from shiftwright.cluster.gate import LocalRequest
from shiftwright.cluster.session import Session
from shiftwright.engine.changes.run_workflow import RunWorkflow
from shiftwright.engine.journal.file import REVIEWED, Journal, writing
from shiftwright.engine.journal.records import Approved, StoredStep
from shiftwright.engine.journal.state_folder import open_private
from shiftwright.engine.lock import LOCKED, NO_LOCK, operator_name
from shiftwright.engine.plan import Plan, PlannedStep, stays_on_bastion
from shiftwright.engine.step import Step
from shiftwright.model.redaction import redact, redact_finding, redact_text
from shiftwright.model.secret_values import hide_values


def approve(
    session: Session, plan: Plan, timeout: float | None = None, *, unattended: bool = False
) -> tuple[Journal, BinaryIO]:
    """Journal the plan. Returns the journal and the runner's lock, which the caller closes."""
    assert not plan.blocked
    if any(planned.writes for planned in plan.steps):
        session.gate.permit(LocalRequest("change", f"the changes of {plan.workflow}"))
    journal = Journal(f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")
    runner_lock = journal.take_runner_lock()
    journal_plan(journal, session, plan, timeout, unattended=unattended)
    return journal, runner_lock


def journal_plan(
    journal: Journal, session: Session, plan: Plan, timeout: float | None = None, *, unattended: bool = False
) -> None:
    journal.make_folder()
    options = session.options
    journal.append(
        Approved(
            run=journal.run,
            workflow=plan.workflow,
            title=plan.title,
            inputs=redact(plan.inputs),
            real_inputs=None
            if plan.runbook or redact(plan.inputs) == plan.inputs
            else journal.store(plan.inputs, private=True),
            secrets=journal.store(list(plan.secrets), private=True) if plan.secrets else None,
            operator=operator_name(),
            cluster=plan.cluster,
            inventory=str(options.inventory.absolute()) if options.inventory else None,
            ssh_config=str(options.ssh_config.absolute()) if options.ssh_config else None,
            ssh_nodes=options.ssh_nodes,
            timeout=timeout,
            accepted=tuple(sorted(plan.accepted)),
            undoes=plan.undoes,
            runbook=plan.runbook,
            on_bastion=stays_on_bastion(plan.steps),
            saved_as=plan.saved_as,
            unattended=unattended,
            findings=tuple(map(redact_finding, plan.findings)),
            steps=tuple(_stored(journal, planned) for planned in plan.steps),
        )
    )


def start_detached(session: Session, plan: Plan) -> Journal:
    journal, runner_lock = approve(session, plan)
    with runner_lock:
        session.answers.known[REVIEWED] = journal.digest  # in a shared folder, someone may rewrite it meanwhile
        _hand_over(session, journal, runner_lock, plan.accepted)
    return journal


def resume_detached(session: Session, journal: Journal, accept: frozenset[str] = frozenset()) -> None:
    """Resume a run in a detached process.

    `accept` may hold LOCKED and NO_LOCK. Answers that the session knows go along.
    """
    session.gate.permit(LocalRequest("change", f"resuming run {journal.run}"))
    with journal.take_runner_lock() as runner_lock:
        _hand_over(session, journal, runner_lock, accept)


def is_private(step: Step) -> bool:
    """Whether the step's data has to stay out of the journal's own lines."""
    return any(change.private or "/secrets/" in change.subject for change in (step.do, step.undo) if change)


def _hand_over(session: Session, journal: Journal, runner_lock: BinaryIO, accept: frozenset[str]) -> None:
    # The child inherits the runner's lock, so there is no instant in which the run looks dead.
    flags = [flag for waiver, flag in ((LOCKED, "--take-over"), (NO_LOCK, "--no-lock")) if waiver in accept]
    options = replace(session.options, context=session.target.context if session.target else None)
    arguments = ["resume", journal.run, f"--claim={runner_lock.fileno()}", *flags, *options.arguments()]
    answers = json.dumps(session.answers.known).encode()
    with writing(journal.folder), open_private(journal.folder / "runner.log") as log:
        detach(session.gate, arguments, stdin=answers, log=log, inherit=runner_lock.fileno())
    for key in [key for key in session.answers.known if key.startswith("step-")]:
        session.answers.forget(key)


def _stored(journal: Journal, planned: PlannedStep) -> StoredStep:
    step = planned.step
    return StoredStep(
        title=step.title,
        note=step.note and redact_text(step.note),
        goals=tuple(hide_values(condition.goal) for condition in step.until),
        watch=str(step.watch) if step.watch else None,
        writes=planned.writes,
        part=step.do.part if isinstance(step.do, RunWorkflow) else None,
        preview=planned.preview,
        step=journal.store(step.model_dump(mode="json"), private=is_private(step)),
        before=journal.store(planned.before, private=is_private(step)),
    )
