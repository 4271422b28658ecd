"""A stand-in for OpenShift's machine controllers and the cloud behind them.

Each round takes a Machine one stage on: no status, Provisioning, Provisioned, Running with a Ready Node.
"""

import threading

from tests.lab.openshift import define, definition
from tests.lab.operators import Api

NAMESPACE = "openshift-machine-api"
SETS = f"/apis/machine.openshift.io/v1beta1/namespaces/{NAMESPACE}/machinesets"
MACHINES = f"/apis/machine.openshift.io/v1beta1/namespaces/{NAMESPACE}/machines"
AUTOSCALERS = f"/apis/autoscaling.openshift.io/v1beta1/namespaces/{NAMESPACE}/machineautoscalers"
POOLS = "/apis/machineconfiguration.openshift.io/v1/machineconfigpools"
NODES = "/api/v1/nodes"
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
    room = {"cpu": "4", "memory": "16Gi", "pods": "250"}
    state = {"status": "True"} if ready else {"status": "False", "message": "network plugin is not ready"}
    labels = {"kubernetes.io/os": "linux", "node-role.kubernetes.io/worker": "", **(labels or {})}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels | {"kubernetes.io/hostname": name}},
        "spec": {"taints": list(taints)},
        "status": {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready"} | state]},
    }


class MachineApi:
    """Use it as a context manager. `fate` is what becomes of new Machines:

    | fate | |
    |---|---|
    | ready | all goes well |
    | absent | no controller runs |
    | quota | the cloud refuses, and the Machine fails |
    | silent | it boots, and is never heard of |
    | not-ready, unlabelled | its Node is so, until the fate is `ready` again |

    Like the real ones, it fails a Machine in us-east1-a without a message. A scale-down takes marked Machines, and
    then the oldest, so that a missing mark shows.
    """

    def __init__(self, plane):
        self.fate = "ready"
        self._api = Api(plane)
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
        own.sort(key=lambda m: (not _is_marked(m), m["metadata"]["creationTimestamp"], _number(m)))
        for machine in own[: max(0, len(own) - spec["replicas"])]:
            self._api("DELETE", f"{MACHINES}/{machine['metadata']['name']}")
        for number in range(len(own), spec["replicas"]):
            owner = {"apiVersion": machineset["apiVersion"], "kind": "MachineSet", "controller": True}
            new = {
                "generateName": f"{metadata['name']}-",
                "labels": spec["template"]["metadata"]["labels"],
                "annotations": {"number": str(number)},
                "finalizers": ["machine.machine.openshift.io/lab"],
                "ownerReferences": [owner | {"name": metadata["name"], "uid": metadata["uid"]}],
            }
            machine = {"apiVersion": machineset["apiVersion"], "kind": "Machine", "spec": spec["template"]["spec"]}
            self._api("POST", MACHINES, machine | {"metadata": new})
        status = {"replicas": len(own), "readyReplicas": sum("nodeRef" in m.get("status", {}) for m in own)}
        if status != machineset.get("status"):
            self._api("PATCH", f"{SETS}/{metadata['name']}/status", {"status": status})

    def _advance(self, machine):
        name, spec = machine["metadata"]["name"], machine["spec"]
        phase = machine.get("status", {}).get("phase")
        if _is_deleting(machine):
            self._api("DELETE", f"{NODES}/{name}")
            self._api("PATCH", f"{MACHINES}/{name}", {"metadata": {"finalizers": None}})
        elif phase is None and spec["providerSpec"]["value"].get("zone") == "us-east1-a":
            lookup = {"type": "InstanceExists", "status": "Unknown", "reason": "ErrorCheckingProvider"}
            when = {"lastTransitionTime": machine["metadata"]["creationTimestamp"]}
            self._set(name, phase="Failed", conditions=[lookup | when | {"message": "us-east1-a: Zone does not exist"}])
        elif phase is None:
            self._set(name, phase="Provisioning")
        elif phase == "Provisioning" and self.fate == "quota":
            message = "error launching instance: Quota 'CPUS' exceeded"
            self._set(name, phase="Failed", errorReason="InvalidConfiguration", errorMessage=message)
        elif phase == "Provisioning":
            self._set(name, phase="Provisioned", addresses=[{"type": "InternalDNS", "address": name}])
        elif phase == "Provisioned" and self.fate != "silent":
            self._api("POST", NODES, self._node_of(machine))
            self._set(name, phase="Running", nodeRef={"kind": "Node", "name": name})
            self._api("PATCH", f"{MACHINES}/{name}", {"metadata": {"annotations": {"fate": self.fate}}})
        elif phase == "Running" and self.fate == "ready" and machine["metadata"]["annotations"]["fate"] != "ready":
            self._api("DELETE", f"{NODES}/{name}")
            self._set(name, phase="Provisioned")

    def _node_of(self, machine):
        spec = machine["spec"]
        labels = None if self.fate == "unlabelled" else spec.get("metadata", {}).get("labels")
        return node(machine["metadata"]["name"], labels, spec.get("taints", ()), ready=self.fate != "not-ready")

    def _set(self, name, **status):
        self._api("PATCH", f"{MACHINES}/{name}/status", {"status": status})


def _is_deleting(machine):
    return "deletionTimestamp" in machine["metadata"]


def _is_marked(machine):
    return "machine.openshift.io/delete-machine" in machine["metadata"]["annotations"]


def _number(machine):
    return int(machine["metadata"]["annotations"]["number"])
