"""metrics.k8s.io for nodes. A node uses a fixed amount for its system, and most of what its running pods request."""

import math
import time

from shiftwright.demo.api.target import Target
from shiftwright.demo.objects import Object, dig, holds, labels_of, mebibytes, name_of
from shiftwright.demo.resources import Resource
from shiftwright.demo.store import Store

NODE_METRICS = Resource("nodes", "NodeMetrics", "apis/metrics.k8s.io/v1beta1", namespaced=False)


def node_metrics(store: Store, target: Target) -> Object:
    """A node whose kubelet does not answer has none."""
    identity = {"kind": NODE_METRICS.kind, "apiVersion": NODE_METRICS.api_version}
    if target.name:
        return identity | _measured(store, target.get(store))
    items = [_measured(store, node) for node in store.all("nodes") if holds(node, "Ready")]
    return identity | {"kind": "NodeMetricsList", "metadata": {}, "items": items}


def _measured(store: Store, node: Object) -> Object:
    pods = [pod for pod in store.all("pods") if pod["spec"].get("nodeName") == name_of(node) and holds(pod, "Ready")]
    requests = [dig(one, "resources", "requests", default={}) for pod in pods for one in pod["spec"]["containers"]]
    cpus = (str(one.get("cpu", 0)) for one in requests)
    millicores = sum(float(cpu[:-1]) if cpu.endswith("m") else float(cpu) * 1000 for cpu in cpus)
    memory = sum(mebibytes(one.get("memory", "0")) for one in requests)
    load = 0.7 + 0.15 * math.sin(time.time() // 15 + len(pods))
    return {
        "metadata": {"name": name_of(node), "labels": labels_of(node), "creationTimestamp": store.now()},
        "timestamp": store.now(),
        "window": "20s",
        "usage": {"cpu": f"{(150 + millicores * load) * 1e6:.0f}n", "memory": f"{(1400 + memory * 0.9) * 1024:.0f}Ki"},
    }
