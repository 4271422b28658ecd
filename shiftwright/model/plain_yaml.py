"""YAML as Kubernetes reads it: JSON's types only, with text keys, and bounded.

Values are built straight from the parser's events. That is several times quicker than PyYAML's node
tree, needs a fraction of its memory, and has no recursion for a deep document to overflow.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml
from yaml import AliasEvent, MappingStartEvent, ScalarEvent, SequenceStartEvent

MAX_DEPTH = 200
MAX_ALIASED_VALUES = 1_000_000

_Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS: dict[str, bool | None] = {
    spelling: value
    for words, value in (("true yes on", True), ("false no off", False), ("null ~", None))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,19})")
_OCTAL = re.compile(r"0o?[0-7]{1,20}")
_FLOAT = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")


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


def is_valid(text: str) -> bool:
    """Whether libyaml confirms the syntax, without building a value. Its time grows with the square of the nesting."""
    if not hasattr(_Parser, "raw_parse") or text.count("[") + text.count("{") - text.count("{}") > 5 * MAX_DEPTH:
        return False
    try:
        _Parser(text).raw_parse()
    except yaml.YAMLError:
        return False
    return True


def _documents(parser: Any, appended: bool) -> Iterator[tuple[int, Any]]:
    line = parser.peek_event().start_mark.line + 1
    top: Any = []  # the mapping or sequence whose end has not come yet
    key: str | None = None  # the key in it that waits for its value
    outer: list[tuple[Any, str | None, str | None, int]] = []  # the two, top's anchor, and the values before top
    anchors: dict[str, tuple[Any, int]] = {}
    keys: dict[str, str] = {}
    values = aliased = 0
    value: Any
    for event in iter(parser.get_event, None):
        values += 1
        if (kind := type(event)) is ScalarEvent:
            value = event.value
            if key is None and type(top) is dict:
                value = keys.setdefault(value, value)
                if value in top and appended and len(outer) == 1:
                    yield line, top
                    line, top = event.start_mark.line + 1, {}
            elif event.implicit[0]:
                value = _scalar(value)
            if event.anchor:
                anchors[event.anchor] = value, 1
        elif kind is MappingStartEvent or kind is SequenceStartEvent:
            if len(outer) >= MAX_DEPTH:
                raise _refusal(event, f"it is nested deeper than {MAX_DEPTH} levels")
            outer.append((top, key, event.anchor, values))
            top, key = {} if kind is MappingStartEvent else [], None
            continue
        elif kind is AliasEvent:
            if event.anchor not in anchors:
                raise _refusal(event, "an alias that no finished anchor defines")
            value, size = anchors[event.anchor]
            values, aliased = values + size, aliased + size
            if aliased > MAX_ALIASED_VALUES:
                raise _refusal(event, f"aliases repeat more than {MAX_ALIASED_VALUES:,} values")
        elif outer:
            value, (top, key, anchor, began) = top, outer.pop()
            if anchor:
                anchors[anchor] = value, values - began
        else:
            break
        if key == "<<" and isinstance(value, dict | list):
            top, key = _merged(top, value, event), None
        elif key is not None:
            top[key], key = value, None
        elif type(top) is list:
            top.append(value)
        elif type(value) is str:
            key = value
        else:
            raise _refusal(event, "a key that is not text")
    yield line, top[0]


def _merged(own: dict[str, Any], others: Any, event: Any) -> dict[str, Any]:
    for other in others if isinstance(others, list) else [others]:
        if not isinstance(other, dict):
            raise _refusal(event, "<< takes only mappings")
        own = other | own
    return own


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
