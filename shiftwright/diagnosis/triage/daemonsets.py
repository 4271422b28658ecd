"""The DaemonSets that lack pods, each explained as `diagnose daemonset` does."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from shiftwright.diagnosis.admission.node_selectors import selector_in_force
from shiftwright.diagnosis.daemonset import DAEMONSETS, DaemonSet, Report, Verdict, explain
from shiftwright.diagnosis.daemonset.controller import NAMESPACE_AWARE
from shiftwright.diagnosis.triage.linking import Broken, Lead, Mark
from shiftwright.diagnosis.triage.namespaces import Reach, across, pods_in
from shiftwright.diagnosis.triage.pending import is_waiting
from shiftwright.diagnosis.triage.workloads import workload_of
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.objects import controller_of, is_deleting, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote

_DAEMONSETS_IN = partial(Address, DAEMONSETS)
_OF_THE_NAMESPACE = ("cluster-node-selector", "namespace-node-selector", "namespace-tolerations", "quota")


def daemonsets_in(cluster: Snapshot, namespace: str | None) -> Reach:
    return cluster.once(across, _DAEMONSETS_IN, namespace)


def daemonset_leads(cluster: Snapshot, namespace: str | None) -> Iterator[Lead]:
    found = daemonsets_in(cluster, namespace)
    yield from map(Lead, found.gaps)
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
                yield from _leads(obj, cluster.once(explain, daemonset.namespace, name_of(obj)))
            except Problem as problem:
                yield Lead(problem.finding)


def _leads(obj: Obj, report: Report) -> Iterator[Lead]:
    """One finding for each cause. What could not be read goes into its evidence."""
    subject, namespace = str(DaemonSet(obj)), DaemonSet(obj).namespace
    errors = [finding for finding in report.findings if finding.severity is Severity.ERROR]
    unknown = [finding for finding in report.findings if finding.severity is Severity.UNKNOWN]
    if not errors:
        yield from (Lead(replace(one, summary=f"DaemonSet {subject}: {one.summary}")) for one in unknown)
    by_cause: dict[str, list[Finding]] = {}
    for finding in errors:
        by_cause.setdefault(finding.id, []).append(finding)
    for cause, (first, *others) in by_cause.items():
        nodes = list(dict.fromkeys(obstacle.node for obstacle in report.faults if obstacle.cause == cause))
        state = "lacks pods" if report.desired else "is at DESIRED 0"
        if report.desired and len(report.nodes_that_are(Verdict.PLACED)) >= report.desired:
            state = "will lose its pods at the controller's next sync"
        evidence = (*first.evidence, *(f"Also: {one.summary}" for one in (*others, *unknown)), report.tally)
        command = f"shiftwright run diagnose-daemonset --set daemonset={quote(subject)}"
        fix = f"{first.fix or ''}\nStep by step: {command}".lstrip()
        finding = replace(first, summary=f"DaemonSet {subject} {state}. {first.summary}", evidence=evidence, fix=fix)
        blames = ((Broken.NODE, nodes[0]),) if len(nodes) == 1 and cause in ("taint", "unexplained") else ()
        shows: tuple[Mark, ...] = ((Broken.NAMESPACE, namespace),)
        if cause in _OF_THE_NAMESPACE:  # the first DaemonSet that it hurts stands for the others
            setting = (Broken.SETTING, f"{namespace}/{cause}")
            shows, blames = (*shows, setting), (setting,)
        yield Lead(finding, shows, blames)


def _about_to_lose_pods(cluster: Snapshot, daemonset: DaemonSet) -> Iterator[Lead]:
    """Errors of a DaemonSet that has its pods. Its status does not show a namespace selector that is newer."""
    with suppress(Problem):
        if cluster.platform.flavour in NAMESPACE_AWARE and selector_in_force(cluster, daemonset.namespace).text:
            leads = _leads(daemonset.obj, cluster.once(explain, daemonset.namespace, name_of(daemonset.obj)))
            yield from (lead for lead in leads if lead.finding.severity is Severity.ERROR)
