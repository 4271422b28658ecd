"""A run as Markdown, fit for a ticket. It is made from the journal's own lines, which hold no secret."""

import re
from collections.abc import Iterable, Iterator

from shiftwright.engine.journal import records
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.history import read_history
from shiftwright.engine.journal.run_state import RunState, StepState, read_run
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.verdicts import UNDO_WORDS
from shiftwright.text import printable, span

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~!#@]|(?<=:)/(?=/)")
_LOCKS = {"cluster": "with the cluster lock", "local": "with a local lock", "waived": "WITHOUT the cluster lock"}


def report(journal: Journal) -> str:
    state = read_run(journal)
    blocks = [f"# {_text(state.approved.title)}: {state.status}", _facts(state), *_body(journal, state, "##")]
    blocks += ["## Timeline (UTC)", _table(("Time", "What happened"), _timeline(journal, state))]
    return "\n\n".join(filter(None, blocks))


def _facts(state: RunState) -> str:
    approved, cluster = state.approved, state.approved.cluster
    took = span(((state.updated or approved.at) - approved.at).total_seconds())
    facts = {
        "Run": state.run,
        "Workflow": approved.workflow + (f" ({approved.runbook})" if approved.runbook else ""),
        "Inputs": ", ".join(f"{name}={_setting(value)}" for name, value in approved.inputs.items()),
        "Operator": approved.operator + (", with --yes" if approved.unattended else ""),
        "Cluster": cluster and f"{cluster.name} ({cluster.server}), as {cluster.user}",
        "Inventory": approved.inventory,
        "Approved": f"{approved.at:%Y-%m-%d %H:%M:%S} UTC; the last record is {took} later",
        "Waivers": ", ".join(dict.fromkeys([*approved.accepted, *(finding.id for finding in state.waived)])) or "none",
        "Note": read_history().note_on(state),
    }
    return "\n".join(f"- **{name}:** {_text(value)}" for name, value in facts.items() if value)


def _body(journal: Journal, state: RunState, heading: str) -> Iterator[str]:
    for title, findings in (("Before the run", state.approved.findings), ("Found by the run", state.findings)):
        if listed := "\n".join(_finding(finding) for finding in findings):
            yield from (f"{heading} {title}", listed)
    for number, step in enumerate(state.steps, 1):
        yield f"{heading} Step {number}: {_text(step.planned.title)} ({step.status})"
        yield from _step(journal, step)
        if step.planned.part and (part := journal.part(step.planned.part)).exists:
            yield from _body(part, read_run(part), f"{heading}#")


def _step(journal: Journal, step: StepState) -> Iterator[str]:
    preview = (step.intent and step.intent.preview) or step.planned.preview
    if step.planned.note:
        yield _code(step.planned.note, "text")
    if preview.diff and not step.planned.part:
        yield _code(preview.beside_command or preview.diff, "diff")
    if preview.command:
        yield _code(preview.command, "sh")
    if isinstance(step.outcome, records.Applied):
        yield f"The change was made. {UNDO_WORDS[preview.undo]}".strip()
    elif step.intent:
        yield "The change failed." if step.failed else "The change was started, and its outcome was not recorded."
    elif step.planned.writes:
        yield "Nothing had to change." if step.outcome else "The change was not made."
    if step.observed:
        yield f"**{'Verified' if step.is_verified else 'Not verified; last seen'}:** {_text(step.observed.text)}"
    yield "\n".join(f"- Saved {_text(saved.name)}: {_text(str(journal.folder / saved.file))}" for saved in step.saved)


def _timeline(journal: Journal, state: RunState) -> Iterator[tuple[str, str]]:
    for record in journal.records():
        if happened := _happening(record):
            step = f"Step {record.step + 1}: " if hasattr(record, "step") else ""
            same_day = record.at.date() == state.approved.at.date()
            yield f"{record.at:{'%H:%M:%S' if same_day else '%Y-%m-%d %H:%M:%S'}}", step + happened


def _happening(record: records.Record) -> str | None:
    match record:
        case records.Approved():
            return f"{record.operator} approved the plan"
        case records.Started():
            how = "took the run over" if record.take_over else "started the runner"
            return f"{record.operator} {how} {_LOCKS.get(record.lock, '')}".strip()
        case records.NotStarted():
            return f"The runner could not start: {'; '.join(finding.summary for finding in record.findings)}"
        case records.Observed():
            return f"{record.event}: {record.text}"
        case records.Waived():
            return f"{record.operator} waived: {'; '.join(finding.summary for finding in record.findings)}"
        case records.Saved():
            return f"saved {record.name}"
        case records.Ended():
            causes = [finding.summary for finding in record.findings if finding.severity is not Severity.INFO]
            return f"The run ended as {record.status}" + (f": {causes[0]}" if causes else "")
    return {"intent": "change started", "applied": "change made", "failed": "change not made"}.get(record.event)


def _finding(finding: Finding) -> str:
    details = [*finding.evidence, *([f"Next: {finding.fix}"] if finding.fix else [])]
    head = f"- **{finding.severity}** {_text(finding.id)}, {_text(finding.subject)}: {_text(finding.summary)}"
    return "\n".join([head, *(f"  - {_text(detail)}" for detail in details)])


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *(tuple(map(_text, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _setting(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _text(text: str) -> str:
    """Outside text on one line, such that it can neither format, link nor mention anyone."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))


def _code(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text)}\n{fence}"
