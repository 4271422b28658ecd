"""Pods that have no node. The scheduling rules are run once for all the pods that have the same constraints."""

import json
from collections.abc import Hashable, Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.causes import (
    NODE_AFFINITY,
    NODE_SELECTOR,
    POD_AFFINITY,
    RESOURCES,
    TAINT,
    TOPOLOGY_SPREAD,
    VOLUME,
)
from shiftwright.diagnosis.daemonset.messages import lacked_only_a_place, rejections, status_message
from shiftwright.diagnosis.daemonset.prediction import gated, scheduler_has_seen, unscheduled
from shiftwright.diagnosis.events import EVENTS
from shiftwright.diagnosis.ids import UNSCHEDULABLE
from shiftwright.diagnosis.namespaces import pods_in
from shiftwright.diagnosis.pods.nearest import Trial, trial_of
from shiftwright.diagnosis.pods.preemption import PRIORITIES
from shiftwright.diagnosis.pods.revisions import REVISIONS, with_rollout
from shiftwright.diagnosis.pods.rollouts import rollout_waits
from shiftwright.diagnosis.pods.workloads import (
    about,
    addressed,
    broken_with,
    is_older,
    listed,
    subject_of,
    verb,
    workload_of,
)
from shiftwright.diagnosis.scheduling import NodeIndex, requests_of
from shiftwright.diagnosis.scheduling.node_index import required_terms
from shiftwright.diagnosis.scheduling.pods import is_waiting
from shiftwright.diagnosis.scheduling.ports import host_ports
from shiftwright.diagnosis.scheduling.volumes import claim_names
from shiftwright.diagnosis.storage.binding import is_new
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import created_at, dig, labels_of
from shiftwright.model.snapshot import Snapshot, Unread

_CONSTRAINTS = (
    "nodeSelector",
    "affinity",
    "tolerations",
    "topologySpreadConstraints",
    "schedulingGates",
    "schedulerName",
    "priority",
)
# The fields of a pod template that can bring each cause.
_FIELDS = {
    NODE_SELECTOR: ("nodeSelector",),
    NODE_AFFINITY: ("affinity",),
    POD_AFFINITY: ("affinity",),
    TAINT: ("tolerations", "nodeSelector"),
    RESOURCES: ("resources",),
    TOPOLOGY_SPREAD: ("topologySpreadConstraints",),
    VOLUME: ("claimName",),
}
_MOST_TRIALS = 25_000  # of one pod on one node; beyond it, the scheduler's own words have to do
_SCHEDULER_GRACE, _RETRY_GRACE, _GATE_GRACE = timedelta(minutes=1), timedelta(minutes=2), timedelta(minutes=10)


@rule(Layer.SCHEDULING, *needs.SCHEDULING, needs.SCHEDULER, PRIORITIES, EVENTS, *REVISIONS, namespaced=True)
def pending_pods(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    """Find why pods have no node. A DaemonSet's pods are left to its own rule."""
    everyone = pods_in(cluster, namespace).objects
    waiting = [pod for pod in everyone if is_waiting(pod) and workload_of(pod)[0] != "DaemonSet"]
    if not waiting:
        return
    fleet = cluster.attempt(NodeIndex, cluster)
    in_rollout: set[int] = set()
    for finding, pods in rollout_waits(cluster, fleet, everyone, waiting):
        in_rollout.update(map(id, pods))
        yield finding
    waiting = [pod for pod in waiting if id(pod) not in in_rollout]
    templates: dict[Hashable, list[Obj]] = {}
    avoided = _avoided_labels(fleet)
    for pod in waiting:
        templates.setdefault(_template(pod, avoided), []).append(pod)
    faults: dict[Hashable, tuple[Finding, list[Obj]]] = {}
    for number, pods in enumerate(sorted(templates.values(), key=len, reverse=True)):
        oldest = min(
            pods, key=lambda pod: (not scheduler_has_seen(pod), pod["metadata"].get("creationTimestamp") or "")
        )
        trial = None
        if isinstance(fleet, NodeIndex) and number * len(fleet.nodes) < _MOST_TRIALS:
            trial = trial_of(fleet, oldest)
        if why := _why(cluster, oldest, trial):
            why = _with_claims(cluster, why, oldest) if why.id == VOLUME else why
            key = why.id, why.summary, why.caused_by[:1]
            faults.setdefault(key, (why, []))[1].extend(pods)
    for why, pods in faults.values():
        summary = f"{verb(pods, 'is', 'are')} Pending. {why.summary}"
        evidence = (*why.evidence, listed(pods))
        began = min(filter(None, map(created_at, pods)), default=None)
        finding = replace(why, subject=subject_of(pods), summary=summary, evidence=evidence)
        finding = replace(finding, about=about(pods), since=began, breaks=broken_with(pods))
        yield with_rollout(cluster, finding, pods, *_FIELDS[why.id]) if why.id in _FIELDS else finding


def _with_claims(cluster: Snapshot, why: Finding, pod: Obj) -> Finding:
    """Link it to the pod's PVCs. While a new one is being provisioned, it is only information."""
    namespace, names = pod["metadata"].get("namespace", ""), claim_names(pod)
    pvcs = [cluster.attempt(cluster.get, Address("persistentvolumeclaims", namespace, name)) for name in names]
    unbound = [pvc for pvc in pvcs if dig(pvc, "status", "phase") != "Bound"]
    is_passing = unbound and all(isinstance(pvc, dict) and is_new(cluster, pvc) for pvc in unbound)
    caused_by = (*(links.pvc(namespace, name) for name in names), *why.caused_by)
    return replace(why, severity=Severity.INFO if is_passing else why.severity, caused_by=caused_by)


def _avoided_labels(fleet: NodeIndex | Unread) -> set[str]:
    """The label keys by which running pods keep others away."""
    if isinstance(fleet, Unread) or isinstance(pods := fleet.cluster.attempt(lambda: fleet.repelling), Unread):
        return set()
    keys = set()
    for term in (term for pod in pods for term in required_terms(pod, "podAntiAffinity")):
        selector = term.get("labelSelector") or {}
        keys |= {*(selector.get("matchLabels") or ()), *(one["key"] for one in selector.get("matchExpressions") or ())}
    return keys


def _template(pod: Obj, avoided: set[str]) -> Hashable:
    """All that the scheduler's filters look at."""
    spec, labels = pod["spec"], labels_of(pod)
    if not (spec.get("affinity") or spec.get("topologySpreadConstraints")):
        labels = {key: labels[key] for key in avoided & labels.keys()}
    constraints = [
        requests_of(pod),
        host_ports(pod),
        claim_names(pod),
        labels,
        *(spec.get(key) or None for key in _CONSTRAINTS),
    ]
    return pod["metadata"].get("namespace"), json.dumps(constraints, sort_keys=True)


def _why(cluster: Snapshot, pod: Obj, trial: Trial | None) -> Finding | None:
    """Why the pod is Pending, in a summary that follows "3 pods are Pending." None if it is about to be placed."""
    made, said = pod["metadata"].get("creationTimestamp"), status_message(pod)
    word: tuple[str, ...] = (f"The scheduler says: {said[:1000]}",) if said else ()
    if pod["spec"].get("schedulingGates"):
        gate = gated(pod)
        is_overdue = is_older(cluster, made, _GATE_GRACE)
        return Finding(gate.cause, Severity.WARNING if is_overdue else Severity.INFO, "", gate.rule, (), gate.fix)
    if trial and trial.finding:
        return replace(trial.finding, evidence=(*trial.finding.evidence, *word), caused_by=trial.caused_by)
    if not scheduler_has_seen(pod):
        absent, is_overdue = unscheduled(pod), is_older(cluster, made, _SCHEDULER_GRACE)
        return Finding(absent.cause, Severity.ERROR, "", absent.rule, (), absent.fix) if is_overdue else None
    cause = next((refusal.cause for refusal in rejections(pod)), UNSCHEDULABLE)
    fix = f"Read its events: oc describe pod {addressed(pod)}"
    if trial and not trial.gaps:
        # The scheduler's last word stands for some seconds after a place has come free.
        is_outdated = not trial.caused_by and lacked_only_a_place(pod)
        if is_outdated and cluster.live and not is_older(cluster, made, _RETRY_GRACE):
            return Finding(cause, Severity.INFO, "", "A node has room now, and the scheduler will try again", word)
        word = (*word, "No rule known here keeps it off every node: it may be placed at the next try.")
    summary = f"The scheduler finds no node{f' ({cause})' if cause != UNSCHEDULABLE else ''}"
    evidence = (*word, *(trial.gaps if trial else ()))
    return Finding(cause, Severity.ERROR, "", summary, evidence, fix, caused_by=trial.caused_by if trial else ())
