"""When the watches of an app may list, and when they may take the event loop."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

_KEY_SECONDS = 0.02  # a key takes a dozen turns of the event loop to reach the screen


class Turns:
    def __init__(self) -> None:
        self.last_key = -math.inf  # by time.monotonic()
        self._delays: set[asyncio.Event] = set()
        self._one_at_a_time = asyncio.Lock()

    @contextmanager
    def delaying_lists(self) -> Iterator[None]:
        """Keep new watches from listing until the block ends, so that whoever subscribes in it shares their list."""
        self._delays.add(over := asyncio.Event())
        try:
            yield
        finally:
            self._delays.remove(over)
            over.set()

    async def before_first_list(self) -> None:
        while self._delays:
            await next(iter(self._delays)).wait()

    async def before_rows(self) -> None:
        """Let one watch at a time make a few rows, and none just after a key."""
        async with self._one_at_a_time:
            await asyncio.sleep(self.last_key + _KEY_SECONDS - time.monotonic())
