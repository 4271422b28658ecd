"""The references by which findings of different rules are linked, where the object alone is too coarse.

A cause names one in `breaks`, and its consequence the same in `caused_by` or `may_follow`.
"""

from shiftwright.model.finding import Ref

API_SERVER = Ref("APIServer", "cluster")
ANY_POOL = Ref("MachineConfigPool", "", part="any")
ETCD = Ref("Etcd", "cluster")  # it has no quorum, is out of space, or is too slow
CONTROLLER_MANAGER = Ref("KubeControllerManager", "cluster")
ROUTER = Ref("IngressController", "default", part="routers")  # none of them serves
NO_WORKERS = Ref("Node", "", part="workers")
UPGRADE = Ref("ClusterVersion", "version", part="upgrade")  # planned: an upgrade or installation that makes progress


def unit(host: str, name: str) -> Ref:
    return Ref("Unit", f"{host}/{name}")


def host_disk(host: str) -> Ref:
    return Ref("Host", host, part="disk")


def host_kubelet(host: str) -> Ref:
    return Ref("Host", host, part="kubelet")


def host_dependency(host: str) -> Ref:
    """As `node_dependency`, under the host's name."""
    return Ref("Host", host, part="dependency")


def host_certificate(host: str) -> Ref:
    return Ref("Host", host, part="certificate")


def node_ready(node: str) -> Ref:
    return Ref("Node", node, part="Ready")


def node_pressure(node: str) -> Ref:
    return Ref("Node", node, part="pressure")


def node_disk(node: str) -> Ref:
    return Ref("Node", node, part="disk")


def kubelet(node: str) -> Ref:
    return Ref("Node", node, part="kubelet")


def node_dependency(node: str) -> Ref:
    """Anything else that a node needs to be Ready: its runtime, disk, certificate or Machine."""
    return Ref("Node", node, part="dependency")


def node_host(node: str) -> Ref:
    """Any error of the node's host, such as a wrong clock. That says too little for `caused_by`."""
    return Ref("Node", node, part="host")


def operator(name: str) -> Ref:
    return Ref("ClusterOperator", name)


def pods_of(namespace: str) -> Ref:
    """Some pod of the namespace. That says too little for `caused_by`."""
    return Ref("Namespace", namespace, part="pods")


def managed_pods_of(namespace: str) -> Ref:
    """Pods of one of the namespace's Deployments, StatefulSets or DaemonSets: no bare pod, and no Job's."""
    return Ref("Namespace", namespace, part="workloads")


def namespace_setting(namespace: str, cause: str) -> Ref:
    """What a namespace imposes on all of its pods, such as its quota."""
    return Ref("Namespace", namespace, part=cause)


def planned_reboot(node: str) -> Ref:
    """The machine-config operator is updating the node, and is not overdue."""
    return Ref("Node", node, part="update")


def service(namespace: str, name: str) -> Ref:
    """A Service that does not exist, or reaches no ready pod."""
    return Ref("Service", name, namespace)


def pvc(namespace: str, name: str) -> Ref:
    return Ref("PersistentVolumeClaim", name, namespace)


def pod_network(node: str) -> Ref:
    """The network plug-in's pod on the node."""
    return Ref("Node", node, part="network")


def deletion_in(namespace: str) -> Ref:
    """A pod or PVC of the namespace whose deletion does not end."""
    return Ref("Namespace", namespace, part="deletion")


def webhook(name: str) -> Ref:
    """An admission webhook, by the name that the API server's errors give."""
    return Ref("Webhook", name)


def api_group(group_version: str) -> Ref:
    """An aggregated API that does not answer, as in `metrics.k8s.io/v1beta1`."""
    return Ref("APIService", group_version, part="group")


def operator_cause(name: str) -> Ref:
    """Whatever a rule has found to be the reason for a ClusterOperator's failure."""
    return Ref("ClusterOperator", name, part="cause")


def node_config(node: str) -> Ref:
    """The machine-config operator fails to drain or update the node, which often stays cordoned."""
    return Ref("Node", node, part="config")


def operator_down(name: str) -> Ref:
    """What a ClusterOperator provides does not work. That it is degraded says too little."""
    return Ref("ClusterOperator", name, part="down")


def cordoned_master(node: str) -> Ref:
    return Ref("Node", node, part="cordoned master")


NEW_WORKERS = Ref("Node", "", part="new workers")  # a worker's Machine or first CSR is stuck


def cause_of(workload: Ref) -> Ref:
    """Whatever a rule has found, outside its pods, to be the reason why a workload's pods fail."""
    return Ref(workload.kind, workload.name, workload.namespace, part="cause")


def load_balancer(namespace: str, name: str) -> Ref:
    """A Service of type LoadBalancer that has no address."""
    return Ref("Service", name, namespace, part="address")
