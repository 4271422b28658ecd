"""Host patterns such as `node[01:10].example.com:2222` and `[2001:db8::1]:22`."""

import re
from collections.abc import Sequence
from string import ascii_letters

MOST_HOSTS = 20_000
_LONGEST = 1000

_RANGE = re.compile(r"\[(?:[a-z]:[a-z]|\d+:\d+)(?::\d+)?\]", re.IGNORECASE)
_HEX_RANGE = re.compile(r"\[[0-9a-f]+:[0-9a-f]+(?::\d+)?\]", re.IGNORECASE)
_BRACKETS = re.compile(r"\[[^\]]*\]")
_LABEL = re.compile(r"\w[\w-]*(?<![_-])")
_IPV6 = re.compile(r"(?=.*::|(?:.*?:){6})[0-9a-f:.]+", re.IGNORECASE)


class BadPattern(ValueError):
    """The message says why, and quotes nothing."""


def expand(pattern: str) -> tuple[list[str], int | None]:
    """The hosts that a pattern stands for, and their port."""
    if not pattern or len(pattern) > _LONGEST:
        raise BadPattern(f"a host name needs 1 to {_LONGEST} characters")
    rest, port = _without_port(pattern)
    hosts = [""]
    while "[" in rest:
        head, _, rest = rest.partition("[")
        bounds, closed, rest = rest.partition("]")
        if not closed or "]" in head:
            raise BadPattern("its brackets do not pair up")
        items = _range(bounds)
        if len(hosts) * len(items) > MOST_HOSTS:
            raise _too_many()
        hosts = [host + head + item for host in hosts for item in items]
    return [host + rest for host in hosts], port


def is_address(text: str) -> bool:
    """Whether this is a host name or an IP address, with or without ranges."""
    labels = _RANGE.sub("0", text).split(".")
    return all(map(_LABEL.fullmatch, labels)) or bool(_IPV6.fullmatch(_HEX_RANGE.sub("0", text)))


def _without_port(pattern: str) -> tuple[str, int | None]:
    """Split the port from a pattern.

    As in Ansible, what is not a valid address keeps its colon and number as part of its name.
    """
    address, colon, port = pattern.rpartition(":")
    if colon and port.isascii() and port.isdigit():
        if address.startswith("[") and address.endswith("]"):
            if is_address(address[1:-1]):
                return address[1:-1], int(port)
        elif ":" not in _BRACKETS.sub("", address) and is_address(address):
            return address, int(port)
    return pattern, None


def _range(text: str) -> Sequence[str]:
    bounds = text.split(":")
    if len(bounds) not in (2, 3) or not bounds[1]:
        raise BadPattern("a range is [first:last] or [first:last:step]")
    first, last = bounds[0] or "0", bounds[1]
    width = len(first) if first.startswith("0") and len(first) > 1 else 0
    if width and len(last) != width:
        raise BadPattern("both ends of a range with leading zeros need the same length")
    letters = first in ascii_letters and last in ascii_letters
    try:
        start, stop = (ascii_letters.index(end) if letters else int(end) for end in (first, last))
        steps = range(start, stop + 1, int(bounds[2]) if len(bounds) == 3 else 1)
    except ValueError:
        raise BadPattern("a range runs between two numbers or two letters, in steps of 1 or more") from None
    if letters and start > stop:
        raise BadPattern("its range runs backwards")
    if steps[MOST_HOSTS:]:
        raise _too_many()
    return [ascii_letters[step] if letters else str(step).zfill(width) for step in steps]


def _too_many() -> BadPattern:
    return BadPattern(f"it stands for more than {MOST_HOSTS} hosts, which is shiftwright's limit")
