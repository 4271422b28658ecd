"""What a ClusterVersion is doing, what it waits for, and since when."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from shiftwright.diagnosis.namespaces import readable
from shiftwright.diagnosis.upgrade.members import members
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.objects import condition, dig, holds, moment, name_of, since
from shiftwright.model.snapshot import Snapshot

_NAMES = r"([a-z0-9-]+(?:, [a-z0-9-]+)*)"
_AWAITED = re.compile(
    rf"[Cc]luster operators? {_NAMES} (?:is|are|has|have|does|do) "
    rf"|(?:waiting (?:up to \d+ minutes )?on|these operators:|operators are still updating:) {_NAMES}"
)
_PATIENCE = timedelta(minutes=40)  # after which `oc adm upgrade status` calls a degraded operator an error
_EVERY_NODE = ("machine-config", "network", "dns")  # these operators update node after node
_LONG_PATIENCE = timedelta(minutes=90)  # the cluster version operator's own, for machine-config
_WHOLE_UPGRADE = timedelta(hours=3)
_INSTALLATION = timedelta(minutes=70)  # the installer waits 30 for the bootstrap, and 40 for the operators


@dataclass(frozen=True)
class Progress:
    """An upgrade or an installation that has begun and not ended."""

    target: str
    is_installation: bool
    started: datetime | None
    awaited: tuple[str, ...]  # ClusterOperators
    moved: datetime | None  # when it was last seen to advance
    is_stalled: bool

    @property
    def name(self) -> str:
        return f"The installation of {self.target}" if self.is_installation else f"The upgrade to {self.target}"


def awaited_operators(version: Obj, *kinds: str) -> tuple[str, ...]:
    """The ClusterOperators that the messages of those conditions name as unfinished or unhealthy."""
    text = "\n".join(condition(version, kind).get("message") or "" for kind in kinds)
    return tuple(dict.fromkeys(name for lists in _AWAITED.findall(text) for name in "".join(lists).split(", ")))


def version_of(operator: Obj) -> str | None:
    versions = dig(operator, "status", "versions", default=[])
    return next((one.get("version") for one in versions if one.get("name") == "operator"), None)


def progress_of(cluster: Snapshot, version: Obj) -> Progress:
    history = dig(version, "status", "history") or [{}]
    target = dig(version, "status", "desired", "version") or history[0].get("version") or "another release"
    is_partial = history[0].get("state") == "Partial"
    started = (moment(history[0].get("startedTime")) if is_partial else None) or since(version, "Progressing")
    awaited = awaited_operators(version, "Progressing", "Failing")
    if is_installation := is_partial and not history[1:] and not holds(version, "Available"):
        moved, patience = started, _INSTALLATION
    elif started and (steps := _steps(cluster, target, awaited)):
        moved = max(started, *steps)
        patience = _PATIENCE if awaited and set(awaited).isdisjoint(_EVERY_NODE) else _LONG_PATIENCE
    else:
        moved, patience = started, _WHOLE_UPGRADE
    return Progress(target, is_installation, started, awaited, moved, bool(moved and cluster.now - moved > patience))


def _steps(cluster: Snapshot, target: str, awaited: tuple[str, ...]) -> list[datetime]:
    """When the awaited operators began, or else when the others ended. For machine-config, each master's reboot too."""
    operators = readable(cluster, resources.CLUSTER_OPERATORS)
    working = [one for one in operators if name_of(one) in awaited and holds(one, "Progressing")]
    times = [since(one, "Progressing") for one in working or operators if working or version_of(one) == target]
    if times and "machine-config" in awaited:
        times += [since(node, "Ready") for node in cluster.once(members).get("master", ()) if holds(node, "Ready")]
    return list(filter(None, times))
