"""A 3.6 cluster whose service catalog showed DESIRED 0, rebuilt from the node and DaemonSet listings in its report."""

from tests import builders
from tests.builders import api_object

MASTER, NODE = "ip-172-18-0-4.ec2.internal", "ip-172-18-11-233.ec2.internal"
NAMESPACE, DAEMONSETS = "kube-service-catalog", ("apiserver", "controller-manager")
KUBELET = "v1.6.1+5115d708d7"
SHARED_LABELS = {
    "beta.kubernetes.io/arch": "amd64",
    "beta.kubernetes.io/instance-type": "m3.medium",
    "beta.kubernetes.io/os": "linux",
    "failure-domain.beta.kubernetes.io/region": "us-east-1",
    "failure-domain.beta.kubernetes.io/zone": "us-east-1d",
    "role": "node",
}
ON_MASTER = {"openshift-infra": "apiserver"}
_UNLISTED = (
    *("machineID", "systemUUID", "bootID", "kernelVersion", "osImage"),
    *("containerRuntimeVersion", "kubeProxyVersion", "operatingSystem", "architecture"),
)


def node(name, labels, **spec):
    allocatable = {"cpu": "1", "memory": "3532Mi", "pods": "10"}
    info = dict.fromkeys(_UNLISTED, "") | {"kubeletVersion": KUBELET}
    return builders.node(
        name, labels=SHARED_LABELS | labels, allocatable=allocatable, status={"nodeInfo": info}, **spec
    )


def nodes(master=MASTER):
    return [node(master, ON_MASTER, unschedulable=True), node(NODE, {"registry": "enabled", "router": "enabled"})]


def project(selector):
    """With None, the cluster's default applies."""
    annotations = {} if selector is None else {"openshift.io/node-selector": selector}
    namespace = api_object("v1", "Namespace", NAMESPACE, metadata={"annotations": annotations})
    return [namespace, api_object("v1", "ServiceAccount", "default", NAMESPACE)]


def daemonset(name):
    pod = {"nodeSelector": ON_MASTER, "containers": [{"name": name, "image": "images.example/service-catalog"}]}
    spec = {"template": {"metadata": {"labels": {"app": name}}, "spec": pod}}
    return api_object("extensions/v1beta1", "DaemonSet", name, NAMESPACE, spec=spec)


def at_zero(name, *, observed):
    """The listing does not show whether the controller ever wrote this status."""
    obj = daemonset(name)
    obj["metadata"] |= {"uid": name, "generation": 1}
    counts = dict.fromkeys(("desiredNumberScheduled", "currentNumberScheduled", "numberReady"), 0)
    return obj | {"status": counts | ({"observedGeneration": 1} if observed else {})}


def event(name, reason, message):
    about = {"kind": "DaemonSet", "name": name, "namespace": NAMESPACE, "uid": name}
    return api_object("v1", "Event", f"{name}.1", NAMESPACE, involvedObject=about, reason=reason, message=message)


def pod_of(live, node_name):
    """What the controller makes: on OpenShift 3 it binds the pod itself."""
    name, template = live["metadata"]["name"], live["spec"]["template"]
    owner = {"apiVersion": live["apiVersion"], "kind": "DaemonSet", "name": name, "uid": live["metadata"]["uid"]}
    metadata = {"labels": template["metadata"]["labels"], "ownerReferences": [owner | {"controller": True}]}
    return api_object(
        "v1", "Pod", f"{name}-1", NAMESPACE, metadata=metadata, spec=template["spec"] | {"nodeName": node_name}
    )
