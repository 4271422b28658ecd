"""The DaemonSets that lack pods, each explained as `diagnose daemonset` does."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from shiftwright.diagnosis import links
from shiftwright.diagnosis.admission.node_selectors import selector_in_force
from shiftwright.diagnosis.causes import CONTROLLER_STALE
from shiftwright.diagnosis.daemonset import DaemonSet, Verdict, explain
from shiftwright.diagnosis.daemonset.controller import NAMESPACE_AWARE
from shiftwright.diagnosis.daemonset.under_way import about_to_act
from shiftwright.diagnosis.edits import EDITS
from shiftwright.diagnosis.ids import POD_NOT_READY
from shiftwright.diagnosis.namespaces import Listed, across, pods_in
from shiftwright.diagnosis.pods.workloads import workload_of
from shiftwright.diagnosis.scheduling.pods import is_waiting
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model import resources
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Problem, Ref, Remedy, Severity
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import controller_of, is_deleting, name_of
from shiftwright.model.resources import DAEMONSETS
from shiftwright.model.snapshot import Snapshot

_DAEMONSETS_IN = partial(Address, DAEMONSETS)
_OF_THE_NAMESPACE = ("cluster-node-selector", "namespace-node-selector", "namespace-tolerations", "quota")


def daemonsets_in(cluster: Snapshot, namespace: str | None) -> Listed:
    return cluster.once(across, _DAEMONSETS_IN, namespace)


@rule(
    Layer.PODS,
    watch(resources.DAEMONSETS, EDITS, "spec", "status"),
    read("events", "involvedObject", "reason", "message", "lastTimestamp", "eventTime", verbs=["list"]),
    needs.WHOLE_PODS,
    needs.INFRASTRUCTURE,
    *needs.SCHEDULING,
    *needs.ADMISSION,
    namespaced=True,
)
def daemonsets(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    found = daemonsets_in(cluster, namespace)
    yield from found.gaps
    if not found.objects:
        return
    unplaced = {
        workload_of(pod) for pod in pods_in(cluster, namespace).objects if is_waiting(pod) and controller_of(pod)
    }
    for obj in found.objects:
        daemonset = DaemonSet(obj)
        desired, made = map(daemonset.status, ("desiredNumberScheduled", "currentNumberScheduled"))
        lacks_pods = not desired or made < desired or ("DaemonSet", str(daemonset)) in unplaced
        if is_deleting(obj):
            continue
        if not lacks_pods:
            yield from _about_to_lose_pods(cluster, daemonset)
        else:
            try:
                yield from _findings(cluster, daemonset)
            except Problem as problem:
                yield problem.finding


def _findings(cluster: Snapshot, daemonset: DaemonSet) -> Iterator[Finding]:
    """One finding for each cause. What could not be read goes into its evidence."""
    subject, namespace = str(daemonset), daemonset.namespace
    report = cluster.once(explain, namespace, name_of(daemonset.obj))
    errors = [finding for finding in report.findings if finding.severity is Severity.ERROR]
    errors = [finding for finding in errors if finding.id != POD_NOT_READY]  # the rule on containers says why
    unknown = [finding for finding in report.findings if finding.severity is Severity.UNKNOWN]
    if not errors:
        yield from (replace(one, summary=f"DaemonSet {subject}: {one.summary}") for one in unknown)
    by_cause: dict[str, list[Finding]] = {}
    for finding in errors:
        by_cause.setdefault(finding.id, []).append(finding)
    for cause, (first, *others) in by_cause.items():
        if awaited := about_to_act(cluster, daemonset, report, cause):
            summary = f"DaemonSet {subject} has just changed, and waits for {awaited}"
            yield Finding(first.id, Severity.INFO, subject, summary, (report.tally,), about=daemonset.ref)
            continue
        nodes = list(dict.fromkeys(obstacle.node for obstacle in report.faults if obstacle.cause == cause))
        state = "lacks pods" if report.desired else "is at DESIRED 0"
        if (
            report.desired
            and cause != CONTROLLER_STALE
            and len(report.nodes_that_are(Verdict.PLACED)) >= report.desired
        ):
            state = "will lose its pods at the controller's next sync"
        evidence = (*first.evidence, *(f"Also: {one.summary}" for one in (*others, *unknown)), report.tally)
        summary = f"DaemonSet {subject} {state}. {first.summary}"
        caused_by = (links.node_ready(nodes[0]),) if len(nodes) == 1 and cause in ("taint", "unexplained") else ()
        breaks: tuple[Ref, ...] = (links.pods_of(namespace), links.managed_pods_of(namespace))
        if cause in _OF_THE_NAMESPACE:  # the first DaemonSet that it holds back stands for the others
            setting = links.namespace_setting(namespace, cause)
            breaks, caused_by = (*breaks, setting), (setting,)
        finding = replace(first, summary=summary, evidence=evidence, about=daemonset.ref)
        finding = replace(finding, breaks=breaks, caused_by=caused_by)
        yield finding.offering("Step by step", Remedy.of("diagnose-daemonset", daemonset=subject))


def _about_to_lose_pods(cluster: Snapshot, daemonset: DaemonSet) -> Iterator[Finding]:
    """Errors of a DaemonSet that has its pods. Its status does not show a namespace selector that is newer."""
    with suppress(Problem):
        if cluster.platform.flavour in NAMESPACE_AWARE and selector_in_force(cluster, daemonset.namespace).text:
            findings = _findings(cluster, daemonset)
            yield from (finding for finding in findings if finding.severity is Severity.ERROR)
