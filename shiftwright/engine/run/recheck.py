"""Whether what a run wrote still stands. A person, a deployment tool or a restore may have taken it back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shiftwright.diagnosis.ids import NOT_CHECKED
from shiftwright.engine.change import Change
from shiftwright.engine.changes.api import Create, Delete, Patch
from shiftwright.engine.changes.authorship import managers_of
from shiftwright.engine.changes.eviction import Evict
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.changes.merge_patch import merged, shows
from shiftwright.engine.changes.run_workflow import RunWorkflow
from shiftwright.engine.condition import Condition
from shiftwright.engine.conditions.machines import MachinesGone
from shiftwright.engine.conditions.objects import Gone, HasCondition, Shows
from shiftwright.engine.guards import digest
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.records import Applied, Skipped
from shiftwright.engine.journal.run_state import RunState, read_run
from shiftwright.engine.run.step_runner import load_step
from shiftwright.engine.value import Json
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, FindingId, Problem, Severity
from shiftwright.model.objects import controller_of, dig
from shiftwright.model.ownership import owner_of
from shiftwright.model.redaction import redact_text
from shiftwright.model.snapshot import Missing, Snapshot

# These go when their owner is deleted, as a Node does with its Machine.
_OWNED = ("pods", "replicasets", "replicationcontrollers", "jobs", "endpoints", "machines", "nodes")


@dataclass(frozen=True)
class Write:
    step: int  # of the outermost run
    title: str
    change: Change
    before: Json
    after: Json
    should_persist: bool  # it was made or found in place, and is meant to last
    was_in_place: bool
    awaited: Sequence[Condition]  # by its own step and those after it

    def shows_in(self, cluster: Snapshot) -> bool:
        try:
            now = self.change.read(cluster)
        except Missing:
            return False
        if self.was_in_place:
            return self.change.is_in_place(now)
        if isinstance(self.change, Create):
            # What admission rewrote cannot be held to the manifest, only to what was read back.
            is_same = now is not None and now["uid"] == self.after["uid"]
            if self.after["as_wanted"] or self.after.get("edited"):
                return is_same and bool(now["as_wanted"])
            return is_same and not self.change.drifted(self.after, now)
        return self.change.took_effect(self.before, now)


@dataclass(frozen=True)
class LostWrite:
    """A write that is gone."""

    write: Write
    how: str
    manager: str | None

    @property
    def choice(self) -> str:
        """The name under which a journal keeps the operator's choice to go on without the write."""
        return f"the choice to go on without it ({digest(redact_text(self._summary))[:6]})"

    def finding(self, id: FindingId) -> Finding:
        by = f". Its last writer is the field manager {self.manager}" if self.manager else ""
        fix = "Find out who or what changed it. If that is GitOps or an operator, make the change there instead."
        return Finding(id, Severity.ERROR, self.write.change.subject, self._summary + by, fix=fix)

    @property
    def _summary(self) -> str:
        return f"'{self.write.title}' was done, but {self.how}"


def writes_of(journal: Journal, state: RunState, only: int | None = None) -> Iterator[Write]:
    """The run's writes that were reached and can be read back, in order, with those of its nested workflows."""
    yield from _writes(journal, state, only, None)


def lost_writes(writes: Sequence[Write], cluster: Snapshot) -> tuple[list[LostWrite], list[Finding]]:
    """The writes that are gone, and an unknown for each that cannot be read."""
    gone, unread = [], []
    for number, write in enumerate(writes):
        later = [one for one in writes[number + 1 :] if not one.was_in_place]
        try:
            if write.should_persist and (lost := _lost_write(write, later, cluster)):
                gone.append(lost)
        except Problem as problem:
            summary, evidence = f"'{write.title}' was done, and could not be read again", (problem.finding.summary,)
            unread.append(Finding(NOT_CHECKED, Severity.UNKNOWN, write.change.subject, summary, evidence))
    return gone, unread


def _writes(journal: Journal, state: RunState, only: int | None, within: int | None) -> Iterator[Write]:
    first = only or 0
    steps = [load_step(journal, progress.planned) for progress in state.steps[first:]]
    for number, step in enumerate(steps if only is None else steps[:1], first):
        progress, change, outermost = state.steps[number], step.do, number if within is None else within
        if change is None or not (progress.intent or progress.outcome):
            continue
        if isinstance(change, RunWorkflow) and (part := journal.part(change.part)).exists:
            yield from _writes(part, read_run(part), None, outermost)
        elif change.observable:
            outcome = progress.outcome
            before = journal.load(progress.intent.before if progress.intent else progress.planned.before)
            after = journal.load(outcome.after) if isinstance(outcome, Applied) else None
            should_persist = bool(outcome) and change.preview(before).undo == "possible"
            if isinstance(change, Delete | Evict):
                should_persist = bool(outcome and before)
            awaited = [condition for one in steps[number - first :] for condition in one.until]
            yield Write(
                outermost, step.title, change, before, after, should_persist, isinstance(outcome, Skipped), awaited
            )


def _lost_write(write: Write, later: list[Write], cluster: Snapshot) -> LostWrite | None:
    """How the write was lost, or None if it still shows.

    None also when the run itself ends the write: by a later step, as an uncordon does, or by waiting for that.
    """
    change = write.change
    if isinstance(change, Delete | Evict):
        return _lost_deletion(write, later, cluster)
    if write.shows_in(cluster):
        return None
    manager = None
    if isinstance(change, Create | Patch | Mark):
        address = Address.parse(change.subject)
        if any(_awaits_end(condition, change, address) for condition in write.awaited):
            return None
        if cluster.get(address) is None:
            if dig(change.fields, "spec", "ttlSecondsAfterFinished") is not None:  # a Job that has ended
                return None
            return (
                None if any(_may_take(one, address) for one in later) else LostWrite(write, f"{address} is gone", None)
            )
        if isinstance(change, Create) and any(_may_take(one, address) for one in later):
            return None
        manager = change.reverted_by(cluster)
    for one in reversed([one for one in later if one.change.subject == change.subject]):
        if one.change.took_effect(one.before, now := one.change.read(cluster)):
            for inverse in one.change.inverse(one.before, now, cluster):
                cluster = inverse.simulate(cluster)
            if one.shows_in(cluster):  # there is no looking behind it
                return None
    return None if write.shows_in(cluster) else LostWrite(write, f"{change.subject} no longer shows it", manager)


def _lost_deletion(write: Write, later: list[Write], cluster: Snapshot) -> LostWrite | None:
    """How a deletion was lost, or None if it holds.

    A deleted object is back after a restore, or under a new UID when something other than its controller made it.
    """
    change = write.change
    try:
        now = change.read(cluster)
    except Missing:  # the drained node itself is gone
        return None
    if back := sorted(write.before[uid] for uid in write.before.keys() & now.keys()):
        return LostWrite(write, f"{back[0]} is back", None)
    if not isinstance(change, Delete) or change.uid or change.delete.plural in _OWNED:
        return None
    for address in map(Address.parse, now.values()):
        obj, is_ours = cluster.one(address), any(one.change.subject == str(address) for one in later)
        is_awaited = any(_awaited_object(condition) == address for condition in write.awaited)
        is_regenerated = controller_of(obj) or ((owner := owner_of(obj)) and owner.is_operator)
        if str(address) in write.before.values() and not (is_ours or is_awaited or is_regenerated):
            return LostWrite(write, f"{address} was created again", next(iter(managers_of(obj)), None))
    return None


def _awaited_object(condition: Condition) -> Address | None:
    if isinstance(condition, Shows):
        return condition.shows
    return condition.has_condition if isinstance(condition, HasCondition) else None


def _awaits_end(condition: Condition, change: Create | Patch | Mark, address: Address) -> bool:
    """Whether the condition holds only once the change is gone, as when an operator takes an annotation off."""
    match condition:
        case Gone():
            return condition.gone.collection == address.collection and condition.gone.name in (None, address.name)
        case MachinesGone():
            return address.plural == "machines" and address.name in condition.machines_gone.values()
        case Shows():
            return condition.shows == address and not shows(merged(change.fields, condition.fields), change.fields)
    return False


def _may_take(write: Write, address: Address) -> bool:
    if not isinstance(write.change, Delete | Evict):
        return False
    removed = {Address.parse(text) for text in write.before.values()}
    if address in removed or (address.namespace and Address("namespaces", name=address.namespace) in removed):
        return True
    is_near = any(one.namespace == address.namespace or address.namespace is None for one in removed)
    return isinstance(write.change, Delete) and address.plural in _OWNED and is_near
