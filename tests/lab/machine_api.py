"""A stand-in for OpenShift's machine controllers and the cloud behind them.

Each round takes a Machine one stage on: no status, Provisioning, Provisioned, Running with a Ready Node.
tests/diagnosis/machines/test_recordings.py holds what it writes against what the real controllers wrote.
"""

import threading
from datetime import UTC, datetime

from tests import builders
from tests.lab.openshift import define, definition
from tests.lab.operators import Api

NAMESPACE = "openshift-machine-api"
SETS = f"/apis/machine.openshift.io/v1beta1/namespaces/{NAMESPACE}/machinesets"
MACHINES = f"/apis/machine.openshift.io/v1beta1/namespaces/{NAMESPACE}/machines"
AUTOSCALERS = f"/apis/autoscaling.openshift.io/v1beta1/namespaces/{NAMESPACE}/machineautoscalers"
POOLS = "/apis/machineconfiguration.openshift.io/v1/machineconfigpools"
NODES = "/api/v1/nodes"
EVENTS = f"/api/v1/namespaces/{NAMESPACE}/events"
SET_LABEL = "machine.openshift.io/cluster-api-machineset"


def install(plane):
    options = {"version": "v1beta1", "namespaced": True}
    define(
        plane,
        definition("machinesets.machine.openshift.io", "MachineSet", **options),
        definition("machines.machine.openshift.io", "Machine", **options),
        definition("machineautoscalers.autoscaling.openshift.io", "MachineAutoscaler", **options),
        definition("machineconfigpools.machineconfiguration.openshift.io", "MachineConfigPool"),
    )
    plane.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})


def node(name, labels=None, taints=(), *, ready=True):
    """A worker as it joins: until it is Ready it has no network, and no taint for that."""
    state = {"status": "True"} if ready else {"status": "False", "message": "network plugin is not ready"}
    usual = {"kubernetes.io/os": "linux", "node-role.kubernetes.io/worker": ""}
    labels, size = usual | (labels or {}) | {"kubernetes.io/hostname": name}, {"memory": "16Gi", "pods": "250"}
    return builders.node(name, {"type": "Ready"} | state, labels=labels, taints=taints, allocatable=size)


class MachineApi:
    """Use it as a context manager. `fate` is what becomes of new Machines:

    | fate | |
    |---|---|
    | ready | all goes well |
    | absent | no controller runs |
    | quota | the cloud refuses, and the Machine fails |
    | silent | it boots, and is never heard of |
    | not-ready, unlabelled | its Node is so, until the fate is `ready` again |
    | refused | the API server does not let the set create it |

    Like the real ones, it fails a Machine in us-east1-a without a message. A scale-down ranks a Machine with an error
    as high as a marked one, and then takes the oldest, so that a missing mark shows. A drain evicts, so the API
    server's own check of PodDisruptionBudgets can hold it.
    """

    def __init__(self, plane):
        self.fate = "ready"
        self._api = Api(plane)
        self._fates = {}  # by the name of each Machine that has had a Node
        self._born = []  # their names, in order: time stamps have whole seconds
        self._turn = threading.Lock()
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._work)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._ended.set()
        self._thread.join()

    def settle(self):
        """Take every Machine as far as it goes, now."""
        with self._turn:
            for _ in range(5):
                self._reconcile()

    def lose_instance(self, name):
        """Someone removes the Machine's instance in the cloud."""
        with self._turn:
            self._fail(name, "InstanceMissing", errorMessage="can't find created instance")

    def _work(self):
        while not self._ended.wait(0.2):
            with self._turn:
                self._reconcile()

    def _reconcile(self):
        if self.fate == "absent":
            return
        machines = self._api("GET", MACHINES)["items"]
        for machine in machines:
            self._advance(machine)
        for machineset in self._api("GET", SETS)["items"]:
            name = machineset["metadata"]["name"]
            own = [m for m in machines if m["metadata"]["labels"].get(SET_LABEL) == name and not _is_deleting(m)]
            self._scale(machineset, own)

    def _scale(self, machineset, own):
        metadata, spec = machineset["metadata"], machineset["spec"]
        own.sort(key=lambda m: (not _goes_first(m), self._age_rank(m)))
        for machine in own[: max(0, len(own) - spec["replicas"])]:
            self._api("DELETE", f"{MACHINES}/{machine['metadata']['name']}")
        for _ in range(len(own), spec["replicas"]):
            if self.fate == "refused":
                message = "failed to sync machines: machines.machine.openshift.io is forbidden: exceeded quota"
                self._event(machineset, "Warning", "ReconcileError", message)
                break
            owner = {"apiVersion": machineset["apiVersion"], "kind": "MachineSet", "controller": True}
            new = {
                "generateName": f"{metadata['name']}-",
                "labels": spec["template"]["metadata"]["labels"],
                "finalizers": ["machine.machine.openshift.io"],
                "ownerReferences": [owner | {"name": metadata["name"], "uid": metadata["uid"]}],
            }
            machine = {"apiVersion": machineset["apiVersion"], "kind": "Machine", "spec": spec["template"]["spec"]}
            self._born.append(self._api("POST", MACHINES, machine | {"metadata": new})["metadata"]["name"])
        ready = sum("nodeRef" in m.get("status", {}) for m in own) or None
        status = {
            "replicas": len(own),
            "fullyLabeledReplicas": len(own) or None,
            "readyReplicas": ready,
            "availableReplicas": ready,
            "observedGeneration": metadata["generation"],
            "labelSelector": ",".join(f"{key}={value}" for key, value in spec["selector"]["matchLabels"].items()),
        }
        if any(machineset.get("status", {}).get(key) != value for key, value in status.items()):
            self._api("PATCH", f"{SETS}/{metadata['name']}/status", {"status": status})

    def _age_rank(self, machine):
        name = machine["metadata"]["name"]
        return self._born.index(name) if name in self._born else -1

    def _advance(self, machine):
        name, spec = machine["metadata"]["name"], machine["spec"]
        phase = machine.get("status", {}).get("phase")
        if _is_deleting(machine):
            self._remove(machine)
        elif phase is None and spec["providerSpec"]["value"].get("zone") == "us-east1-a":
            conditions = _conditions("Unknown", "ErrorCheckingProvider", "us-east1-a: Zone does not exist")
            self._set(name, phase="Failed", conditions=conditions)
        elif phase is None:
            self._set(name, phase="Provisioning", conditions=_conditions("False", "InstanceNotCreated"))
        elif phase == "Provisioning" and self.fate == "quota":
            message = "error launching instance: Quota 'CPUS' exceeded"
            self._event(machine, "Warning", "FailedCreate", message)
            self._fail(name, "InstanceNotCreated", errorReason="InvalidConfiguration", errorMessage=message)
        elif phase == "Provisioning":
            address = f"127.9.0.{self._age_rank(machine) + 2}"
            addresses = [{"type": "InternalIP", "address": address}, {"type": "InternalDNS", "address": name}]
            self._api("PATCH", f"{MACHINES}/{name}", {"spec": {"providerID": f"gce://lab/zone/{name}"}})
            self._set(name, phase="Provisioned", addresses=addresses, conditions=_conditions("True"))
        elif phase == "Provisioned" and self.fate != "silent":
            self._api("POST", NODES, self._node_of(machine))
            self._set(name, phase="Running", nodeRef={"kind": "Node", "name": name})
            self._fates[name] = self.fate
        elif phase == "Running" and self.fate == "ready" and self._fates.get(name, "ready") != "ready":
            self._api("DELETE", f"{NODES}/{name}")
            self._set(name, phase="Provisioned")

    def _remove(self, machine):
        """A drain that fails leaves an event, and nothing in the Machine's status."""
        name, status = machine["metadata"]["name"], machine.get("status", {})
        if status.get("phase") != "Deleting":
            self._set(name, phase="Deleting")
        if linked := status.get("nodeRef", {}).get("name"):
            self._api("PATCH", f"{NODES}/{linked}", {"spec": {"unschedulable": True}})
            self._event(machine, "Normal", "DrainProceeds", "Node drain proceeds")
            pods = self._api("GET", f"/api/v1/pods?fieldSelector=spec.nodeName={linked}")["items"]
            if held := [pod["metadata"] for pod in pods if not self._evict(pod["metadata"])]:
                error = f'error when evicting pods/"{held[0]["name"]}" -n "{held[0]["namespace"]}"'
                message = f"Node drain requeued: {error}: global timeout reached: 20s"
                self._event(machine, "Normal", "DrainRequeued", message)
                return
            self._api("DELETE", f"{NODES}/{linked}")
        self._api("PATCH", f"{MACHINES}/{name}", {"metadata": {"finalizers": None}})

    def _evict(self, pod):
        """Whether the pod is gone. With no kubelet to stop it, it gets no grace period."""
        path = f"/api/v1/namespaces/{pod['namespace']}/pods/{pod['name']}"
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["name"]}}
        try:
            self._api("POST", f"{path}/eviction", eviction | {"deleteOptions": {"gracePeriodSeconds": 0}})
        except AssertionError as refusal:
            if "TooManyRequests" not in str(refusal):
                raise
            return False
        return True

    def _fail(self, name, reason, **error):
        unknown = {"machine.openshift.io/instance-state": "Unknown"}
        self._api("PATCH", f"{MACHINES}/{name}", {"metadata": {"annotations": unknown}})
        self._set(name, phase="Failed", conditions=_conditions("False", reason), **error)

    def _event(self, about, severity, reason, message):
        """Once for each object and reason: the server refuses a second of that name."""
        metadata = about["metadata"]
        involved = {"kind": about["kind"], "namespace": NAMESPACE, "name": metadata["name"], "uid": metadata["uid"]}
        event = {"involvedObject": involved, "type": severity, "reason": reason, "message": message}
        name = f"{metadata['uid']}.{reason.lower()}"
        self._api("POST", EVENTS, event | {"metadata": {"name": name}, "lastTimestamp": _now(), "count": 1})

    def _node_of(self, machine):
        spec = machine["spec"]
        labels = None if self.fate == "unlabelled" else spec.get("metadata", {}).get("labels")
        return node(machine["metadata"]["name"], labels, spec.get("taints", ()), ready=self.fate != "not-ready")

    def _set(self, name, **status):
        self._api("PATCH", f"{MACHINES}/{name}/status", {"status": status | {"lastUpdated": _now()}})


def _is_deleting(machine):
    return "deletionTimestamp" in machine["metadata"]


def _goes_first(machine):
    is_marked = "machine.openshift.io/delete-machine" in machine["metadata"].get("annotations", {})
    return is_marked or "errorMessage" in machine.get("status", {})


def _conditions(exists, reason=None, message=None):
    instance = {"type": "InstanceExists", "status": exists}
    instance |= {key: value for key, value in (("reason", reason), ("message", message)) if value}
    listed = {"type": "Drainable", "status": "True"}, instance, {"type": "Terminable", "status": "True"}
    return [entry | {"lastTransitionTime": _now()} for entry in listed]


def _now():
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
