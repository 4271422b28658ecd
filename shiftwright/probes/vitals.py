"""A host's clock, uptime and disks."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from shiftwright.probes.probe import Output, Probe

_FOLDERS = (
    *("/", "/etc", "/var", "/var/log", "/var/lib/etcd", "/var/lib/origin", "/var/lib/openshift"),
    *("/var/lib/docker", "/var/lib/containers", "/var/lib/kubelet"),
)
# The clock comes last, so that little time passes before it is compared.
_READ = (
    'stat -f -c "disk %i %S %b %a %c %d %n" -- "$@" 2>/dev/null; '
    'read -r up rest </proc/uptime; echo "uptime $up"; date "+clock %s"'
)
_DISK = re.compile(r"^disk (\w+) (\d+) (\d+) (\d+) (\d+) (\d+) (/.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Disk:
    """A file system, by those of the cluster's folders that lie on it."""

    folders: tuple[str, ...]
    size: int
    free: int
    inodes: int
    free_inodes: int


@dataclass(frozen=True)
class Vitals:
    clock: datetime
    ahead: float  # seconds by which the clock is ahead of the bastion's
    uptime: float
    disks: tuple[Disk, ...]


@dataclass(frozen=True)
class ReadVitals(Probe[Vitals]):
    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _READ, "read-vitals", *_FOLDERS)

    def parse(self, output: Output) -> Vitals:
        times = re.search(r"^uptime (\d+(?:\.\d+)?)\nclock (\d{1,11})$", output.text, re.MULTILINE)
        rows = _DISK.findall(output.text)
        if not times or not rows:
            raise self.unreadable("stat and date printed something unexpected", output)
        disks: dict[tuple[str, str], Disk] = {}
        for identity, block, blocks, free, inodes, free_inodes, folder in rows:
            known = disks.get((identity, blocks))
            folders = (*known.folders, folder) if known else (folder,)
            sizes = int(block) * int(blocks), int(block) * int(free)
            disks[identity, blocks] = Disk(folders, *sizes, int(inodes), int(free_inodes))
        clock = datetime.fromtimestamp(int(times[2]), UTC)
        # Compared on arrival: a snapshot's own time can be a password prompt or a time-out ago.
        return Vitals(clock, (clock - datetime.now(UTC)).total_seconds(), float(times[1]), tuple(disks.values()))

    def __str__(self) -> str:
        return f"the clock and disks of {self.host}"
