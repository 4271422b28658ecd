"""Pods of many sizes. Each tuple holds the deciles, and then a large value, of the pods of a real cluster."""

from bench.objects import SINCE

_CONTAINERS = (1, 1, 1, 1, 1, 1, 1, 2, 3, 5)
_INIT_CONTAINERS = (0, 0, 0, 0, 0, 0, 0, 0, 1, 2)
_VOLUMES = (1, 2, 2, 3, 3, 3, 4, 7, 11, 14)
_LABELS = (0, 0, 0, 0, 1, 1, 1, 3, 4, 8)  # beyond the two that each has
_VARIABLES = (0, 0, 0, 1, 2, 2, 2, 4, 6, 20)
_ARGUMENTS = (2, 3, 5, 6, 9, 13, 16, 20, 25, 40)
_RESTARTED = 0.17
_WORDS = ("cache", "config", "listen", "metrics", "proxy", "secure", "serving", "timeout", "trusted", "upstream")


def pod_template(random, name):
    def words():
        return "-".join(random.sample(_WORDS, 3))

    def container(own):
        return {
            "name": own,
            "image": f"images.example.com/shop/{name}@sha256:{random.randbytes(32).hex()}",
            "args": [f"--{words()}=/etc/{words()}" for _ in range(random.choice(_ARGUMENTS))],
            "env": [{"name": f"OPTION_{n}", "value": words()} for n in range(random.choice(_VARIABLES))],
            "resources": {
                "requests": {"cpu": f"{random.randint(1, 20) * 5}m", "memory": f"{random.randint(2, 50)}0Mi"}
            },
            "volumeMounts": [{"name": one["name"], "mountPath": f"/etc/{one['name']}"} for one in volumes[:5]],
            "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        }

    volumes = [{"name": f"{words()}{n}", "secret": {"secretName": words()}} for n in range(random.choice(_VOLUMES))]
    containers = [container(f"{words()}{n}") for n in range(random.choice(_CONTAINERS))]
    probe = {"httpGet": {"port": 8443, "path": "/readyz", "scheme": "HTTPS"}}
    containers[0] |= {"ports": [{"name": "https", "containerPort": 8443}], "readinessProbe": probe}
    spec = {
        "containers": containers,
        "initContainers": [container(f"setup{n}") for n in range(random.choice(_INIT_CONTAINERS))],
        "volumes": volumes,
        "serviceAccountName": "default",
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "tolerations": [
            {
                "key": f"node.kubernetes.io/{taint}",
                "operator": "Exists",
                "effect": "NoExecute",
                "tolerationSeconds": 300,
            }
            for taint in ("not-ready", "unreachable")
        ],
    }
    labels = {f"example.com/{_WORDS[n]}": words() for n in range(random.choice(_LABELS))}
    return {
        "metadata": {"labels": {"app": name, "pod-template-hash": random.randbytes(5).hex()} | labels},
        "spec": spec,
    }


def pod_status(random, spec, state):
    """What a kubelet reports of a pod that is `running`, `crashing` or `finished`."""
    at = f"2026-03-02T{random.randint(10, 23)}:{random.randint(10, 59)}:{random.randint(10, 59)}Z"

    def ended(code):
        return {"terminated": {"exitCode": code, "reason": "Error" if code else "Completed", "finishedAt": at}}

    def of(container, state):
        restarts = random.randint(1, 9) if state == "crashing" or random.random() < _RESTARTED else 0
        states = {"running": {"running": {"startedAt": at}}, "crashing": {"waiting": {"reason": "CrashLoopBackOff"}}}
        return {
            "name": container["name"],
            "image": container["image"],
            "imageID": container["image"],
            "containerID": f"cri-o://{random.randbytes(32).hex()}",
            "volumeMounts": container["volumeMounts"],
            "restartCount": restarts,
            "started": state == "running",
            "ready": state == "running",
            "state": states.get(state) or ended(0),
            "lastState": ended(1) if restarts else {},
        }

    ready = state == "running"
    truths = {"PodReadyToStartContainers": True, "Initialized": True, "Ready": ready, "ContainersReady": ready}
    first, *others = spec["containers"]
    return {
        "phase": "Succeeded" if state == "finished" else "Running",
        "conditions": [
            {"type": kind, "status": str(truth), "lastTransitionTime": at}
            for kind, truth in (truths | {"PodScheduled": True}).items()
        ],
        "startTime": at,
        "qosClass": "Burstable",
        "containerStatuses": [of(first, state), *(of(one, state.replace("crashing", "running")) for one in others)],
        "initContainerStatuses": [of(one, "finished") | {"ready": True} for one in spec["initContainers"]],
    }


def with_managed_fields(obj):
    """A third of a real object's size. One manager has the status, and another the rest."""
    metadata = {key: obj["metadata"][key] for key in ("labels", "annotations") if key in obj["metadata"]}
    parts = {"controller": {"metadata": metadata, "spec": obj.get("spec")}, "reporter": {"status": obj.get("status")}}
    entry = {"operation": "Update", "apiVersion": obj["apiVersion"], "time": SINCE, "fieldsType": "FieldsV1"}
    obj["metadata"]["managedFields"] = [
        entry | {"manager": one, "fieldsV1": _fields(its)} for one, its in parts.items()
    ]
    return obj


def _fields(value):
    if isinstance(value, dict):
        return {".": {}} | {f"f:{key}": {} if key.endswith("Statuses") else _fields(one) for key, one in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        key = next((key for key in ("name", "type") if key in value[0]), None)
        return {f'k:{{"{key}":"{one[key]}"}}': _fields(one) for one in value} if key else {}
    return {}
