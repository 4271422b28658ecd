"""An object's age, as the panes show it."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from shiftwright.screens.widgets.listing import Column, Row
from shiftwright.screens.widgets.plain import QUIET
from shiftwright.text import span

CAPTURED: ContextVar[float | None] = ContextVar("captured", default=None)
"""When the saved objects on show were taken. Ages count up to then."""


def age(since: float) -> str:
    """The time since then, in its largest unit. Never in seconds, which would keep redrawing a quiet screen."""
    seconds = (CAPTURED.get() or time.time()) - since
    return "" if not since else "<2m" if seconds < 120 else span(seconds)


def age_column(title: str, since: Callable[[Row], float], spare: int = 0) -> Column[Row]:
    """The time since a moment in seconds since the epoch, or 0 for none. It sorts the youngest first."""
    return Column(title, lambda row: age(since(row)), QUIET, spare=spare, right=True, value=lambda row: -since(row))


AGE: Column[Any] = age_column("AGE", lambda row: row.created, spare=3)
