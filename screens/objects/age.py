"""An object's age, as the panes show it."""

import time
from contextvars import ContextVar
from typing import Any

from shiftwright.screens.widgets.listing import Column
from shiftwright.screens.widgets.plain import QUIET
from shiftwright.text import span

CAPTURED: ContextVar[float | None] = ContextVar("captured", default=None)
"""When the saved objects on show were taken. Ages count up to then."""


def age(since: float) -> str:
    """The time since then, in its largest unit. Never in seconds, which would keep redrawing a quiet screen."""
    seconds = (CAPTURED.get() or time.time()) - since
    return "" if not since else "<2m" if seconds < 120 else span(seconds)


AGE: Column[Any] = Column("AGE", lambda row: age(row.created), QUIET, spare=3, right=True)
