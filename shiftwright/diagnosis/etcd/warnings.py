"""What etcd's members have logged in the last hour: in JSON since etcd 3.5, and as text before."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from shiftwright.diagnosis import links
from shiftwright.model.finding import Finding, Impact, Severity, declare
from shiftwright.model.objects import moment
from shiftwright.text import count, some

SLOW_DISK = declare("etcd-slow-disk", "etcd logged three or more writes to disk of over a second, in the last hour.")
SLOW = declare("etcd-slow", "etcd logged ten or more requests of over a second or late heartbeats, in the last hour.")
CLOCK_DRIFT = declare("etcd-clock-drift", "etcd logs that its members' clocks differ by more than a second.")

_RECENT = timedelta(hours=1)
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d")
_SECONDS = r"(?:(\d+)m)?(\d+(?:\.\d+)?)s"  # a Go duration of a second or more
_SYNC = re.compile(rf'(?:"slow fdatasync","took":"|wal: sync duration of ){_SECONDS}')
_REQUEST = re.compile(rf'(?:request took too long","took":"|took too long \(){_SECONDS}|send out heartbeat on time')
_DRIFT = re.compile(rf'(?:"clock-drift":"|clock difference against peer \w+ is too high \[){_SECONDS}')
_ALARM = re.compile(r"database space exceeded|alarm (?:NOSPACE )?(?:raised|disarmed)")


@dataclass(frozen=True)
class _Warning:
    node: str
    at: datetime
    seconds: float


def log_findings(logs: Mapping[str, Sequence[str]], now: datetime) -> Iterator[Finding]:
    """`logs` are by node."""
    if len(syncs := _logged(logs, _SYNC, now)) >= 3:
        summary = "etcd's disk is too slow on {nodes}: a write (fdatasync) took up to {longest}, and should take 10 ms"
        fix = "Give these nodes faster disks (SSD, more IOPS), or move whatever shares their storage. "
        fix += "Restarting etcd or the operators does not help."
        finding = _filled(Finding(SLOW_DISK, Severity.ERROR, "etcd", summary, fix=fix), syncs)
        yield replace(finding, about=links.ETCD, impact=Impact.CLUSTER)
    elif len(requests := _logged(logs, _REQUEST, now)) >= 10:
        summary = "etcd is slow on {nodes}: requests take over a second, or heartbeats are late"
        fix = "Its log does not say why. Look at the disk latency and the CPU of these nodes, and the network between."
        finding = _filled(Finding(SLOW, Severity.WARNING, "etcd", summary, fix=fix), requests)
        yield replace(finding, breaks=(links.ETCD,), impact=Impact.CLUSTER)
    if len(drifts := _logged(logs, _DRIFT, now)) >= 3:
        summary = "The clocks of etcd's members differ by up to {longest}, as seen from {nodes}"
        fix = "See which control-plane node has lost its time source. On each: chronyc tracking"
        yield _filled(Finding(CLOCK_DRIFT, Severity.WARNING, "etcd", summary, fix=fix), drifts)


def logs_no_space(lines: Sequence[str], now: datetime) -> bool:
    last = next(filter(_ALARM.search, reversed(lines)), "")
    return bool(_recent(last, now)) and "disarmed" not in last and "CORRUPT" not in last


def _logged(logs: Mapping[str, Sequence[str]], pattern: re.Pattern[str], now: datetime) -> list[_Warning]:
    return [
        _Warning(node, at, 60 * int(found[1] or 0) + float(found[2] or 0))
        for node, lines in logs.items()
        for line in lines
        if (found := pattern.search(line)) and (at := _recent(line, now))
    ]


def _recent(line: str, now: datetime) -> datetime | None:
    at = moment(found[0]) if (found := _TIME.search(line)) else None
    return at if at and now - at < _RECENT else None


def _filled(finding: Finding, warnings: list[_Warning]) -> Finding:
    nodes, longest = some(dict.fromkeys(one.node for one in warnings)), max(one.seconds for one in warnings)
    times = sorted(one.at for one in warnings)
    evidence = (f"Its logs have {count(len(warnings), 'such warning')}, the last at {times[-1]:%H:%M} UTC",)
    summary = finding.summary.format(nodes=nodes, longest=f"{longest:.1f} s")
    return replace(finding, summary=summary, evidence=evidence, since=times[0])
