"""Whether there are enough nodes for an IngressController's replicas."""

from collections.abc import Iterator

from shiftwright.diagnosis import links
from shiftwright.diagnosis.edits import last_edit
from shiftwright.diagnosis.pods.workloads import about, listed
from shiftwright.diagnosis.scheduling import label_obstacles, node_of, untolerated
from shiftwright.diagnosis.scheduling.node_index import required_terms
from shiftwright.diagnosis.scheduling.pods import is_waiting
from shiftwright.diagnosis.scheduling.ports import host_ports
from shiftwright.diagnosis.scheduling.taints import is_condition
from shiftwright.diagnosis.traffic.index import is_new
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Impact, Ref, Severity, declare
from shiftwright.model.objects import created_at, dig, name_of
from shiftwright.model.selectors import selector_text
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, quote, some

ROUTER_REPLICAS = declare(
    "router-replicas",
    "A router is Pending, as its IngressController wants more replicas than there are nodes that can take one.",
)


def shortage(cluster: Snapshot, controller: Obj, routers: dict[str, list[Obj]]) -> Iterator[Finding]:
    """Find a lack of nodes, counting those that are down or cordoned. `routers` are the pods of every controller."""
    ref = Ref.of("IngressController", controller)
    own = routers.get(ref.name, [])
    if not (waiting := [pod for pod in own if is_waiting(pod) and not is_new(cluster, pod)]):
        return
    pod, ports = waiting[0], host_ports(waiting[0])
    selected = [node for node in cluster.all("nodes") if not any(label_obstacles(pod["spec"], node))]
    suited = [
        name_of(node) for node in selected if all(map(is_condition, untolerated(pod["spec"].get("tolerations"), node)))
    ]
    held = {
        node_of(other): name
        for name, others in routers.items()
        for other in others
        if name != ref.name and node_of(other) in suited
        if any(mine.clashes_with(theirs) for mine in ports for theirs in host_ports(other))
    }
    free, wanted = [node for node in suited if node not in held], dig(controller, "spec", "replicas", default=len(own))
    placement, edit = (
        dig(controller, "spec", "nodePlacement", "nodeSelector"),
        f"oc edit ingresscontroller {quote(ref.name)} -n {ref.namespace}",
    )
    why = f"each needs host port {ports[0].number}" if ports else "they may not share a node"
    if not selected and placement:
        what = f"places its routers on nodes with {selector_text(placement)}, and no node has that"
        fix = f"Correct spec.nodePlacement, or label the nodes that are meant for the routers: {edit}"
    elif held and len(free) < wanted:
        other = some(sorted(set(held.values())))
        what = f"lacks nodes: the routers of IngressController {other} hold its host ports on {some(held, 3)}"
        fix = f"Give it nodes of its own in spec.nodePlacement, or other ports in its hostNetwork settings: {edit}"
    elif 0 < len(free) < wanted and (ports or required_terms(pod, "podAntiAffinity")):
        what = f"wants {wanted} replicas, but only {count(len(free), 'node')} can take a router, and {why}"
        fix = (
            "Add such a node. Or lower the replicas, which leaves less redundancy: "
            f"oc scale ingresscontroller/{quote(ref.name)} -n {ref.namespace} --replicas={len(free)}"
        )
    else:
        return
    evidence = (
        f"Nodes that can take one: {some(free) or 'none'}",
        listed(waiting),
        *last_edit(cluster, ref.kind, controller),
    )
    yield Finding(
        ROUTER_REPLICAS,
        Severity.ERROR,
        str(ref),
        f"IngressController {ref.name} {what}",
        evidence,
        fix,
        about=ref,
        since=created_at(pod),
        impact=Impact.PLATFORM,
        breaks=(links.cause_of(ref), links.cause_of(about(waiting)), links.operator_cause("ingress")),
        may_follow=(links.NEW_WORKERS,),
    )
