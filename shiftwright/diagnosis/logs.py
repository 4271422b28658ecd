"""Reading the logs of what is already failing. A log that cannot be read is empty: it only adds to a finding."""

from collections.abc import Sequence

from shiftwright.diagnosis.units.last_start import is_error, quoted
from shiftwright.model.address import Obj
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import ContainerLog, NodeLog

MOST_LOGS = 20  # that one rule reads


def container_log(cluster: Snapshot, pod: Obj, container: str, *, previous: bool = False) -> list[str]:
    lines = cluster.attempt(cluster.read, ContainerLog(pod["metadata"]["namespace"], name_of(pod), container, previous))
    return [] if isinstance(lines, Unread) else lines


def node_log(cluster: Snapshot, node: str, unit: str) -> list[str]:
    """`unit` is as in `crio.service`."""
    lines = cluster.attempt(cluster.read, NodeLog(node, unit))
    return [] if isinstance(lines, Unread) else lines


def deciding_line(lines: Sequence[str]) -> str | None:
    """The line that says why a program ended, without its prefixes and short enough to quote."""
    return next((quoted(line) for line in reversed(lines) if is_error(line)), None)
