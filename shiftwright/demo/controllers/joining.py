"""How a kubelet joins: a client certificate, then its Node, then a serving certificate."""

import base64
import uuid

from cryptography import x509

from shiftwright.demo.controllers.reporting import condition, event, report
from shiftwright.demo.controllers.world import Kubelet, World
from shiftwright.demo.credentials import node_request
from shiftwright.demo.objects import Object, dig, holds, merged, name_of
from shiftwright.demo.store import Store

BOOTSTRAP_NAMESPACE = "openshift-machine-config-operator"
CLIENT = {
    "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
    "username": f"system:serviceaccount:{BOOTSTRAP_NAMESPACE}:node-bootstrapper",
    "groups": ["system:serviceaccounts", f"system:serviceaccounts:{BOOTSTRAP_NAMESPACE}", "system:authenticated"],
    "usages": ["digital signature", "client auth"],
}
SERVING = {
    "signerName": "kubernetes.io/kubelet-serving",
    "groups": ["system:nodes", "system:authenticated"],
    "usages": ["digital signature", "server auth"],
}
REQUESTS = "certificatesigningrequests"
APPROVED = ("NodeCSRApprove", "This CSR was approved by the Node CSR Approver (cluster-machine-approver)")
PRESSURES = {
    "MemoryPressure": ("KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
    "DiskPressure": ("KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
    "PIDPressure": ("KubeletHasSufficientPID", "kubelet has sufficient PID available"),
}


def join(world: World, kubelet: Kubelet) -> None:
    store, name = world.store, name_of(kubelet.node)
    node = store.find("nodes", name)
    if kubelet.registered and not node:
        kubelet.request, kubelet.registered, kubelet.joined = None, False, False
    if kubelet.joined:
        return
    request = store.find(REQUESTS, kubelet.request or "")
    if not request or holds(request, "Denied"):
        addresses = [entry["address"] for entry in kubelet.node["status"]["addresses"]]
        kubelet.request = name_of(ask(store, name, addresses if node else []))
    elif kubelet.approved_for_it and not holds(request, "Approved"):
        report(store, REQUESTS, request, condition("Approved", True, *APPROVED))
    elif dig(request, "status", "certificate") and not node:
        set_ready(store, store.create("nodes", kubelet.node), False)
        kubelet.request, kubelet.registered = None, True
    elif dig(request, "status", "certificate") and node:
        set_ready(store, node, True)
        kubelet.joined = True


def ask(store: Store, node: str, addresses: list[str], **differing: object) -> Object:
    """Send a serving request for these addresses, or with none a client request."""
    spec = SERVING | {"username": f"system:node:{node}"} if addresses else CLIENT
    request = {"request": base64.b64encode(node_request(node, sorted(set(addresses)))).decode()}
    body = {"metadata": {"generateName": "csr-"}, "spec": spec | request | differing, "status": {}}
    return store.create(REQUESTS, body)


def sign(world: World, request: Object) -> None:
    if holds(request, "Approved") and not dig(request, "status", "certificate"):
        asked = x509.load_pem_x509_csr(base64.b64decode(request["spec"]["request"]))
        certificate = world.authority.sign(asked.subject, asked.public_key(), *(e.value for e in asked.extensions))
        report(world.store, REQUESTS, request, certificate=base64.b64encode(certificate).decode())


def set_ready(store: Store, node: Object, ready: bool | None) -> None:
    reason, message = {
        True: ("KubeletReady", "kubelet is posting ready status"),
        False: ("KubeletNotReady", "container runtime network not ready: no CNI configuration file"),
        None: ("NodeStatusUnknown", "Kubelet stopped posting node status."),
    }[ready]
    pressures = [
        condition(kind, None, reason, message) if ready is None else condition(kind, False, *calm)
        for kind, calm in PRESSURES.items()
    ]
    if report(store, "nodes", node, *pressures, condition("Ready", ready, reason, message)) is not node:
        state = "NodeReady" if ready else "NodeNotReady"
        source = "node-controller" if ready is None else "kubelet"
        event(store, node, source, state, f"Node {name_of(node)} status is now: {state}")


def new_node(world: World, name: str, address: str, cpus: int, own: Object) -> Object:
    """A Node as its kubelet would register it, with 4 GiB to each CPU."""
    addresses = [{"type": "InternalIP", "address": address}, {"type": "Hostname", "address": name}]
    node = {
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
        "status": {
            "addresses": addresses,
            "capacity": {"cpu": str(cpus), "memory": f"{cpus * 4096}Mi", "pods": "250"},
            "allocatable": {"cpu": f"{cpus * 1000 - 500}m", "memory": f"{cpus * 4096 - 1124}Mi", "pods": "250"},
            "nodeInfo": {"kubeletVersion": world.scenario.kubernetes, "bootID": str(uuid.uuid4())},
        },
    }
    return dict(merged(merged(world.scenario.node, node), own))
