"""The value of a `file` input."""

import json
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shiftwright.model.decoding import first_line_not_utf8
from shiftwright.model.redaction import is_secret_name

MAX_BYTES = 256 * 1024
MAX_SECRET_BYTES = 32 * 1024  # each of its forms is looked for in all that is shown
_SHORTEST_LINE = 16  # a shorter one is more likely syntax, or a common word


@dataclass(frozen=True)
class File:
    """It is read once, so that the checks, the plan and the run all have the same content."""

    path: str
    content: str = field(repr=False)


def read_file(path: str, *, secret: bool) -> File:
    """Raises a ValueError. That does not repeat the path, as the content may have been given in its place."""
    most = MAX_SECRET_BYTES if secret else MAX_BYTES
    try:
        found = Path(path).expanduser()
        if found.exists() and not found.is_file():
            raise ValueError("names a folder, a pipe or a device. Give the path of a plain file")
        with found.open("rb") as file:
            content = file.read(most + 1)
    except (OSError, RuntimeError) as error:
        why = getattr(error, "strerror", None) or "No such home folder"
        raise ValueError(f"cannot be read: {why}. Give the path of a file on this machine") from None
    if not content.strip():
        raise ValueError("names an empty file")
    if len(content) > most:
        raise ValueError(f"names a file that is over the limit of {most // 1024} KiB")
    try:
        return File(path, content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"names a file that is not UTF-8 text: see line {first_line_not_utf8(content)}") from None


def secret_parts(content: str) -> list[str]:
    """What to hide besides the whole: of JSON the credentials, and of other text each line."""
    try:
        parts = list(_credentials(json.loads(content)))
    except (ValueError, RecursionError):
        parts = [line for line in map(str.strip, content.splitlines()) if len(line) >= _SHORTEST_LINE]
    return [*dict.fromkeys(parts)]


def _credentials(data: Any, key: str = "") -> Iterator[str]:
    if isinstance(data, dict | list):
        for name, value in data.items() if isinstance(data, dict) else ((key, item) for item in data):
            yield from _credentials(value, name)
    elif isinstance(data, str) and (key == "auth" or is_secret_name(key)):
        yield data
        if key == "auth":
            with suppress(ValueError):
                yield b64decode(data).decode().partition(":")[2]
