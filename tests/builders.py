"""Nodes, pods and operators as their controllers would leave them."""

from datetime import UTC, datetime, timedelta

from tests.lab.openshift import set_status

LONG_AGO = "2020-01-01T00:00:00Z"
UNREACHABLE = {"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}
_OWN_KIND = {"labelSelector": {"matchLabels": {"app": "web"}}, "topologyKey": "kubernetes.io/hostname"}
APART = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [_OWN_KIND]}}


def ago(**span):
    return f"{datetime.now(UTC) - timedelta(**span):%Y-%m-%dT%H:%M:%SZ}"


def said(kind, status, message="", reason="Said"):
    return {"type": kind, "status": str(status), "reason": reason, "message": message, "lastTransitionTime": LONG_AGO}


def node(name, *conditions, ready=True, labels=None, taints=()):
    room = {"cpu": "4", "memory": "8Gi", "pods": "110"}
    state = said("Ready", True) if ready else said("Ready", "Unknown", "Kubelet stopped posting node status.")
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, **(labels or {})}},
        "spec": {"taints": [*taints, *([] if ready else [UNREACHABLE])]},
        "status": {"capacity": room, "allocatable": room, "conditions": [state, *conditions]},
    }


def namespace(name):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def account(namespace):
    return {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": namespace}}


def pod(name, status, *, of=None, namespace="shop", image="images.example/web:1", cpu="10m", **spec):
    """`of` names its StatefulSet."""
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": of, "uid": f"uid-{of}", "controller": True}
    container = {"name": "main", "image": image, "resources": {"requests": {"cpu": cpu}}}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": namespace, "ownerReferences": [owner] if of else []},
        "spec": {"containers": [container], **spec},
        "status": status,
    }


def replica(deployment, revision, suffix, status, **given):
    made = pod(f"{deployment}-{revision}-{suffix}", status, of=f"{deployment}-{revision}", **given)
    made["metadata"]["ownerReferences"][0]["kind"] = "ReplicaSet"
    made["metadata"]["labels"] = {"app": "web", "pod-template-hash": revision}
    return made


def _reported(state, ready=False, **more):
    container = {"name": "main", "image": "any", "imageID": "", "ready": ready, "restartCount": 0, "state": state}
    conditions = [said("PodScheduled", True), said("Ready", ready)]
    return {"phase": "Running", "conditions": conditions, "containerStatuses": [container | more]}


def running():
    return _reported({"running": {"startedAt": LONG_AGO}}, ready=True)


def waiting(reason, message=""):
    return _reported({"waiting": {"reason": reason, "message": message}}) | {"phase": "Pending"}


def crashing(reason="Error"):
    ended = {"terminated": {"exitCode": 137, "reason": reason, "finishedAt": ago(minutes=1)}}
    return _reported({"waiting": {"reason": "CrashLoopBackOff"}}, restartCount=9, lastState=ended)


def unschedulable():
    return {"phase": "Pending", "conditions": [said("PodScheduled", False, "0/2 nodes are available", "Unschedulable")]}


def operator(name, *conditions):
    metadata, status = {"name": name}, {"conditions": list(conditions or [said("Available", True)])}
    typed = {"apiVersion": "config.openshift.io/v1", "kind": "ClusterOperator"}
    return typed | {"metadata": metadata, "spec": {}, "status": status}


def failed_create(owner):
    """What its controller says when a quota refuses a pod."""
    name, uid = owner["metadata"]["name"], owner["metadata"]["uid"]
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": f"{name}.1", "namespace": "shop"},
        "involvedObject": {"kind": owner["kind"], "namespace": "shop", "name": name, "uid": uid},
        "reason": "FailedCreate",
        "message": f'Error creating: pods "{name}-x" is forbidden: exceeded quota: room',
    }


def put(plane, *objects):
    """Create them, and report their status as a kubelet or an operator would."""
    plane.create(*objects)
    for obj in objects:
        if obj["kind"] != "Node" and "status" in obj:
            metadata = obj["metadata"]
            set_status(plane, obj["kind"], metadata["name"], obj["status"], metadata.get("namespace", "default"))


def tree(findings):
    """The ids in a JSON answer: each alone, or paired with those of its consequences."""
    return [(one["id"], tree(one["consequences"])) if one.get("consequences") else one["id"] for one in findings]


def alarms(findings):
    """The id and severity of each top error and warning."""
    return [(one["id"], one["severity"]) for one in findings if one["severity"] in ("error", "warning")]
