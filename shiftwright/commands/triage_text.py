"""A triage as text: each cause with its consequences beneath it, and what was examined."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from shiftwright.commands.outcome import finding_text
from shiftwright.diagnosis.triage import Linked, Triage
from shiftwright.model.verdicts import severity_counts
from shiftwright.text import count, some

# Without --all: findings in full up to so many lines, then so many in one line each.
_FULL_LINES, _HEADLINES, _FULL_CONSEQUENCES, _MOST_CONSEQUENCES = 100, 25, 3, 10


def trees_text(findings: Sequence[Linked], *, whole: bool = False) -> str:
    parts: list[str] = []
    lines = 0
    for top in findings:
        if lines > _FULL_LINES and not whole:
            break
        parts.append("\n".join(_tree(top, whole)))
        lines += parts[-1].count("\n") + 2
    if rest := findings[len(parts) :]:
        headlines = [_headline(one) for one in rest[:_HEADLINES]]
        more = f"{count(len(rest) - _HEADLINES, 'more finding')}. " if rest[_HEADLINES:] else ""
        parts.append("\n".join([*headlines, f"{more}--all or --json gives every finding in full."]))
    return "\n\n".join(parts)


def coverage_text(seen: Triage) -> str:
    """The verdict, and what it does and does not cover."""
    verdict = ", ".join(severity_counts(seen.findings)) or "Nothing wrong was found"
    lines = [f"{verdict}. Examined: {', '.join(seen.examined) or 'nothing'}."]
    if seen.areas:
        lines.append(f"Also examined: {'; '.join(seen.areas)}.")
    return "\n".join([*lines, *(f"Not examined: {what}." for what in seen.skipped)])


def coverage_json(seen: Triage) -> dict[str, list[str]]:
    return {"examined": [*seen.examined, *seen.areas], "not_examined": list(seen.skipped)}


def _tree(top: Linked, whole: bool) -> Iterator[str]:
    yield finding_text(top)
    beneath = list(top.beneath())
    for number, (depth, one) in enumerate(beneath if whole else beneath[:_MOST_CONSEQUENCES]):
        yield indent(
            f"→ {finding_text(one) if whole or number < _FULL_CONSEQUENCES else _headline(one)}", "    " * depth
        )
    if not whole and (rest := beneath[_MOST_CONSEQUENCES:]):
        yield f"    → and {len(rest)} more ({some(dict.fromkeys(one.id for _, one in rest), 3)}), which --all lists"


def _headline(finding: Linked) -> str:
    return finding_text(finding).partition("\n")[0]
