"""The masters' static pods, their guard pods, and what their operators report."""

from dataclasses import dataclass

from shiftwright.demo.controllers.reporting import condition, fingerprint, report
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, condition_of, dig, holds, labels_of, name_of
from shiftwright.demo.store import Store

MASTER = "node-role.kubernetes.io/master"
REVISION = 8


@dataclass(frozen=True)
class Operand:
    prefix: str  # of its pods' names
    labels: dict[str, str]
    cpu: str
    memory: str
    probe: tuple[str, int]
    seconds_before_degraded: int = 120


OPERANDS = {
    "etcd": Operand("etcd", {"app": "etcd", "k8s-app": "etcd", "etcd": "true"}, "300m", "600Mi", ("readyz", 9980), 300),
    "kube-apiserver": Operand(
        "kube-apiserver", {"app": "openshift-kube-apiserver", "apiserver": "true"}, "265m", "1Gi", ("readyz", 6443)
    ),
    "kube-controller-manager": Operand(
        "kube-controller-manager",
        {"app": "kube-controller-manager", "kube-controller-manager": "true"},
        "60m",
        "200Mi",
        ("healthz", 10257),
    ),
    "kube-scheduler": Operand(
        "openshift-kube-scheduler",
        {"app": "openshift-kube-scheduler", "scheduler": "true"},
        "15m",
        "50Mi",
        ("healthz", 10259),
    ),
}


def operate(world: World, operator: Object) -> None:
    """Keep one ClusterOperator's pods on the masters, and report on them."""
    store, name = world.store, name_of(operator)
    if name not in OPERANDS or not (masters := [node for node in store.all("nodes") if MASTER in labels_of(node)]):
        return
    for node in masters:
        _keep_pods(store, name, node)
    at_revision = f"{len(masters)} nodes are at revision {REVISION}"
    conditions = [
        _masters_ready(masters),
        condition("StaticPodsAvailable", True, "", f"{len(masters)} nodes are active; {at_revision}"),
        condition("NodeInstallerProgressing", False, "AllNodesAtLatestRevision", at_revision),
    ]
    # Of these operators' own resources only Etcd is served. For the others, a master's Ready condition gives the time.
    if name == "etcd" and (etcd := store.find("etcds", "cluster")):
        statuses = [{"nodeName": name_of(node), "currentRevision": REVISION} for node in masters]
        conditions += _members([name_of(node) for node in masters], world.down)
        etcd = report(store, "etcds", etcd, *conditions, latestAvailableRevision=REVISION, nodeStatuses=statuses)
        conditions = etcd["status"]["conditions"]
    patience = OPERANDS[name].seconds_before_degraded
    unions = [
        _union(store, "Degraded", False, conditions, patience),
        _union(store, "Progressing", False, conditions),
        _union(store, "Available", True, conditions),
    ]
    report(store, "clusteroperators", operator, *unions)


def authentication(world: World, operator: Object) -> None:
    """Its operator counts the OAuth server's pods."""
    store, name, namespace = world.store, "oauth-openshift", "openshift-authentication"
    if name_of(operator) != "authentication" or not (servers := store.find("deployments", name, namespace)):
        return
    wanted, degraded = servers["spec"]["replicas"], condition("Degraded", False, "AsExpected")
    if (lacking := wanted - dig(servers, "status", "availableReplicas", default=0)) > 0:
        pods = store.all("pods", namespace)
        began = min(
            (pod["metadata"]["creationTimestamp"] for pod in pods if not holds(pod, "Ready")), default=store.now()
        )
        said = f"{lacking} of {wanted} requested instances are unavailable for {name}.{namespace} ()"
        part = condition("OAuthServerDeploymentDegraded", True, "UnavailablePod", said)
        degraded = _union(store, "Degraded", False, [part | {"lastTransitionTime": began}], 120)
    others = (condition_of(operator, kind) for kind in ("Available", "Progressing"))
    report(store, "clusteroperators", operator, *others, degraded)


def _keep_pods(store: Store, operator: str, node: Object) -> None:
    """Make the mirror pod and the guard pod where they are missing.

    A cordon does not remove a guard pod. It only keeps the operator from making one again after a drain.
    """
    namespace, prefix = f"openshift-{operator}", OPERANDS[operator].prefix
    mirror = store.find("pods", f"{prefix}-{name_of(node)}", namespace)
    if not mirror and holds(node, "Ready"):
        store.create("pods", _mirror_pod(operator, node))
    guarded = store.find("pods", f"{prefix}-guard-{name_of(node)}", namespace)
    if (address := dig(mirror, "status", "podIP")) and not guarded and not dig(node, "spec", "unschedulable"):
        store.create("pods", _guard_pod(operator, node, address))


def _mirror_pod(operator: str, node: Object) -> Object:
    operand, digest = OPERANDS[operator], fingerprint([operator, name_of(node)])
    config = {"hash": digest, "mirror": digest, "source": "file"}
    owner = {"apiVersion": "v1", "kind": "Node", "name": name_of(node), "uid": node["metadata"]["uid"]}
    metadata = {
        "name": f"{operand.prefix}-{name_of(node)}",
        "namespace": f"openshift-{operator}",
        "labels": operand.labels | {"revision": str(REVISION)},
        "annotations": {f"kubernetes.io/config.{key}": value for key, value in config.items()},
        "ownerReferences": [owner | {"controller": True}],
    }
    requests = {"cpu": operand.cpu, "memory": operand.memory}
    spec = {
        "nodeName": name_of(node),
        "hostNetwork": True,
        "priorityClassName": "system-node-critical",
        "tolerations": [{"operator": "Exists"}],
        "containers": [
            {"name": operator, "image": f"images.example/{operator}:4.20", "resources": {"requests": requests}}
        ],
    }
    return {"metadata": metadata, "spec": spec, "status": {"phase": "Pending"}}


def _guard_pod(operator: str, node: Object, address: str) -> Object:
    """A pod with no owner, whose readiness probe asks the static pod beside it."""
    operand = OPERANDS[operator]
    path, port = operand.probe
    container = {
        "name": "guard",
        "image": f"images.example/{operator}-operator:4.20",
        "resources": {"requests": {"cpu": "10m", "memory": "5Mi"}},
        "readinessProbe": {"httpGet": {"host": address, "path": path, "port": port, "scheme": "HTTPS"}},
    }
    spec = {
        "nodeName": name_of(node),
        "priorityClassName": "system-cluster-critical",
        "serviceAccountName": "default",
        "terminationGracePeriodSeconds": 3,
        "tolerations": [{"operator": "Exists"}],
        "containers": [container],
    }
    metadata = {"name": f"{operand.prefix}-guard-{name_of(node)}", "namespace": f"openshift-{operator}"}
    return {"metadata": metadata | {"labels": {"app": "guard"}}, "spec": spec, "status": {"phase": "Pending"}}


def _masters_ready(masters: list[Object]) -> Object:
    unready = [(name_of(node), condition_of(node, "Ready")) for node in masters if not holds(node, "Ready")]
    if not unready:
        return condition("NodeControllerDegraded", False, "MasterNodesReady", "All master nodes are ready")
    listed = ", ".join(
        f'node "{name}" not ready since {ready["lastTransitionTime"].replace("T", " ").rstrip("Z")} +0000 UTC '
        f"because {ready['reason']} ({ready['message']})"
        for name, ready in unready
    )
    said = condition("NodeControllerDegraded", True, "MasterNodesReady", f"The master nodes not ready: {listed}")
    return said | {"lastTransitionTime": min(ready["lastTransitionTime"] for _, ready in unready)}


def _members(members: list[str], down: set[str]) -> list[Object]:
    """A member runs for as long as its host does, with or without a kubelet."""
    unhealthy = [f"{name} is unhealthy" for name in members if name in down]
    healthy = len(members) - len(unhealthy)
    counted = f"{healthy} of {len(members)}" if unhealthy else str(healthy)
    message, quorate = ", ".join([f"{counted} members are available", *unhealthy]), healthy > len(members) // 2
    degraded = ("UnhealthyMembers", message) if unhealthy else ("AsExpected", "No unhealthy members found")
    return [
        condition("EtcdMembersDegraded", bool(unhealthy), *degraded),
        condition("EtcdMembersProgressing", False, "AsExpected", "No unstarted etcd members found"),
        condition("EtcdMembersAvailable", quorate, "EtcdQuorate" if quorate else "NoQuorum", message),
    ]


def _union(store: Store, kind: str, normal: bool, conditions: list[Object], patience: int = 0) -> Object:
    """Sum up the conditions whose type ends in `kind`. For `patience` seconds a bad one shows only in the message."""
    parts = [one for one in conditions if one["type"].endswith(kind)]
    bad = sorted((one for one in parts if one["status"] != str(normal)), key=lambda one: str(one["type"]))
    is_bad = any(store.has_passed(patience, since=one["lastTransitionTime"]) for one in bad)
    message = "\n".join(f"{one['type']}: {one['message']}" for one in (bad if is_bad else parts))
    reason = "::".join(f"{one['type'].removesuffix(kind)}_{one['reason']}" for one in bad) if is_bad else "AsExpected"
    return condition(kind, normal != is_bad, reason, message)
