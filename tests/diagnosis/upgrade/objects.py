"""ClusterVersions, pools, their nodes and budgets, as their controllers leave them."""

from tests.builders import LONG_AGO, ago, api_object, condition, node, replica, running

OLD, NEW = "rendered-worker-old", "rendered-worker-new"
WORKING = "Working towards 4.20.3: 700 of 900 done (77% complete), waiting on {}"
DRAIN_FAILED = "failed to drain node: {} after 1 hour. Please see machine-config-controller logs for more information"


def recent(kind, status, message="", reason="Said", **span):
    return condition(kind, status, message, reason) | {"lastTransitionTime": ago(**span)}


def version(*conditions, history=(), status=None, metadata=None, **spec):
    history = [*history, {"version": "4.20.2", "state": "Completed", "startedTime": LONG_AGO}]
    own = {"desired": {"version": history[0]["version"]}, "history": history, "conditions": list(conditions)}
    given = {"metadata": metadata, "spec": spec, "status": own | (status or {})}
    return api_object("config.openshift.io/v1", "ClusterVersion", "version", **given)


def upgrading(*conditions, waits_for="machine-config", minutes=30, **more):
    history = [{"version": "4.20.3", "state": "Partial", "startedTime": ago(minutes=minutes)}]
    progress = recent("Progressing", True, WORKING.format(waits_for), minutes=minutes)
    return version(progress, *conditions, history=history, **more)


def pool(*conditions, name="worker", has=NEW, size=2, **spec):
    selectors = {
        "nodeSelector": {"matchLabels": {f"node-role.kubernetes.io/{name}": ""}},
        "machineConfigSelector": {"matchLabels": {"machineconfiguration.openshift.io/role": name}},
    }
    counts = {"machineCount": size, "updatedMachineCount": size if has == NEW else 0}
    status = {"configuration": {"name": has}, "conditions": list(conditions), **counts}
    spec = selectors | {"configuration": {"name": NEW}} | spec
    return api_object("machineconfiguration.openshift.io/v1", "MachineConfigPool", name, spec=spec, status=status)


def member(name, *conditions, roles=("worker",), labels=None, cordoned=None, created=LONG_AGO, **noted):
    """`cordoned` is for how many minutes. `noted` are the operator's annotations."""
    noted = {"currentConfig": NEW, "desiredConfig": noted.get("currentConfig", NEW), "state": "Done"} | noted
    annotations = {f"machineconfiguration.openshift.io/{key}": value for key, value in noted.items()}
    labels = {f"node-role.kubernetes.io/{role}": "" for role in roles} | (labels or {})
    taint = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule", "timeAdded": ago(minutes=cordoned or 0)}
    cordon = {} if cordoned is None else {"taints": [taint], "unschedulable": True}
    metadata = {"annotations": annotations, "creationTimestamp": created}
    return node(name, *conditions, labels=labels, metadata=metadata, **cordon)


def draining(name, *conditions, minutes, **noted):
    drain = {"desiredDrain": f"drain-{NEW}", "lastAppliedDrain": f"uncordon-{OLD}"}
    noted = {"currentConfig": OLD, "desiredConfig": NEW, "state": "Working"} | drain | noted
    return member(name, *conditions, cordoned=minutes, **noted)


def undrained(name):
    return draining(name, minutes=90, state="Degraded", reason=DRAIN_FAILED.format(name))


def web(suffix, on, status=None, **given):
    return replica("web", "5d8f", suffix, status or running(), nodeName=on, **given)


def budget(name="web", *, healthy=1, expected=1, wanted=1, namespace="shop", metadata=None, **spec):
    counts = {"currentHealthy": healthy, "desiredHealthy": wanted, "expectedPods": expected}
    spec = {"selector": {"matchLabels": {"app": "web"}}} | (spec or {"minAvailable": wanted})
    status = counts | {"disruptionsAllowed": max(0, healthy - wanted)}
    return api_object("policy/v1", "PodDisruptionBudget", name, namespace, metadata=metadata, spec=spec, status=status)
