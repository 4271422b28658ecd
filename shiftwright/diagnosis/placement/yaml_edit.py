"""Setting values in a YAML text that people maintain, and leaving every other line as it is.

Round-trip libraries re-indent lists and lose the comments that follow a removed key, so the new lines
are spliced in at the positions that the parser reports. The result is parsed again and compared.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from textwrap import indent
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from shiftwright.diagnosis.placement.operator_yaml import Loader, first_document, value_of
from shiftwright.model.address import Obj
from shiftwright.model.yaml_dumper import Dumper

_MOST_NODES = 100_000
_DASH = re.compile(r"\n( *)-")
_LAYOUT: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 1_000_000}


class Uneditable(Exception):
    """A text cannot be edited safely. The reason never quotes a value, as the text may hold secrets."""


def parsed(text: str) -> Obj:
    try:
        documents = list(yaml.compose_all(text, Loader))
        if ignored := next((node for node in documents[1:] if node.value != ""), None):
            line = text.count("\n", 0, text.rfind("---", 0, ignored.start_mark.index)) + 1
            raise Uneditable(f"line {line}: a second YAML document starts, which the operator ignores")
        root = documents[0] if documents else None
        _refuse_repeats(root)
        data = value_of(root)
    except yaml.MarkedYAMLError as error:
        where = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise Uneditable(f"{where}not valid YAML ({error.problem})") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise Uneditable("not valid YAML (a control character, an impossible number or endless nesting)") from error
    if not isinstance(data, dict | None):
        raise Uneditable("it is not a mapping of keys to settings")
    return data or {}


def with_settings(text: str, settings: Mapping[str, Obj]) -> str:
    """The text with `settings[section][field]` set. The sections have to be mappings, empty or absent."""
    before = parsed(text)
    wanted = before | {section: (before.get(section) or {}) | fields for section, fields in settings.items()}
    if wanted == before:
        return text
    try:
        for section, fields in settings.items():
            for field, value in fields.items():
                text = _set(text, section, field, value)
        is_right = parsed(text) == wanted
    except (yaml.YAMLError, Uneditable):
        is_right = False
    if not is_right:
        raise Uneditable("it is laid out in a way that cannot be edited without changing other settings")
    return text


class _Alias(ScalarNode):
    """An alias where it stands. The parser would give the anchored node, with that one's position."""

    target: Node


class _Positions(Loader):
    def compose_node(self, parent: Node | None, index: Any) -> Node:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        is_alias = isinstance(event, yaml.AliasEvent)
        node = super().compose_node(parent, index)
        if not is_alias:
            return node
        alias = _Alias("alias", "", event.start_mark, event.end_mark)
        alias.target = node
        return alias


def _set(text: str, section: str, field: str, value: Any) -> str:
    data = value_of(first_document(text)) or {}
    old = data.get(section) or {}
    if old.get(field) == value:
        return text
    root = first_document(text, _Positions)
    if root is None:
        return _insert(text, len(text), 0, {section: {field: value}})
    if not _is_block(root):
        return _replace(text, root, root, data | {section: old | {field: value}})
    if (entry := _entry(root, section)) is None:
        return _append(text, root, {section: old | {field: value}})
    key, body = entry
    inner = _entry(body, field) if _is_block(body) else None
    is_merged = _is_block(body) and field in old and _entry(body, "<<")
    # Strict parsers refuse a key that overrides a merged one, so such a section is written out in full.
    whole = not _is_block(body) or is_merged
    touched = list(_walk(body)) if whole else [body, *(_walk(inner[1]) if inner else ())]
    if alias := next((n for n in _walk(root) if isinstance(n, _Alias) and n.target in touched), None):
        return _set(_spelt_out(text, alias), section, field, value)
    if whole:
        return _replace(text, key, body, {section: old | {field: value}})
    if inner is None:
        return _append(text, body, {field: value})
    items, held = inner[1], old[field]
    is_longer = isinstance(value, list) and isinstance(held, list) and value[: len(held)] == held
    is_block_list = isinstance(items, SequenceNode) and not items.flow_style
    if is_longer and is_block_list and (dash := _DASH.search(text, inner[0].end_mark.index)):
        return _insert(text, _line_end(text, _end(items)), len(dash[1]), value[len(held) :])
    return _replace(text, inner[0], inner[1], {field: value})


def _spelt_out(text: str, alias: _Alias) -> str:
    """The text with an alias replaced by its value, so that the anchored node can change alone."""
    shared = next(node for node in _walk(first_document(text)) if _span(node) == _span(alias.target))
    in_brackets: str = yaml.dump([value_of(shared)], Dumper=Dumper, default_flow_style=True, **_LAYOUT)
    return text[: alias.start_mark.index] + in_brackets.strip()[1:-1] + text[alias.end_mark.index :]


def _append(text: str, mapping: Node, entries: Obj) -> str:
    """Add entries to a block mapping, after the comments that are indented as a part of it."""
    first, end = mapping.value[0][0].start_mark, _line_end(text, _end(mapping))
    column = len(text[first.index - first.column : first.index].partition("?")[0])  # a key may follow `? `
    comments = re.compile(rf"(?:(?:[ \t]*\r?\n)* {{{column},}}#.*(?:\n|\Z))*").match(text, end)
    return _insert(text, comments.end() if comments else end, column, entries)


def _replace(text: str, first: Node, last: Node, entries: Obj) -> str:
    """Write entries over the lines of some nodes. The comments on those lines move above them."""
    start, end, column = first.start_mark.index, _line_end(text, _end(last)), first.start_mark.column
    line = max(text.rfind("\n", 0, start) + 1, int(text.startswith("\ufeff")))
    if text[line:start].strip():  # as after `--- `
        line, column = start, 0
    return _insert(text[:line] + text[end:], line, column, entries, "".join(_comments(text, start, end)))


def _insert(text: str, at: int, column: int, value: object, comments: str = "") -> str:
    lines = indent(comments + yaml.dump(value, Dumper=Dumper, **_LAYOUT), " " * column)
    if text[:at].lstrip("\ufeff") and text[at - 1] != "\n":
        lines = "\n" + lines
    return text[:at] + (lines.replace("\n", "\r\n") if "\r\n" in text else lines) + text[at:]


def _comments(text: str, start: int, end: int) -> Iterator[str]:
    for token, following in pairwise(yaml.scan(text, Loader)):
        gap = text[max(start, token.end_mark.index) : min(end, following.start_mark.index)]
        yield from (f"{comment}\n" for comment in re.findall(r"#[^\r\n]*", gap))


def _is_block(node: Node) -> bool:
    return isinstance(node, MappingNode) and not node.flow_style


def _entry(mapping: Node, name: str) -> tuple[Node, Node] | None:
    return next(((key, value) for key, value in mapping.value if key.value == name), None)


def _span(node: Node) -> tuple[int, int]:
    return node.start_mark.index, node.end_mark.index


def _children(node: Node) -> list[Node]:
    if isinstance(node, MappingNode):
        return [part for entry in node.value for part in entry]
    return node.value if isinstance(node, SequenceNode) else []


def _walk(node: Node | None) -> Iterator[Node]:
    if node is not None:
        yield node
        for child in _children(node):
            yield from _walk(child)


def _end(node: Node) -> int:
    """Where a node's last value ends. A block's own end mark lies past the comments that follow it."""
    if isinstance(node, MappingNode | SequenceNode) and not node.flow_style:
        return _end(_children(node)[-1])
    return int(node.end_mark.index)


def _line_end(text: str, index: int) -> int:
    return text.find("\n", max(index - 1, 0)) + 1 or len(text)


def _refuse_repeats(root: Node | None) -> None:
    for number, node in enumerate(_walk(root)):
        if number > _MOST_NODES:
            raise Uneditable("its aliases expand to too many values")
        lines: dict[str, int] = {}
        for key, _ in node.value if isinstance(node, MappingNode) else ():
            line = key.start_mark.line + 1
            if isinstance(key, ScalarNode) and key.value in lines:
                raise Uneditable(f"line {line}: the key {key.value} is there twice (first on line {lines[key.value]})")
            lines[str(key.value)] = line
