"""Whether traffic will still find the router on other nodes."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.ids import ROUTER_LOAD_BALANCER
from shiftwright.diagnosis.placement.targets import Targets, joined
from shiftwright.diagnosis.placement.workload import Workload
from shiftwright.diagnosis.scheduling import node_of, untolerated
from shiftwright.diagnosis.scheduling.ports import host_ports
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import dig, labels_of, name_of
from shiftwright.model.resources import DEPLOYMENTS
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some

ROUTER_OUTAGE = declare(
    "router-outage", "The only router stops before the new one starts. Every route is down in between."
)

CONTROLLER = Address("ingresscontrollers.operator.openshift.io", "openshift-ingress-operator", "default")
DEPLOYMENT = Address(DEPLOYMENTS, "openshift-ingress", "router-default")

_INFRASTRUCTURE = f"{resources.INFRASTRUCTURES}/cluster"
_WITH_CLOUD_BALANCER = ("AWS", "Azure", "GCP", "IBMCloud", "PowerVS", "AlibabaCloud")
_ROUTER_OF = "ingresscontroller.operator.openshift.io/deployment-ingresscontroller"
_NOT_BALANCED = "node.kubernetes.io/exclude-from-external-load-balancers"
_LOGIN = (
    "The console and `oc login` go through the router: hold a certificate kubeconfig or a fresh token, to undo with."
)


def traffic_follows(cluster: Snapshot, controller: Obj, router: Workload, targets: Targets) -> Iterator[Finding]:
    """Check that traffic will reach the router on the target nodes. `controller` is empty on OpenShift 3."""
    subject, strategy = str(router.address), _strategy(cluster, controller, router)
    current = sorted({node_of(pod) for pod in router.pods(cluster)} - {""})
    tolerations = joined(router.pod_spec.get("tolerations") or [], targets.taints)
    reachable = [*targets.usable, *(node for node in targets.set_aside if not untolerated(tolerations, node))]
    new = [node for node in reachable if name_of(node) not in current]
    if not new:
        return
    if strategy is None:
        summary = "It is not known how traffic reaches the router: your load balancer has to list the target nodes"
        yield Finding(ROUTER_LOAD_BALANCER, Severity.WARNING, subject, summary, (_LOGIN,), about=router.ref)
    elif strategy == "LoadBalancerService":
        if excluded := [name_of(node) for node in new if _NOT_BALANCED in labels_of(node)]:
            summary = (
                f"The cloud's load balancer sends nothing to {some(excluded)}: they have the label {_NOT_BALANCED}"
            )
            fix = "Choose other nodes, or find out who keeps these out of every load balancer, and why."
            yield Finding(
                ROUTER_LOAD_BALANCER, Severity.ERROR, subject, summary, (_LOGIN,), fix, waivable=True, about=router.ref
            )
    elif strategy == "HostNetwork" and (address := _managed_address(cluster)):
        summary = f"The router uses HostNetwork, and the ingress address {address} should follow it to its new nodes"
        fix = "They have to be in that address's subnet, and listed in any load balancer of your own."
        yield Finding(ROUTER_LOAD_BALANCER, Severity.WARNING, subject, summary, (_LOGIN,), fix, about=router.ref)
    elif strategy != "Private":
        ports = " and ".join(_ports(controller)) if strategy == "HostNetwork" else "the router's node ports"
        summary = (
            f"The router uses {strategy}: unless the external load balancer or DNS lists the new nodes for {ports}, "
            "every route goes down, the console and login included"
        )
        evidence = (f"now on: {some(current) or 'no node'}", *(f"to list: {_named(node)}" for node in new), _LOGIN)
        fix = "No API shows its back ends. Add the nodes there beside the old ones, then accept this finding."
        yield Finding(
            ROUTER_LOAD_BALANCER, Severity.ERROR, subject, summary, evidence, fix, waivable=True, about=router.ref
        )


def traffic_leaves(cluster: Snapshot, pods: list[Obj]) -> Iterator[Finding]:
    """Check that traffic will follow the routers among these pods, whose nodes are removed."""
    for pod in pods:
        name, node = labels_of(pod).get(_ROUTER_OF), node_of(pod)
        if not name and not ("router" in labels_of(pod) and (pod["spec"].get("hostNetwork") or host_ports(pod))):
            continue
        controller = cluster.get(replace(CONTROLLER, name=name)) if name else None
        strategy = dig(controller, "status", "endpointPublishingStrategy", "type")
        strategy = strategy or ("HostNetwork" if pod["spec"].get("hostNetwork") or host_ports(pod) else None)
        if strategy not in ("HostNetwork", "NodePortService"):
            continue
        about, listed = Ref("Node", node), _named(cluster.one(Address("nodes", name=node)))
        if name == CONTROLLER.name and strategy == "HostNetwork" and (address := _managed_address(cluster)):
            summary = f"{node} runs a router, and the ingress address {address} should move to another router's node"
            fix = "Take the node out of any load balancer of your own."
            yield Finding(ROUTER_LOAD_BALANCER, Severity.WARNING, node, summary, fix=fix, about=about)
        else:
            summary = f"{node} runs a router with {strategy}, so an external load balancer or DNS sends routes to it"
            fix = f"Take {listed} out there, and list the nodes that the router can move to. Then accept this finding."
            yield Finding(ROUTER_LOAD_BALANCER, Severity.ERROR, node, summary, (), fix, waivable=True, about=about)


def only_router_stops(router: Workload) -> Iterator[Finding]:
    """Warn if the only router stops before the new one starts, as with HostNetwork, which allows no surge."""
    if router.replicas == 1 and dig(router.obj, "spec", "strategy", "rollingUpdate", "maxSurge") in (0, "0%"):
        summary = "The only router stops before the new one starts: every route is down in between"
        fix = "Choose a quiet time. With two nodes on either side, spec.replicas 2 in the IngressController avoids it."
        yield Finding(ROUTER_OUTAGE, Severity.WARNING, str(router.address), summary, (_LOGIN,), fix, about=router.ref)


def _strategy(cluster: Snapshot, controller: Obj, router: Workload) -> str | None:
    for side in ("status", "spec"):
        if stated := dig(controller, side, "endpointPublishingStrategy", "type"):
            return str(stated)
    if router.pod_spec.get("hostNetwork") or host_ports(router.template):
        return "HostNetwork"
    status = dig(cluster.get(_INFRASTRUCTURE), "status", default={})
    if platform := dig(status, "platformStatus", "type") or status.get("platform"):
        return "LoadBalancerService" if platform in _WITH_CLOUD_BALANCER else "HostNetwork"
    return None


def _managed_address(cluster: Snapshot) -> str | None:
    """The virtual address that the installer's keepalived keeps on a node with a router."""
    for platform in dig(cluster.get(_INFRASTRUCTURE), "status", "platformStatus", default={}).values():
        if isinstance(platform, dict) and dig(platform, "loadBalancer", "type") != "UserManaged":
            for address in filter(None, [*(platform.get("ingressIPs") or []), platform.get("ingressIP")]):
                return str(address)
    return None


def _ports(controller: Obj) -> list[str]:
    chosen = dig(controller, "status", "endpointPublishingStrategy", "hostNetwork", default={})
    return [str(chosen.get("httpPort") or 80), str(chosen.get("httpsPort") or 443)]


def _named(node: Obj) -> str:
    addresses = [a["address"] for a in dig(node, "status", "addresses", default=[]) if a.get("type") == "InternalIP"]
    return f"{name_of(node)} ({', '.join(addresses)})" if addresses else name_of(node)
