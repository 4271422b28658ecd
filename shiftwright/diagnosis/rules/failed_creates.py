"""Workloads whose pods the API server refuses. They have no pod to show for it, only their controller's event."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from shiftwright.diagnosis import links
from shiftwright.diagnosis.daemonset.messages import refused_with
from shiftwright.diagnosis.namespaces import across
from shiftwright.diagnosis.triage.rule import Layer, not_examined, rule
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import controller_of, dig, holds, is_deleting, name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import count

FAILED_CREATES = partial(Address, "events", fields="reason=FailedCreate")
_RESOURCES = {
    "ReplicaSet": resources.REPLICA_SETS,
    "StatefulSet": resources.STATEFUL_SETS,
    "ReplicationController": "replicationcontrollers",
    "Job": resources.JOBS,
}


@rule(
    Layer.PODS,
    watch("events", "involvedObject", "message", "lastTimestamp", selector=FAILED_CREATES().fields),
    *(read(resource, "spec", "status", verbs=["get"]) for resource in _RESOURCES.values()),
    namespaced=True,
)
def refused_pods(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    """Find workloads with a FailedCreate event. It outlasts its cause, so it counts only while pods are lacking."""
    events = across(cluster, FAILED_CREATES, namespace)
    if events.gaps:
        yield not_examined("workloads whose pods are refused (not all events could be read)")
    latest: dict[Address, Obj] = {}
    for event in sorted(events.objects, key=lambda one: str(one.get("lastTimestamp") or "")):
        about = event.get("involvedObject") or {}
        if (resource := _RESOURCES.get(about.get("kind", ""))) and about.get("name"):
            latest[Address(resource, event["metadata"].get("namespace"), about["name"])] = event
    for address in sorted(latest, key=str):
        owner, event = cluster.attempt(cluster.get, address), latest[address]
        if isinstance(owner, Unread):
            yield owner.finding
        elif owner and not is_deleting(owner) and dig(event, "involvedObject", "uid") in (None, _uid(owner)):
            yield from _shortfall(owner, event)


def _uid(obj: Obj) -> str | None:
    return dig(obj, "metadata", "uid") or None


def _lacking(owner: Obj, kind: str) -> int:
    if kind == "Job":
        return _workers_lacking(owner)
    return int(dig(owner, "spec", "replicas", default=1) - dig(owner, "status", "replicas", default=0))


def _workers_lacking(job: Obj) -> int:
    """How many pods a Job would start now. Without `completions`, the first pod to succeed ends that."""
    if dig(job, "spec", "suspend") or holds(job, "Complete") or holds(job, "Failed"):
        return 0
    at_once, succeeded = dig(job, "spec", "parallelism", default=1), dig(job, "status", "succeeded", default=0)
    completions = dig(job, "spec", "completions")
    left = (0 if succeeded else at_once) if completions is None else completions - succeeded
    return int(min(at_once, left) - dig(job, "status", "active", default=0))


def _shortfall(owner: Obj, event: Obj) -> Iterator[Finding]:
    kind = event["involvedObject"]["kind"]
    if (lacking := _lacking(owner, kind)) <= 0:
        return
    namespace = owner["metadata"].get("namespace", "")
    edited = controller_of(owner) or {}
    if edited.get("kind") not in ("Deployment", "DeploymentConfig", "CronJob"):
        edited = {"kind": kind, "name": name_of(owner)}
    subject = f"{namespace}/{edited.get('name')}"
    message = str(event.get("message") or "").removeprefix("Error creating: ")
    refusal = refused_with(message)
    summary = f"{edited['kind']} {subject} lacks {count(lacking, 'pod')}. {refusal.rule}"
    # The first workload that a quota holds back stands for the others.
    quota = (links.namespace_setting(namespace, "quota"),) if refusal.cause == "quota" else ()
    serving = () if kind == "Job" else (links.managed_pods_of(namespace),)
    finding = Finding(refusal.cause, Severity.ERROR, subject, summary, refusal.notes, refusal.fix)
    about = Ref(edited["kind"], str(edited.get("name")), namespace)
    yield replace(finding, about=about, breaks=(links.pods_of(namespace), *serving, *quota), caused_by=quota)
