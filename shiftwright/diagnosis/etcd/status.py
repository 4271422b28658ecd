"""What etcdctl printed for a must-gather: the members' health, their alarms, and the size of their databases."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from shiftwright.diagnosis import links
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Impact, Severity, declare
from shiftwright.model.objects import dig
from shiftwright.text import size

NO_SPACE = declare("etcd-no-space", "etcd has raised the alarm NOSPACE, and refuses writes.")
LOW_SPACE = declare("etcd-low-space", "etcd's database has 75% of its quota. From 95% it is an error.")
CORRUPT = declare("etcd-corrupt", "etcd has raised the alarm CORRUPT: a member's data differs from the others'.")

_ALARMS = {1: "NOSPACE", 2: "CORRUPT"}  # AlarmType in etcd's rpc.proto
_USUAL_QUOTA_GIB = 8
_LOW, _NEARLY_FULL = 0.75, 0.95
_DEFRAGMENT = (
    "In the etcdctl container of an etcd pod, run etcdctl defrag for one member at a time, the leader last. "
    "A member does not answer meanwhile."
)
_FIND_THE_MANY = "Find the kind of object that fills it, such as Events or Secrets, and what creates them."


class EtcdStatus:
    """Any file may be absent, or hold an error in place of its list."""

    def __init__(self, info: Obj) -> None:
        members = _entries(dig(info, "member_list", "members"))
        self._names = {url: one.get("name") for one in members for url in one.get("clientURLs") or ()}
        self._statuses = _entries(info.get("endpoint_status"))
        # OpenShift 4.8 also lists a socket of each member, which etcdctl never reaches.
        health = [one for one in _entries(info.get("endpoint_health")) if str(one.get("endpoint")).startswith("http")]
        errors = " ".join(str(dig(one, "Status", "errors", default="")) for one in self._statuses)
        raised = (one.get("alarm") for one in _entries(dig(info, "alarm_list", "alarms")))
        self.alarms = {*(_ALARMS.get(one, one) for one in raised if one), *re.findall(r"alarm:(\w+)", errors)}
        self.members = sum(not one.get("isLearner") for one in members) or len(health)
        # While an alarm is raised, etcdctl calls every member unhealthy.
        self.unhealthy = {
            (name := self._name(one["endpoint"])): f"etcdctl says that {name} is unhealthy: {one.get('error')}"
            for one in health
            if one.get("health") is False and "Active Alarm" not in str(one.get("error"))
        }

    def findings(self, quota_gib: int | None) -> Iterator[Finding]:
        if "CORRUPT" in self.alarms:
            summary = "etcd has raised the alarm CORRUPT, and refuses writes: a member's data differs from the others'"
            fix = "Do not disarm the alarm. Find the member with etcdctl alarm list, and replace that one."
            yield Finding(CORRUPT, Severity.ERROR, "etcd", summary, fix=fix, about=links.ETCD, impact=Impact.CLUSTER)
        largest = max(self._statuses, key=lambda one: dig(one, "Status", "dbSize", default=0), default={})
        length, used = (dig(largest, "Status", key, default=0) for key in ("dbSize", "dbSizeInUse"))
        quota = dig(largest, "Status", "dbSizeQuota") or (quota_gib or _USUAL_QUOTA_GIB) * 2**30
        sizes = f"database of {self._name(largest.get('Endpoint'))} has {size(length)}, of a quota of {size(quota)}"
        in_use = (f"{size(used)} of it is in use. Defragmenting frees only the rest.",) if used else ()
        if "NOSPACE" in self.alarms:
            yield no_space(*([f"The {sizes}"] if length else []), *in_use)
        elif length >= _LOW * quota:
            summary = f"etcd is running out of space: the {sizes}"
            fix = _DEFRAGMENT if used and used < _LOW * length else _FIND_THE_MANY
            finding = Finding(LOW_SPACE, Severity.WARNING, "etcd", summary, in_use, fix, impact=Impact.CLUSTER)
            yield replace(finding, severity=Severity.ERROR) if length >= _NEARLY_FULL * quota else finding

    def is_named(self, member: str) -> bool:
        """Whether it is a member's name. Without the list of members, only their addresses are known."""
        return member in self._names.values()

    def _name(self, endpoint: object) -> str:
        return str(self._names.get(endpoint) or endpoint)


def no_space(*evidence: str) -> Finding:
    summary = "etcd's database has reached its quota (alarm NOSPACE), so the cluster refuses every write"
    fix = f"{_DEFRAGMENT} Once each is below the quota: etcdctl alarm disarm\n{_FIND_THE_MANY}"
    return Finding(NO_SPACE, Severity.ERROR, "etcd", summary, evidence, fix, about=links.ETCD, impact=Impact.CLUSTER)


def _entries(value: Any) -> list[Obj]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []
