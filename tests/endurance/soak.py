"""Two monitors under churn and one fault after another: `python -m tests.endurance.soak [MINUTES]`.

One watches an API server and the other hosts. It fails if what a process holds grows, if a pane is slow to say stale,
or if a screen differs from its source.
"""

import asyncio
import itertools
import logging
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.endurance import outages, watched_hosts
from tests.endurance.watched import watched
from tests.lab.control_plane import ControlPlane

HOSTS = 8  # with their units, they fill the screen
PODS, OLD_EVENTS = 100, 5500  # more events than the monitor keeps, so that its bound is at work from the start
SECONDS_BETWEEN_CHANGES, SECONDS_OF_CALM, SECONDS_SUSPENDED = 1.5, 10, 30
STALE_WITHIN = 30
NOTICED = (*outages.NOTICED, *watched_hosts.NOTICED)
FAULTS = {"API": (*outages.NOTICED, outages.suspension), "hosts": (*watched_hosts.NOTICED, watched_hosts.suspension)}
# How far a median may rise from the first round after the warm-up to the last: a share, or else a number.
ALLOWED = {"MB": (0.05, 0), "blocks": (0.05, 0), "descriptors": (0, 2), "tasks": (0, 2), "threads": (0, 3)}


async def suffer(monitor, fault):
    """The seconds until every pane said stale, and from the fault's end until every pane was live."""
    stale = None
    async with fault(monitor):
        if fault in NOTICED:
            stale = await monitor.until_panes_say("stale")
        else:
            await asyncio.sleep(SECONDS_SUSPENDED)
    live = await monitor.until_panes_say("live")
    await monitor.until_it_shows_the_server()
    return {"fault": fault.__name__, "stale": stale, "live": live}


async def endure(source, watching, minutes):
    """The verdicts on one monitor."""
    samples, faults = [], FAULTS[source]
    async with watching as monitor, asyncio.TaskGroup() as group:
        churn, began = group.create_task(monitor.churn(SECONDS_BETWEEN_CHANGES)), time.monotonic()
        for fault in itertools.cycle(faults):
            sample = await suffer(monitor, fault)
            await asyncio.sleep(SECONDS_OF_CALM)
            samples.append(sample | await monitor.holdings())
            print(_line(minute := (time.monotonic() - began) / 60, *samples[-1].values(), source), flush=True)
            if minute >= minutes and len(samples) >= 3 * len(faults):  # one round to warm up, and two to compare
                break
        await monitor.until_it_shows_the_server()
        churn.cancel()
    shown = f"{monitor.changes} changes and {len(samples)} faults; after each fault, the screen equalled its source"
    return [(passed, f"{source}: {said}") for passed, said in ((True, shown), *verdicts(samples, len(faults)))]


async def soak(plane, folder, minutes):
    (folder / "hosts").mkdir()
    print(_line("minute", "fault", "stale s", "live s", *ALLOWED, "monitor"))
    on_api, on_hosts = await asyncio.gather(
        endure("API", watched(plane, folder, pods=PODS, old_events=OLD_EVENTS), minutes),
        endure("hosts", watched_hosts.watched_hosts(folder / "hosts", HOSTS), minutes),
    )
    return on_api + on_hosts


def verdicts(samples, per_round):
    """Pairs of whether it passed, and what was measured."""
    slowest = max(sample["stale"] or 0 for sample in samples)
    yield slowest <= STALE_WITHIN, f"stale after {slowest:.1f} s at most; {STALE_WITHIN} s are allowed"
    warm = samples[per_round:]
    for name, (share, number) in ALLOWED.items():
        first, last = (statistics.median(s[name] for s in part) for part in (warm[:per_round], warm[-per_round:]))
        yield last <= first * (1 + share) + number, f"{name}: {first:g} in the second round, {last:g} in the last"


def _line(*cells):
    texts = ("-" if cell is None else f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    return "".join(text.rjust(15 if number == 1 else 12) for number, text in enumerate(texts))


def main(minutes="30"):
    logging.getLogger("aiohttp").setLevel(logging.CRITICAL)  # the relay's complaints about the faults
    with tempfile.TemporaryDirectory() as folder, ControlPlane(folder) as plane:
        judged = asyncio.run(soak(plane, Path(folder), float(minutes)))
    for passed, measured in judged:
        print("ok    " if passed else "FAILED", measured)
    return not all(passed for passed, _ in judged)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
