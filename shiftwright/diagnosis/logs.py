"""Reading the logs of what is already failing. A log that cannot be read is empty: it only adds to a finding."""

from shiftwright.diagnosis.log_lines import deciding_line
from shiftwright.model.address import Obj
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import ContainerLog, NodeLog

__all__ = ["MOST_LOGS", "container_log", "deciding_line", "if_log_unread", "node_log"]

MOST_LOGS = 20  # that one rule reads


def container_log(cluster: Snapshot, pod: Obj, container: str, *, previous: bool = False) -> list[str]:
    lines = _read(cluster, pod, container, previous)
    return [] if isinstance(lines, Unread) else lines


def if_log_unread(cluster: Snapshot, pod: Obj, container: str, *, previous: bool = False) -> tuple[str, ...]:
    """Evidence for a finding that lacks its cause without this log. There is none if the log is only empty."""
    is_unread = isinstance(_read(cluster, pod, container, previous), Unread)
    return (f"The log of {container} could not be read",) if is_unread else ()


def node_log(cluster: Snapshot, node: str, unit: str) -> list[str]:
    """`unit` is as in `crio.service`."""
    lines = cluster.attempt(cluster.read, NodeLog(node, unit))
    return [] if isinstance(lines, Unread) else lines


def _read(cluster: Snapshot, pod: Obj, container: str, previous: bool) -> list[str] | Unread:
    return cluster.attempt(cluster.read, ContainerLog(pod["metadata"]["namespace"], name_of(pod), container, previous))
