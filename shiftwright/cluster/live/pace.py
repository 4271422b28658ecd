"""How soon the rules run again: at once for what may be a new fault, and otherwise as their cost allows."""

import asyncio
from contextlib import suppress

from shiftwright.diagnosis.pods.failures import statuses_of, waits_for
from shiftwright.model.address import Obj
from shiftwright.model.objects import condition, dig, holds, is_deleting

LEAST_PAUSE = 1.0
_LONGEST_PAUSE, _PAUSE_PER_WORK = 15.0, 20
_KNOWN_RESTARTS = 3


class Pace:
    def __init__(self) -> None:
        self._changed, self._urgent = asyncio.Event(), asyncio.Event()

    def note_change(self, *, is_urgent: bool) -> None:
        self._changed.set()
        if is_urgent:
            self._urgent.set()

    def begin_round(self) -> None:
        self._changed.clear()
        self._urgent.clear()

    async def pause(self, work: float) -> None:
        """After a round that took so many seconds of CPU time. Urgent changes may keep half a core busy."""
        await asyncio.sleep(least := min(max(LEAST_PAUSE, work), _LONGEST_PAUSE))
        await _until(self._urgent, min(_LONGEST_PAUSE, work * _PAUSE_PER_WORK) - least)

    async def until_changed(self, seconds: float) -> None:
        await _until(self._changed, seconds)


def may_be_a_fault(old: Obj | None, new: Obj | None) -> bool:
    """Not so for what a healthy cluster does all day: pods and Jobs that come and go, and counts in a status."""
    if (kind := (new or old or {}).get("kind", "Pod")) != "Pod":
        return _settings(old) != _settings(new) if old and new else kind != "Job"
    if new is None or is_deleting(new) or holds(new, "Ready") or dig(new, "status", "phase") == "Succeeded":
        return False
    return bool(_symptoms(new) - _symptoms(old or {})) or holds(old or {}, "Ready")


def _settings(obj: Obj) -> object:
    conditions = [(one.get("type"), one.get("status")) for one in dig(obj, "status", "conditions", default=[])]
    return obj | {"status": conditions}


def _symptoms(pod: Obj) -> set[str]:
    containers = statuses_of(pod)
    unscheduled = None if holds(pod, "PodScheduled") else condition(pod, "PodScheduled").get("reason")
    reasons = {dig(pod, "status", "reason"), unscheduled, *waits_for(containers)}
    if any(one.get("restartCount", 0) > _KNOWN_RESTARTS and not one.get("ready") for one in containers):
        reasons.add("CrashLoopBackOff")  # also between two waits
    return {str(reason) for reason in reasons if reason is not None}


async def _until(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
