"""The address in an environment variable's value. No other part of a value is used or saved."""

import re

from shiftwright.model.secret_values import HIDDEN

_HOST = r"(?P<host>[a-z][a-z0-9-]*(?:\.[a-z0-9-]+)*)"
_URL = re.compile(rf"(?:jdbc:)?[a-z][a-z0-9+]*://(?:[^/\s]*@)?{_HOST}(?::(?P<port>\d{{1,5}}))?(?:[/?][^@\s]*)?")
_BARE = re.compile(rf"{_HOST}(?::(?P<port>\d{{1,5}}))?")
_NAMES_A_HOST = re.compile(r"(?i)(?:^|_)(?:host|hostname|addr|address|server|endpoint|url|uri|upstream)$")


def address_in(name: str, value: str) -> tuple[str, int | None] | None:
    """The host and port of a URL, or of a variable that is named like `DB_HOST`."""
    found = _URL.fullmatch(value) or (_BARE.fullmatch(value) if _NAMES_A_HOST.search(name) else None)
    return (found["host"], int(found["port"]) if found["port"] else None) if found else None


def only_address(name: str, value: str) -> str:
    """The value as a snapshot holds it: one in which `address_in` finds the same, and nothing else."""
    host, port = address_in(name, value) or (None, None)
    return f"tcp://{host}{f':{port}' if port else ''}" if host else HIDDEN
