"""The masters of OpenShift 4, with the pods and budgets that library-go's static pod operators keep on them."""

from tests.lab.machine_api import node

MASTER = {"node-role.kubernetes.io/master": "", "node-role.kubernetes.io/control-plane": ""}
ETCD = "openshift-etcd"


def master(name, **state):
    return node(name, MASTER, **state)


def namespace(name):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def pod(namespace, name, on, labels=None, *, ready=True, **metadata):
    """Running, with no owner unless `metadata` gives one."""
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": str(ready)}]}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": namespace, "labels": labels or {}, **metadata},
        "spec": {"nodeName": on, "containers": [{"name": "main", "image": "main"}], "terminationGracePeriodSeconds": 0},
        "status": status,
    }


def guard_pod(on, **state):
    return pod(ETCD, f"etcd-guard-{on}", on, {"app": "guard"}, **state)


def budget(namespace, name, app, *, healthy, wanted, expected):
    counts = {"currentHealthy": healthy, "desiredHealthy": wanted, "expectedPods": expected}
    return {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"minAvailable": wanted, "selector": {"matchLabels": {"app": app}}},
        "status": counts | {"disruptionsAllowed": max(0, healthy - wanted), "observedGeneration": 1},
    }


def guard_budget(healthy=3, expected=3, members=3):
    return budget(ETCD, "etcd-guard-pdb", "guard", healthy=healthy, wanted=members - 1, expected=expected)


def etcd_operator(available="3 members are available"):
    """With the conditions of cluster-etcd-operator's EtcdMembersController."""
    is_degraded = " of " in available
    degraded = ("UnhealthyMembers", available) if is_degraded else ("AsExpected", "No unhealthy members found")
    conditions = [
        ("EtcdMembersControllerDegraded", False, "MembersReported", ""),
        ("EtcdMembersDegraded", is_degraded, *degraded),
        ("EtcdMembersAvailable", True, "EtcdQuorate", available),
    ]
    keys = ("type", "status", "reason", "message")
    status = {"conditions": [dict(zip(keys, map(str, one), strict=True)) for one in conditions]}
    typed = {"apiVersion": "operator.openshift.io/v1", "kind": "Etcd"}
    return typed | {"metadata": {"name": "cluster"}, "spec": {"managementState": "Managed"}, "status": status}
