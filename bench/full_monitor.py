"""`monitor` with every pane for the API and live findings: what it costs, and how fast it answers keys and faults."""

import re
import statistics
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

from bench import objects
from bench.cluster import VariedCluster
from bench.figures import Figure
from bench.pod_pane import SETTLE_SECONDS, under_churn
from bench.terminal import Program
from shiftwright.screens.panes import NAMES
from tests.lab.command import SHIFTWRIGHT

_WORD = "web0012"
_BETWEEN_KEYS = 0.08
_BACKSPACE = "\x7f"
_KEY_GOAL = 50
_IDLE_SECONDS = 62  # the findings are evaluated anew each minute
_BAD_DAY_SECONDS = 20


def measure(cluster):
    """It ends with a bad day, after which the cluster serves no other measurement."""
    with Program([*SHIFTWRIGHT, "monitor", "--pane", "pods"], cluster.env) as alone:
        alone.until(rf"\b{cluster.pods} pods", 180)
        pod_pane_mb = alone.peak_mb
    with Program(
        [*SHIFTWRIGHT, "monitor", *(f"--pane={name}" for name in NAMES if name != "units")], cluster.env
    ) as program:
        program.until("pods", 60)
        program.press("p/w")
        program.until("match /w", 60)
        typing = _typing(program)
        yield _keys("while loading", _while(typing, lambda: "· loading" in program.screen))
        yield _keys("while filtering", islice(typing, 48))
        program.press("\x1b")
        program.until(lambda: "match /" not in program.screen, 60)
        program.watch(0.5)
        yield _keys("while moving", islice(_moving(program), 30))
        program.watch(SETTLE_SECONDS)
        requests = len(cluster.plane.audit())
        yield from _when_idle(program)
        others = [entry for entry in cluster.plane.audit()[requests:] if entry["verb"] != "watch"]
        yield Figure("API requests when idle, other than watches", len(others), 0)
        yield Figure("CPU at 50 pod updates a second, %", under_churn(cluster, program))
        yield Figure("Peak memory, MB", program.peak_mb, 150)
        yield Figure("Peak memory, times the pod pane's", program.peak_mb / pod_pane_mb, 2)
        if isinstance(cluster, VariedCluster):
            yield from _with_faults(cluster, program)


def _with_faults(cluster, program):
    lost = {objects.node_name(number) for number in range(0, cluster.pods, 5)}
    untouched = (pods for number, pods in enumerate(cluster.replicas) if number % 3 and number % 10 != 1)
    spared = (pods for pods in untouched if pods[0]["spec"]["nodeName"] not in lost)
    yield Figure("From a new fault to its finding, s", _until_found(cluster, program, spared), 3)
    program.press("/w")
    program.until("match /w", 60)
    with ThreadPoolExecutor(1) as threads:
        breaking, until = threads.submit(cluster.have_a_bad_day), program.now + _BAD_DAY_SECONDS
        yield _keys("on a bad day", _while(_typing(program), lambda: not breaking.done() or program.now < until))
        breaking.result()
    program.watch(_BAD_DAY_SECONDS)
    yield Figure("From a new fault to its finding on a bad day, s", _until_found(cluster, program, spared), 3)
    yield Figure("Peak memory on a bad day, MB", program.peak_mb)


def _until_found(cluster, program, workloads):
    """The slowest of three crash loops. Each begins just after the rules have run for the one before."""

    def errors():
        return int(re.search(r"findings: (\d+) error", program.screen)[1])

    delays = []
    for pods in islice(workloads, 3):
        before, began = errors(), program.now
        cluster.crash(pods)
        delays.append(program.until(lambda before=before: errors() > before, 60) - began)
    return max(delays)


def _while(typing, goes_on):
    delays = [next(typing), next(typing)]
    while goes_on():
        if len(delays) > 2000:
            raise TimeoutError("it never ended")
        delays.append(next(typing))
    return delays


def _keys(when, delays):
    worst = statistics.quantiles(delays, n=20, method="inclusive")[-1]
    return Figure(f"Key to screen {when}, 95th percentile, ms", 1000 * worst, _KEY_GOAL)


def _when_idle(program):
    written = program.bytes_written
    return [
        Figure("CPU when idle, % of a core", program.cpu_percent(_IDLE_SECONDS), 2),
        Figure("Output when idle, kB a minute", (program.bytes_written - written) * 0.06 / _IDLE_SECONDS, 12),
    ]


def _typing(program):
    """Type a word into the filter and rub it out, again and again. A key is answered when the title counts anew."""
    typed = _WORD[0]
    for key in cycle(_WORD[1:] + _BACKSPACE * (len(_WORD) - 1)):
        typed = typed[:-1] if key == _BACKSPACE else typed + key
        yield _answer(program, key, rf"match /{typed}\b")


def _moving(program):
    for key in cycle("jjjkkk"):
        before = program.cursor_rows
        yield _answer(program, key, lambda before=before: program.cursor_rows not in (before, []))


def _answer(program, key, shown):
    pressed = program.now
    program.press(key)
    delay = program.until(shown, 60) - pressed
    program.watch(_BETWEEN_KEYS)
    return delay
