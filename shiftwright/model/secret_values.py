"""The values that this process knows to be secret, and hiding them in any text.

A value is added when it is given as a secret input, or read from the side file of a run that is resumed or undone.
"""

import json
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote

HIDDEN = "<redacted>"
SHORTEST = 6  # hiding `1` or `true` wherever it stands would leave no plan to review

_ESCAPES: tuple[Callable[[str], str], ...] = (
    str,
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", text),  # Go's JSON
    lambda text: repr(text)[1:-1],
    lambda text: text.replace("'", "'\"'\"'"),  # a shell's single quotes, as Python writes them
    lambda text: text.replace("'", "'\\''"),  # and as bash does
    lambda text: re.sub(r'["\\`$]', r"\\\g<0>", text),  # a shell's double quotes
    lambda text: text.replace("'", "''"),  # YAML
    lambda text: quote(text, safe="", errors="replace"),
)
_known: set[str] = set()


def keep_secret(values: Iterable[str]) -> None:
    """Hide these values from now on, in all that this process shows or journals."""
    _known.update(value for value in values if len(value) >= SHORTEST)


def hide_values(text: str) -> str:
    return _pattern(frozenset(_known)).sub(HIDDEN, text) if _known else text


@lru_cache(maxsize=1)
def _pattern(values: frozenset[str]) -> re.Pattern[str]:
    """The longest form first, as one secret may hold another. With HIDDEN among them, hiding twice changes nothing."""
    forms = {outer(inner(value)) for value in values for inner in _ESCAPES for outer in _ESCAPES}
    forms |= {form for value in values for form in _in_base64(value.encode(errors="replace"))}
    return re.compile("|".join(map(re.escape, sorted({HIDDEN, *forms}, key=len, reverse=True))))


def _in_base64(value: bytes) -> Iterator[str]:
    """Alone, and at each of the three offsets in a longer text, without the characters that its neighbours share."""
    yield b64encode(value).decode()
    for offset, start in enumerate((0, 2, 3)):
        yield b64encode(bytes(offset) + value).decode()[start : (offset + len(value)) * 4 // 3]
