"""Deployments, their ReplicaSets, and StatefulSets: new pods come and old ones go, one at a time."""

import math

from shiftwright.demo.controllers.pods import start_pod
from shiftwright.demo.controllers.reporting import condition, event, fingerprint, report
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import (
    Object,
    annotations_of,
    condition_of,
    dig,
    is_leaving,
    is_ready,
    labels_of,
    merged,
    name_of,
    namespace_of,
    owned_by,
    share_of,
)
from shiftwright.demo.store import Store

REVISION = "deployment.kubernetes.io/revision"
POD_REVISION = "controller-revision-hash"


def is_rolled_out(workload: Object) -> bool:
    status = workload.get("status", {})
    counts = {status.get(field, 0) for field in ("replicas", "updatedReplicas", "readyReplicas")}
    return status.get("observedGeneration") == workload["metadata"]["generation"] and counts == {_size(workload)}


def deployment(world: World, owner: Object) -> None:
    roll(world.store, owner, _newest_set(world.store, owner))


def roll(store: Store, owner: Object, new: Object) -> None:
    """Move replicas from the owner's other revisions to `new`, a ReplicaSet or a ReplicationController."""
    wanted, (surge, spared) = _size(owner), _limits(owner)
    old = [other for other in store.children(_plural(new), owner) if name_of(other) != name_of(new)]
    ready, total = (sum(_count(one, field) for one in (new, *old)) for field in ("readyReplicas", "replicas"))
    old_size = sum(map(_size, old))
    _scale(store, owner, new, min(wanted, max(_size(new), wanted + surge - old_size)))
    for one in filter(_size, old):
        if _count(one, "readyReplicas") < _size(one):
            _scale(store, owner, one, _count(one, "readyReplicas"))
        elif _count(new, "readyReplicas") + old_size > wanted - spared:
            _scale(store, owner, one, _size(one) - 1)
        break
    counts = {
        "observedGeneration": owner["metadata"]["generation"],
        "replicas": total or None,
        "updatedReplicas": _count(new, "replicas") or None,
        "readyReplicas": ready or None,
        "availableReplicas": ready or None,
        "unavailableReplicas": max(total, wanted) - ready or None,
    }
    conditions = [_availability(ready >= wanted - spared), _progress(store, owner, new, counts)]
    conditions += filter(None, [condition_of(new, "ReplicaFailure")])
    report(store, _plural(owner), owner, *conditions, **counts)


def replica_set(world: World, owner: Object) -> None:
    """Or a ReplicationController."""
    pods = [pod for pod in world.store.children("pods", owner) if not is_leaving(pod)]
    for pod in sorted(pods, key=is_ready, reverse=True)[_size(owner) :]:
        world.store.delete("pods", pod)
    if len(pods) < _size(owner) and (refusal := start_pod(world, owner, {})):
        failure = condition("ReplicaFailure", True, "FailedCreate", refusal)
        report(world.store, _plural(owner), owner, failure, **_counts(owner, pods))
    else:
        world.store.patch(_plural(owner), owner, {"status": _counts(owner, pods) | {"conditions": None}})


def stateful_set(world: World, owner: Object) -> None:
    store, revision = world.store, f"{name_of(owner)}-{fingerprint(owner['spec']['template'])}"
    pods = {name_of(pod): pod for pod in store.children("pods", owner)}
    names = [f"{name_of(owner)}-{ordinal}" for ordinal in range(_size(owner))]
    outdated = [pod for pod in pods.values() if labels_of(pod)[POD_REVISION] != revision]
    for name in names:
        if name not in pods:
            labels = {POD_REVISION: revision, "statefulset.kubernetes.io/pod-name": name}
            start_pod(world, owner, {"metadata": {"name": name, "labels": labels}} | _claimed(store, owner, name))
    settled = all(name in pods and is_ready(pods[name]) for name in names)
    for name, pod in pods.items():
        if name not in names or (pod in outdated and (not is_ready(pod) or (settled and pod is outdated[-1]))):
            store.delete("pods", pod)
    serving = labels_of(outdated[0])[POD_REVISION] if outdated else revision
    status = _counts(owner, list(pods.values())) | {
        "currentRevision": serving,
        "updateRevision": revision,
        "currentReplicas": len(outdated or pods) or None,
        "updatedReplicas": len(pods) - len(outdated) or None,
    }
    report(store, "statefulsets", owner, **status)


def _limits(owner: Object) -> tuple[int, int]:
    """How many pods a rollout may add, and how many may be unavailable."""
    wanted, strategy = _size(owner), dig(owner, "spec", "strategy", default={})
    if strategy.get("type") == "Recreate":
        return 0, wanted
    given = strategy.get("rollingUpdate") or strategy.get("rollingParams") or {}
    surge = share_of(given.get("maxSurge", "25%"), wanted, math.ceil)
    return surge, share_of(given.get("maxUnavailable", "25%"), wanted, math.floor) or int(not surge)


def _availability(enough: bool) -> Object:
    if enough:
        return condition("Available", True, "MinimumReplicasAvailable", "Deployment has minimum availability.")
    return condition("Available", False, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")


def _progress(store: Store, owner: Object, new: Object, counts: Object) -> Object:
    """The Progressing condition. Its deadline counts from the last change, and only while a rollout is under way."""
    before, subject = condition_of(owner, "Progressing"), f'{new["kind"]} "{name_of(new)}"'
    finished = condition("Progressing", True, f"New{new['kind']}Available", f"{subject} has successfully progressed.")
    if finished.items() <= before.items() and counts["replicas"] == counts["updatedReplicas"]:
        return before
    if _count(new, "readyReplicas") == (counts["replicas"] or 0) == _size(owner):
        return finished | {"lastUpdateTime": store.now()}
    if not before or any(dig(owner, "status", field) != count for field, count in counts.items()):
        said = condition("Progressing", True, f"{new['kind']}Updated", f"{subject} is progressing.")
        return said | {"lastUpdateTime": store.now()}
    deadline = owner["spec"].get("progressDeadlineSeconds", 600)
    if before["status"] == "True" and store.has_passed(deadline, since=before["lastUpdateTime"]):
        said = condition("Progressing", False, "ProgressDeadlineExceeded", f"{subject} has timed out progressing.")
        return said | {"lastUpdateTime": store.now()}
    return before


def _plural(workload: Object) -> str:
    return f"{workload['kind'].lower()}s"


def _size(workload: Object) -> int:
    return int(workload["spec"].get("replicas", 1))


def _count(workload: Object, field: str) -> int:
    return int(dig(workload, "status", field, default=0))


def _counts(owner: Object, pods: list[Object]) -> Object:
    ready = sum(map(is_ready, pods)) or None
    observed = {"observedGeneration": owner["metadata"]["generation"]}
    return observed | {"replicas": len(pods), "readyReplicas": ready, "availableReplicas": ready}


def _newest_set(store: Store, owner: Object) -> Object:
    """The ReplicaSet of the present template: a new one, or an earlier one that the template has come back to."""
    template_hash = fingerprint(owner["spec"]["template"])
    name, label = f"{name_of(owner)}-{template_hash}", {"pod-template-hash": template_hash}
    newest = store.find("replicasets", name, namespace_of(owner))
    if not newest:
        template = merged(owner["spec"]["template"], {"metadata": {"labels": label}})
        metadata = {"name": name, "namespace": namespace_of(owner), "labels": labels_of(template)}
        spec = {"replicas": 0, "selector": merged(owner["spec"]["selector"], {"matchLabels": label})}
        made = {"metadata": metadata | {"ownerReferences": owned_by(owner)}, "spec": spec | {"template": template}}
        newest = store.create("replicasets", made)
    latest = annotations_of(owner).get(REVISION, "0")
    if annotations_of(newest).get(REVISION) == latest:
        return newest
    numbered = {"metadata": {"annotations": {REVISION: str(int(latest) + 1)}}}
    store.patch("deployments", owner, numbered)
    return store.patch("replicasets", newest, numbered)


def _scale(store: Store, owner: Object, replicas: Object, size: int) -> None:
    if size != _size(replicas):
        store.patch(_plural(replicas), replicas, {"spec": {"replicas": size}})
        way = "up" if size > _size(replicas) else "down"
        kind = "replica set" if replicas["kind"] == "ReplicaSet" else "replication controller"
        message = f"Scaled {way} {kind} {name_of(replicas)} from {_size(replicas)} to {size}"
        event(store, owner, f"{owner['kind'].lower()}-controller", f"Scaling{replicas['kind']}", message)


def _claimed(store: Store, owner: Object, pod: str) -> Object:
    """Make the pod's claims where they are missing, and give the volumes that name them."""
    volumes = list(owner["spec"]["template"]["spec"].get("volumes", []))
    for template in owner["spec"].get("volumeClaimTemplates", []):
        name, namespace = f"{name_of(template)}-{pod}", namespace_of(owner)
        if not store.find("persistentvolumeclaims", name, namespace):
            metadata = {"name": name, "namespace": namespace, "labels": owner["spec"]["selector"]["matchLabels"]}
            store.create("persistentvolumeclaims", merged(template, {"metadata": metadata}))
        volumes.append({"name": name_of(template), "persistentVolumeClaim": {"claimName": name}})
    return {"spec": {"volumes": volumes or None}}
