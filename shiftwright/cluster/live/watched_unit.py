"""A unit, with what only a series of polls shows: systemd 219 counts no restarts, and a static pod has no record."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Self

from shiftwright.probes.systemd import STEADY_SECONDS, Unit


@dataclass(frozen=True)
class WatchedUnit:
    unit: Unit
    seen_restarts: int = 0  # since the watch began
    short_lives: int = 0  # processes in a row that started and soon exited
    still_looping: bool = False  # between two exits, where one poll would see an ordinary start

    @classmethod
    def of_pod(cls, pod: Unit, age: int) -> Self:
        return cls(replace(pod, since=datetime.now(UTC) - timedelta(seconds=age)) if pod.is_up else pod)

    @property
    def crash_looping(self) -> bool:
        """Whether it is in a crash loop, also in the moments in which it is `activating` or even `active`."""
        return self.unit.crash_looping or self.still_looping or self.short_lives >= 2

    def then(self, unit: Unit, steady: bool) -> Self:
        """The unit after the next poll. `steady` says that the same process has been up for long."""
        earlier = self.unit
        restarted = 0 < earlier.started_at < unit.started_at
        counted = (unit.restarts or 0) > (earlier.restarts or 0)
        by_itself = restarted and (counted or earlier.awaits_restart)
        lived = (earlier.exited_at if earlier.awaits_restart else unit.started_at) - earlier.started_at
        came_up = earlier.became_active_at >= earlier.started_at
        short_lives = self.short_lives
        if steady or unit.active in ("inactive", "failed") or (restarted and not by_itself):
            short_lives = 0
        elif by_itself:
            short_lives = short_lives + 1 if came_up and lived < STEADY_SECONDS else 0
        still_looping = self.crash_looping and unit.active == "activating"
        return type(self)(unit, self.seen_restarts + by_itself, short_lives, still_looping)

    def then_pod(self, pod: Unit, age: int) -> Self:
        earlier = self.unit
        if pod.main_pid == earlier.main_pid:
            return replace(self, short_lives=0) if age >= STEADY_SECONDS else self
        since, short_lives = datetime.now(UTC) - timedelta(seconds=age), self.short_lives
        if earlier.is_up and earlier.since:
            short_lives = short_lives + 1 if (since - earlier.since).total_seconds() < STEADY_SECONDS else 0
        return type(self)(replace(pod, since=since), self.seen_restarts + pod.is_up, short_lives)
