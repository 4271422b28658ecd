"""The columns that `kubectl get` prints."""

from collections.abc import Callable
from datetime import UTC, datetime

from shiftwright.demo.objects import Object, dig, holds, is_leaving, labels_of, name_of

Column = Callable[[Object], object]


def table(plural: str, items: list[Object], metadata: Object) -> Object:
    usual = {"Name": name_of, **COLUMNS.get(plural, {}), "Age": _age}
    columns = usual | WIDE.get(plural, {})
    return {
        "kind": "Table",
        "apiVersion": "meta.k8s.io/v1",
        "metadata": metadata,
        "columnDefinitions": [
            {"name": title, "type": "string", "format": "name" * (title == "Name"), "priority": int(title not in usual)}
            for title in columns
        ],
        "rows": [{"cells": [str(cell(item)) for cell in columns.values()], "object": item} for item in items],
    }


def _field(path: str, default: object = "") -> Column:
    return lambda item: dig(item, *path.split("."), default=default)


def _label(key: str) -> Column:
    return lambda item: labels_of(item).get(key, "")


def _conditions(*types: str) -> dict[str, Column]:
    def column(condition: str) -> Column:
        return lambda item: holds(item, condition)

    return {condition: column(condition) for condition in types}


def _age(item: Object) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(item["metadata"]["creationTimestamp"])).total_seconds()
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f}{unit}"
    return f"{seconds:.0f}s"


def _pod_ready(pod: Object) -> str:
    ready = sum(container["ready"] for container in dig(pod, "status", "containerStatuses", default=[]))
    return f"{ready}/{len(dig(pod, 'spec', 'containers', default=[]))}"


def _pod_status(pod: Object) -> str:
    waiting = [dig(c, "state", "waiting", "reason") for c in dig(pod, "status", "containerStatuses", default=[])]
    return "Terminating" if is_leaving(pod) else next(filter(None, waiting), dig(pod, "status", "phase", default=""))


def _node_status(node: Object) -> str:
    cordon = ",SchedulingDisabled" if dig(node, "spec", "unschedulable") else ""
    return ("Ready" if holds(node, "Ready") else "NotReady") + cordon


def _node_roles(node: Object) -> str:
    roles = [key.partition("/")[2] for key in labels_of(node) if key.startswith("node-role.kubernetes.io/")]
    return ",".join(sorted(roles)) or "<none>"


def _node_selector(workload: Object) -> str:
    selector = dig(workload, "spec", "template", "spec", "nodeSelector", default={})
    return ",".join(f"{key}={value}" for key, value in selector.items()) or "<none>"


def _replicas_ready(workload: Object) -> str:
    return f"{dig(workload, 'status', 'readyReplicas', default=0)}/{dig(workload, 'spec', 'replicas', default=1)}"


def _verdict(request: Object) -> str:
    verdicts = [condition["type"] for condition in dig(request, "status", "conditions", default=[])]
    return ",".join(verdicts + ["Issued"] * bool(dig(request, "status", "certificate"))) or "Pending"


REPLICAS = {
    "Desired": _field("spec.replicas", 0),
    "Current": _field("status.replicas", 0),
    "Ready": _field("status.readyReplicas", 0),
}
COLUMNS: dict[str, dict[str, Column]] = {
    "pods": {"Ready": _pod_ready, "Status": _pod_status, "Restarts": lambda _: 0},
    "nodes": {"Status": _node_status, "Roles": _node_roles, "Version": _field("status.nodeInfo.kubeletVersion")},
    "namespaces": {"Status": _field("status.phase")},
    "events": {"Type": _field("type"), "Reason": _field("reason"), "Message": _field("message")},
    "daemonsets": {
        "Desired": _field("status.desiredNumberScheduled", 0),
        "Current": _field("status.currentNumberScheduled", 0),
        "Ready": _field("status.numberReady", 0),
        "Up-to-date": _field("status.updatedNumberScheduled", 0),
        "Available": _field("status.numberAvailable", 0),
        "Node Selector": _node_selector,
    },
    "deployments": {
        "Ready": _replicas_ready,
        "Up-to-date": _field("status.updatedReplicas", 0),
        "Available": _field("status.availableReplicas", 0),
    },
    "statefulsets": {"Ready": _replicas_ready},
    "replicasets": REPLICAS,
    "machinesets": REPLICAS | {"Available": _field("status.availableReplicas", 0)},
    "machines": {
        "Phase": _field("status.phase"),
        "Type": _label("machine.openshift.io/instance-type"),
        "Region": _label("machine.openshift.io/region"),
        "Zone": _label("machine.openshift.io/zone"),
    },
    "certificatesigningrequests": {
        "SignerName": _field("spec.signerName"),
        "Requestor": _field("spec.username"),
        "Condition": _verdict,
    },
    "clusteroperators": _conditions("Available", "Progressing", "Degraded"),
    "clusterversions": {"Version": _field("status.desired.version")} | _conditions("Available", "Progressing"),
    "machineconfigpools": _conditions("Updated", "Updating") | {"MachineCount": _field("status.machineCount", 0)},
}
WIDE: dict[str, dict[str, Column]] = {
    "pods": {"IP": _field("status.podIP", "<none>"), "Node": _field("spec.nodeName", "<none>")},
    "machines": {"Node": _field("status.nodeRef.name")},
}
