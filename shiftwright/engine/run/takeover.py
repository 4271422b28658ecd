"""Going on with a run whose journal someone else could have written: what it may choose, and what it would do."""

import hashlib
import json
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from shiftwright.cluster.options import Options
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.engine.change import Change, Preview
from shiftwright.engine.changes.copy_off import CopyOff
from shiftwright.engine.changes.diffs import as_yaml
from shiftwright.engine.changes.inventory import InventoryEdit
from shiftwright.engine.changes.playbook import RunPlaybook
from shiftwright.engine.changes.run_workflow import RunWorkflow
from shiftwright.engine.changes.seal_backup import SealBackup
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.run_state import read_run
from shiftwright.engine.journal.secrecy import recall_secrets
from shiftwright.engine.plan import Checked, Plan
from shiftwright.engine.planner import PlanOptions, preview_of, waived
from shiftwright.engine.run.step_runner import load_step
from shiftwright.engine.run.undo import plan_undo
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Find, Workflow
from shiftwright.model.finding import BadInput, Finding, Problem, Severity, declare
from shiftwright.model.redaction import redact, redact_text
from shiftwright.model.snapshot import Snapshot

SHARED_JOURNAL = declare(
    "shared-journal",
    "A journal that other users can write would act on the bastion, or has changed since it was reviewed.",
)


@dataclass(frozen=True)
class Remaining:
    """A step that a resume would make."""

    number: str
    step: Step
    on_bastion: tuple[str, ...]  # the programs that it starts there, and the files that it writes


@dataclass(frozen=True)
class Review:
    steps: tuple[Remaining, ...]
    waivers: tuple[str, ...]  # the findings that the journal says were waived

    @property
    def on_bastion(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(act for one in self.steps for act in one.on_bastion))

    @property
    def digest(self) -> str:
        """The digest of all that it shows, so that an approval covers nothing that was written afterwards."""
        steps = [(one.step.model_dump(mode="json"), one.on_bastion) for one in self.steps]
        return hashlib.sha256(json.dumps([steps, self.waivers]).encode()).hexdigest()[:32]

    async def previews(self, session: Session) -> list[Preview]:
        """A preview of each step, from its change and the live state. The journal's own previews are not used."""
        return await Reader(session).evaluate(partial(_previews, [one.step for one in self.steps]))


def review_of(journal: Journal, find: Find) -> Review:
    state = read_run(journal)
    waivers = [f.summary for f in state.approved.findings if f.id in state.approved.accepted]
    waivers += [f"Waived: {finding.summary}" for finding in state.waived]
    return Review(tuple(_remaining(journal, find, "")), tuple(waivers))


def require_own_files(journal: Journal, options: Options) -> None:
    """Raise unless the operator named the inventory and ssh_config that a shared journal used.

    An inventory and an ssh_config can name programs, so the reader of a shared journal has to give them.

    Without them the run's host names may lead to other machines.
    """
    approved = read_run(journal).approved
    used = (("-i", approved.inventory, options.inventory), ("-F", approved.ssh_config, options.ssh_config))
    lacking = " ".join(f"{flag} {shlex.quote(theirs)}" for flag, theirs, ours in used if theirs and not ours)
    if lacking and not journal.is_private and any(_uses_hosts(load_step(journal, one)) for one in approved.steps):
        summary = f"Run {journal.run} used {lacking}. Other users can write its journal, so that is not taken from it"
        fix = (
            "An inventory or ssh_config can start programs as you. "
            f"Give your own, or read the run's and then start shiftwright with: {lacking}"
        )
        raise BadInput(journal.run, summary, fix)


async def plan_undo_of(session: Session, journal: Journal, find: Find, plan_options: PlanOptions) -> Plan:
    """As `plan_undo`. What a shared journal would have it do on the bastion blocks, waivably."""
    is_private = journal.is_private
    plan = await plan_undo(session, journal, find, plan_options)
    changes = (planned.step.do for planned in plan.steps)
    if is_private or not (acts := _on_bastion(changes, find, journal.run)):
        return plan
    finding = shared_journal_finding(journal.run, acts, "Waive this only if you expect each of them.")
    check = Checked("Only you chose what is done on the bastion", (replace(finding, waivable=True),))
    return waived(replace(plan, checks=(*plan.checks, check)), plan.accepted)


def without_bastion_changes(find: Find, run: str) -> Find:
    """A `find` for a run that nobody has reviewed: its workflows are blocked if they would act on the bastion."""

    def plan(workflow: Workflow[Any], given: Inputs, cluster: Snapshot) -> list[Step]:
        steps = list(workflow.plan(given, cluster))
        if acts := _on_bastion((step.do for step in steps), find, None):
            fix = "If you expect each of them, resume it in a terminal, or with the --reviewed that resume prints."
            raise Problem(shared_journal_finding(run, acts, fix))
        return steps

    return lambda name: replace(find(name), plan=partial(plan, find(name)))


def shared_journal_finding(run: str, acts: Sequence[str], fix: str) -> Finding:
    summary = f"Other users can write the journal of run {run}, and it would act on this bastion as you"
    return Finding(SHARED_JOURNAL, Severity.ERROR, run, summary, tuple(acts), fix)


def _remaining(journal: Journal, find: Find, prefix: str) -> Iterator[Remaining]:
    state = read_run(journal)
    recall_secrets(journal)
    for number, progress in enumerate(state.steps, 1):
        if progress.is_verified:
            continue
        step = load_step(journal, progress.planned)
        if progress.outcome:  # its change is made, and only the wait is left
            step = step.model_copy(update={"do": None})
        if isinstance(step.do, RunWorkflow) and (part := journal.part(step.do.part)).exists:
            yield from _remaining(part, find, f"{prefix}{number}.")
        else:
            yield Remaining(f"{prefix}{number}", step, _on_bastion([step.do], find, state.approved.undoes))


def _on_bastion(changes: Iterable[Change | None], find: Find, undoes: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(act for change in changes if change for act in _acts(change, find, undoes)))


def _acts(change: Change, find: Find, undoes: str | None) -> Iterator[str]:
    match change:
        case RunPlaybook():
            yield f"Runs in {shlex.quote(str(change.directory))}: {change.preview(None).command}"
        case CopyOff():
            yield f"Writes to {change.copy_off}"
        case SealBackup():
            yield f"Writes to {change.subject}"
            yield from (f"Copies {old} to {change.seal_backup.folder / name}" for name, old in change.copies.items())
        case RunWorkflow(undo=True):
            if undoes and (part := Journal(undoes).part(change.part)).exists:
                steps = [load_step(part, stored) for stored in read_run(part).approved.steps]
                made = (_as_undo(step.do) for step in steps)
                yield from (f"Takes back: {act}" for act in _on_bastion(made, find, part.run))
                yield from _on_bastion((step.undo for step in steps), find, part.run)
        case RunWorkflow():
            given = find(change.run_workflow).inputs.from_text(change.inputs)
            paths = {name: value for name, value in given if isinstance(value, Path) and name in given.model_fields_set}
            yield from (f"Runs {change.subject} with {name}={path}" for name, path in paths.items())
        case _ if change.on_bastion:
            yield f"Changes {change.subject}"


def _as_undo(change: Change | None) -> Change | None:
    return change.model_copy(update={"undo": True}) if isinstance(change, RunWorkflow) else change


def _uses_hosts(step: Step) -> bool:
    parts = [part for part in (step.do, step.undo, *step.until, *step.undo_until) if part]
    return any(
        isinstance(part, RunPlaybook | RunWorkflow | InventoryEdit) or {"host", "master"} & vars(part).keys()
        for part in parts
    )


def _previews(steps: Sequence[Step], cluster: Snapshot) -> list[Preview]:
    previews = []
    for step in steps:
        if (change := step.do) is None:
            previews.append(Preview())
            continue
        try:
            if change.is_in_place(now := change.read(cluster)):
                preview = _as_fields(change, "It is in place now")
            else:
                preview, cluster = preview_of(step, change, now), change.simulate(cluster)
        except Problem as problem:
            preview = _as_fields(change, problem.finding.summary)
        # A workflow's diff is stored text, which nothing confirms before it is planned again.
        previews.append(Preview(command=preview.command) if isinstance(change, RunWorkflow) else preview)
    return previews


def _as_fields(change: Change, why: str) -> Preview:
    fields = change.model_dump(mode="json", exclude_defaults=True)
    is_secret = change.private or "/secrets/" in change.subject
    shown = f"{next(iter(fields))}: {change.subject}" if is_secret else as_yaml(redact(fields)).rstrip()
    return Preview(diff=redact_text(f"# No diff can be shown. {why}\n{shown}"))
