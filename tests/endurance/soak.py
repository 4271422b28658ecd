"""Monitors under churn and one fault after another: `python -m tests.endurance.soak [MINUTES]`.

Three watch a cluster, and one hosts. It fails if what a process holds grows, if a pane is slow to say stale, or if a
screen differs from its source. With 0 minutes it makes one round, which is too few to judge growth.
"""

import asyncio
import itertools
import logging
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.endurance import outages, route_outages, watched_hosts
from tests.endurance.watched_openshift import watched_openshift
from tests.lab.control_plane import ControlPlane

HOSTS = 8  # with their units, they fill the screen
PODS, OLD_EVENTS = 100, 5500  # more events than the monitor keeps, so that its bound is at work from the start
SECONDS_BETWEEN_CHANGES, SECONDS_OF_CALM, SECONDS_SUSPENDED = 1.5, 5, 30
ROUNDS = 3  # one to warm up, and two to compare
STALE_WITHIN = 30
NOTICED = (*outages.NOTICED, *watched_hosts.NOTICED)
FAULTS = {
    "API": (*outages.NOTICED, outages.suspension, *route_outages.REASONS, outages.kubelet_restart),
    "hosts": (*watched_hosts.NOTICED, watched_hosts.suspension),
}
# How far a median may rise from the first round after the warm-up to the last: a share, or else a number.
ALLOWED = {"MB": (0.05, 0), "blocks": (0.05, 0), "descriptors": (0, 2), "tasks": (0, 2), "threads": (0, 3)}


async def until_noticed(monitor, fault):
    """The seconds until the screens told of the fault. None for one that they cannot see."""
    if fault in route_outages.REASONS:
        return await monitor.until_alerts_are_unread(route_outages.REASONS[fault])
    if fault is outages.kubelet_restart:
        return await monitor.page.until_it_has("main · stale")
    if fault in NOTICED:
        return await monitor.until_panes_say("stale")
    return await asyncio.sleep(SECONDS_SUSPENDED)


async def suffer(monitor, fault):
    """The seconds until the fault showed, and from its end until every pane was live."""
    async with fault(monitor):
        stale = await until_noticed(monitor, fault)
    live = await monitor.until_panes_say("live")
    await monitor.until_it_shows_the_server()
    return {"fault": fault.__name__, "stale": stale, "live": live}


async def endure(source, watching, minutes):
    """The verdicts on the monitors of one source."""
    samples, faults = defaultdict(list), FAULTS[source]
    least = len(faults) * (ROUNDS if minutes else 1)
    async with watching as monitor, asyncio.TaskGroup() as group:
        churn, began = group.create_task(monitor.churn(SECONDS_BETWEEN_CHANGES)), time.monotonic()
        for number, fault in enumerate(itertools.cycle(faults), 1):
            sample = await suffer(monitor, fault)
            await asyncio.sleep(SECONDS_OF_CALM)
            minute = (time.monotonic() - began) / 60
            for name, screen in getattr(monitor, "screens", {source: monitor}).items():
                samples[name].append(sample | await screen.holdings())
                print(_line(minute, *samples[name][-1].values(), name), flush=True)
            if minute >= minutes and number >= least:
                break
        await monitor.until_it_shows_the_server()
        churn.cancel()
    shown = f"{source}: {monitor.changes} changes and {number} faults; after each, every screen equalled its source"
    judged = [(passed, f"{name}: {said}") for name in samples for passed, said in verdicts(samples[name], len(faults))]
    return [(True, shown), *judged]


async def soak(plane, folder, minutes):
    (folder / "hosts").mkdir()
    print(_line("minute", "fault", "stale s", "live s", *ALLOWED, "monitor"))
    on_api, on_hosts = await asyncio.gather(
        endure("API", watched_openshift(plane, folder, pods=PODS, old_events=OLD_EVENTS), minutes),
        endure("hosts", watched_hosts.watched_hosts(folder / "hosts", HOSTS), minutes),
    )
    return on_api + on_hosts


def verdicts(samples, per_round):
    """Pairs of whether it passed, and what was measured."""
    slowest = max(sample["stale"] or 0 for sample in samples)
    yield slowest <= STALE_WITHIN, f"stale after {slowest:.1f} s at most; {STALE_WITHIN} s are allowed"
    if not (warm := samples[per_round:]):
        return
    for name, (share, number) in ALLOWED.items():
        first, last = (statistics.median(s[name] for s in part) for part in (warm[:per_round], warm[-per_round:]))
        yield last <= first * (1 + share) + number, f"{name}: {first:g} in the second round, {last:g} in the last"


def _line(*cells):
    texts = ("-" if cell is None else f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    return "".join(text.rjust(17 if number == 1 else 12) for number, text in enumerate(texts))


def main(minutes="30"):
    logging.getLogger("aiohttp").setLevel(logging.CRITICAL)  # the relay's complaints about the faults
    with tempfile.TemporaryDirectory() as folder, ControlPlane(folder) as plane:
        judged = asyncio.run(soak(plane, Path(folder), float(minutes)))
    for passed, measured in judged:
        print("ok    " if passed else "FAILED", measured)
    return not all(passed for passed, _ in judged)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
