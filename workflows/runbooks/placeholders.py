"""`${name}` in a runbook. It is filled in after parsing, so an input can never add a key, a word or a step."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from shiftwright.model.finding import BadInput
from shiftwright.workflows.runbooks.files import File
from shiftwright.workflows.runbooks.source import Where

Given = Mapping[str, str | int | bool | tuple[str, ...] | File]

_PLACEHOLDER = re.compile(r"\$\$\{|\$\{([^}]*)\}")
_NAME_PART = re.compile(r"[A-Za-z0-9_.:@-]*")


def names_in(text: str) -> list[str]:
    return [found[1] for found in _PLACEHOLDER.finditer(text) if found[1] is not None]


def whole_name(text: object) -> str | None:
    """The name, if the text is one placeholder and nothing else."""
    whole = _PLACEHOLDER.fullmatch(text) if isinstance(text, str) else None
    return whole[1] if whole else None


def uses(data: Any, where: Where = ()) -> Iterator[tuple[Where, str]]:
    """Each placeholder, in keys too, with its place."""
    if isinstance(data, str):
        yield from ((where, name) for name in names_in(data))
    elif isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from uses(key, (*where, key))
            yield from uses(value, (*where, key))


def fill(text: str, given: Given) -> str:
    return _PLACEHOLDER.sub(lambda found: "${" if found[1] is None else as_text(given[found[1]]), text)


def fill_data(data: Any, given: Given) -> Any:
    """Fill in the placeholders of JSON data.

    A value that is one placeholder and nothing else keeps the input's type.
    """
    if isinstance(data, dict):
        return {fill(key, given): fill_data(value, given) for key, value in data.items()}
    if isinstance(data, list):
        return [fill_data(item, given) for item in data]
    if not isinstance(data, str):
        return data
    value = given[name] if (name := whole_name(data)) else fill(data, given)
    return list(value) if isinstance(value, tuple) else value.content if isinstance(value, File) else value


def fill_names(text: str, given: Given, *, what: str, allowed: re.Pattern[str] = _NAME_PART) -> str:
    """Fill in text with a syntax of its own, such as an address. No input may bring a separator into it."""
    for name in names_in(text):
        value = as_text(given[name])
        if not value or value in (".", "..") or not allowed.fullmatch(value):
            fix = "Give a plain name: letters, digits, dots and dashes."
            shown = "the content of a file" if isinstance(given[name], File) else repr(value)
            raise BadInput(name, f"${{{name}}} is {shown}, which cannot be a part of {what}", fix)
    return fill(text, given)


def as_text(value: object) -> str:
    if isinstance(value, File):
        return value.content
    if isinstance(value, tuple | list):
        return ",".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)
