"""A host's journal and its clock."""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field

Entry = dict[str, str]


@dataclass
class Journal:
    host: str
    booted: float
    entries: list[Entry] = field(default_factory=list)
    _grown: asyncio.Event = field(default_factory=asyncio.Event)

    def since_boot(self, moment: float) -> int:
        """In microseconds, as systemd counts. 0 stands for never."""
        return int((moment - self.booted) * 1e6) if moment else 0

    def write(self, moment: float, unit: str, message: str, *, pid: int = 1, program: str = "systemd") -> None:
        realtime = int(moment * 1e6)
        self.entries.append(
            {
                "__CURSOR": f"i={len(self.entries):x};t={realtime:x}",
                "__REALTIME_TIMESTAMP": str(realtime),
                "__MONOTONIC_TIMESTAMP": str(self.since_boot(moment)),
                "_BOOT_ID": hashlib.sha256(f"{self.host} {self.booted}".encode()).hexdigest()[:32],
                "_HOSTNAME": self.host,
                "_PID": str(pid),
                "PRIORITY": "6",
                "SYSLOG_IDENTIFIER": program,
                "UNIT" if pid == 1 else "_SYSTEMD_UNIT": unit,
                "MESSAGE": message,
            }
        )
        self._grown.set()

    async def read(self, wanted: Callable[[Entry], bool], lines: int, *, follow: bool) -> AsyncIterator[Entry]:
        seen = len(self.entries)
        for entry in list(filter(wanted, self.entries))[-lines:] if lines else ():
            yield entry
        while follow:
            while seen == len(self.entries):
                self._grown.clear()
                await self._grown.wait()
            seen += 1
            if wanted(entry := self.entries[seen - 1]):
                yield entry


def about(unit: str) -> Callable[[Entry], bool]:
    return lambda entry: unit in (entry.get("UNIT"), entry.get("_SYSTEMD_UNIT"))


def timestamp(moment: float) -> str:
    return time.strftime("%a %Y-%m-%d %H:%M:%S UTC", time.gmtime(moment)) if moment else ""
