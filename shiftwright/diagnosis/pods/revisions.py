"""A Deployment's revisions: what its last rollout changed, and which one to go back to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from shiftwright.diagnosis.namespaces import is_platform
from shiftwright.diagnosis.pods.probes import PROBE_FIELDS
from shiftwright.diagnosis.pods.workloads import about, is_older, workload_of
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Remedy
from shiftwright.model.needs import read
from shiftwright.model.objects import annotations_of, controller_of, dig, moment, name_of
from shiftwright.model.resources import DEPLOYMENTS, REPLICA_SETS
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import some

REVISIONS = (
    read(DEPLOYMENTS, "status.{replicas,updatedReplicas}", verbs=["get"]),
    read(
        REPLICA_SETS,
        "spec.template",
        *(f"spec.template.{field}" for field in PROBE_FIELDS),
        "status.availableReplicas",
        verbs=["list"],
    ),
)
_RECENT = timedelta(days=1)
_WITHOUT_VALUES = ("env", "args", "command", "httpHeaders", "lifecycle", "volumeAttributes", "options")  # may be secret


def revision_of(replica_set: Obj) -> int:
    text = annotations_of(replica_set).get("deployment.kubernetes.io/revision", "")
    return int(text) if text.isdecimal() else 0


def revisions_in(cluster: Snapshot, namespace: str) -> dict[str, list[Obj]]:
    """The ReplicaSets of each Deployment, by its name, newest first."""
    found: dict[str, list[Obj]] = {}
    for one in sorted(cluster.all(Address(REPLICA_SETS, namespace)), key=revision_of, reverse=True):
        if (owner := controller_of(one)) and owner.get("kind") == "Deployment":
            found.setdefault(owner["name"], []).append(one)
    return found


def is_serving(replica_set: Obj) -> bool:
    return bool(dig(replica_set, "status", "availableReplicas"))


def way_back(revisions: Sequence[Obj]) -> Obj | None:
    """The newest earlier revision whose pods still serve, or else the one before the newest."""
    return next(filter(is_serving, revisions[1:]), next(iter(revisions[1:]), None))


def template_changes(old: Obj, new: Obj) -> list[str]:
    """How the pod specs of two ReplicaSets differ. A field that may hold a secret is only named."""
    was, now = (dig(one, "spec", "template", "spec", default={}) for one in (old, new))
    return list(_differences(was, now, ()))


def _differences(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[str]:
    if old == new:
        return
    was, now = _by_key(old), _by_key(new)
    name = ".".join(path).removeprefix("containers.")
    is_hidden = any(key in _WITHOUT_VALUES for key in path)
    if was is not None and now is not None and "env" not in path[:-1]:
        for key in dict.fromkeys([*now, *was]):
            yield from _differences(was.get(key), now.get(key), (*path, key))
    elif is_hidden or isinstance(old, dict | list) or isinstance(new, dict | list):
        yield f"{name} {'added' if old is None else 'removed' if new is None else 'changed'}"
    else:
        yield f"{name} {'(unset)' if old is None else old} -> {'(unset)' if new is None else new}"


def _by_key(value: Any) -> dict[str, Any] | None:
    """A map, or a list of named items by their names, with whatever fields are at hand."""
    if value is None or isinstance(value, dict):
        return dict((value or {}).items())
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        items = [dict(item.items()) for item in value]
        return {item.pop("name"): item for item in items} if all("name" in item for item in items) else None
    return None


def _is_long_rolled_out(cluster: Snapshot, deployment: Ref, pods: Sequence[Obj]) -> bool:
    """Whether no rollout can be the cause. In a wide outage, that spares a list of every ReplicaSet."""
    if not any(is_older(cluster, pod["metadata"].get("creationTimestamp"), _RECENT) for pod in pods):
        return False
    status = dig(cluster.attempt(cluster.get, Address(DEPLOYMENTS, deployment.namespace, deployment.name)), "status")
    return bool(dig(status, "replicas")) and status["replicas"] == status.get("updatedReplicas")


def with_rollout(cluster: Snapshot, finding: Finding, pods: Sequence[Obj], *fields: str) -> Finding:
    """Add the rollout that brought all the pods, and offer to undo it. With `fields`, only if it changed one."""
    workload, owners = about(pods), {dig(controller_of(pod), "name") for pod in pods}
    if workload.kind != "Deployment" or len(owners) > 1 or len(set(map(workload_of, pods))) > 1:
        return finding
    if _is_long_rolled_out(cluster, workload, pods):
        return finding
    everyones = cluster.attempt(cluster.once, revisions_in, workload.namespace)
    revisions = [] if isinstance(everyones, Unread) else everyones.get(workload.name, [])
    if not (old := way_back(revisions)) or name_of(new := revisions[0]) not in owners:
        return finding
    stamp, changes = new["metadata"].get("creationTimestamp"), template_changes(old, new)
    if not changes or (is_older(cluster, stamp, _RECENT) and not is_serving(old)):
        return finding
    if fields and not any(field in change for field in fields for change in changes):
        return finding
    when = f", made at {made:%Y-%m-%d %H:%M} UTC," if (made := moment(stamp)) else ""
    line = f"Revision {revision_of(new)}{when} differs from revision {revision_of(old)}: {some(changes, 5)}"
    finding = replace(finding, evidence=(line, *finding.evidence))
    if is_platform(workload.namespace) or finding.remedy:
        return finding
    words = f"Or go back to revision {revision_of(old)}" + (", whose pods still serve" if is_serving(old) else "")
    return finding.offering(words, Remedy.of("rollback-deployment", deployment=workload, revision=revision_of(old)))
