"""`monitor` with its panes for the API and live findings: what it costs, and how fast it answers keys."""

import re
import statistics
from itertools import cycle, islice

from bench.figures import Figure
from bench.pod_pane import SETTLE_SECONDS, WINDOW_SECONDS, under_churn
from bench.terminal import Program
from tests.lab.command import SHIFTWRIGHT

_WORD = "web0012"
_BETWEEN_KEYS = 0.08
_BACKSPACE = "\x7f"
_KEY_GOAL = 50


def measure(cluster):
    with Program([*SHIFTWRIGHT, "monitor", "--pane", "pods"], cluster.env) as alone:
        alone.until(rf"\b{cluster.pods} pods", 900)
        alone.watch(SETTLE_SECONDS)
        pod_pane_mb = alone.peak_mb
    with Program([*SHIFTWRIGHT, "monitor"], cluster.env) as program:
        program.until("pods", 120)
        program.press("p/w")
        program.until("match /w", 120)
        typing = _typing(program)
        loading = [next(typing), next(typing)]
        while re.search("· loading", program.screen):
            loading.append(next(typing))
        filtering = list(islice(typing, 60))
        program.press("\x1b")
        program.until(lambda: "match /" not in program.screen, 120)
        program.watch(0.5)
        moving = list(islice(_moving(program), 40))
        for doing, delays in (("loading", loading), ("filtering", filtering), ("moving", moving)):
            worst = statistics.quantiles(delays, n=20, method="inclusive")[-1]
            yield Figure(f"Key to screen while {doing}, 95th percentile, ms", 1000 * worst, _KEY_GOAL)
        yield from _when_idle(cluster, program)
        yield Figure("CPU at 50 pod updates a second, %", under_churn(cluster, program))
        yield Figure("Peak memory, MB", program.peak_mb)
        yield Figure("Peak memory, times the pod pane's", program.peak_mb / pod_pane_mb, 2)


def _when_idle(cluster, program):
    requests, written = len(cluster.plane.audit()), program.bytes_written
    yield Figure("CPU when idle, % of a core", program.cpu_percent(2 * WINDOW_SECONDS), 3)
    others = [entry for entry in cluster.plane.audit()[requests:] if entry["verb"] != "watch"]
    yield Figure("API requests when idle, other than watches", len(others), 0)
    per_minute = (program.bytes_written - written) * 60 / (2 * WINDOW_SECONDS)
    yield Figure("Output when idle, kB a minute", per_minute / 1000, 12)


def _typing(program):
    """Type a word into the filter and rub it out, again and again. A key is answered when the title counts anew."""
    typed = _WORD[0]
    for key in cycle(_WORD[1:] + _BACKSPACE * (len(_WORD) - 1)):
        typed = typed[:-1] if key == _BACKSPACE else typed + key
        yield _answer(program, key, f"match /{typed} ")


def _moving(program):
    for key in cycle("jjjkkk"):
        before = program.cursor_rows
        yield _answer(program, key, lambda before=before: program.cursor_rows not in (before, []))


def _answer(program, key, shown):
    pressed = program.now
    program.press(key)
    delay = program.until(shown, 120) - pressed
    program.watch(_BETWEEN_KEYS)
    return delay
