"""Figures over several runs, and the Markdown table of them."""

import statistics
import sys
import traceback
from dataclasses import dataclass, field

from shiftwright.text import count


@dataclass(frozen=True)
class Figure:
    """One measurement. With `beside`, the goal is for the ratio to that; otherwise for the value itself."""

    label: str
    value: float
    goal: float | None = None  # at most
    beside: float | None = None


@dataclass
class Table:
    title: str
    peer: str | None = None
    failures: int = 0
    _runs: dict[str, list[Figure]] = field(default_factory=dict)

    @property
    def runs(self):
        return max(map(len, self._runs.values()), default=0)

    def take(self, measure):
        """One run. Its failure costs no other run or table."""
        try:
            self.add(measure())
        except Exception:
            traceback.print_exc()
            self.failures += 1

    def add(self, figures):
        for figure in figures:
            self._runs.setdefault(figure.label, []).append(figure)
            beside = "" if figure.beside is None else f" beside {_number(figure.beside)}"
            print(f"{self.title}: {figure.label}: {_number(figure.value)}{beside}", file=sys.stderr)

    def median(self, label):
        """The median of our values, and that of the peer's."""
        runs = self._runs[label]
        return statistics.median(run.value for run in runs), statistics.median(run.beside or 0 for run in runs)

    def __str__(self):
        runs = count(self.runs, "run") + (f", and {self.failures} **failed**" if self.failures else "")
        header = [f"{self.title} ({runs})", "shiftwright", *([self.peer, "Ratio"] if self.peer else []), "Goal"]
        lines = [header, ["---"] * len(header), *map(self._line, self._runs)]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)

    def _line(self, label):
        runs, (value, beside) = self._runs[label], self.median(label)
        judged, unit = (value / beside, "×") if beside else (value, "")
        compared = [_spread([run.beside for run in runs]), f"{judged:.2g}×"] if beside else ["", ""]
        goal = runs[0].goal
        verdict = "" if goal is None else f"{goal:g}{unit}, {'met' if judged <= goal else '**missed**'}"
        return [label, _spread([run.value for run in runs]), *(compared if self.peer else []), verdict]


def _spread(values):
    middle = _number(statistics.median(values))
    return middle if min(values) == max(values) else f"{middle} ({_number(min(values))}–{_number(max(values))})"


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}" if 0 < value < 10 else f"{value:.3g}"
