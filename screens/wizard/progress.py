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
from shiftwright.model.suggestions import with_options
from shiftwright.screens.widgets.findings import MARGIN, render_finding, verdict
from shiftwright.screens.widgets.plain import ACCENT, BAD, GOOD, QUIET, STRONG, UNSURE, WARN, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph
from shiftwright.screens.wizard.steps import note_lines
from shiftwright.text import count, some

STATUS_TONES = {"done": GOOD, "running": ACCENT, "paused": WARN, "interrupted": BAD, "failed": BAD, "blocked": BAD}
_EARLIER = 4
_BAR = 12
_STEP_WORDS = {"planned": "to do", "interrupted": "cut off"}


def headline(state: RunState) -> Text:
    """The run's status, a bar of its steps, and how long the run and its wait have taken."""
    word, tone = _status_words(state)
    done, steps, step = sum(step.is_verified for step in state.steps), len(state.steps), state.current
    is_running = state.status == "running"
    now = datetime.now(UTC) if is_running else state.updated or state.approved.at
    filled = _BAR * done // max(1, steps)
    facts = [f"step {state.steps.index(step) + 1} of {steps}" if step else count(steps, "step")]
    facts.append(_clock(state.approved.at, now))
    if is_running and step and step.started:
        is_waiting = step.outcome or not step.planned.writes
        since = step.outcome.at if step.outcome else step.started
        facts.append(f"{'has waited' if is_waiting else 'this step'} {_clock(since, now)}")
    bar = Text.assemble(("━" * filled, tone), ("─" * (_BAR - filled), QUIET))
    return Text.assemble((f" {word} ", f"reverse {STRONG} {tone}"), " ", bar, " ", " · ".join(facts))


def proof(state: RunState) -> Iterator[Paragraph]:
    """What a run that is done has seen. What a step only read back counts where none had more to wait for."""
    waited = [step for step in state.steps if step.planned.goals or step.planned.part]
    for text in dict.fromkeys(step.observed.text for step in waited or state.steps if step.observed):
        yield Paragraph(plain(text), verdict("Proved" if waited else "Seen", GOOD))


def way_back(state: RunState, *, can_undo: bool) -> Iterator[Paragraph]:
    if can_undo:
        command = plain(with_options(f"shiftwright undo {state.run}"), ACCENT)
        yield Paragraph(Text.assemble("u plans it. Later: ", command), verdict("Undo", ACCENT))
    if lost := [
        step.planned.title for step in state.steps if step.intent and step.planned.preview.undo == "impossible"
    ]:
        yield Paragraph(plain(some(lost, 3)), verdict("No undo", WARN))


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
    if step.observed and state.status != "done":
        yield Paragraph(plain(step.observed.text, QUIET if step.is_verified else ""), _lead(step), MARGIN)
    for goal in () if step.is_verified else step.planned.goals:
        yield Paragraph(plain(goal, QUIET), Text("done when: ", QUIET), MARGIN)
    for finding in step.observed.findings if step.observed else ():
        yield from render_finding(finding)
    for saved in step.saved:
        yield Paragraph(plain(saved.name, QUIET), Text("saved: ", QUIET), MARGIN)


def _clock(since: datetime, until: datetime) -> str:
    minutes, seconds = divmod(max(0, int((until - since).total_seconds())), 60)
    return f"{minutes}:{seconds:02}"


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
