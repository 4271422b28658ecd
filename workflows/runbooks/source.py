"""A runbook's text as data, with the line of every part."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from shiftwright.model.decoding import decode, first_line_not_utf8
from shiftwright.model.finding import BadInput, Finding, Severity
from shiftwright.model.pasted import trace_of_pasting
from shiftwright.model.plain_yaml import load_documents, where_and_why
from shiftwright.workflows.ids import RUNBOOK_INVALID

MAX_BYTES = 256 * 1024
MAX_DEPTH = 40
MAX_VALUES = 50_000  # with every alias spelt out
_TIPS = "Indent with blanks, not tabs, and quote text that holds ': ', ' #', or ${...} inside { } or [ ]."

Where = tuple[str | int, ...]
"""The keys and indexes that lead to a part."""


class BadRunbook(BadInput):
    """Every mistake that was found. The first stands for all where only one can be shown."""

    def __init__(self, mistakes: Iterable[Finding]) -> None:
        self.mistakes = list(dict.fromkeys(mistakes))
        first, *others = self.mistakes
        more = [f"{mistake.subject}: {mistake.summary}" for mistake in others]
        super().__init__(first.subject, first.summary, first.fix, more)


@dataclass(frozen=True)
class Source:
    path: Path
    data: Any
    lines: dict[Where, int]

    def mistake(self, where: Sequence[str | int], summary: str, fix: str | None = None) -> Finding:
        """A finding on the line of the innermost part of `where` that the file has."""
        found: Where = ()
        for step in where:
            found = (*found, step) if (*found, step) in self.lines else found
        return _mistake(self.path, self.lines.get(found, 1), summary, fix)


def read_source(path: Path) -> Source:
    text = _text(path)
    try:
        lines = _index(path, text)
        data = next((data for _, data in load_documents(text)), None)
    except yaml.YAMLError as error:
        line = _line_of(error, text)
        if trace := trace_of_pasting(text, line):
            raise BadRunbook([_mistake(path, trace.line, f"This line {trace.what}", trace.fix)]) from error
        why = where_and_why(error).partition(": ")[2]
        raise BadRunbook([_mistake(path, line, f"This is not YAML: {why}", _TIPS)]) from error
    if data is None:
        raise BadRunbook([_mistake(path, 1, "The file is empty, or holds only comments", "Copy or save it again.")])
    return Source(path, data, lines)


def _line_of(error: yaml.YAMLError, text: str) -> int:
    if isinstance(error, yaml.reader.ReaderError):
        return text.partition(chr(error.character))[0].count("\n") + 1
    mark = getattr(error, "problem_mark", None)
    return mark.line + 1 if mark else 1


def _text(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():
            raise BadInput(str(path), f"{path} is not a file", "Name a runbook's YAML file.")
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise BadInput(str(path), f"Cannot read {path}: {getattr(error, 'strerror', error)}") from error
    if len(content) > MAX_BYTES:
        raise BadInput(str(path), f"{path} is over the limit of {MAX_BYTES // 1024} KiB", "Split it into several.")
    if not (decoded := decode(content)).is_unicode:  # its text is written to the cluster, so no code page is guessed
        raise BadInput(f"{path}:{first_line_not_utf8(content)}", "This line is not UTF-8", "Save the file as UTF-8.")
    return decoded.text


@dataclass
class _Open:
    where: Where
    is_mapping: bool
    anchor: str | None
    began: int  # how many values came before it
    parts: int = 0
    key: str = ""
    keys: set[str] = field(default_factory=set)


def _index(path: Path, text: str) -> dict[Where, int]:
    """The line of each part. It also checks the limits, before any value is built."""
    lines: dict[Where, int] = {}
    stack: list[_Open] = []
    sizes: dict[str | None, int] = {}
    values = documents = 0
    for event in yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        line = event.start_mark.line + 1 if event.start_mark else 1
        documents += isinstance(event, yaml.DocumentStartEvent)
        if isinstance(event, yaml.CollectionEndEvent):
            ended = stack.pop()
            sizes[ended.anchor] = values - ended.began + 1
        if not isinstance(event, yaml.NodeEvent):
            continue
        if documents > 1 and getattr(event, "value", True):
            raise BadRunbook([_mistake(path, line, "A second YAML document begins here", "Give it its own file.")])
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        where = _place(stack[-1], event, path, line) if stack else ()
        lines.setdefault(where, line)
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Open(where, isinstance(event, yaml.MappingStartEvent), event.anchor, values))
        if len(stack) > MAX_DEPTH:
            raise BadRunbook([_mistake(path, line, f"Nesting is over the limit of {MAX_DEPTH} levels")])
        if values > MAX_VALUES:
            raise BadRunbook(
                [_mistake(path, line, f"With aliases expanded, it is over the limit of {MAX_VALUES:,} values")]
            )
    return lines


def _place(parent: _Open, event: yaml.NodeEvent, path: Path, line: int) -> Where:
    parent.parts += 1
    if not parent.is_mapping:
        return (*parent.where, parent.parts - 1)
    if parent.parts % 2:
        parent.key = str(getattr(event, "value", ""))
        if parent.key in parent.keys:
            raise BadRunbook([_mistake(path, line, f"The key {parent.key} is given twice", "Remove one of the two.")])
        parent.keys.add(parent.key)
    return (*parent.where, parent.key)


def _mistake(path: Path, line: int, summary: str, fix: str | None = None) -> Finding:
    return Finding(RUNBOOK_INVALID, Severity.ERROR, f"{path}:{line}", summary, fix=fix)
