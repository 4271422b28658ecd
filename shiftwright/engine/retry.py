"""Retrying through a short outage of the API server, as when it restarts."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from shiftwright.cluster.api.failures import RequestFailed, Throttled, Unreachable
from shiftwright.model.finding import Problem

T = TypeVar("T")

OUTAGE_SECONDS = 30.0
RELEASE_SECONDS = 10.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 4.0


async def with_retries(
    attempt: Callable[[], Awaitable[T]], seconds: float, sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
) -> T:
    """Call `attempt` until it succeeds or the time is up.

    `attempt` has to be safe to repeat: a read, or a write that first reads what is there.
    """
    give_up, usual = time.monotonic() + seconds, _FIRST_PAUSE
    while True:
        try:
            return await attempt()
        except Problem as problem:
            pause = usual * random.uniform(0.5, 1) + (getattr(problem, "retry_after", None) or 0)
            passes = problem.finding.id in (Unreachable.id, RequestFailed.id) or isinstance(problem, Throttled)
            if not passes or time.monotonic() + pause > give_up:
                raise
        await sleep(pause)
        usual = min(2 * usual, _LONGEST_PAUSE)
