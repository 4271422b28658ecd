"""A run as Markdown, fit for a ticket: a summary, a timeline, and an appendix with each step.

It is made from the journal's own lines, which hold no secret.
"""

from collections.abc import Iterator, Sequence

from shiftwright.engine.journal import records
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.history import read_history
from shiftwright.engine.journal.markdown import WIDTH, at_most, code, item, paragraph, text
from shiftwright.engine.journal.run_state import RunState, read_run
from shiftwright.engine.journal.timeline import INTERRUPTED, Event, Numbered, all_steps, events
from shiftwright.model.finding import Finding, Severity, by_urgency
from shiftwright.model.verdicts import UNDO_WORDS, severity_counts
from shiftwright.text import count, printable, span

_MOST_EVENTS = 30
_MORE = "in the appendix"


def report(journal: Journal) -> str:
    state = read_run(journal)
    steps = list(all_steps(journal, state))
    happened = events(journal, state, steps)
    blocks = [
        f"# {text(state.approved.title)}: {state.status}",
        "\n".join([*_facts(journal, state, steps, happened), *_results(state, steps)]),
        "## Timeline (UTC)",
        "\n".join(_timeline(state, happened)),
        "## Appendix",
        *_appendix(state, steps),
    ]
    return "\n\n".join(filter(None, blocks))


def _facts(journal: Journal, state: RunState, steps: Sequence[Numbered], happened: Sequence[Event]) -> Iterator[str]:
    approved, cluster, last = state.approved, state.approved.cluster, state.updated or state.approved.at
    own = [one.state for one in steps if not one.part]
    outcome = [state.status, f"{sum(step.is_verified for step in own)} of {count(len(own), 'step')} verified"]
    if interruptions := sum(event.text == INTERRUPTED for event in happened):
        outcome.append(f"interrupted {count(interruptions, 'time')}")
    runners = (line.operator for line in journal.records() if isinstance(line, records.Started))
    others = ", ".join(dict.fromkeys(name for name in runners if name != approved.operator))
    took = span((last - approved.at).total_seconds())
    facts = {
        "Outcome": "; ".join(filter(None, [*outcome, read_history().note_on(state)])),
        "Run": f"{state.run}, of {approved.workflow}",
        "Inputs": _inputs(state),
        "Operator": approved.operator + ", with --yes" * approved.unattended + (others and f"; continued by {others}"),
        "Saved plan": approved.saved_as,
        "Cluster": cluster and f"{cluster.name} ({cluster.server}), as {cluster.user}",
        "When": f"{approved.at:%Y-%m-%d %H:%M:%S} UTC; the last record is {took} later",
    }
    return (f"- **{name}:** {text(value, 180)}" for name, value in facts.items() if value)


def _results(state: RunState, steps: Sequence[Numbered]) -> Iterator[str]:
    """Lists that are cut so that the whole summary has at most 40 lines."""
    own = [one.state for one in steps if not one.part]
    writing = [step for step in own if step.planned.part is None and step.planned.preview.undo != "needless"]
    made = [step.planned.title for step in writing if isinstance(step.outcome, records.Applied)]
    unsure = [f"Outcome not known: {s.planned.title}" for s in writing if s.intent and not (s.outcome or s.failed)]
    verified = [step.observed.text for step in own if step.observed and step.is_verified and step.planned.goals]
    verified = verified or [step.observed.text for step in own if step.observed and step.is_verified]
    waivers = _waivers([state, *(one.part for one in steps if one.part)])
    known = {(f.id, f.subject) for f in (*waivers, *state.approved.findings) if f.severity is not Severity.INFO}
    left = [f for f in state.findings if f.severity is not Severity.INFO]
    left = [f for f in left if f.severity is not Severity.WARNING or (f.id, f.subject) not in known]
    yield from _listed("Changed", "" if unsure or made else "nothing", [*unsure, *made], 8)
    ids = ", ".join(dict.fromkeys(finding.id for finding in waivers))
    yield from _listed("Waivers", ids or "none", [f.summary.removeprefix("Waived: ") for f in waivers], 4)
    yield from _listed("Verified", "" if verified else "nothing", list(dict.fromkeys(verified)), 7)
    if left:
        yield from _listed("Found by the run", ", ".join(severity_counts(left)), [f.summary for f in left], 4)


def _waivers(runs: Sequence[RunState]) -> list[Finding]:
    planned = [f for run in runs for f in run.approved.findings if f.id in run.approved.accepted]
    waived = [*(f for f in planned if f.severity is not Severity.INFO), *(f for run in runs for f in run.waived)]
    return list({(f.id, f.subject): f for f in waived}.values())


def _listed(label: str, words: str, lines: Sequence[str], most: int) -> Iterator[str]:
    yield f"- **{label}:** {text(words)}".rstrip()
    yield from at_most([f"  - {text(line, 190)}" for line in lines], most, _MORE)


def _timeline(state: RunState, happened: Sequence[Event]) -> Iterator[str]:
    yield from ("| Time | What happened |", "| --- | --- |")
    routine = [event for event in happened if event.is_routine]
    left_out = routine[_MOST_EVENTS // 2 : -_MOST_EVENTS // 2]
    for event in happened:
        when = f"{event.at:{'%H:%M:%S' if event.at.date() == state.approved.at.date() else '%Y-%m-%d %H:%M:%S'}}"
        if event not in left_out:
            yield f"| {when} | {text(event.text, 170)} |"
        elif event is left_out[0]:
            yield f"| {when} | {len(left_out)} more changes and verifications follow, as {_MORE} |"


def _appendix(state: RunState, steps: Sequence[Numbered]) -> Iterator[str]:
    approved = state.approved
    used = {"Runbook": approved.runbook, "Inventory": approved.inventory, "Inputs": _inputs(state)}
    yield "\n".join(item(value, name) for name, value in used.items() if value)
    parts = [one.part for one in steps if one.part]
    before = by_urgency(finding for run in (state, *parts) for finding in run.approved.findings)
    during = by_urgency(finding for run in (state, *parts) for finding in run.findings if finding not in before)
    for title, findings in (("Before the run", before), ("Found by the run", during)):
        yield from (f"### {title}", "\n".join(map(_finding, findings))) if findings else ()
    for one in steps:
        yield f"### Step {one.number}: {text(one.state.planned.title)} ({one.state.status})"
        yield from () if one.part else _step(one)


def _step(one: Numbered) -> Iterator[str]:
    step = one.state
    preview = (step.intent and step.intent.preview) or step.planned.preview
    if step.planned.note:
        yield paragraph(step.planned.note)
    if preview.diff:
        yield code(preview.diff, "diff")
    if preview.command and not (preview.object and preview.diff):
        yield code("\n".join(map(_folded, printable(preview.command).splitlines())), "sh")
    if isinstance(step.outcome, records.Applied):
        yield f"The change was made. {UNDO_WORDS[preview.undo]}".strip()
    elif step.intent:
        yield "The change failed." if step.failed else "The change was started, and its outcome was not recorded."
    elif step.planned.writes:
        yield "Nothing had to change." if step.outcome else "The change was not made."
    if step.observed:
        label = "Verified" if step.is_verified else "Not verified; last seen"
        yield paragraph(step.observed.text, first=f"**{label}:** ")
    yield "\n".join(item(f"Saved {saved.name}: {one.journal.folder / saved.file}") for saved in step.saved)


def _folded(command: str) -> str:
    """A long command on several lines, which a shell reads as the same words."""
    folded, length, quote, is_escaped = [], 0, "", False
    for character in command:
        if length >= WIDTH - 40 and not is_escaped and len(command) > WIDTH:
            folded.append("'\\\n'" if quote == "'" else "\\\n")
            length = 0
        folded.append(character)
        length += 1
        if not is_escaped and character in "'\"" and quote in ("", character):
            quote = "" if quote else character
        is_escaped = character == "\\" and quote != "'" and not is_escaped
    return "".join(folded)


def _finding(finding: Finding) -> str:
    details = [*finding.evidence, *([f"Next: {finding.fix}"] if finding.fix else [])]
    head = item(f"{finding.id}, {finding.subject}: {finding.summary}", finding.severity)
    return "\n".join([head, *(item(detail, indent="  ") for detail in details)])


def _inputs(state: RunState) -> str:
    given = state.approved.inputs.items()
    return ", ".join(f"{name}={','.join(map(str, v)) if isinstance(v, list) else v}" for name, v in given)
