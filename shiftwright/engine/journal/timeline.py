"""What happened in a run, in a few lines: each step's write and end, and every interruption."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from shiftwright.engine.journal import records
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.run_state import RunState, StepState, read_run
from shiftwright.model.finding import Severity

INTERRUPTED = "INTERRUPTED: the runner died after this time, without a last record"
_LOCKS = {"cluster": "with the cluster lock", "local": "with a local lock", "waived": "WITHOUT the cluster lock"}


@dataclass(frozen=True)
class Numbered:
    """A step of a run, or of a workflow within it."""

    number: str
    state: StepState
    journal: Journal
    part: RunState | None  # the workflow that it stands for, once that has a journal


@dataclass(frozen=True)
class Event:
    at: datetime
    text: str
    is_routine: bool = False


def all_steps(journal: Journal, state: RunState, prefix: str = "") -> Iterator[Numbered]:
    for number, step in enumerate(state.steps, 1):
        inner = journal.part(step.planned.part) if step.planned.part is not None else None
        part = read_run(inner) if inner and inner.exists else None
        yield Numbered(f"{prefix}{number}", step, journal, part)
        if inner and part:
            yield from all_steps(inner, part, f"{prefix}{number}.")


def events(journal: Journal, state: RunState, steps: Sequence[Numbered]) -> list[Event]:
    found = list(_of_the_run(journal.records(), state))
    for one in steps:
        step = one.state
        if one.part:
            waivers = (line for line in Journal(one.part.run).records() if isinstance(line, records.Waived))
            found += [Event(line.at, f"{line.operator} waived: {_summaries(line)}") for line in waivers]
            continue
        if step.intent:
            fate = "made" if isinstance(step.outcome, records.Applied) else "not made" if step.failed else "started"
            at = step.outcome.at if step.outcome else step.intent.at
            found.append(Event(at, f"Step {one.number}: change {fate}: {step.planned.title}", fate == "made"))
        if step.observed and not step.is_verified:
            found.append(Event(step.observed.at, f"Step {one.number}: waiting: {step.observed.text}"))
        elif step.observed and (step.planned.goals or not step.intent):
            found.append(Event(step.observed.at, f"Step {one.number}: verified: {step.observed.text}", True))
    return sorted(found, key=lambda event: event.at.timestamp())


def _of_the_run(lines: Sequence[records.Record], state: RunState) -> Iterator[Event]:
    has_runner, has_started, last = False, False, state.approved.at
    for record in lines:
        if has_runner and isinstance(record, records.Started | records.NotStarted):
            has_runner = False
            yield Event(last, INTERRUPTED)
        match record:
            case records.Approved():
                yield Event(record.at, f"{record.operator} approved the plan")
            case records.Started():
                how = "took the run over" if record.take_over else "resumed the run" if has_started else "started it"
                yield Event(record.at, f"{record.operator} {how} {_LOCKS.get(record.lock, '')}")
                has_runner = has_started = True
            case records.NotStarted():
                yield Event(record.at, f"The runner could not start: {_summaries(record)}")
            case records.Waived():
                yield Event(record.at, f"{record.operator} waived: {_summaries(record)}")
            case records.Ended():
                has_runner, causes = False, _summaries(record) if record.status != "done" else ""
                yield Event(record.at, f"The run ended as {record.status}{causes and f': {causes}'}")
        last = record.at
    if has_runner and state.status != "running":
        yield Event(last, INTERRUPTED)


def _summaries(record: records.NotStarted | records.Waived | records.Ended) -> str:
    return "; ".join(finding.summary for finding in record.findings if finding.severity is not Severity.INFO)
