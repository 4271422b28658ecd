"""Setting Python up for an app that has to start soon."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def starting() -> Iterator[None]:
    """For the imports: what they make lives for ever, so no collection, now or later, need look at it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
