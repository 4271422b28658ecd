"""What is worth saying about a DaemonSet besides its faults."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from shiftwright.diagnosis.causes import CONTROLLER_STALE
from shiftwright.diagnosis.daemonset.controller import IMPOSED_LABELS, NAMESPACE_AWARE, Selection
from shiftwright.diagnosis.daemonset.report import Report, Verdict
from shiftwright.diagnosis.daemonset.workload import DaemonSet
from shiftwright.diagnosis.ids import CRASH_LOOP, POD_NOT_READY
from shiftwright.diagnosis.pods.failures import failures_of
from shiftwright.diagnosis.scheduling import Obstacle, grouped, node_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import condition, dig, holds, is_deleting, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote, some

CORDON = declare("cordon", "A node is cordoned. That does not keep a DaemonSet's pod off it.")
DISAGREES = declare(
    "disagrees", "A DaemonSet's status or pods differ from the prediction. The verdicts follow the cluster."
)
MISSCHEDULED = declare(
    "misscheduled", "A node keeps a DaemonSet's pod but would not get a new one, or will lose it at the next sync."
)


def remarks(cluster: Snapshot, daemonset: DaemonSet, selection: Selection, report: Report) -> Iterator[Finding]:
    return (replace(one, about=daemonset.ref) for one in _remarks(cluster, daemonset, selection, report))


def _remarks(cluster: Snapshot, daemonset: DaemonSet, selection: Selection, report: Report) -> Iterator[Finding]:
    subject, placed = str(daemonset), report.nodes_that_are(Verdict.PLACED)
    yield from _disagreements(cluster, daemonset, selection, report)
    if daemonset.is_behind and not report.faults:
        summary = "The controller has not yet seen the DaemonSet's latest change"
        yield Finding(CONTROLLER_STALE, Severity.WARNING, subject, summary, fix="Look at kube-controller-manager.")
    if selection.wanted:
        yield from grouped(report.excluded_only_by(*IMPOSED_LABELS), subject, Severity.WARNING)
    yield from _misscheduled(subject, selection, placed)
    concerned = {obstacle.node for obstacle in report.faults} | set(selection.wanted)
    if cordoned := [
        name_of(n) for n in cluster.all("nodes") if dig(n, "spec", "unschedulable") and name_of(n) in concerned
    ]:
        summary = f"The cordon on {some(cordoned)} is not a cause: daemon pods tolerate SchedulingDisabled"
        yield Finding(CORDON, Severity.INFO, subject, summary)


def not_ready(cluster: Snapshot, daemonset: DaemonSet, pods: Iterable[Obj]) -> list[Finding]:
    """A warning for the bound pods that are not Ready, with each one's reason. An error when all of them crash."""
    pods = list(pods)
    all_crash = all(any(one.id == CRASH_LOOP for one in failures_of(cluster, pod)) for pod in pods)
    rule = "Every pod is bound, and is in a crash loop" if all_crash else "A pod is bound, but not Ready"
    fix = f"Read its events and log: oc describe pod -n {quote(daemonset.namespace)} POD"
    obstacles = (
        Obstacle(POD_NOT_READY, node_of(pod), rule, _reason(pod), fix)
        for pod in pods
        if is_deleting(pod) or not holds(pod, "Ready")
    )
    return grouped(obstacles, str(daemonset), Severity.ERROR if all_crash else Severity.WARNING, about=daemonset.ref)


def gaps(unread: Iterable[Finding], *, further: bool) -> Iterator[Finding]:
    """One finding for each way in which reading failed."""
    by_id: dict[str, list[Finding]] = {}
    for finding in dict.fromkeys(unread):
        by_id.setdefault(finding.id, []).append(finding)
    for alike in by_id.values():
        if len(alike) == 1 and not further:
            yield alike[0]
        else:
            summary = (
                "Further faults cannot be ruled out"
                if further
                else "The cause is unknown: some objects could not be read"
            )
            yield replace(alike[0], summary=summary, evidence=tuple(dict.fromkeys(each.summary for each in alike)))


def _misscheduled(subject: str, selection: Selection, placed: list[str]) -> Iterator[Finding]:
    def why(names: list[str]) -> tuple[str, ...]:
        return tuple(f"{name}: {obstacle}" for name in names for obstacle in selection.exclusions.get(name, []))[:8]

    if losing := selection.deselected(placed):
        summary = f"The controller will delete the pod on {some(losing)} at its next sync"
        note = "A new namespace selector starts no sync. Any change to the DaemonSet or to one of its pods does."
        fix = "If the pod has to stay, correct the selector before you change the DaemonSet."
        yield Finding(MISSCHEDULED, Severity.WARNING, subject, summary, (*why(losing), note), fix)
    if kept := why([name for name in placed if name not in losing]):
        summary = "Some nodes keep their pod, but would not get a new one"
        yield Finding(MISSCHEDULED, Severity.WARNING, subject, summary, kept)


def _disagreements(cluster: Snapshot, daemonset: DaemonSet, selection: Selection, report: Report) -> Iterator[Finding]:
    subject, counted, predicted = str(daemonset), daemonset.counted, len(selection.wanted)
    if cluster.platform.flavour in NAMESPACE_AWARE and not selection.namespace_aware:
        summary = "The cluster disagrees with the prediction: its controller ignores the namespace's node selector"
        evidence = ("OpenShift's controller leaves out the nodes that fail it. The verdicts follow what was observed.",)
        yield Finding(DISAGREES, Severity.WARNING, subject, summary, evidence)
    losing = selection.deselected(report.nodes_that_are(Verdict.PLACED))
    if counted not in (None, predicted, predicted + len(losing)):
        seen = len(report.nodes) - len(report.nodes_that_are(Verdict.EXCLUDED))
        summary = f"The cluster disagrees with the prediction: DESIRED is {counted}, where {predicted} was predicted"
        fix = "Diagnose again in a moment. If it stays so, look at kube-controller-manager."
        if not cluster.live:
            fix = "Check that the saved objects hold every node, and were saved at one time."
        yield Finding(
            DISAGREES, Severity.UNKNOWN if report.desired > seen else Severity.WARNING, subject, summary, fix=fix
        )


def _reason(pod: Obj) -> str:
    if is_deleting(pod):
        return "it is being deleted, and its replacement waits for that"
    statuses = [
        each for kind in ("initContainerStatuses", "containerStatuses") for each in dig(pod, "status", kind, default=[])
    ]
    for status in statuses:
        state = dig(status, "state", "waiting") or dig(status, "state", "terminated") or {}
        if state.get("reason") not in (None, "Completed", "PodInitializing"):
            return ": ".join(filter(None, (f"container {status.get('name')}", state["reason"], state.get("message"))))
    ready = condition(pod, "Ready")
    return str(ready.get("message") or ready.get("reason") or "the node's kubelet has not reported on it")
