"""Setting Python up for an app that has to start soon and answer keys while it works."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# A key passes through three threads, and at each system call waits this long for a busy one. Python's own is 0.005.
_TURN_SECONDS = 0.0005


@contextmanager
def starting() -> Iterator[None]:
    """For the imports: what they make lives for ever, so no collection, now or later, need look at it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(_TURN_SECONDS)
