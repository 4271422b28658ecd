"""A finding as the lines of a table: its severity, since when, its object, its cause and its impact."""

import re
from collections.abc import Sequence
from textwrap import wrap
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from shiftwright.model.finding import Finding, Severity
from shiftwright.model.verdicts import FINDING_WORDS
from shiftwright.screens.objects.age import age
from shiftwright.screens.widgets.findings import TONES
from shiftwright.screens.widgets.listing import GUTTER, Column, Listing
from shiftwright.screens.widgets.plain import ACCENT, LEADS_TO, QUIET, STRONG, one_line

if TYPE_CHECKING:
    from shiftwright.diagnosis.triage import Linked

WIDE = 130  # from here, each column has a place of its own, and a heading
_SINCE = 5
_MOST_LINES, _MOST_FOR_AN_ERROR = 3, 5  # an error's statement often ends in its cause


class Ranked(NamedTuple):
    place: int
    finding: "Linked"


def object_words(finding: Finding) -> tuple[str, str]:
    """The kind and the name."""
    return (finding.about.kind, str(finding.about)) if finding.about else ("", finding.subject)


def _began(finding: Finding) -> float:
    return finding.since.timestamp() if finding.since else 0


def _effects(finding: "Linked") -> list[str]:
    return [one.summary for _, one in finding.beneath()]


FINDING_LIST: Listing[Ranked] = Listing(
    "finding",
    (
        Column("SEVERITY", lambda row: FINDING_WORDS[row.finding.severity], value=lambda row: row.place),
        Column("SINCE", lambda row: age(_began(row.finding)), value=lambda row: -_began(row.finding)),
        Column("OBJECT", lambda row: " ".join(object_words(row.finding))),
        Column("CAUSE", lambda row: row.finding.summary),
        Column("IMPACT", lambda row: " ".join(_effects(row.finding)), value=lambda row: -len(_effects(row.finding))),
    ),
    order=lambda row: row.place,
    words=lambda row: " ".join((row.finding.id, *(column.text(row) for column in FINDING_LIST.columns))),
)


class Layout(NamedTuple):
    """The widths of the columns. In a narrow table, since and impact stand beneath, and the cause names the object."""

    word: int
    since: int
    object: int
    cause: int
    impact: int

    @classmethod
    def of(cls, findings: Sequence["Linked"], width: int) -> "Layout":
        names = [object_words(finding) for finding in findings]
        word = max((len(FINDING_WORDS[finding.severity]) for finding in findings), default=0)
        has_effects = any(finding.consequences for finding in findings)
        if width >= WIDE:
            name = min(width // 5, max([len("OBJECT"), *(len(" ".join(pair)) for pair in names)]))
            rest = width - word - _SINCE - name - 3 * GUTTER
            impact = rest * 2 // 5 if has_effects else 0
            return cls(word, _SINCE, name, rest - (impact and impact + GUTTER), impact)
        return cls(word, 0, 0, max(1, width - word - GUTTER), 0)

    def headings(self) -> list[Text]:
        titles = [[Text(title, f"{QUIET} {STRONG}")] for title in ("", "SINCE", "OBJECT", "CAUSE", "IMPACT")]
        return self._beside(titles) if self.since else []

    def lines(self, finding: "Linked", *, cut_to: int = 0) -> list[Text]:
        """`cut_to` is how many lines it may take of a narrow table that has no room for all in full."""
        tone, effects = QUIET if finding.severity is Severity.INFO else "", _effects(finding)
        word = [Text(FINDING_WORDS[finding.severity], f"{STRONG} {TONES[finding.severity]}")]
        since = [Text(began)] if (began := age(_began(finding))) else []
        most = _MOST_FOR_AN_ERROR if finding.severity is Severity.ERROR else _MOST_LINES
        kind, name = (one_line(part).plain for part in object_words(finding))
        summary = finding.summary
        if self.object:
            named = [*([Text(kind, QUIET)] if kind else []), Text(_shortened(name, self.object), tone or STRONG)]
            if len(f"{kind} {name}") <= self.object:
                named = [Text(" ").join(named)]
            if len(name) <= self.object:
                summary = summary.removeprefix(f"{kind} {name} ")
            cause = _wrapped(summary, self.cause, most, tone)
            height = max(2, len(cause), min(_MOST_LINES, len(effects)))
            return self._beside([word, since, named, cause, _impact(effects, self.impact, height)])
        if kind and not cut_to and name.rpartition("/")[2] not in summary:
            summary = f"{kind} {name}: {summary}"
        cause = _wrapped(summary, self.cause, min(most, cut_to or most), tone)
        for line in cause if kind and not tone else ():
            line.highlight_regex(rf"(?<![\w./-]){re.escape(name)}(?![\w/-])", STRONG)
        if not cut_to:
            cause += _impact(effects, self.cause, 1)
        elif effects:
            cause[-1] = _ending_in(cause[-1], f"  {LEADS_TO} {len(effects)} more", self.cause)
        return self._beside([word + since, [], [], cause, []])

    def _beside(self, columns: list[list[Text]]) -> list[Text]:
        def cell(column: list[Text], y: int, width: int) -> Text:
            text = Text.assemble(column[y] if y < len(column) else "")
            text.truncate(width, overflow="ellipsis", pad=True)
            return text

        shown = [(column, width) for column, width in zip(columns, self, strict=True) if width]
        rows = range(max(map(len, columns)))
        return [Text(" " * GUTTER).join(cell(column, y, width) for column, width in shown) for y in rows]


def _impact(effects: list[str], width: int, height: int) -> list[Text]:
    """A line for each consequence, or all the lines for the only one. The last counts those that are left out."""
    if len(effects) == 1:
        return _wrapped(f"{LEADS_TO} {effects[0]}", width, height, QUIET, indent="  ")
    lines = [one_line(f"{LEADS_TO} {effect}", QUIET) for effect in effects[:height]]
    if more := len(effects) - len(lines):
        lines[-1] = _ending_in(lines[-1], f" +{more} more", width)
    return lines


def _ending_in(line: Text, mark: str, width: int) -> Text:
    line.truncate(max(1, width - len(mark)), overflow="ellipsis")
    return Text.assemble(line, (mark, ACCENT))


def _wrapped(text: str, width: int, most: int, tone: str, indent: str = "") -> list[Text]:
    lines = wrap(one_line(text).plain, max(4, width), subsequent_indent=indent, break_on_hyphens=False)
    rest = " ".join([*lines[most - 1 : most], *map(str.lstrip, lines[most:])])
    texts = [Text(line, tone) for line in (*lines[: most - 1], rest) if line]
    for line in texts:
        line.truncate(width, overflow="ellipsis")
    return texts


def _shortened(name: str, width: int) -> str:
    """Without its middle: the names of one namespace, or of one pool's nodes, differ in how they end."""
    start = width // 3
    return name if len(name) <= width else f"{name[:start]}…{name[len(name) - (width - start - 1) :]}"
