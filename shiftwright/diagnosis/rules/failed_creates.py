"""Workloads whose pods the API server refuses. They have no pod to show for it, only their controller's event."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from shiftwright.diagnosis import links
from shiftwright.diagnosis.admission.scc import NO_RANGE_FIX
from shiftwright.diagnosis.causes import ADMISSION_REFUSED, QUOTA, SCC
from shiftwright.diagnosis.extensions.backends import SERVICES, services_for
from shiftwright.diagnosis.extensions.refusals import shortened, taken_apart
from shiftwright.diagnosis.extensions.webhooks import offering_to_relax
from shiftwright.diagnosis.namespaces import across
from shiftwright.diagnosis.triage.rule import Layer, not_examined, rule
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Impact, Ref, Severity
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import controller_of, dig, holds, is_deleting, moment, name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import count, some

FAILED_CREATES = partial(Address, "events", fields="reason=FailedCreate")
_RESOURCES = {
    "ReplicaSet": resources.REPLICA_SETS,
    "StatefulSet": resources.STATEFUL_SETS,
    "ReplicationController": "replicationcontrollers",
    "Job": resources.JOBS,
}
_NO_CALL = re.compile(r'failed calling (?:admission )?webhook "(.*?)": (?:failed to call webhook: )?(.*)', re.S)
_CALLED = re.compile(r"https://([a-z0-9-]+)\.([a-z0-9-]+)\.svc\b")
_NO_RANGE = "unable to find annotation openshift.io/sa.scc."


@dataclass(frozen=True)
class _Refused:
    workload: Ref
    lacking: int
    message: str
    since: datetime | None
    breaks: tuple[Ref, ...]


@rule(
    Layer.PODS,
    watch("events", "involvedObject", "message", "firstTimestamp", "lastTimestamp", selector=FAILED_CREATES().fields),
    *(read(resource, "spec", "status", verbs=["get"]) for resource in _RESOURCES.values()),
    SERVICES,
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
    alike: dict[str, list[_Refused]] = {}  # by the webhook that does not answer, or _NO_RANGE
    for address in sorted(latest, key=str):
        owner, event = cluster.attempt(cluster.get, address), latest[address]
        if isinstance(owner, Unread):
            yield owner.finding
        elif owner and not is_deleting(owner) and dig(event, "involvedObject", "uid") in (None, _uid(owner)):
            if (refused := _refused(cluster, namespace, owner, event)) is None:
                continue
            if call := _NO_CALL.search(refused.message):
                alike.setdefault(call[1], []).append(refused)
            elif _NO_RANGE in refused.message:
                alike.setdefault(_NO_RANGE, []).append(refused)
            else:
                yield _alone(refused)
    for cause, its in alike.items():
        yield _without_range(its) if cause == _NO_RANGE else _by_dead_webhook(cause, its)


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


def _refused(cluster: Snapshot, scope: str | None, owner: Obj, event: Obj) -> _Refused | None:
    kind = event["involvedObject"]["kind"]
    if (lacking := _lacking(owner, kind)) <= 0:
        return None
    namespace = owner["metadata"].get("namespace", "")
    edited = controller_of(owner) or {}
    if edited.get("kind") not in ("Deployment", "DeploymentConfig", "CronJob"):
        edited = {"kind": kind, "name": name_of(owner)}
    workload = Ref(edited["kind"], str(edited.get("name")), namespace)
    breaks = [workload, links.pods_of(namespace), *([] if kind == "Job" else [links.managed_pods_of(namespace)])]
    if kind != "Job" and not dig(owner, "status", "replicas"):
        labels = dig(owner, "spec", "template", "metadata", "labels", default={})
        breaks += services_for(cluster, scope, namespace, labels)
    return _Refused(workload, lacking, str(event.get("message") or ""), moment(event.get("firstTimestamp")), (*breaks,))


def _alone(one: _Refused) -> Finding:
    refusal, workload = taken_apart(one.message), one.workload
    summary = f"{workload.kind} {workload} lacks {count(one.lacking, 'pod')}. {refusal.rule}"
    # The first workload that a quota holds back, or that is refused in the same words, stands for the others.
    shared = links.namespace_setting(workload.namespace or "", QUOTA if refusal.cause == QUOTA else refusal.rule)
    if refusal.cause == ADMISSION_REFUSED:
        shared = Ref("Refusal", refusal.rule)
    same = () if refusal.cause == SCC else (shared,)
    finding = Finding(refusal.cause, Severity.ERROR, str(workload), summary, refusal.notes, refusal.fix)
    return replace(finding, about=workload, since=one.since, breaks=(*one.breaks, *same), caused_by=same)


def _together(alike: list[_Refused], cause: str, fix: str) -> Finding:
    workloads = list(dict.fromkeys(one.workload for one in alike))
    who = f"{workloads[0].kind} {workloads[0]} lacks" if len(workloads) == 1 else f"{len(workloads)} workloads lack"
    return Finding(
        ADMISSION_REFUSED,
        Severity.ERROR,
        str(workloads[0]),
        f"{cause}, so {who} {count(sum(one.lacking for one in alike), 'pod')}",
        (f"Refused: {some(map(str, workloads))}", shortened(alike[0].message.removeprefix("Error creating: "), 500)),
        fix,
        about=workloads[0],
        since=min(filter(None, (one.since for one in alike)), default=None),
        impact=Impact.CLUSTER if len({one.namespace for one in workloads}) > 1 else None,
        breaks=tuple(dict.fromkeys(ref for one in alike for ref in one.breaks)),
    )


def _without_range(alike: list[_Refused]) -> Finding:
    namespaces = some(dict.fromkeys(str(one.workload.namespace) for one in alike), 3)
    finding = _together(
        alike, f"kube-controller-manager has given no UID range to namespace {namespaces}", NO_RANGE_FIX
    )
    return replace(finding, id=SCC, caused_by=(links.CONTROLLER_MANAGER, links.operator("kube-controller-manager")))


def _by_dead_webhook(name: str, alike: list[_Refused]) -> Finding:
    why = re.sub(r'^Post "?\S+?"?: ', "", _NO_CALL.findall(alike[0].message)[0][1])
    services = [links.service(namespace, service) for service, namespace in _CALLED.findall(alike[0].message)[:1]]
    fix = "Get a pod behind the webhook's Service to run and be Ready."
    if re.search(r'service "[^"]+" not found', why):
        fix = "Restore the webhook's Service. If its add-on is gone for good, delete its configuration."
    elif "x509" in why or "tls:" in why:
        fix = "Make the webhook's certificate and its caBundle agree, or have its operator renew both."
    elif re.search("deadline exceeded|[Tt]imeout", why):
        fix = "Look at the webhook's pods, and at any NetworkPolicy or firewall between them and the masters."
    finding = _together(alike, f"Admission webhook {name} cannot be called ({shortened(why, 160)})", fix)
    if {*services} & {*finding.breaks}:
        fix = "The webhook refuses the pods that would serve it, so it cannot recover by itself."
        finding = replace(finding, fix=f"{fix} Afterwards, exempt its own namespace with a namespaceSelector.")
    else:
        finding = replace(finding, caused_by=(links.webhook(name), *services))
    return offering_to_relax(replace(finding, subject=name), [name])
