"""The firing alerts, read once for all the panes and rules of an app. Nothing is read unless one of them asks."""

import asyncio
import math
import time

from shiftwright.cluster.alerts import firing_alerts
from shiftwright.cluster.api.client import Kube
from shiftwright.model.address import Obj
from shiftwright.model.alerts import ALERTS_UNREAD
from shiftwright.model.finding import Finding, Problem

_READ_SECONDS = 60.0
_UNREAD_SECONDS = 300.0  # while they have never been read: each attempt may hold up the other findings
_API_FAILURE_SECONDS = 10.0


class SharedAlerts:
    def __init__(self, kube: Kube) -> None:
        self._kube, self._turn = kube, asyncio.Lock()
        self._answer: list[Obj] | Finding = []
        self.expiry = -math.inf  # of the last answer or failure, by time.monotonic()
        self.last_contact: float | None = None  # by time.time()

    async def read(self) -> list[Obj]:
        """The last answer, or a new one if that has expired. Raises Problem."""
        async with self._turn:
            if time.monotonic() >= self.expiry:
                try:
                    self._answer, life = await firing_alerts(self._kube), _READ_SECONDS
                    self.last_contact = time.time()
                except Problem as problem:
                    self._answer = problem.finding
                    unread = _READ_SECONDS if self.last_contact else _UNREAD_SECONDS
                    life = unread if problem.finding.id == ALERTS_UNREAD else _API_FAILURE_SECONDS
                self.expiry = time.monotonic() + life
        if isinstance(self._answer, Finding):
            raise Problem(self._answer)
        return self._answer
