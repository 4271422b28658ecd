"""Setting Python up to start soon, to hold a large cluster cheaply, and to answer keys at once."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def making_what_lasts() -> Iterator[None]:
    """Turn garbage collection off. What is made meanwhile lives until the end, so no later one looks at it either."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def no_full_collections() -> None:
    """Collect only young objects. The app makes a full collection itself, when no key waits for it."""
    gc.set_threshold(2000, 5, 2**30)


def shorten_thread_switches() -> None:
    """Make threads yield sooner.

    A key takes a dozen turns of the event loop. After each, a busy thread would keep the interpreter for 5 ms.
    """
    sys.setswitchinterval(0.0005)


def shrink_tls_buffers() -> None:
    """asyncio gives each TLS connection a buffer of 256 kB, and a monitor has some fifty connections."""
    from asyncio.sslproto import SSLProtocol

    SSLProtocol.max_size = 2**15
