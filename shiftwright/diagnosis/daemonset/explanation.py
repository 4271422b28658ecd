"""Explaining a DaemonSet: each node's verdict, and the findings."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from shiftwright.diagnosis.admission import admit
from shiftwright.diagnosis.causes import UNEXPLAINED
from shiftwright.diagnosis.daemonset.controller import OWN_LABELS, Selection, select_as_observed
from shiftwright.diagnosis.daemonset.idle import idleness
from shiftwright.diagnosis.daemonset.messages import refused_with, rejections
from shiftwright.diagnosis.daemonset.prediction import Predictor, gated
from shiftwright.diagnosis.daemonset.remarks import gaps, not_ready, remarks
from shiftwright.diagnosis.daemonset.report import NodeReport, Report, Verdict
from shiftwright.diagnosis.daemonset.shortfall import Shortfall
from shiftwright.diagnosis.daemonset.workload import DaemonSet, is_placed, is_waiting
from shiftwright.diagnosis.scheduling import NodeIndex, Obstacle, grouped, is_finished, node_of
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Severity, by_urgency, declare
from shiftwright.model.objects import is_deleting, labels_of
from shiftwright.model.platform import WhichPlatform
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import SlimPods
from shiftwright.text import count, quote, some

PLACED = declare("placed", "Every node that should have a pod of the DaemonSet has one.")

T = TypeVar("T")
Found = tuple[dict[str, NodeReport], list[Obstacle], list[Finding]]
"""Verdicts, the faults among their obstacles, and what could not be read."""


def explain(cluster: Snapshot, namespace: str, name: str) -> Report:
    """Say why each node has or lacks the pod. Only the DaemonSet itself has to be readable."""
    cluster.want("nodes", Address("namespaces", name=namespace), WhichPlatform())
    daemonset = DaemonSet.read(cluster, namespace, name)
    read = _final(cluster, lambda: daemonset.pods(cluster))
    pods = {} if isinstance(read, Unread) else read
    if isinstance(nodes := _final(cluster, lambda: cluster.all("nodes")), Unread):
        return _report(
            cluster,
            daemonset,
            daemonset.status("desiredNumberScheduled"),
            pods,
            _without_nodes(cluster, daemonset, read, nodes),
        )
    selection = select_as_observed(cluster, daemonset, pods)
    if not pods and (idle := idleness(daemonset, nodes)):
        excluded = {name: NodeReport(Verdict.EXCLUDED, tuple(why)) for name, why in selection.exclusions.items()}
        return Report(0, excluded, (), (idle,), selection.namespace_aware)
    if isinstance(read, Unread):
        verdicts, faults, unread = _without_pods(cluster, daemonset, selection, read)
    else:
        verdicts, faults, unread = _with_pods(cluster, daemonset, selection, pods)
    if not selection.wanted:
        faults, unread = _at_zero(cluster, daemonset, selection, pods)
    desired = len(selection.wanted) if daemonset.counted is None else daemonset.counted
    report = _report(cluster, daemonset, desired, pods, (verdicts, faults, unread))
    findings = by_urgency([*report.findings, *remarks(cluster, daemonset, selection, report)])
    return replace(report, findings=tuple(findings), namespace_aware=selection.namespace_aware)


def _final(cluster: Snapshot, read: Callable[[], T]) -> T | Unread:
    """As `attempt`, but raises for a read that is still to be tried: doing without it takes wider reads."""
    result = cluster.attempt(read)
    if isinstance(result, Unread) and result.pending:
        raise result
    return result


def _report(cluster: Snapshot, daemonset: DaemonSet, desired: int, pods: dict[str, Obj], found: Found) -> Report:
    nodes, faults, unread = found
    subject, about = str(daemonset), daemonset.ref
    report = Report(desired, nodes, tuple(dict.fromkeys(faults)), ())
    placed = report.nodes_that_are(Verdict.PLACED)
    findings = [*grouped(report.faults, subject, Severity.ERROR, about=about), *gaps(unread, further=bool(faults))]
    unexplained = [
        name
        for name, node in nodes.items()
        if node.verdict in (Verdict.BLOCKED, Verdict.UNKNOWN) and not node.obstacles
    ]
    if unexplained:
        summary = f"It is not known whether or why a pod is missing on {some(unexplained)}"
        command = f"oc describe daemonset -n {quote(daemonset.namespace)} {quote(daemonset.address.name)}"
        fix = f"Look at its pods and events: {command}"
        findings.append(Finding(UNEXPLAINED, Severity.UNKNOWN, subject, summary, fix=fix, about=about))
    if not findings and not placed:
        findings.append(
            Finding(UNEXPLAINED, Severity.ERROR, subject, "The cluster has no node to run a pod on", about=about)
        )
    if not findings:
        summary = f"Every node that should have a pod has one: {count(len(placed), 'pod')} bound"
        findings.append(Finding(PLACED, Severity.INFO, subject, summary, about=about))
    findings += not_ready(cluster, daemonset, (pods[name] for name in placed if name in pods))
    return replace(report, findings=tuple(by_urgency(findings)))


def _with_pods(cluster: Snapshot, daemonset: DaemonSet, selection: Selection, pods: dict[str, Obj]) -> Found:
    nodes = {name: NodeReport(Verdict.EXCLUDED, tuple(why)) for name, why in selection.exclusions.items()}
    nodes |= {name: NodeReport(Verdict.PLACED) for name, pod in pods.items() if is_placed(pod) and name in nodes}
    lacking = [name for name in selection.wanted if not is_placed(pods.get(name))]
    if selection.unread and daemonset.counted and daemonset.counted == sum(name in pods for name in selection.wanted):
        # The controller has made all the pods it wants, so what could not be read must exclude the other nodes.
        nodes |= {name: NodeReport(Verdict.EXCLUDED) for name in lacking if name not in pods}
        lacking = [name for name in lacking if name in pods]
    if not lacking:
        return nodes, [], []
    index = NodeIndex(cluster, ignoring=(pods[name] for name in lacking if name in pods))
    more = sum(name not in pods or is_finished(pods[name]) for name in lacking)
    predictor = Predictor(daemonset, index, admit(cluster, daemonset.new_pod, more))
    found = Shortfall(cluster, daemonset, selection, predictor).of(lacking, pods)
    is_counted = daemonset.counted == len(selection.wanted)
    for name, why in found.items():
        pod = pods.get(name)
        if not why and pod and node_of(pod) and is_deleting(pod) and not is_finished(pod):
            nodes[name] = NodeReport(Verdict.PLACED)
        else:
            nodes[name] = NodeReport(Verdict.BLOCKED if why or pod or is_counted else Verdict.UNKNOWN, tuple(why))
    if all(nodes[name].verdict is Verdict.PLACED for name in lacking):
        return nodes, [], []
    unread = [*(() if is_counted else selection.unread), *predictor.unread]
    return nodes, [obstacle for why in found.values() for obstacle in why], unread


def _without_pods(cluster: Snapshot, daemonset: DaemonSet, selection: Selection, pods: Unread) -> Found:
    nodes = {name: NodeReport(Verdict.EXCLUDED, tuple(why)) for name, why in selection.exclusions.items()}
    wanted, ready = selection.wanted, daemonset.status("numberReady")
    if daemonset.counted == ready == len(wanted):
        return nodes | dict.fromkeys(wanted, NodeReport(Verdict.PLACED)), [], []
    more = max(len(wanted) - daemonset.status("currentNumberScheduled"), 0)
    predictor = Predictor(daemonset, NodeIndex(cluster), admit(cluster, daemonset.new_pod, more))
    found = predictor.for_new_pods(wanted)
    # Its own pods may be what holds a port or a node's resources, and a pod may be older than its obstacle.
    if sum(map(bool, found.values())) > len(wanted) - ready or not isinstance(
        cluster.attempt(cluster.read, SlimPods()), Unread
    ):
        found = {name: [] for name in wanted}
    nodes |= {name: NodeReport(Verdict.BLOCKED if why else Verdict.UNKNOWN, tuple(why)) for name, why in found.items()}
    return nodes, [obstacle for why in found.values() for obstacle in why], [pods.finding, *predictor.unread]


def _without_nodes(cluster: Snapshot, daemonset: DaemonSet, pods: dict[str, Obj] | Unread, nodes: Unread) -> Found:
    if isinstance(pods, Unread):
        return {}, [], [nodes.finding, pods.finding]
    verdicts = {name: NodeReport(Verdict.PLACED) for name, pod in sorted(pods.items()) if is_placed(pod)}
    for name, pod in sorted(pods.items()):
        if is_waiting(pod):
            reasons = [gated(pod)] if pod["spec"].get("schedulingGates") else rejections(pod)
            verdicts[name] = NodeReport(Verdict.BLOCKED, tuple(reason.on(name) for reason in reasons))
    faults, unread = [obstacle for node in verdicts.values() for obstacle in node.obstacles], [nodes.finding]
    if (more := daemonset.status("desiredNumberScheduled") - len(pods)) > 0:
        review = admit(cluster, daemonset.new_pod, more)
        message = cluster.attempt(daemonset.last_refusal, cluster)
        refusals = review.refusals or ([refused_with(message)] if isinstance(message, str) else [])
        faults += [refusal.on(count(more, "node")) for refusal in refusals]
        unread += review.unread.values()
    return verdicts, faults, unread


def _at_zero(
    cluster: Snapshot, daemonset: DaemonSet, selection: Selection, pods: dict[str, Obj]
) -> tuple[list[Obstacle], list[Finding]]:
    """What excludes the closest nodes, and what would stop the pod next."""
    closest, index = selection.closest(), NodeIndex(cluster, ignoring=pods.values())
    faults = [obstacle for name in closest for obstacle in selection.exclusions[name]]
    # Where no node passes the template's labels, those with the label but another value are the likeliest meant.
    near = [obstacle for obstacle in faults if obstacle.key in labels_of(index.nodes[obstacle.node])]
    meant = list(dict.fromkeys(obstacle.node for obstacle in near if obstacle.cause in OWN_LABELS)) or closest
    is_guess = any(obstacle.cause in OWN_LABELS for obstacle in faults)
    predictor = Predictor(daemonset, index, admit(cluster, daemonset.new_pod, 1 if is_guess else len(meant)))
    found = predictor.for_new_pods(meant)
    behind = [obstacle for why in found.values() for obstacle in why if obstacle not in faults]
    if is_guess:
        causes = [{obstacle.cause for obstacle in why} for why in found.values()]
        behind = [obstacle for obstacle in behind if all(obstacle.cause in each for each in causes)]
    note = "This would show only once the controller wants a pod there."
    faults.sort(key=lambda obstacle: obstacle.node not in meant)
    return [*faults, *(replace(each, notes=(*each.notes, note)) for each in behind)], predictor.unread
