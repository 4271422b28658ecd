"""Where saved archives keep logs, and the end of each. A log is never held whole."""

import gzip
import re
import zlib
from collections import deque
from typing import IO

from shiftwright.cluster.saved.archives import CHUNK, MAX_MEMBER
from shiftwright.model.sources import LOG_LINES, ContainerLog, NodeLog

ANY_HOST = ""  # as the node of a journal that holds the lines of several

_END = 2**17  # bytes
_LONGEST_LINE = 2**13
_MOST_HOSTS = 32
_CONTAINER_LOGS = [
    re.compile(rf"(?:^|/){pattern}\.log$")
    for pattern in (
        r"namespaces/([^/]+)/pods/([^/]+)/([^/]+)/\3/logs/(current|previous)(?:\.insecure)?",
        r"config/pod/([^/]+)/logs/([^/]+)/([^/]+)_(current|previous)",  # this and the next: Insights
        r"conditional/namespaces/([^/]+)/pods/([^/]+)/containers/([^/]+)/logs-?(previous|)/last-\d+-lines",
    )
]
_MASTERS_JOURNAL = re.compile(r"(?:^|/)host_service_logs/masters/([^/]+)_service\.log$")
_KUBELET_JOURNAL = re.compile(r"(?:^|/)(?:nodes/([^/]+)/\1_logs_kubelet\.gz|config/node/logs/([^/]+)\.log)$")
_HOST = re.compile(rb"\w{3} [ \d]\d [\d:.]+ (\S+) ")


def log_in(name: str) -> ContainerLog | NodeLog | None:
    """The log that a file of this name holds."""
    if not name.endswith((".log", "_kubelet.gz")):
        return None
    if found := next(filter(None, (pattern.search(name) for pattern in _CONTAINER_LOGS)), None):
        return ContainerLog(found[1], found[2], found[3], found[4] == "previous")
    if found := _MASTERS_JOURNAL.search(name):
        return NodeLog(ANY_HOST, f"{found[1]}.service")
    if found := _KUBELET_JOURNAL.search(name):
        return NodeLog(found[1] or found[2], "kubelet.service")
    return None


def is_second_try(name: str) -> bool:
    """When a log fails, `oc` leaves its file empty or cut short, and asks again without verifying the kubelet."""
    return name.endswith(".insecure.log")


def end_of(name: str, opened: IO[bytes]) -> bytes:
    """The last lines of the log, or of each host in it. There are none of a damaged one."""
    if _MASTERS_JOURNAL.search(name):
        return _last_of_each_host(opened)
    try:
        return _last(gzip.GzipFile(fileobj=opened) if name.endswith(".gz") else opened)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return b""


def host_of(line: str) -> str | None:
    return found[1].decode() if (found := _HOST.match(line.encode())) else None


def _last(opened: IO[bytes] | gzip.GzipFile) -> bytes:
    end, size = b"", 0
    while chunk := opened.read(CHUNK):
        end = (end + chunk)[-_END:]
        if (size := size + len(chunk)) > MAX_MEMBER:
            return b""
    lines = end.splitlines()
    # A line without its beginning may hold a secret without the name by which it is recognised.
    return b"\n".join(lines[size > _END :][-LOG_LINES:])


def _last_of_each_host(opened: IO[bytes]) -> bytes:
    hosts: dict[bytes, deque[bytes]] = {}
    while line := opened.readline(_LONGEST_LINE):
        if (found := _HOST.match(line)) and (found[1] in hosts or len(hosts) < _MOST_HOSTS):
            if found[1] not in hosts:
                hosts[found[1]] = deque(maxlen=LOG_LINES)
            hosts[found[1]].append(line)
    return b"\n".join(line.rstrip() for lines in hosts.values() for line in lines)
