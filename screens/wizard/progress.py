"""A run's state as text: how it stands, and each of its steps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby

from rich.text import Text

from shiftwright.cluster.answers import NEEDS_ANSWER
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.records import Observed
from shiftwright.engine.journal.run_state import RunState, StepState, read_run
from shiftwright.model.finding import Severity
from shiftwright.screens.widgets.findings import MARGIN, render_finding, verdict
from shiftwright.screens.widgets.plain import ACCENT, BAD, GOOD, QUIET, STRONG, UNSURE, WARN, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph
from shiftwright.screens.wizard.plan import note_lines
from shiftwright.text import count

STATUS_TONES = {"done": GOOD, "running": ACCENT, "paused": WARN, "interrupted": BAD, "failed": BAD, "blocked": BAD}
_EARLIER = 4
_STEP_WORDS = {"planned": "to do", "interrupted": "cut off"}


def headline(state: RunState) -> Text:
    done = sum(step.is_verified for step in state.steps)
    until = datetime.now(UTC) if state.status == "running" else state.updated or state.approved.at
    minutes, seconds = divmod(max(0, int((until - state.approved.at).total_seconds())), 60)
    word, tone = _status_words(state)
    return Text.assemble(
        (word, f"{STRONG} {tone}"), f" · {done} of {count(len(state.steps), 'step')} · {minutes}:{seconds:02}"
    )


def outcome(state: RunState) -> Iterator[Paragraph]:
    """Why a run is not running."""
    if state.status == "interrupted" and not state.refused:
        if full := Journal(state.run).disk_full():
            yield from (*render_finding(full), GAP)
        text = "The runner died before the run had ended. Resuming first looks at what the last step did."
        yield Paragraph(Text(text, STRONG), verdict("ERROR", BAD))
        yield GAP
    for finding in state.outcome if state.status != "running" else ():
        if finding.id == NEEDS_ANSWER:
            yield Paragraph(plain(finding.summary.partition("\n")[0], STRONG), verdict("QUESTION", WARN))
        else:
            yield from render_finding(finding)
        if finding.severity is not Severity.INFO or finding is state.outcome[-1]:
            yield GAP


@dataclass(frozen=True)
class StepActivity:
    """What the current step is doing, beyond the last line that the run's state keeps."""

    earlier: tuple[str, ...] = ()  # what its long command reported before
    part: RunState | None = None  # the run of the workflow that it stands for


def read_activity(journal: Journal, state: RunState) -> StepActivity:
    if (step := state.current) is None:
        return StepActivity()
    if step.planned.part and (part := journal.part(step.planned.part)).exists:
        return StepActivity(part=read_run(part))
    if step.intent is None or step.outcome:
        return StepActivity()
    number = state.steps.index(step)
    said = [
        record.text.partition("\n")[0]
        for record in journal.records()
        if isinstance(record, Observed) and record.step == number and record.at >= step.intent.at
    ]
    return StepActivity(tuple(text for text, _ in groupby(said))[-_EARLIER - 1 : -1])


def step_lines(state: RunState, step: StepState, earlier: Iterable[str] = ()) -> Iterator[Paragraph]:
    is_ahead = step.status == "planned"
    word = verdict(_STEP_WORDS.get(step.status, step.status), STATUS_TONES.get(step.status, QUIET))
    yield Paragraph(plain(step.planned.title, QUIET if is_ahead else "" if step.is_verified else STRONG), word)
    if is_ahead:
        return
    if not step.is_verified:
        yield from note_lines(step.planned.note, MARGIN, of_runbook=bool(state.approved.runbook))
    for text in earlier:
        yield Paragraph(plain(text, QUIET), indent=MARGIN)
    if step.observed:
        yield Paragraph(plain(step.observed.text, QUIET if step.is_verified else ""), _lead(step), MARGIN)
        for finding in step.observed.findings:
            yield from render_finding(finding)
    for saved in step.saved:
        yield Paragraph(plain(saved.name, QUIET), Text("saved: ", QUIET), MARGIN)


def _lead(step: StepState) -> Text:
    if step.is_verified:
        return Text("verified: ", QUIET)
    if step.status != "running":
        return Text("last seen: ", QUIET)
    return Text("waiting: " if step.outcome else "now: ", ACCENT)


def _status_words(state: RunState) -> tuple[str, str]:
    if state.status == "running":
        return "Running", ACCENT
    if state.refused:
        return "Could not start", BAD
    severities = {finding.severity for finding in state.findings}
    if state.status != "done":
        return state.status.title(), STATUS_TONES[state.status]
    if Severity.ERROR in severities:
        return "Done, but errors remain", BAD
    if Severity.UNKNOWN in severities:
        return "Done, but not all could be checked", UNSURE
    return ("Done and verified, with warnings", WARN) if Severity.WARNING in severities else ("Done and verified", GOOD)
