"""Which of some paths exist on a host, how large they are, and how much space is free beside them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from shiftwright.probes.files import checked_path
from shiftwright.probes.probe import Output, Probe, RunAs

# du fails when a file vanishes under it, as etcd's do, and still prints the total.
_MEASURE = (
    'for p; do test -e "$p" || continue; size=$(du -skD -- "$p" 2>/dev/null | cut -f 1); '
    'echo "$size $(stat -f -c "%S %a" -- "$p") $p"; done; echo end'
)
_ROW = re.compile(r"(\d+) (\d+) (\d+) (/.*)")


@dataclass(frozen=True)
class Extent:
    size: int
    free: int  # on its file system


@dataclass(frozen=True)
class MeasurePaths(Probe[Mapping[str, Extent]]):
    """The size of each path and the free space beside it. A path that does not exist is left out."""

    paths: tuple[str, ...]

    run_as = RunAs.ROOT
    seconds = 300  # du walks whole folders, on disks that may be slow

    def __post_init__(self) -> None:
        for path in self.paths:
            checked_path(path)

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _MEASURE, "measure-paths", *self.paths)

    def parse(self, output: Output) -> Mapping[str, Extent]:
        *lines, last = output.text.splitlines() or [""]
        rows = [row for line in lines if (row := _ROW.fullmatch(line))]
        if last != "end" or len(rows) != len(lines):
            raise self.unreadable("du and stat printed something unexpected", output)
        return {row[4]: Extent(int(row[1]) * 1024, int(row[2]) * int(row[3])) for row in rows}

    def __str__(self) -> str:
        return f"the sizes of the cluster's files on {self.host}"
