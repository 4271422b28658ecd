"""Reading the conditions that controllers write."""

import re
from collections.abc import Iterable
from datetime import datetime

from shiftwright.model.address import Obj
from shiftwright.model.objects import condition, since


def said_by(obj: Obj, *kinds: str) -> tuple[str, ...]:
    """The conditions of those types that the object has, each as a line."""
    entries = filter(None, (condition(obj, kind) for kind in kinds))
    lines = (
        f"{e['type']}={e.get('status')}: {e.get('message') or e.get('reason') or 'no reason given'}" for e in entries
    )
    return tuple(line[:1000] for line in lines)


def earliest(obj: Obj, kinds: Iterable[str]) -> datetime | None:
    return min(filter(None, (since(obj, kind) for kind in kinds)), default=None)


def words_of(lines: Iterable[str]) -> list[str]:
    """The words of a controller's message that could be the names of objects."""
    return list(dict.fromkeys(re.findall(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?", " ".join(lines))))
