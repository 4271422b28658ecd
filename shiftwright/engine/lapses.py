"""Whether what a run wrote still stands when it is resumed. Meanwhile a person or a restore may have taken it back."""

from collections.abc import Iterator
from dataclasses import dataclass

from shiftwright.diagnosis.address import Address
from shiftwright.diagnosis.finding import Finding, Problem, Severity
from shiftwright.diagnosis.snapshot import Missing, Snapshot
from shiftwright.engine.change import Change
from shiftwright.engine.changes.api import Create, Delete, Patch
from shiftwright.engine.changes.eviction import Evict
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.changes.parts import RunWorkflow
from shiftwright.engine.journal import Journal
from shiftwright.engine.performer import load_step
from shiftwright.engine.records import Applied, Skipped
from shiftwright.engine.run_state import RunState, StepState, read_run
from shiftwright.engine.value import Json

LAPSED = "drift"
# These go when their owner is deleted, as a Node does with its Machine.
_OWNED = ("pods", "replicasets", "replicationcontrollers", "jobs", "endpoints", "machines", "nodes")


@dataclass(frozen=True)
class Write:
    step: int  # of the outermost run
    title: str
    change: Change
    before: Json
    after: Json
    is_due: bool  # it was made or found in place, and is meant to last
    was_in_place: bool

    def shows_in(self, cluster: Snapshot) -> bool:
        try:
            now = self.change.read(cluster)
        except Missing:
            return False
        if self.was_in_place:
            return self.change.is_in_place(now)
        if isinstance(self.change, Create) and self.change.is_in_place(self.after):  # admission left it as written
            return self.change.is_in_place(now)
        return self.change.took_effect(self.before, now)


def writes_of(journal: Journal, state: RunState, within: int | None = None) -> Iterator[Write]:
    """Those that were reached and can be read back, in order, with those of the workflows that the run contains."""
    for number, progress in enumerate(state.steps):
        if not (progress.intent or progress.outcome) or (change := load_step(journal, progress.planned).do) is None:
            continue
        step = number if within is None else within
        if isinstance(change, RunWorkflow) and (part := journal.part(change.part)).exists:
            yield from writes_of(part, read_run(part), step)
        elif change.observable:
            yield _write(journal, step, change, progress)


def _write(journal: Journal, step: int, change: Change, progress: StepState) -> Write:
    outcome = progress.outcome
    before = journal.load(progress.intent.before if progress.intent else progress.planned.before)
    after = journal.load(outcome.after) if isinstance(outcome, Applied) else None
    removes = isinstance(change, Delete | Evict)
    is_due = isinstance(outcome, Applied) if removes else bool(outcome) and change.preview(before).undo == "possible"
    return Write(step, progress.planned.title, change, before, after, is_due, isinstance(outcome, Skipped))


def lapses(writes: list[Write], cluster: Snapshot) -> list[tuple[int, Finding]]:
    """By step: an error for each write that is gone, and an unknown for each that cannot be read."""
    found = []
    for number, write in enumerate(writes):
        subject, later = write.change.subject, [one for one in writes[number + 1 :] if not one.was_in_place]
        try:
            if write.is_due and (how := _lapse(write, later, cluster)):
                fix = "Find out who or what changed it. A new plan makes the change again."
                summary = f"'{write.title}' was done, but {how}"
                found.append((write.step, Finding(LAPSED, Severity.ERROR, subject, summary, fix=fix)))
        except Problem as problem:
            summary = f"'{write.title}' was done before the run was resumed, and could not be read again"
            evidence = (problem.finding.summary,)
            found.append((write.step, Finding("not-checked", Severity.UNKNOWN, subject, summary, evidence)))
    return found


def _lapse(write: Write, later: list[Write], cluster: Snapshot) -> str | None:
    """None also when it gave way to the run's own later steps, as a cordon does to an uncordon."""
    change = write.change
    if isinstance(change, Delete | Evict):
        back = sorted(write.before[uid] for uid in write.before.keys() & change.read(cluster).keys())
        return f"{back[0]} is back" if back else None
    if write.shows_in(cluster):
        return None
    if isinstance(change, Create | Patch | Mark) and cluster.get(address := Address.parse(change.subject)) is None:
        return None if any(_may_take(one, address) for one in later) else f"{address} is gone"
    for one in reversed([one for one in later if one.change.subject == change.subject]):
        if one.change.took_effect(one.before, now := one.change.read(cluster)):
            for inverse in one.change.inverse(one.before, now, cluster):
                cluster = inverse.simulate(cluster)
            if one.shows_in(cluster):  # there is no looking behind it
                return None
    return None if write.shows_in(cluster) else f"{change.subject} no longer shows it"


def _may_take(write: Write, address: Address) -> bool:
    if not isinstance(write.change, Delete | Evict):
        return False
    removed = {Address.parse(text) for text in write.before.values()}
    if address in removed or (address.namespace and Address("namespaces", name=address.namespace) in removed):
        return True
    is_near = any(one.namespace == address.namespace or address.namespace is None for one in removed)
    return isinstance(write.change, Delete) and address.plural in _OWNED and is_near
