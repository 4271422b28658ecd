"""Builders for the control plane's rules."""

from tests.builders import ago, api_object, condition, node, operator, pod, running

MASTER, WORKER = "node-role.kubernetes.io/master", "node-role.kubernetes.io/worker"
STATE = "machineconfiguration.openshift.io/state"


def master(name, *conditions, **given):
    return node(name, *conditions, labels={MASTER: ""}, taints=[{"key": MASTER, "effect": "NoSchedule"}], **given)


def worker(name="w", *conditions, **given):
    return node(name, *conditions, labels={WORKER: ""}, **given)


def nodes(**of_m1):
    return [master("m0"), master("m1", **of_m1), master("m2"), worker()]


def lately(entry, **span):
    return entry | {"lastTransitionTime": ago(**span)}


def degraded(name, message):
    return operator(name, condition("Available", True), condition("Degraded", True, message))


def unavailable(name, message, **span):
    entry = condition("Available", False, message)
    return operator(name, lately(entry, **span) if span else entry)


def upgrading(*, is_first=False):
    history = [{"state": "Partial", "version": "4.20.2", "startedTime": ago(minutes=35)}]
    history += [] if is_first else [{"state": "Completed", "version": "4.20.1", "startedTime": ago(days=9)}]
    progress = lately(condition("Progressing", True, "Working towards 4.20.2: 700 of 900 done"), minutes=35)
    status = {"conditions": [progress], "history": history, "desired": {"version": "4.20.2"}}
    return api_object("config.openshift.io/v1", "ClusterVersion", "version", spec={}, status=status)


def static_pod(name, on, status=None):
    made = pod(f"{name}-{on}", status or running(), of=("Node", on), namespace=f"openshift-{name}", nodeName=on)
    made["spec"]["containers"][0]["name"] = made["status"]["containerStatuses"][0]["name"] = name
    return made
