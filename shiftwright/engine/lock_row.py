"""The cluster lock as a row of a watch, for the monitor."""

from datetime import datetime

from msgspec import Struct

from shiftwright.cluster.slim.shape import Shape, Slim, seconds
from shiftwright.engine.lock import SILENT_SECONDS
from shiftwright.model.objects import moment


class LockRow(Struct, frozen=True):
    holder: str
    run: str
    workflow: str
    heartbeat: float  # seconds since the epoch, by the holder's clock; 0 for none

    def is_alive(self, now: datetime) -> bool:
        return now.timestamp() - self.heartbeat <= SILENT_SECONDS


class _ConfigMap(Slim, frozen=True):
    data: dict[str, str] | None = None


def _lock_row(lock: _ConfigMap) -> LockRow:
    data = lock.data or {}
    holder, run, workflow = (data.get(key, "?")[:80] for key in ("holder", "run", "workflow"))
    return LockRow(holder, run, workflow, seconds(moment(data.get("heartbeat"))))


LOCKS = Shape("configmaps", _ConfigMap, _lock_row)
