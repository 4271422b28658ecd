"""What admission and the scheduler would do with a daemon pod, and where each obstacle comes from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from shiftwright.diagnosis.admission import Refusal, Review, admit
from shiftwright.diagnosis.causes import (
    CLUSTER_NODE_SELECTOR,
    LIMIT_RANGE,
    NAMESPACE_NODE_SELECTOR,
    NODE_SELECTOR,
    RUNTIME_CLASS,
    SCHEDULER_MISSING,
    SCHEDULING_GATE,
)
from shiftwright.diagnosis.daemonset.controller import NAMESPACE_AWARE, imposed_obstacle, select
from shiftwright.diagnosis.daemonset.report import NodeReport, Report, Verdict
from shiftwright.diagnosis.daemonset.workload import DaemonSet, is_placed, pinned
from shiftwright.diagnosis.scheduling import RULES, NodeIndex, Obstacle, grouped, is_finished, requests_of
from shiftwright.diagnosis.scheduling.fit import node_obstacles
from shiftwright.diagnosis.scheduling.node_index import allocatable
from shiftwright.diagnosis.scheduling.node_labels import has_label, label_text, unmatched
from shiftwright.diagnosis.scheduling.node_resources import resource_obstacles
from shiftwright.diagnosis.scheduling.spread import hard_constraints, spread_obstacles
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import annotations_of, condition, dig, name_of
from shiftwright.model.platform import Flavour
from shiftwright.model.quantity import amounts, spell
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import SlimPods
from shiftwright.text import quote

DEFAULT_SCHEDULER = "default-scheduler"
STALE = "stale pod"  # the key of an obstacle that a new pod would not have


def forecast(cluster: Snapshot, daemonset: DaemonSet, *, namespace_aware: bool | None = None) -> Report:
    """What would happen if all its pods were created again. Events and the status play no part."""
    if namespace_aware is None:
        namespace_aware = cluster.platform.flavour in NAMESPACE_AWARE
    selection, pods = select(cluster, daemonset, namespace_aware=namespace_aware), daemonset.pods(cluster)
    wanted = selection.wanted
    more = sum(name not in pods or is_finished(pods[name]) for name in wanted)
    predictor = Predictor(
        daemonset, NodeIndex(cluster, ignoring=pods.values()), admit(cluster, daemonset.new_pod, more)
    )
    found = predictor.for_new_pods(wanted)
    nodes = {name: NodeReport(Verdict.EXCLUDED, tuple(why)) for name, why in selection.exclusions.items()}
    nodes |= {name: NodeReport(Verdict.BLOCKED if why else Verdict.PLACED, tuple(why)) for name, why in found.items()}
    faults = tuple(obstacle for why in found.values() for obstacle in why)
    findings = (*grouped(faults, str(daemonset), Severity.ERROR), *selection.unread, *predictor.unread)
    return Report(len(wanted), nodes, faults, findings, namespace_aware)


@dataclass
class Predictor:
    daemonset: DaemonSet
    index: NodeIndex
    review: Review  # of a new pod
    unread: list[Finding] = field(default_factory=list)  # what could hide an obstacle

    def for_new_pods(self, names: Iterable[str]) -> dict[str, list[Obstacle]]:
        found = self.for_pod(self.review.pod, names)
        if found:
            self.unread += self.review.unread.values()
        return {name: [*(refusal.on(name) for refusal in self.review.refusals), *why] for name, why in found.items()}

    def for_pod(self, pod: Obj, names: Iterable[str]) -> dict[str, list[Obstacle]]:
        """What stops an admitted pod on nodes that the controller wants."""
        found: dict[str, list[Obstacle]] = {name: [] for name in names}
        nodes = [self.index.nodes[name] for name in found]
        for search in (
            (self._gates_and_scheduler, self._selector, self._resources, self._other_filters) if nodes else ()
        ):
            try:
                for obstacle in search(pod, nodes):
                    found[obstacle.node].append(obstacle)
            except Unread as unread:
                self.unread.append(unread.finding)
        return found

    @property
    def _has_scheduler(self) -> bool:
        """Whether a scheduler binds daemon pods. On OpenShift 3 the controller does that itself."""
        return self.index.cluster.platform.flavour is not Flavour.OPENSHIFT3

    def _gates_and_scheduler(self, pod: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
        cluster, spec = self.index.cluster, pod["spec"]
        if not self._has_scheduler or spec.get("nodeName"):
            return
        # A new pod's gates are no fault where something is seen to lift them.
        is_new = not pod["metadata"].get("name")
        placed = (
            p for p in self.daemonset.pods(cluster).values() if is_placed(p) and not self.daemonset.is_outdated(p)
        )
        if spec.get("schedulingGates") and not (is_new and any(placed)):
            yield from (gated(pod).on(name_of(node)) for node in nodes)
        scheduler = scheduler_of(spec)
        if (is_new or spec.get("schedulingGates")) and scheduler != DEFAULT_SCHEDULER:
            users = (p for p in cluster.read(SlimPods()) if dig(p, "spec", "schedulerName") == scheduler)
            if not any(map(scheduler_has_seen, users)):
                yield from (unscheduled(pod).on(name_of(node)) for node in nodes)

    def _selector(self, pod: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
        own, now = (each.get("nodeSelector") or {} for each in (self.daemonset.template_spec, self.review.spec))
        added = {key: value for key, value in (pod["spec"].get("nodeSelector") or {}).items() if own.get(key) != value}
        for node in nodes:
            for key, value in unmatched(added, node).items():
                if key in self.review.injected and now[key] == value:
                    yield imposed_obstacle(self.review.injected[key], node, key)
                else:
                    yield self._unknown_selector(pod, node, key, value)

    def _unknown_selector(self, pod: Obj, node: Obj, key: str, value: str) -> Obstacle:
        unread = self.review.unread
        sources = [c for c in (NAMESPACE_NODE_SELECTOR, RUNTIME_CLASS, CLUSTER_NODE_SELECTOR) if c in unread]
        self.unread += (unread[cause] for cause in sources)
        if sources:
            cause, origin = sources[0], "which admission added from something that could not be read"
            fix = f"Look for it in: oc get namespace {quote(self.daemonset.namespace)} -o yaml"
        else:
            cause = NODE_SELECTOR if self.daemonset.is_outdated(pod) else NAMESPACE_NODE_SELECTOR
            origin = "which neither the template nor the namespace asks for now"
            fix = (
                "A pod keeps the selector it was created with: delete the Pending pods. If the new ones get it too, "
                "it comes from a webhook or from the API server's PodNodeSelector configuration."
            )
        rule = f"The Pending pod needs {label_text(key, value)}, {origin}"
        return Obstacle(cause, name_of(node), rule, has_label(node, key), fix, key="" if sources else STALE)

    def _resources(self, pod: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
        index = self.index
        if isinstance(pods := index.cluster.attempt(lambda: index.pods), Unread):
            # What does not fit an empty node fits no other.
            self.unread.append(pods.finding)
            index = NodeIndex(index.cluster)
            index.pods = []
        own = requests_of(self.daemonset.new_pod)
        for obstacle in resource_obstacles(index, pod, nodes):
            yield obstacle
            resource, name = obstacle.key, obstacle.node
            free = allocatable(index.nodes[name]).get(resource, 0) - index.requested_on(name).get(resource, 0)
            if own.get(resource, 0) <= max(free, 0):
                yield from (source.on(name) for source in self._request_sources(pod, resource, own.get(resource, 0)))

    def _request_sources(self, pod: Obj, resource: str, own: int) -> Iterator[Refusal]:
        """Find the LimitRange or RuntimeClass that raised a request which would otherwise fit."""
        overhead, namespace = amounts(pod["spec"].get("overhead")).get(resource, 0), self.daemonset.namespace
        defaulted = requests_of(pod).get(resource, 0) - overhead - own
        name = self.review.defaulted.get(resource)
        if defaulted > 0 and (name or "kubernetes.io/limit-ranger" in annotations_of(pod)):
            source = f"LimitRange {namespace}/{name}" if name else f"A LimitRange of namespace {namespace}"
            rule = f"{source} adds {spell(resource, defaulted)} of {resource} to containers that request none"
            fix = (
                f"Set a {resource} request in the pod template, or lower the default: "
                f"oc edit limitrange -n {quote(namespace)}"
            )
            yield Refusal(LIMIT_RANGE, rule, fix)
        if overhead:
            runtime = pod["spec"].get("runtimeClassName")
            rule = f"RuntimeClass {runtime} adds {spell(resource, overhead)} of {resource} as overhead"
            yield Refusal(
                RUNTIME_CLASS, rule, f"Use a lighter runtime, or check: oc get runtimeclass {quote(runtime)} -o yaml"
            )

    def _other_filters(self, pod: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
        for rule in RULES if self._has_scheduler else ():
            try:
                if rule is spread_obstacles:
                    for node in nodes if hard_constraints(pod) else ():
                        yield from rule(self.index, pinned(pod, name_of(node)), [node])
                elif rule not in (node_obstacles, resource_obstacles):
                    yield from rule(self.index, pod, nodes)
            except Unread as unread:
                self.unread.append(unread.finding)


def scheduler_of(spec: Obj) -> str:
    return spec.get("schedulerName") or DEFAULT_SCHEDULER


def scheduler_has_seen(pod: Obj) -> bool:
    """Whether a scheduler has bound the pod, or said why it cannot."""
    scheduled = condition(pod, "PodScheduled")
    return bool(scheduled) and scheduled.get("reason") != "SchedulingGated"


def gated(pod: Obj) -> Refusal:
    names = ", ".join(gate.get("name", "") for gate in pod["spec"]["schedulingGates"])
    fix = "Find the controller that should remove the gate, or remove schedulingGates from the pod template."
    return Refusal(SCHEDULING_GATE, f"The scheduling gate {names} blocks the pods", fix)


def unscheduled(pod: Obj) -> Refusal:
    scheduler = scheduler_of(pod["spec"])
    fix = "Start that scheduler, or remove schedulerName from the pod template."
    if scheduler == DEFAULT_SCHEDULER:
        fix = "If the pods are more than seconds old, read the log of kube-scheduler."
    return Refusal(SCHEDULER_MISSING, f"There is no sign that the scheduler {scheduler} is running", fix)
