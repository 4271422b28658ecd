"""From a plan to its saved form, which holds no secret."""

import hashlib
import json
import os
import re
from functools import partial
from pathlib import Path

from shiftwright import __version__
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.engine.approval.plan_file import SavedFinding, SavedPlan, SavedStep
from shiftwright.engine.change import Change
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.changes.merge_patch import without_empty_maps
from shiftwright.engine.changes.run_workflow import flattened
from shiftwright.engine.changes.seal_backup import SealBackup
from shiftwright.engine.journal.secrecy import SECRET_TOO_SHORT
from shiftwright.engine.lock import LOCKED, NO_LOCK, operator_name
from shiftwright.engine.plan import Plan, PlannedStep
from shiftwright.engine.run.baselines import read_baselines
from shiftwright.model.address import Obj
from shiftwright.model.finding import BadInput, Finding, Severity
from shiftwright.model.objects import dig
from shiftwright.model.redaction import redact, redact_finding, redact_text
from shiftwright.model.secret_values import HIDDEN, hide_values
from shiftwright.model.snapshot import Snapshot

# Fields of a change that only serve to show it: what it is a clone of, and the flags of `oc`.
_SHOWN_ONLY = {"clone", "like", "flags"}
# A plan may hold the time at which it was made, in an annotation or a folder's name.
_TIME = re.compile(r"\d{4}-?\d\d-?\d\d[T_-]?\d\d[:-]?\d\d[:-]?\d\d(\.\d+)?|(?<=/shiftwright-backup-)\w+")


async def saved_form(session: Session, plan: Plan) -> SavedPlan:
    return await Reader(session).evaluate(partial(_saved, plan))


async def save_plan(session: Session, plan: Plan, path: Path) -> SavedPlan:
    require_shareable(plan)
    saved = await saved_form(session, plan)
    write_new(path, saved.as_bytes(), 0o666)
    return saved


def require_shareable(plan: Plan) -> None:
    for finding in plan.findings:
        if finding.id == SECRET_TOO_SHORT:
            summary = f"The input {finding.subject} is too short to be kept out of a file, so none was written"
            raise BadInput(finding.subject, summary, "Give a longer one.")


def write_new(path: Path, content: bytes, mode: int) -> None:
    """Write a file that does not exist yet, whole or not at all."""
    try:
        file = open(path, "xb", opener=partial(os.open, mode=mode))  # noqa: SIM115
    except OSError as error:
        raise BadInput(str(path), f"Cannot write {path}: {error.strerror}", "Name a new file.") from error
    try:
        with file:
            file.write(content)
    except OSError as error:
        path.unlink(missing_ok=True)
        raise BadInput(str(path), f"Cannot write {path}: {error.strerror}") from error


def without_times(text: str) -> str:
    return _TIME.sub("TIME", text)


def saved_finding(finding: Finding) -> SavedFinding:
    finding = redact_finding(finding)
    return SavedFinding(id=finding.id, subject=finding.subject, summary=finding.summary.removeprefix("Waived: "))


def typed_inputs(plan: Plan) -> tuple[dict[str, str], tuple[str, ...]]:
    """The inputs as `--set` takes them, and the names of those that are left out because they hold a secret."""
    shown = redact(plan.inputs)
    secret = tuple(name for name, value in plan.inputs.items() if shown.get(name) != value or value == HIDDEN)
    return {name: _as_typed(value) for name, value in plan.inputs.items() if name not in secret}, secret


def _as_typed(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return "" if value is None else json.dumps(value) if isinstance(value, bool) else str(value)


def _saved(plan: Plan, cluster: Snapshot) -> SavedPlan:
    inputs, secret_inputs = typed_inputs(plan)
    # Who holds the lock on the day of the change is for that day's operator to judge.
    findings = [f for f in plan.findings if f.severity is not Severity.INFO and f.id not in (LOCKED, NO_LOCK)]
    steps = list(flattened(plan.steps))
    changes = [planned for planned in steps if not isinstance(planned.step.do, Ask | None)]
    is_ahead = not changes or any(planned.writes for planned in changes)
    return SavedPlan(
        saved_at=cluster.local_now.replace(microsecond=0),
        saved_by=operator_name(),
        saved_with=__version__,
        cluster=plan.cluster,
        workflow=plan.workflow,
        runbook=plan.runbook,
        inputs=inputs,
        secret_inputs=secret_inputs,
        accepted=tuple(sorted(plan.accepted & {finding.id for finding in findings})),
        findings=tuple(map(saved_finding, findings)),
        steps=tuple(_saved_step(planned, cluster, is_ahead=is_ahead) for planned in steps),
    ).sealed()


def _saved_step(planned: PlannedStep, cluster: Snapshot, *, is_ahead: bool) -> SavedStep:
    """`is_ahead` says that the change is still to come, so that the cluster is the baseline of its conditions."""
    step, change = planned.step, planned.step.do
    data = change.model_dump(mode="json", exclude_defaults=True) if change and not change.private else None
    data = data and {key: value for key, value in data.items() if key not in _SHOWN_ONLY}
    if data and isinstance(change, SealBackup):
        data["guide"] = ""  # it describes the cluster as it is on the day
    before = without_empty_maps(planned.before) if isinstance(change, Patch | Mark) else None
    is_secret = change is not None and "/secrets/" in change.subject
    shown = data and {key: redact(value, is_secret=is_secret) for key, value in data.items()}
    shown_before = redact(before, is_secret=is_secret)
    is_whole = (shown, shown_before) == (data, before)
    return SavedStep(
        title=step.title,
        writes=planned.writes,
        diff=tuple((planned.preview.diff or "").splitlines()) if data is None or before is not None else (),
        instructions=redact_text(step.note) if step.note and isinstance(change, Ask | None) else None,
        done_when=tuple(hide_values(condition.goal) for condition in step.until),
        removes=redact(dict(change.targets(planned.before))) if change else {},
        change=shown,
        before=shown_before,
        until=tuple(redact(condition.model_dump(mode="json", exclude_defaults=True)) for condition in step.until),
        baselines=redact(read_baselines([step], cluster)) if is_ahead else {},
        steady=min(step.steady, 86400),
        timeout=step.timeout,
        hidden=None if is_whole or not change else _fingerprint(change, data, before, cluster),
    )


def _fingerprint(change: Change, data: Obj | None, before: Obj | None, cluster: Snapshot) -> str:
    """Tells whether hidden values have changed. Secret inputs are no part of it.

    It is slow to compute. The salt is the UID of a patched object, which the file does not hold, so that only
    someone who can read the object can test a guess.
    """
    patched = cluster.get(change.subject) if isinstance(change, Patch | Mark) else None
    salt = dig(patched, "metadata", "uid", default=change.subject)
    text = without_times(hide_values(json.dumps([data, before], sort_keys=True)))
    return hashlib.scrypt(text.encode(), salt=salt.encode(errors="replace"), n=2**14, r=8, p=1, dklen=8).hex()
