"""shiftwright's own entry point, in a process that says what it holds when it gets SIGUSR1.

Tasks and Python's blocks cannot be counted from outside. Usage: `python -m tests.endurance.metered FILE ARGUMENT...`
"""

import asyncio
import gc
import json
import os
import signal
import sys
from functools import lru_cache
from pathlib import Path
from unittest.mock import patch

from shiftwright.cli import main

_CACHED_FUNCTION = type(lru_cache(print))


def holdings():
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text("utf-8").splitlines())
    return {
        "MB": round(int(status["VmRSS"].split()[0]) * 1024 / 1e6, 1),
        "blocks": blocks_outside_bounded_caches(),
        "descriptors": len(list(Path("/proc/self/fd").iterdir())) - spare_connections(),
        "tasks": len(asyncio.all_tasks()),
        "threads": int(status["Threads"]),
    }


def spare_connections():
    """Up to a handful wait in the HTTP pool after a burst of requests. It closes each that is unused for 15 s."""
    pools = (held._conns for held in gc.get_objects() if type(held).__name__ == "TCPConnector")
    return sum(len(spare) for pool in pools for spare in pool.values())


def blocks_outside_bounded_caches():
    """Such caches take hours to fill, which would pass for a leak, so they are emptied first."""
    gc.unfreeze()  # what the imports made, the caches among it
    for held in gc.get_objects():
        if type(held) is _CACHED_FUNCTION and held.cache_info().maxsize:
            held.cache_clear()
    gc.collect()
    return sys.getallocatedblocks()


def tell(path, value):
    partial = path.with_suffix(".part")
    partial.write_text(json.dumps(value), "utf-8")
    partial.replace(path)


def read_alerts_at(port):
    """From the stand-in for the Route, and every few seconds, so that a soak can meet each of its faults often."""
    patch("shiftwright.cluster.alerts.PORT", port).start()
    patch.multiple("shiftwright.cluster.live.shared_alerts", _READ_SECONDS=3, _UNREAD_SECONDS=3).start()


if __name__ == "__main__":
    if port := os.environ.get("SOAK_ROUTE_PORT"):
        read_alerts_at(int(port))
    meter = Path(sys.argv[1])
    signal.signal(signal.SIGUSR1, lambda *_: tell(meter, holdings()))
    tell(meter, {"pid": os.getpid()})
    sys.exit(main(sys.argv[2:]))
