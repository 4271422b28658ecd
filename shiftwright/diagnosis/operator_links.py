"""What a failing ClusterOperator depends on. A link is certain only where the operator's own message shows it."""

import re
from collections.abc import Iterator

from shiftwright.diagnosis import links
from shiftwright.model.address import Obj
from shiftwright.model.finding import Ref
from shiftwright.model.objects import dig, name_of

ETCD_ERROR = re.compile(r"etcdserver: |\[-\]etcd(?:-readiness)? failed")

# Many operators list these among their related objects.
_SHARED_NAMESPACES = ("openshift-config", "openshift-config-managed", "kube-system", "default", "openshift")
_HOMES = {
    "authentication": ("openshift-oauth-apiserver",),
    "network": ("openshift-ovn-kubernetes", "openshift-sdn", "openshift-multus"),
    "machine-config": ("openshift-machine-config-operator",),
    "storage": ("openshift-cluster-storage-operator", "openshift-cluster-csi-drivers"),
}
_DEPENDS_ON = {
    "kube-apiserver": ("etcd",),
    "kube-controller-manager": ("etcd", "kube-apiserver"),
    "kube-scheduler": ("etcd", "kube-apiserver"),
    "openshift-apiserver": ("etcd", "kube-apiserver", "network"),
    "operator-lifecycle-manager-packageserver": ("etcd", "kube-apiserver", "network"),
    "authentication": ("etcd", "kube-apiserver", "ingress", "dns", "network"),
    "console": ("authentication", "ingress", "dns", "network"),
    "ingress": ("dns", "network", "cloud-credential"),
    "dns": ("network",),
    "image-registry": ("storage", "cloud-credential"),
    "monitoring": ("storage", "network"),
    "storage": ("cloud-credential",),
    "machine-api": ("cloud-credential",),
    "cluster-autoscaler": ("machine-api",),
}
_ROUTE = re.compile(
    r"RouteHealth|Route(?:Check)?EndpointAccessible|no (?:admitted )?ingress for|not available at canonical host"
    r"|route .{0,80}(?:not admitted|valid host address)|Canary route checks"
)
_ON_THE_WAY = re.compile(r"no such host|unknown authority|certificate has expired|connection refused|no route to host")
_NO_NODE = re.compile(r"nodes are available|worker (?:replica|node)|[Uu]nschedul|cannot be scheduled")
_API = re.compile(
    r"\"(?P<group>[a-z.]+)\.(?P<version>v\d\w*)\" is not ready"
    r"|apiservices\.apiregistration\.k8s\.io/(?P<version2>v\d\w*)\.(?P<group2>[a-z.]+)"
    r"|unable to handle the request \(\w+ \w+\.(?P<group3>[a-z.]+)"
    r"|(?P<group4>[a-z.]{1,60})/(?P<version4>v\d\w*): (?:the server is currently unable|stale GroupVersion)"
)
_WORKLOAD = re.compile(r"(DaemonSet|Deployment|StatefulSet) \"?/?([a-z0-9-]+)/([a-z0-9.-]+)")


def homes_of(operator: Obj) -> list[str]:
    """The namespaces of its own pods and of those that it manages."""
    name, related = name_of(operator), dig(operator, "status", "relatedObjects", default=[])
    listed = (one.get("name") for one in related if one.get("resource") == "namespaces")
    own = f"openshift-{name.removeprefix('openshift-')}"
    homes = dict.fromkeys((own, f"{own}-operator", *_HOMES.get(name, ()), *listed))
    return [home for home in homes if home and home not in _SHARED_NAMESPACES]


def named_causes(operator: Obj, text: str) -> Iterator[Ref]:
    """What the message itself blames."""
    if ETCD_ERROR.search(text):
        yield links.ETCD
    yield from map(links.webhook, re.findall(r"failed calling (?:admission )?webhook \\?\"([^\"\\]+)", text))
    for claim in re.findall(r"(?i:persistentvolumeclaims?|pvc) \\?\"([a-z0-9.-]+)", text):
        yield from (links.pvc(home, claim) for home in homes_of(operator))
    yield from (Ref(kind, name, namespace) for kind, namespace, name in _WORKLOAD.findall(text))
    if "minimum worker replica count" in text:
        yield from (links.NO_WORKERS, links.NEW_WORKERS)
    if "sa.scc.uid-range" in text:
        yield links.CONTROLLER_MANAGER


def services_used(name: str, text: str) -> Iterator[Ref]:
    """The APIs, Routes and DNS that the message shows to have failed."""
    for found in _API.finditer(text):
        group = found["group"] or found["group2"] or found["group3"] or found["group4"]
        yield links.api_group(f"{group}/{found['version'] or found['version2'] or found['version4'] or 'v1'}")
        if group.endswith(".openshift.io"):
            is_login = group.startswith(("oauth.", "user."))
            yield links.operator_down("authentication" if is_login else "openshift-apiserver")
    if re.search(r"lookup \S+ on \S+:53: (?:read udp|dial udp|i/o timeout)", text):
        yield links.operator_down("dns")
    if any(_ROUTE.search(line) and "x509" not in line for line in text.splitlines()):
        yield from (links.ROUTER, links.operator_down("ingress"))
    yield from route_errors(text)
    if _NO_NODE.search(text):
        yield links.NO_WORKERS
    if name == "machine-config":
        yield links.ANY_POOL
    if name == "cluster-autoscaler" and "machine-api" in text:
        yield links.operator("machine-api")


def route_errors(text: str) -> list[Ref]:
    """How its check of a Route fails before it reaches a pod. Operators that fail in the same way share a cause."""
    errors = _ON_THE_WAY.findall("\n".join(filter(_ROUTE.search, text.splitlines())))
    return [Ref("Route", "", part=error) for error in dict.fromkeys(errors)]


def possible_causes(operator: Obj) -> Iterator[Ref]:
    yield from map(links.pods_of, homes_of(operator))
    needed = _DEPENDS_ON.get(name_of(operator), ())
    if "etcd" in needed:
        yield links.ETCD
    yield from map(links.operator, needed)
    yield links.NO_WORKERS
