"""How soon the rules run again: at once for what may be a new fault, and otherwise as their cost allows."""

import asyncio
import time
from collections import deque
from contextlib import suppress

from shiftwright.model.address import Obj
from shiftwright.model.objects import condition, dig, holds, is_deleting

LEAST_PAUSE = 1.0
_LONGEST_PAUSE, _PAUSE_PER_WORK = 15.0, 20
_HURRIED_A_MINUTE = 6
_STARTING = (None, "ContainerCreating", "PodInitializing")


class Pace:
    def __init__(self) -> None:
        self._changed, self._urgent = asyncio.Event(), asyncio.Event()
        self._hurried: deque[float] = deque(maxlen=_HURRIED_A_MINUTE)

    def note_change(self, *, may_be_a_fault: bool = False) -> None:
        self._changed.set()
        if may_be_a_fault and not self._urgent.is_set():
            now = time.monotonic()
            if len(self._hurried) < _HURRIED_A_MINUTE or now - self._hurried[0] > 60:
                self._hurried.append(now)
                self._urgent.set()

    def hurry(self) -> None:
        self._changed.set()
        self._urgent.set()

    def begin_round(self) -> None:
        self._changed.clear()
        self._urgent.clear()

    async def pause(self, work: float) -> None:
        """After a round that took so many seconds of CPU time. A long one has itself been the least pause."""
        await asyncio.sleep(least := max(LEAST_PAUSE / 5, LEAST_PAUSE - work))
        await _until(self._urgent, min(_LONGEST_PAUSE, work * _PAUSE_PER_WORK) - least)

    async def until_changed(self, seconds: float) -> None:
        await _until(self._changed, seconds)


def may_be_a_fault(old: Obj | None, new: Obj | None) -> bool:
    """Not so for what a healthy cluster does all day: pods that come and go, and counts in a status."""
    if (new or old or {}).get("kind", "Pod") != "Pod":
        return not (old and new) or _settings(old) != _settings(new)
    if new is None or is_deleting(new) or holds(new, "Ready") or dig(new, "status", "phase") == "Succeeded":
        return False
    return bool(_symptoms(new) - _symptoms(old or {})) or holds(old or {}, "Ready")


def _settings(obj: Obj) -> object:
    conditions = [(one.get("type"), one.get("status")) for one in dig(obj, "status", "conditions", default=[])]
    return obj | {"status": conditions}


def _symptoms(pod: Obj) -> set[str]:
    status = pod.get("status") or {}
    containers = (one for key in ("initContainerStatuses", "containerStatuses") for one in status.get(key) or ())
    unscheduled = None if holds(pod, "PodScheduled") else condition(pod, "PodScheduled").get("reason")
    reasons = {status.get("reason"), unscheduled, *(dig(one, "state", "waiting", "reason") for one in containers)}
    return {str(reason) for reason in reasons if reason not in _STARTING}


async def _until(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
