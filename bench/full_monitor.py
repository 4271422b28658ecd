"""`monitor` with its panes for the API and live findings: what it costs, and how fast it answers keys."""

import statistics
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain, cycle, islice

from bench.figures import Figure
from bench.pod_pane import SETTLE_SECONDS, under_churn
from bench.terminal import Program
from tests.lab.command import SHIFTWRIGHT

_WORD = "web0012"
_BETWEEN_KEYS = 0.08
_BACKSPACE = "\x7f"
_KEY_GOAL = 50
_IDLE_SECONDS = 62  # the findings are evaluated anew each minute


def measure(cluster, runs):
    """Each monitor is started and typed at while the earlier ones rest. Then they share one long idle spell."""
    with Program([*SHIFTWRIGHT, "monitor", "--pane", "pods"], cluster.env) as alone:
        alone.until(rf"\b{cluster.pods} pods", 180)
        pod_pane_mb = alone.peak_mb
    with ExitStack() as running:
        programs = []
        for _ in range(runs):
            programs.append(running.enter_context(Program([*SHIFTWRIGHT, "monitor"], cluster.env)))
            yield from _keys(programs[-1])
        with ThreadPoolExecutor(runs) as threads:
            list(threads.map(lambda program: program.watch(SETTLE_SECONDS), programs))
            requests = len(cluster.plane.audit())
            yield from chain.from_iterable(threads.map(_when_idle, programs))
        others = [entry for entry in cluster.plane.audit()[requests:] if entry["verb"] != "watch"]
        yield Figure("API requests when idle, other than watches", len(others), 0)
        for program, percent in zip(programs, under_churn(cluster, programs), strict=True):
            yield Figure("CPU at 50 pod updates a second, %", percent)
            yield Figure("Peak memory, MB", program.peak_mb)
            yield Figure("Peak memory, times the pod pane's", program.peak_mb / pod_pane_mb, 2)


def _keys(program):
    program.until("pods", 60)
    program.press("p/w")
    program.until("match /w", 60)
    typing = _typing(program)
    loading = [next(typing), next(typing)]
    while "· loading" in program.screen:
        if program.now > 180:
            raise TimeoutError(f"the monitor is still loading:\n{program.screen}")
        loading.append(next(typing))
    yield Figure("Every pane live, s", program.now)
    filtering = list(islice(typing, 48))
    program.press("\x1b")
    program.until(lambda: "match /" not in program.screen, 60)
    program.watch(0.5)
    moving = list(islice(_moving(program), 30))
    for doing, delays in (("loading", loading), ("filtering", filtering), ("moving", moving)):
        worst = statistics.quantiles(delays, n=20, method="inclusive")[-1]
        yield Figure(f"Key to screen while {doing}, 95th percentile, ms", 1000 * worst, _KEY_GOAL)


def _when_idle(program):
    written = program.bytes_written
    return [
        Figure("CPU when idle, % of a core", program.cpu_percent(_IDLE_SECONDS), 3),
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
