"""The monitor and k9s, in turn, on the same cluster."""

import re
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor

from bench import objects
from bench.figures import Figure
from bench.slow_link import SLOW, slow_link
from bench.terminal import Program
from tests.lab.command import SHIFTWRIGHT
from tests.lab.parts import part

SETTLE_SECONDS, CHURN_SECONDS = 3, 10
_IDLE_SECONDS = 16  # it spans the renewal of a watch
_UPDATES_PER_SECOND = 50
_FIRST_NAMESPACE = "aaa"  # a Pending pod in it is on top, whether rows go by name or by health
_GOALS = {  # as ratios to k9s, at 2,000 pods and at 20,000
    "First frame, s": (1, 1),
    "All pods counted on screen, s": (0.25, 0.15),
    "CPU time until then, s": (None, None),
    "CPU when idle, % of a core": (0.1, 0.05),
    "From a change to the screen, ms": (0.15, 0.1),
    f"CPU at {_UPDATES_PER_SECOND} pod updates a second, %": (0.3, 0.15),
    "Peak memory, MB": (0.16, 0.03),
    "Full monitor: every pane and finding live, s": (0.5, 0.2),  # beside k9s's pods alone
}


def prepare(cluster):
    cluster.add_namespace(_FIRST_NAMESPACE)


def measure(cluster, *, with_peer):
    ours = _observe(cluster, [*SHIFTWRIGHT, "monitor", "--pane", "pods"], rf"\b{cluster.pods} pods")
    ours.append(_until_live(cluster, cluster.env))
    theirs = [None] * len(ours)
    if with_peer:
        theirs = _observe(cluster, *_k9s(cluster))
        theirs.append(theirs[1])
    for (label, goals), value, beside in zip(_GOALS.items(), ours, theirs, strict=True):
        yield Figure(label, value, beside and dict(zip((2000, 20000), goals, strict=True)).get(cluster.pods), beside)


def over_a_slow_link(cluster):
    command, counted, own = _k9s(cluster)
    with slow_link(cluster.plane, *SLOW) as env:
        ours = _until_live(cluster, env)
        with Program(command, env | own) as k9s:
            yield Figure("Full monitor live, beside k9s's pods, s", ours, 0.5, k9s.until(counted, 300))


def _until_live(cluster, env):
    with Program([*SHIFTWRIGHT, "monitor"], env) as program:
        program.until(rf"\b{cluster.pods} pods · live", 180)
        return program.until(
            lambda: re.search("findings: .* live", program.screen) and "· loading" not in program.screen, 180
        )


def _k9s(cluster):
    """Its command, what it shows once it has counted the pods, and its environment."""
    folder = cluster.plane.folder / "k9s"
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text("k9s: {skipLatestRevCheck: true}\n", "utf-8")  # or it calls home
    command = [part("k9s", "peers"), "--readonly", "--splashless", "--all-namespaces", "--command", "pods"]
    counted = rf"\[({cluster.pods}|{cluster.pods:,})\]"
    return command, counted, {"K9S_CONFIG_DIR": str(folder), "K9S_LOGS_DIR": str(folder)}


def _observe(cluster, command, counted, env=None):
    """Measure one program. The figures are in the order of _GOALS."""
    with Program(command, cluster.env | (env or {})) as program:
        loading = [program.until("[A-Za-z]{3}", 60), program.until(counted, 180), program.cpu_seconds]
        program.watch(SETTLE_SECONDS)
        idle = program.cpu_percent(_IDLE_SECONDS)
        delay = statistics.median(_delays(cluster, program))
        return [*loading, idle, 1000 * delay, under_churn(cluster, program), program.peak_mb]


def under_churn(cluster, program):
    """Its CPU, for as long as the updates come."""
    before, began = program.cpu_seconds, program.now
    with ThreadPoolExecutor(1) as threads:
        writing = threads.submit(cluster.churn, _UPDATES_PER_SECOND, CHURN_SECONDS)
        while not writing.done():
            program.watch(0.1)
    if (seconds := writing.result()) > 1.1 * CHURN_SECONDS:
        rate = _UPDATES_PER_SECOND * CHURN_SECONDS / seconds
        print(f"The server took only {rate:.0f} updates a second beside {program.command[0]}", file=sys.stderr)
    return 100 * (program.cpu_seconds - before) / (program.now - began)


def _delays(cluster, program):
    pods = f"/api/v1/namespaces/{_FIRST_NAMESPACE}/pods"
    # Pauses that differ, so that the changes meet a refresh timer at all of its phases.
    for number, pause in enumerate((0.2, 1.0, 0.6, 1.8, 1.4)):
        name = f"newcomer-{number}"
        program.watch(pause)
        cluster.send("POST", pods, {"metadata": {"name": name}, "spec": {"containers": [objects.container("server")]}})
        written = program.now
        try:
            yield program.until(name, 60) - written
        finally:
            cluster.send("DELETE", f"{pods}/{name}")
