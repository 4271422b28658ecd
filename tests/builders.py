"""API objects for tests, as their controllers would leave them.

Each builder takes `metadata` for further metadata, and further keyword arguments as fields of the spec.
"""

from datetime import UTC, datetime, timedelta

from tests.lab.openshift import set_status

LONG_AGO = "2020-01-01T00:00:00Z"
MACHINE_API = "machine.openshift.io/v1beta1"
UNREACHABLE = {"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}
_OWN_KIND = {"labelSelector": {"matchLabels": {"app": "web"}}, "topologyKey": "kubernetes.io/hostname"}
APART = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [_OWN_KIND]}}


def ago(**span):
    return f"{datetime.now(UTC) - timedelta(**span):%Y-%m-%dT%H:%M:%SZ}"


def condition(kind, status, message="", reason="Said"):
    return {"type": kind, "status": str(status), "reason": reason, "message": message, "lastTransitionTime": LONG_AGO}


said = condition


def api_object(api_version, kind, name, namespace=None, *, labels=None, metadata=None, **body):
    """Any object. A namespace, labels or a part of the body that is None is left out."""
    named = {"name": name, "namespace": namespace, "labels": labels}
    made = {"apiVersion": api_version, "kind": kind, "metadata": _given(named) | (metadata or {})}
    return made | _given(body)


def _given(fields):
    return {key: value for key, value in fields.items() if value is not None}


def owner(kind, name):
    """The owner reference of a controller."""
    group = {"Job": "batch/v1", "MachineSet": MACHINE_API, "Node": "v1", "ReplicationController": "v1"}
    return {
        "apiVersion": group.get(kind, "apps/v1"),
        "kind": kind,
        "name": name,
        "uid": f"uid-{name}",
        "controller": True,
    }


def node(name, *conditions, ready=True, labels=None, taints=(), allocatable=None, status=None, metadata=None, **spec):
    """`ready=False` is a lost node, with its taint. For another state, give a Ready condition among `conditions`.

    `allocatable` and `status` are merged over the usual ones.
    """
    amounts = {"cpu": "4", "memory": "8Gi", "pods": "110"} | (allocatable or {})
    if not any(one["type"] == "Ready" for one in conditions):
        lost = condition("Ready", "Unknown", "Kubelet stopped posting node status.")
        conditions = (condition("Ready", True) if ready else lost, *conditions)
    return api_object(
        "v1",
        "Node",
        name,
        labels={"kubernetes.io/hostname": name, **(labels or {})},
        metadata=metadata,
        spec={"taints": [*taints, *([] if ready else [UNREACHABLE])], **spec},
        status={"capacity": amounts, "allocatable": amounts, "conditions": list(conditions)} | (status or {}),
    )


def namespace(name, **more):
    return api_object("v1", "Namespace", name, **more)


def account(namespace, name="default"):
    return api_object("v1", "ServiceAccount", name, namespace)


def pod_spec(*, image="images.example/web:1", cpu="10m", **spec):
    """One container, unless `containers` is given. With `cpu=None` it requests nothing."""
    container = {"name": "main", "image": image} | ({"resources": {"requests": {"cpu": cpu}}} if cpu else {})
    return {"containers": [container], **spec}


def pod(name, status=None, *, of=None, namespace="shop", labels=None, metadata=None, **spec):
    """`of` is its controller: a StatefulSet's name, or (kind, name). `spec` is as for `pod_spec`."""
    owners = [owner("StatefulSet", of) if isinstance(of, str) else owner(*of)] if of else []
    metadata = {"ownerReferences": owners} | (metadata or {})
    return api_object(
        "v1", "Pod", name, namespace, labels=labels, metadata=metadata, spec=pod_spec(**spec), status=status
    )


def daemonset(name="agent", status=None, *, namespace="shop", metadata=None, **spec):
    """Its pods have the label app=NAME. `spec` is theirs, as for `pod_spec`."""
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(**spec)}
    own = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return api_object("apps/v1", "DaemonSet", name, namespace, metadata=metadata, spec=own, status=status)


def machine(name, status=None, *, of=None, role="worker", labels=None, metadata=None, **spec):
    """`of` names its MachineSet. A `role` of None leaves that label out."""
    usual = {"machine.openshift.io/cluster-api-machine-role": role, "machine.openshift.io/cluster-api-machineset": of}
    metadata = ({"ownerReferences": [owner("MachineSet", of)]} if of else {}) | (metadata or {})
    given = {"labels": _given(usual) | (labels or {}), "metadata": metadata, "spec": spec, "status": status}
    return api_object(MACHINE_API, "Machine", name, "openshift-machine-api", **given)


def replica(deployment, revision, suffix, status, **given):
    name, labels = f"{deployment}-{revision}", {"app": "web", "pod-template-hash": revision}
    return pod(f"{name}-{suffix}", status, of=("ReplicaSet", name), labels=labels, **given)


def _reported(state, ready=False, **more):
    container = {"name": "main", "image": "any", "imageID": "", "ready": ready, "restartCount": 0, "state": state}
    conditions = [condition("PodScheduled", True), condition("Ready", ready)]
    return {"phase": "Running", "conditions": conditions, "containerStatuses": [container | more]}


def running(ready=True):
    return _reported({"running": {"startedAt": LONG_AGO}}, ready=ready)


def waiting(reason, message=""):
    return _reported({"waiting": {"reason": reason, "message": message}}) | {"phase": "Pending"}


def crashing(reason="Error"):
    ended = {"terminated": {"exitCode": 137, "reason": reason, "finishedAt": ago(minutes=1)}}
    return _reported({"waiting": {"reason": "CrashLoopBackOff"}}, restartCount=9, lastState=ended)


def unschedulable():
    return {
        "phase": "Pending",
        "conditions": [condition("PodScheduled", False, "0/2 nodes are available", "Unschedulable")],
    }


def operator(name, *conditions):
    status = {"conditions": list(conditions or [condition("Available", True)])}
    return api_object("config.openshift.io/v1", "ClusterOperator", name, spec={}, status=status)


def failed_create(workload):
    """What its controller says when a quota refuses a pod."""
    name, uid = workload["metadata"]["name"], workload["metadata"]["uid"]
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": f"{name}.1", "namespace": "shop"},
        "involvedObject": {"kind": workload["kind"], "namespace": "shop", "name": name, "uid": uid},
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


def service(name="web", selector=None, *ports, namespace="shop", status=None, metadata=None, **spec):
    """By default it selects app=NAME, and leads from port 80, named http, to 8080."""
    ports = list(ports) or [{"name": "http", "port": 80, "targetPort": 8080}]
    spec = {"selector": {"app": name} if selector is None else selector, "ports": ports, **spec}
    return api_object("v1", "Service", name, namespace, metadata=metadata, spec=spec, status=status)


def route(name="web", *admissions, to=None, namespace="shop", labels=None, metadata=None, **spec):
    """`admissions` are pairs of a router's name and its Admitted condition. By default, `default` admits it."""
    spec = {"host": f"{name}.apps.example", "to": {"kind": "Service", "name": to or name, "weight": 100}, **spec}
    admissions = admissions or [("default", condition("Admitted", True))]
    status = {"ingress": [{"routerName": router, "conditions": [said]} for router, said in admissions]}
    given = {"labels": labels, "metadata": metadata, "spec": spec, "status": status}
    return api_object("route.openshift.io/v1", "Route", name, namespace, **given)


def ingress(name="web", port=80, **spec):
    path = {"path": "/", "pathType": "Prefix", "backend": {"service": {"name": name, "port": {"number": port}}}}
    rules = [{"host": f"{name}.example", "http": {"paths": [path]}}]
    return api_object("networking.k8s.io/v1", "Ingress", name, "shop", spec={"rules": rules, **spec})


def server(name="web", status=None, *, namespace="shop", labels=None, **container):
    """A pod of the Deployment NAME on the node `a`, by default Ready, with the label app=NAME and port 8080."""
    main = pod_spec()["containers"][0] | {"ports": [{"name": "http", "containerPort": 8080}]} | container
    labels = {"app": name, "pod-template-hash": "1", **(labels or {})}
    given = {"of": ("ReplicaSet", f"{name}-1"), "namespace": namespace, "labels": labels}
    return pod(f"{name}-1-x", status or running(), **given, nodeName="a", containers=[main])


def ingress_controller(name="default", *conditions, domain="apps.example", available=1, **spec):
    status = {"domain": domain, "availableReplicas": available, "conditions": list(conditions)}
    given = {"spec": spec, "status": status}
    return api_object("operator.openshift.io/v1", "IngressController", name, "openshift-ingress-operator", **given)


def event(obj, reason, message, *, type="Warning", minutes=1):
    """What a kubelet or a controller said about the object, some minutes ago."""
    name, where = obj["metadata"]["name"], obj["metadata"]["namespace"]
    about = {"kind": obj["kind"], "name": name, "namespace": where}
    body = {"involvedObject": about, "type": type, "reason": reason, "message": message}
    return api_object("v1", "Event", f"{name}.{reason.lower()}", where, lastTimestamp=ago(minutes=minutes), **body)


def workload(kind, name, status=None, *, namespace="shop", replicas=1, metadata=None, **spec):
    """A Deployment, ReplicaSet or StatefulSet whose pods have the label app=NAME. `spec` is theirs."""
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(**spec)}
    own = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template}
    return api_object("apps/v1", kind, name, namespace, metadata=metadata, spec=own, status=status)


def pvc(name, phase=None, *, namespace="shop", metadata=None, **spec):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "5Gi"}}} | spec
    status = phase and {"phase": phase}
    return api_object("v1", "PersistentVolumeClaim", name, namespace, metadata=metadata, spec=spec, status=status)


def mounting(*claims):
    """A pod's `volumes`."""
    return [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]


def storage_class(name, provisioner="disk.csi.example", **more):
    return api_object("storage.k8s.io/v1", "StorageClass", name, provisioner=provisioner, **more)
