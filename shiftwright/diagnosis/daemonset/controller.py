"""Which nodes the controller wants a pod on. Mirrors NodeShouldRunDaemonPod, and OpenShift's patch_nodeselector.go."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from shiftwright.diagnosis.admission.node_selectors import kube_selector, project_selector, selector_in_force
from shiftwright.diagnosis.admission.review import Imposed, namespace_object
from shiftwright.diagnosis.admission.tolerations import DEFAULTS, listed
from shiftwright.diagnosis.causes import CLUSTER_NODE_SELECTOR, NAMESPACE_NODE_SELECTOR, NODE_AFFINITY, NODE_SELECTOR
from shiftwright.diagnosis.daemonset.workload import DaemonSet, is_placed, is_waiting
from shiftwright.diagnosis.scheduling import NodeIndex, Obstacle, label_obstacles
from shiftwright.diagnosis.scheduling.node_labels import has_label, unmatched
from shiftwright.diagnosis.scheduling.ports import host_ports, port_obstacles
from shiftwright.diagnosis.scheduling.taints import taint_obstacles
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding
from shiftwright.model.objects import dig, labels_of, name_of
from shiftwright.model.platform import Flavour
from shiftwright.model.selectors import meets, parse_selector
from shiftwright.model.snapshot import Snapshot, Unread

OWN_LABELS = {NODE_SELECTOR, NODE_AFFINITY}
IMPOSED_LABELS = {NAMESPACE_NODE_SELECTOR, CLUSTER_NODE_SELECTOR}
NAMESPACE_AWARE = (Flavour.OPENSHIFT4, Flavour.MICROSHIFT)  # their controller leaves out what the selector rules out
# What Kubernetes called not-ready and unreachable before 1.9.
_OLD_TOLERATIONS = [
    {"key": f"node.alpha.kubernetes.io/{state}", "operator": "Exists", "effect": "NoExecute"}
    for state in ("notReady", "unreachable")
]


@dataclass(frozen=True)
class Selection:
    exclusions: dict[str, list[Obstacle]]  # for every node; empty where a pod is wanted
    namespace_aware: bool
    unread: tuple[Finding, ...] = ()  # what may exclude further nodes

    @property
    def wanted(self) -> list[str]:
        return [name for name, obstacles in self.exclusions.items() if not obstacles]

    def deselected(self, names: Iterable[str]) -> list[str]:
        """Those of the nodes that fail the namespace's selector. The next sync deletes their pods."""
        return [name for name in names if any(each.cause in IMPOSED_LABELS for each in self.exclusions.get(name, []))]

    def closest(self) -> list[str]:
        """Those that fail the fewest rules, among the nodes that pass the template's labels if any does."""
        causes = {name: {obstacle.cause for obstacle in found} for name, found in self.exclusions.items()}
        causes = {name: found for name, found in causes.items() if not found & OWN_LABELS} or causes
        fewest = min(map(len, causes.values()), default=0)
        return [name for name, found in causes.items() if len(found) == fewest]


def select(cluster: Snapshot, daemonset: DaemonSet, *, namespace_aware: bool) -> Selection:
    nodes, spec, unread = cluster.all("nodes"), daemonset.new_pod["spec"], []
    is_openshift3 = cluster.platform.flavour is Flavour.OPENSHIFT3
    if is_openshift3:
        spec = spec | {"tolerations": [*spec["tolerations"], *_OLD_TOLERATIONS]}
    found = {name_of(node): [*label_obstacles(spec, node), *_taints(cluster, daemonset, spec, node)] for node in nodes}
    # OpenShift 3's controller applies both selectors, although its admission applies one.
    reads = (project_selector, kube_selector) if is_openshift3 else (selector_in_force,)
    for read in reads if namespace_aware else ():
        imposed = cluster.attempt(read, cluster, daemonset.namespace)
        if isinstance(imposed, Unread):
            unread.append(imposed.finding)
        elif imposed:
            for node in nodes:
                found[name_of(node)] += _failed(imposed, node)
    if is_openshift3 and host_ports(daemonset.new_pod):
        try:
            index = NodeIndex(cluster, ignoring=filter(daemonset.owns, cluster.all(daemonset.pods_address)))
            for obstacle in port_obstacles(index, daemonset.new_pod, nodes):
                found[obstacle.node].append(obstacle)
        except Unread as lacking:
            unread.append(lacking.finding)
    return Selection(dict(sorted(found.items())), namespace_aware, tuple(dict.fromkeys(unread)))


def select_as_observed(cluster: Snapshot, daemonset: DaemonSet, pods: dict[str, Obj]) -> Selection:
    """The selection of whichever controller this cluster shows itself to have.

    OpenShift 4's knows namespace selectors and upstream's does not; OpenShift 3's depends on the build.
    """
    flavour = cluster.platform.flavour
    expected = select(cluster, daemonset, namespace_aware=flavour in NAMESPACE_AWARE)
    if daemonset.counted == len(expected.wanted) or (flavour is Flavour.KUBERNETES and cluster.live):
        return expected
    if expected.namespace_aware and _predates_selector(cluster, daemonset, expected, pods):
        return expected
    other = select(cluster, daemonset, namespace_aware=not expected.namespace_aware)
    if daemonset.counted == len(other.wanted):
        return other
    if flavour is Flavour.OPENSHIFT3 and other.unread and (daemonset.counted or 0) < len(other.wanted):
        return other
    served = {name for name, pod in pods.items() if is_placed(pod) or is_waiting(pod)}
    return other if served & (set(other.wanted) - set(expected.wanted)) else expected


def _predates_selector(cluster: Snapshot, daemonset: DaemonSet, selection: Selection, pods: dict[str, Obj]) -> bool:
    """Whether the pods are older than the selector. A change to a namespace starts no sync, so DESIRED is old too."""
    nodes = {name_of(node): node for node in cluster.all("nodes")}
    return daemonset.status("numberReady") > len(selection.wanted) or any(
        not unmatched(dig(pods[name], "spec", "nodeSelector", default={}), nodes[name])
        for name in selection.deselected(pods)
    )


def imposed_obstacle(imposed: Imposed, node: Obj, key: str) -> Obstacle:
    rule = f"Pods also need {imposed.text}, from {imposed.origin}"
    return Obstacle(imposed.cause, name_of(node), rule, has_label(node, key), imposed.fix, key=imposed.annotation)


def _failed(imposed: Imposed, node: Obj) -> list[Obstacle]:
    try:
        requirements = parse_selector(imposed.text)["matchExpressions"]
    except ValueError:
        return []  # the controller ignores what it cannot parse
    return [imposed_obstacle(imposed, node, each["key"]) for each in requirements if not meets(each, labels_of(node))]


def _taints(cluster: Snapshot, daemonset: DaemonSet, spec: Obj, node: Obj) -> Iterator[Obstacle]:
    found = list(taint_obstacles(spec, node))
    namespace = cluster.attempt(namespace_object, cluster, daemonset.namespace) if found else None
    defaults = listed(namespace, DEFAULTS) if isinstance(namespace, dict) else None
    left = {obstacle.rule for obstacle in taint_obstacles({"tolerations": defaults}, node)} if defaults else None
    for obstacle in found:
        if left is None or obstacle.rule in left:
            yield obstacle
        else:
            note = f"The namespace's {DEFAULTS} covers it, but only for pods: the controller reads the template."
            yield replace(obstacle, notes=(*obstacle.notes, note))
