"""What the benchmark's cluster holds: web services of two containers, 40 pods to a node and 100 to a namespace."""

PODS_PER_NODE, PODS_PER_NAMESPACE, CRASHING_EVERY = 40, 100, 500

SINCE = "2026-03-02T09:30:00Z"
_CONTAINERS = ("server", "sidecar")


def namespace_name(number):
    return f"shop-{number:04}"


def node_name(number):
    return f"compute-{number:04}"


def pod_names(number):
    """Every part of a pod that differs from the next one's. Each has the same length in all pods."""
    return {
        "namespace": namespace_name(number // PODS_PER_NAMESPACE),
        "name": f"web{number // 4:05}-7d4b9c6f5-{number:06}",
        "app": f"app{number // 4:05}",
        "node": node_name(number // PODS_PER_NODE),
    }


def is_crashing(number):
    return number % CRASHING_EVERY == 1


def node(number):
    name, allocatable = node_name(number), {"cpu": "32", "memory": "128Gi", "pods": "250"}
    labels = {
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "node-role.kubernetes.io/worker": "",
        "topology.kubernetes.io/zone": f"zone-{'abc'[number % 3]}",
    }
    conditions = [{"type": "Ready", "status": "True", "lastTransitionTime": SINCE}]
    status = {"capacity": allocatable, "allocatable": allocatable, "conditions": conditions}
    return {"metadata": {"name": name, "labels": labels}, "status": status}


def container(name):
    return {
        "name": name,
        "image": f"images.example.com/shop/{name}@sha256:{'c4' * 32}",
        "env": [{"name": f"OPTION_{letter}", "value": f"choice {letter}"} for letter in "ABCDEFGH"],
        "resources": {"requests": {"cpu": "50m", "memory": "200Mi"}, "limits": {"memory": "400Mi"}},
        "livenessProbe": {"httpGet": {"port": 8443, "path": "/livez"}},
        "readinessProbe": {"httpGet": {"port": 8443, "path": "/readyz"}},
    }


def pod(number):
    names = pod_names(number)
    labels = {"app": names["app"], "pod-template-hash": "7d4b9c6f5", "release": "stable"}
    spec = {"nodeName": names["node"], "containers": list(map(container, _CONTAINERS))}
    return {"metadata": {"name": names["name"], "labels": labels}, "spec": spec}


def pod_status(number, restarts):
    """A pod's status, as a kubelet would report it."""
    ready = not is_crashing(number)
    truths = {"PodScheduled": True, "Initialized": True, "ContainersReady": ready, "Ready": ready}
    containers = [
        {
            "name": name,
            "image": container(name)["image"],
            "imageID": container(name)["image"],
            "containerID": f"cri-o://{'e7' * 32}",
            "restartCount": restarts,
            "started": ready,
            "ready": ready,
            "state": {"running": {"startedAt": SINCE}} if ready else {"waiting": {"reason": "CrashLoopBackOff"}},
        }
        for name in _CONTAINERS
    ]
    conditions = [{"type": kind, "status": str(truth), "lastTransitionTime": SINCE} for kind, truth in truths.items()]
    addresses = {"hostIP": "192.0.2.10", "podIP": "10.128.4.17"}
    return addresses | {
        "phase": "Running",
        "startTime": SINCE,
        "conditions": conditions,
        "containerStatuses": containers,
    }


def event(number):
    names = pod_names(number)
    return {
        "metadata": {"name": f"{names['name']}.pulled"},
        "involvedObject": {"kind": "Pod", "namespace": names["namespace"], "name": names["name"]},
        "type": "Normal",
        "reason": "Pulled",
        "message": f'Container image "{container("server")["image"]}" already present on machine',
    }


def daemonset():
    """It has no pods and wants a host port, so a diagnosis has to weigh every pod on every node."""
    agent = container("agent") | {"ports": [{"containerPort": 9100, "hostPort": 9100}]}
    template = {"metadata": {"labels": {"app": "agent"}}, "spec": {"containers": [agent]}}
    return {
        "metadata": {"name": "agent"},
        "spec": {"selector": {"matchLabels": {"app": "agent"}}, "template": template},
    }
