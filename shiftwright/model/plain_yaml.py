"""YAML as Kubernetes reads it: JSON's types only, with text keys, and bounded.

Values are built straight from the parser's events. That is several times quicker than PyYAML's node
tree, needs a fraction of its memory, and has no recursion for a deep document to overflow.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

MAX_DEPTH = 200
MAX_ALIASED_VALUES = 1_000_000

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS: dict[str, bool | None] = {
    spelling: value
    for words, value in (("true yes on", True), ("false no off", False), ("null ~", None))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,19})")
_OCTAL = re.compile(r"0o?[0-7]{1,20}")
_FLOAT = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")


@dataclass(slots=True)
class _Open:
    """A mapping or sequence whose end has not come yet."""

    value: Any
    anchor: str | None
    began: int  # how many values came before it
    key: str | None = None


def load_documents(content: str | bytes, *, appended: bool = False) -> Iterator[tuple[int, Any]]:
    """Each document with the line where it begins. Raises `yaml.YAMLError`.

    With `appended`, a repeated top-level key begins a new document, as when outputs were joined with `>>`.
    """
    parser = _Parser(content)
    while (event := parser.get_event()) is not None:
        if isinstance(event, yaml.DocumentStartEvent):
            yield from _documents(parser, appended)


def where_and_why(error: yaml.YAMLError) -> str:
    """The line and the reason, without the quoted text, which could be a secret."""
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1}: {error.problem}"
    return f"byte {getattr(error, 'position', 0)}: {getattr(error, 'reason', 'unreadable')}"


def _documents(parser: Any, appended: bool) -> Iterator[tuple[int, Any]]:
    line = parser.peek_event().start_mark.line + 1
    stack = [top := _Open([], None, 0)]
    anchors: dict[str, tuple[Any, int]] = {}
    keys: dict[str, str] = {}
    values = aliased = 0
    value: Any
    while (kind := type(event := parser.get_event())) is not yaml.DocumentEndEvent:
        values += 1
        if kind is yaml.ScalarEvent:
            value = event.value
            if top.key is None and type(top.value) is dict:
                value = keys.setdefault(value, value)
                if appended and len(stack) == 2 and value in top.value:
                    yield line, top.value
                    line, top.value = event.start_mark.line + 1, {}
            elif event.implicit[0]:
                value = _scalar(value)
            if event.anchor:
                anchors[event.anchor] = value, 1
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise _refusal(event, "an alias that no finished anchor defines")
            value, size = anchors[event.anchor]
            values, aliased = values + size, aliased + size
            if aliased > MAX_ALIASED_VALUES:
                raise _refusal(event, f"aliases repeat more than {MAX_ALIASED_VALUES:,} values")
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(stack) > MAX_DEPTH:
                raise _refusal(event, f"it is nested deeper than {MAX_DEPTH} levels")
            stack.append(top := _Open({} if kind is yaml.MappingStartEvent else [], event.anchor, values))
            continue
        else:
            ended = stack.pop()
            value, top = ended.value, stack[-1]
            if ended.anchor:
                anchors[ended.anchor] = value, values - ended.began
        _add(top, value, event)
    yield line, top.value[0]


def _add(to: _Open, value: Any, event: Any) -> None:
    if type(to.value) is list:
        to.value.append(value)
    elif to.key is None:
        if not isinstance(value, str):
            raise _refusal(event, "a key that is not text")
        to.key = value
    elif to.key == "<<" and isinstance(value, dict | list):
        for merged in value if isinstance(value, list) else [value]:
            if not isinstance(merged, dict):
                raise _refusal(event, "<< takes only mappings")
            to.value = merged | to.value
        to.key = None
    else:
        to.value[to.key], to.key = value, None


def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] in "0123456789-+.":
        if _INTEGER.fullmatch(text):
            return int(text)
        if _OCTAL.fullmatch(text):
            return int(text, 8)
        if _FLOAT.fullmatch(text):
            return float(text)
    return text


def _refusal(event: Any, why: str) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=why, problem_mark=event.start_mark)
