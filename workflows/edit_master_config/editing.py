"""Setting or removing one key of a YAML file, with every other line left as it is."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from textwrap import indent
from typing import Any

import yaml

REMOVE = object()


class DoesNotFit(Exception):
    """Its text completes a sentence that starts with the file's name."""


def keys_of(path: str) -> list[str]:
    """The parts of `a.b."c.d/e".0`, where a number may be a place in a list."""
    if not re.fullmatch(r'("[^"\n]+"|[^."\s]+)(\.("[^"\n]+"|[^."\s]+))*', path):
        raise ValueError('give keys with dots between them, and put one that has a dot itself in "double quotes"')
    return [part.strip('"') for part in re.findall(r'"[^"]+"|[^.]+', path)]


def leaves(data: dict[str, Any], before: str = "") -> Iterator[tuple[str, Any]]:
    """Each key that has a single value or a list, as `keys_of` takes it."""
    for name, value in data.items():
        key = before + (f'"{name}"' if "." in name else name)
        yield from leaves(value, f"{key}.") if isinstance(value, dict) and value else [(key, value)]


def found_at(data: Any, keys: Sequence[str]) -> tuple[int, Any]:
    """How many of the keys are there, and what the last of those leads to."""
    for depth, key in enumerate(keys):
        if isinstance(data, dict) and key in data:
            data = data[key]
        elif isinstance(data, list) and key.isdecimal() and int(key) < len(data):
            data = data[int(key)]
        else:
            return depth, data
    return len(keys), data


def edited(text: str, keys: Sequence[str], value: Any) -> str:
    """The new text. It is parsed again, and has to hold just this change."""
    old = yaml.safe_load(text)
    if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.SafeLoader)):
        raise DoesNotFit("has a YAML alias, through which this edit could change other settings too")
    wanted = _changed(deepcopy(old), keys, value)
    if repr(wanted) == repr(old):  # to ==, true is 1
        return text
    for depth in range(len(keys), 0, -1):  # the smallest entry that can be written anew
        draft = _with_entry(text, keys[:depth], wanted)
        if draft is not None and _holds(draft, wanted):
            return draft
    raise DoesNotFit("is written in a way that would make this edit change other settings too")


def _changed(data: Any, keys: Sequence[str], value: Any) -> Any:
    key, rest = keys[0], keys[1:]
    if value is REMOVE and found_at(data, keys)[0] < len(keys):
        return data
    data = {} if data is None else data
    if isinstance(data, list) and not (key.isdecimal() and int(key) < len(data)):
        raise DoesNotFit(f"has a list of {len(data)} where {key} is looked for. Set the whole list, or a place from 0")
    if not isinstance(data, dict | list):
        raise DoesNotFit(f"has a single value where {key} is looked for")
    at: Any = int(key) if isinstance(data, list) else key
    if rest:
        data[at] = _changed(data[at] if isinstance(data, list) else data.get(at), rest, value)
    elif value is REMOVE:
        del data[at]
    else:
        data[at] = value
    return data


def _with_entry(text: str, keys: Sequence[str], wanted: Any) -> str | None:
    """The text with the entry at these keys as in `wanted`. None unless a block mapping holds that entry."""
    parent = yaml.compose(text, yaml.SafeLoader)
    for key in keys[:-1]:
        if isinstance(parent, yaml.SequenceNode):
            parent = parent.value[int(key)]
        else:
            pairs = parent.value if isinstance(parent, yaml.MappingNode) else ()
            parent = next((node for name, node in pairs if name.value == key), None)
    if not isinstance(parent, yaml.MappingNode) or parent.flow_style:
        return None
    depth, value = found_at(wanted, keys)
    margin, newline = " " * parent.value[0][0].start_mark.column, "\r\n" if "\r\n" in text else "\n"
    entry = (
        yaml.safe_dump({keys[-1]: value}, sort_keys=False, allow_unicode=True, width=2**20)
        if depth == len(keys)
        else ""
    )
    entry = indent(entry, margin).replace("\n", newline)
    if pair := next((pair for pair in parent.value if pair[0].value == keys[-1]), None):
        start, end = pair[0].start_mark.index, _end(text, pair[1])
        if entry:
            return text[:start] + entry.strip() + text[end:]
        return text[: start - len(margin)] + text[end:].partition("\n")[2]
    end = _end(text, parent)
    rest_of_line, _, after = text[end:].partition("\n")
    return text[:end] + rest_of_line.removesuffix("\r") + newline + entry + after


def _end(text: str, node: yaml.Node) -> int:
    """Where a node's own text ends. A block's mark lies beyond the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip())


def _holds(text: str, wanted: Any) -> bool:
    try:
        return bool(yaml.safe_load(text) == wanted)
    except yaml.YAMLError:
        return False
