"""Which pool a node is in, and how far its update is. Mirrors the machine-config operator's node controller."""

import re
from datetime import datetime, timedelta

from shiftwright.diagnosis.namespaces import readable
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.needs import watch
from shiftwright.model.objects import annotations_of, condition, dig, holds, labels_of, moment, name_of, since
from shiftwright.model.selectors import selects
from shiftwright.model.snapshot import Snapshot

POOLS = watch(resources.POOLS, "spec", "status")
LONGEST_REBOOT = timedelta(minutes=20)
LONGEST_DRAIN = timedelta(hours=1)  # after which the daemon marks the node Degraded
SLOW_DRAIN = timedelta(minutes=10)  # the drain controller's DrainRequeueFailingThreshold

_REPORT = re.compile(r'Node (\S+) is reporting: "((?:[^"\\]|\\.)*)')
_DRAIN_FAILED = re.compile(r"failed to drain node|attempting to drain node|error when (evicting|waiting for) pod")


def noted(node: Obj, key: str) -> str:
    """One of the annotations that the operator keeps on a node."""
    return annotations_of(node).get(f"machineconfiguration.openshift.io/{key}") or ""


def pools_of(node: Obj, pools: list[Obj]) -> list[str]:
    """The pool that updates the node: master, else a custom one, else worker. With several, none of them does."""
    if labels_of(node).get("kubernetes.io/os") == "windows":
        return []
    selectors = {name_of(pool): dig(pool, "spec", "nodeSelector", default={}) for pool in pools}
    names = [name for name, its in selectors.items() if any(its.values()) and selects(its, labels_of(node))]
    custom = [name for name in names if name not in ("master", "worker")]
    return ["master"] if "master" in names and not custom[1:] else custom or names


def members(cluster: Snapshot) -> dict[str, list[Obj]]:
    """The nodes of each pool, in the order of their update: by zone, those with none last, and the oldest first."""

    def turn(node: Obj) -> tuple[bool, str, str]:
        zone = labels_of(node).get(resources.ZONE_LABELS[0])
        return zone is None, zone or "", dig(node, "metadata", "creationTimestamp", default="")

    pools = readable(cluster, resources.POOLS)
    found: dict[str, list[Obj]] = {name_of(pool): [] for pool in pools}
    for node in sorted(readable(cluster, "nodes"), key=turn):
        if len(names := pools_of(node, pools)) == 1:
            found[names[0]].append(node)
    return found


def max_unavailable(pool: Obj, size: int) -> int:
    """How many nodes the pool takes out at once. A percentage is rounded down, and 0 means 1."""
    given = re.fullmatch(r"(\d+)(%?)", str(dig(pool, "spec", "maxUnavailable", default=1)))
    if not given or name_of(pool) == "arbiter":
        return 1
    return max(1, int(given[1]) * size // 100 if given[2] else int(given[1]))


def why_unavailable(node: Obj) -> str:
    """What makes a node count against maxUnavailable, apart from its own update. Empty if nothing does."""
    if condition(node, "Ready") and not holds(node, "Ready"):
        return "NotReady"
    if pressure := next((kind for kind in ("DiskPressure", "NetworkUnavailable") if holds(node, kind)), None):
        return f"reporting {pressure}"
    return "cordoned" if dig(node, "spec", "unschedulable") else ""


def is_failing(node: Obj) -> bool:
    return noted(node, "state") in ("Degraded", "Unreconcilable")


def is_updating(node: Obj) -> bool:
    differs = any(noted(node, f"current{what}") != noted(node, f"desired{what}") for what in ("Config", "Image"))
    return not is_failing(node) and (differs or noted(node, "state") in ("Working", "Rebooting"))


def is_draining(node: Obj) -> bool:
    wanted = noted(node, "desiredDrain")
    return wanted.startswith("drain-") and wanted != noted(node, "lastAppliedDrain")


def cordoned_at(node: Obj) -> datetime | None:
    taints = dig(node, "spec", "taints", default=[])
    return next(
        (moment(t.get("timeAdded")) for t in taints if t.get("key") == "node.kubernetes.io/unschedulable"), None
    )


def is_on_time(node: Obj, now: datetime) -> bool:
    """Whether an updating node is where it should be. One that is lost before its drain has ended is not rebooting."""
    cordoned, changed = cordoned_at(node), since(node, "Ready")
    if not holds(node, "Ready"):
        return not is_draining(node) and changed is not None and now - changed <= LONGEST_REBOOT
    return cordoned is None or now - max(cordoned, changed or cordoned) <= LONGEST_DRAIN


def failures(cluster: Snapshot) -> dict[str, str]:
    """What the daemon of each failing node reports. For a node that cannot be read, its pool tells."""
    nodes, found = {name_of(node): node for node in readable(cluster, "nodes")}, {}
    for pool in readable(cluster, resources.POOLS):
        if holds(pool, "NodeDegraded"):
            for name, quoted in _REPORT.findall(condition(pool, "NodeDegraded").get("message") or ""):
                if name not in nodes or is_failing(nodes[name]) or not noted(nodes[name], "state"):
                    found[name] = re.sub(r"\\(.)", r"\1", quoted.replace("\\n", " "))
    for name, node in nodes.items():
        if is_failing(node):
            found[name] = noted(node, "reason") or found.get(name, "")
    return found


def is_drain_failure(reason: str) -> bool:
    return bool(_DRAIN_FAILED.search(reason))
