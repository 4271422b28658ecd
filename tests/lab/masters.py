"""The masters of OpenShift 4, with the pods and budgets that library-go's static pod operators keep on them."""

from tests import builders
from tests.lab.machine_api import node

MASTER = {"node-role.kubernetes.io/master": "", "node-role.kubernetes.io/control-plane": ""}
ETCD = "openshift-etcd"


def master(name, **state):
    return node(name, MASTER, **state)


def pod(namespace, name, on, labels=None, *, ready=True, **metadata):
    """Running, with no owner unless `metadata` gives one."""
    spec = {"nodeName": on, "cpu": None, "terminationGracePeriodSeconds": 0}
    return builders.pod(
        name, builders.running(ready), namespace=namespace, labels=labels or {}, metadata=metadata, **spec
    )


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
