"""Findings as paragraphs: a verdict word, the statement, its proof, and the next step."""

from collections.abc import Iterable, Iterator, Mapping

from rich.text import Text

from shiftwright.model.finding import Finding, Severity
from shiftwright.model.suggestions import with_options
from shiftwright.model.verdicts import FINDING_WORDS
from shiftwright.screens.widgets.plain import ACCENT, BAD, GOOD, QUIET, STRONG, UNSURE, WARN, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph

MARGIN = 9  # the widest verdict word and two blanks
TONES = {Severity.ERROR: BAD, Severity.UNKNOWN: UNSURE, Severity.WARNING: WARN, Severity.INFO: GOOD}


def verdict(word: str, tone: str) -> Text:
    return Text(word.ljust(MARGIN), f"{STRONG} {tone}")


def render_finding(finding: Finding, words: Mapping[Severity, str] = FINDING_WORDS) -> Iterator[Paragraph]:
    summary = plain(finding.summary, "" if finding.severity is Severity.INFO else STRONG)
    is_named = finding.subject.rpartition("/")[2] in finding.summary or finding.subject in ("shiftwright", "you")
    about = Text() if is_named else plain(f"  ({finding.subject})", QUIET)
    yield Paragraph(Text.assemble(summary, about), verdict(words[finding.severity], TONES[finding.severity]))
    for line in finding.evidence:
        is_continued = line.startswith(" ") and "\n" not in line
        yield Paragraph(
            plain(line.lstrip() if is_continued else line), Text("    " if is_continued else "· ", QUIET), MARGIN
        )
    if finding.fix:
        yield Paragraph(plain(with_options(finding.fix)), Text("Next: ", ACCENT), MARGIN)


def render_findings(findings: Iterable[Finding]) -> Iterator[Paragraph]:
    for number, finding in enumerate(findings):
        if number:
            yield GAP
        yield from render_finding(finding)
