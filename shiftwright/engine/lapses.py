"""Whether what a run wrote still stands when it is resumed. Meanwhile a person or a restore may have taken it back."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from shiftwright.diagnosis.finding import Finding, Problem, Severity
from shiftwright.diagnosis.snapshot import Missing, Snapshot
from shiftwright.engine.change import Change
from shiftwright.engine.changes.api import Delete
from shiftwright.engine.changes.parts import RunWorkflow
from shiftwright.engine.journal import Journal
from shiftwright.engine.performer import load_step
from shiftwright.engine.records import Applied
from shiftwright.engine.run_state import RunState, read_run
from shiftwright.engine.value import Json

LAPSED = "change-lapsed"


@dataclass(frozen=True)
class Write:
    step: int  # of the outermost run
    title: str
    change: Change
    before: Json
    is_due: bool  # it was made and is meant to last

    def shows_in(self, cluster: Snapshot) -> bool:
        return self.change.took_effect(self.before, self.change.read(cluster))


def writes_of(journal: Journal, state: RunState, within: int | None = None) -> Iterator[Write]:
    """Those that were begun and can be read back, in order, with those of the workflows that the run contains."""
    for number, progress in enumerate(state.steps):
        if not progress.intent or (change := load_step(journal, progress.planned).do) is None:
            continue
        step = number if within is None else within
        if isinstance(change, RunWorkflow) and (part := journal.part(change.part)).exists:
            yield from writes_of(part, read_run(part), step)
        elif change.observable:
            lasts = (progress.intent.preview or progress.planned.preview).undo == "possible"
            is_due = lasts and isinstance(progress.outcome, Applied)
            yield Write(step, progress.planned.title, change, journal.load(progress.intent.before), is_due)


def lapses(writes: list[Write], cluster: Snapshot) -> list[tuple[int, Finding]]:
    """By step: an error for each write that is gone, and an unknown for each that cannot be read."""
    found = []
    for number, write in enumerate(writes):
        subject = write.change.subject
        try:
            if write.is_due and not _stands(write, writes[number + 1 :], cluster):
                summary = f"'{write.title}' was done, but {subject} no longer shows it"
                fix = "Find out who or what changed it. A new plan makes the change again."
                found.append((write.step, Finding(LAPSED, Severity.ERROR, subject, summary, fix=fix)))
        except Problem as problem:
            summary = f"'{write.title}' was done before the run was resumed, and could not be read again"
            evidence = (problem.finding.summary,)
            found.append((write.step, Finding("not-checked", Severity.UNKNOWN, subject, summary, evidence)))
    return found


def _stands(write: Write, later: list[Write], cluster: Snapshot) -> bool:
    """Also when it gave way to the run's own later steps, as a cordon does to an uncordon."""
    try:
        if write.shows_in(cluster):
            return True
        is_gone = write.change.read(cluster) is None
    except Missing:
        is_gone = True
    if is_gone:  # a deletion takes other objects with it
        return any(isinstance(one.change, Delete) for one in later)
    for one in reversed([one for one in later if one.change.subject == write.change.subject]):
        with suppress(Missing):
            if one.shows_in(cluster):
                for inverse in one.change.inverse(one.before, one.change.read(cluster), cluster):
                    cluster = inverse.simulate(cluster)
                if one.shows_in(cluster):  # there is no looking behind it
                    return True
    return write.shows_in(cluster)
