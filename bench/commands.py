"""Commands that end by themselves: `diagnose` beside `oc get pods -A`, the status line, and `--help`."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

from bench import objects
from bench.figures import Figure
from bench.slow_link import SLOW, slow_link
from bench.terminal import peak_mb
from shiftwright.cluster.api.client import PAGE_SIZE
from tests.lab.command import SHIFTWRIGHT
from tests.lab.parts import part


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(cluster):
    namespace = objects.namespace_name(0)
    daemonsets = f"/apis/apps/v1/namespaces/{namespace}/daemonsets"
    cluster.send("POST", daemonsets, objects.daemonset())
    try:
        oc = _cost([part("oc", "oc"), "get", "pods", "-A"], cluster.env)
        # Exit code 3 would mean a diagnosis that was quick because it read less than it needs.
        one = _cost([*SHIFTWRIGHT, "diagnose", "daemonset", f"{namespace}/agent"], cluster.env, (0, 1))
        whole = _cost([*SHIFTWRIGHT, "diagnose"], cluster.env, (0, 1))
        line = _cost([*SHIFTWRIGHT, "monitor", "--status-line"], cluster.env, (0, 1, 3))
    finally:
        cluster.send("DELETE", f"{daemonsets}/agent")
    is_large = cluster.pods >= 20000
    yield Figure("`diagnose daemonset`, s", one.seconds, 1 if is_large else None, oc.seconds)
    yield Figure("`diagnose daemonset`, peak MB", one.megabytes, 0.2 if is_large else None, oc.megabytes)
    yield Figure("`diagnose`, s", whole.seconds, 0.33 if is_large else None, oc.seconds)
    yield Figure("`diagnose`, peak MB", whole.megabytes, None, oc.megabytes)
    yield Figure("`monitor --status-line`, s", line.seconds, 2)


def growth(small, large, factor):
    """Compares two tables of `measure`. The goal is to grow no faster than the number of pods."""
    for label in ("`diagnose daemonset`, s", "`diagnose`, s"):
        grown = large.median(label)[0] / small.median(label)[0]
        yield Figure(f"{label.removesuffix(', s')}, times as long as with {1 / factor:g} of the pods", grown, factor)


def over_a_slow_link(cluster):
    """With a round trip of a second, its seconds are the most round trips that it can have waited for."""

    def diagnose(env):
        return _cost([*SHIFTWRIGHT, "diagnose"], env, (0, 1)).seconds

    with slow_link(cluster.plane, *SLOW) as env:
        oc = _cost([part("oc", "oc"), "get", "pods", "-A"], env)
        yield Figure("`diagnose`, beside `oc get pods -A`, s", diagnose(env), None, oc.seconds)
    with slow_link(cluster.plane, 1.0, 1000) as env:
        trips = diagnose(env)
    yield Figure("`diagnose`, round trips in a row beyond paging, at most", trips - (cluster.pods - 1) // PAGE_SIZE, 12)


def must_gather(archive):
    tar = _seconds(["tar", "-tf", str(archive)])
    ours = _cost([*SHIFTWRIGHT, "diagnose", "--from", str(archive)], {}, (0, 1))
    yield Figure("`diagnose --from`, s", ours.seconds, 4, tar)
    yield Figure("`diagnose --from`, peak MB", ours.megabytes, 200)


def start_up():
    extra = [_seconds([*SHIFTWRIGHT, "--help"]) - _seconds([sys.executable, "-c", ""]) for _ in range(9)]
    yield Figure("`--help`, s more than a bare Python start", statistics.median(extra), 0.15)


def _seconds(command):
    began = time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - began


def _cost(command, env, good_codes=(0,)):
    """Memory is sampled, since what wait4 reports is never less than this process had when it forked."""
    began, megabytes = time.monotonic(), 0
    with subprocess.Popen(command, env=os.environ | env, stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            megabytes = max(megabytes, peak_mb(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.03)
    if process.returncode not in good_codes:
        raise RuntimeError(f"{' '.join(command)} ended with {process.returncode}")
    return Cost(time.monotonic() - began, megabytes)
