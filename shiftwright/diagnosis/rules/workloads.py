"""Deployments, DeploymentConfigs and StatefulSets that lack available pods, or whose rollout does not end.

Where their pods show why, these findings are set beneath that.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.daemonset.messages import refused_with
from shiftwright.diagnosis.edits import EDITS, last_edit
from shiftwright.diagnosis.events import gist
from shiftwright.diagnosis.namespaces import objects_in, pods_in
from shiftwright.diagnosis.pods.failures import GRACE
from shiftwright.diagnosis.pods.workloads import addressed, is_older, listed, workload_of
from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.needs import Need, watch
from shiftwright.model.objects import condition, dig, holds, is_deleting, labels_of, name_of, qualified_name, since
from shiftwright.model.resources import DEPLOYMENT_CONFIGS, DEPLOYMENTS, STATEFUL_SETS
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, quote

WORKLOAD_UNAVAILABLE = declare(
    "workload-unavailable",
    "A Deployment, DeploymentConfig or StatefulSet has had too few available pods for 10 minutes. An error when it "
    "has none.",
)
ROLLOUT_STALLED = declare(
    "rollout-stalled",
    "A rollout is past its progress deadline, is paused halfway, or waits for a StatefulSet's pod of an earlier "
    "revision.",
)

_CONDITIONS = "status.conditions.{type,status,reason,message,lastTransitionTime}"
_Judge = Callable[[Snapshot, str | None, Ref, Obj], Finding | None]


def _watch(resource: str, *fields: str) -> Need:
    return watch(resource, EDITS, "spec.replicas", *fields)


_DEPLOYMENT = ("spec.paused", "status.{replicas,updatedReplicas,availableReplicas}", _CONDITIONS)


@rule(Layer.PODS, _watch(DEPLOYMENTS, *_DEPLOYMENT), needs.PODS, namespaced=True, optional="Deployments")
def deployments(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    return _each(cluster, namespace, "Deployment", DEPLOYMENTS, _deployment)


@rule(
    Layer.PODS,
    _watch(DEPLOYMENT_CONFIGS, *_DEPLOYMENT, "spec.triggers.imageChangeParams.from", "status.latestVersion"),
    needs.PODS,
    namespaced=True,
    optional="DeploymentConfigs",
)
def deployment_configs(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    return _each(cluster, namespace, "DeploymentConfig", DEPLOYMENT_CONFIGS, _deployment_config)


@rule(
    Layer.PODS,
    _watch(STATEFUL_SETS, "status.{readyReplicas,currentRevision,updateRevision}"),
    needs.PODS,
    namespaced=True,
    optional="StatefulSets",
)
def stateful_sets(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    return _each(cluster, namespace, "StatefulSet", STATEFUL_SETS, _stateful_set)


def _each(cluster: Snapshot, scope: str | None, kind: str, resource: str, judge: _Judge) -> Iterator[Finding]:
    found = objects_in(cluster, resource, scope)
    yield from found.gaps
    for obj in found.objects:
        ref = Ref.of(kind, obj)
        if _wanted(obj) and not is_deleting(obj) and (finding := judge(cluster, scope, ref, obj)):
            unready = _unready(cluster, scope, ref)
            nodes = (links.node_ready(node_of(pod)) for pod in unready if node_of(pod))
            evidence = (*finding.evidence, *([listed(unready)] if unready else []), *last_edit(cluster, kind, obj))
            caused_by = (ref, *finding.caused_by, *dict.fromkeys(nodes))
            yield replace(finding, evidence=evidence, about=ref, caused_by=caused_by)


def _wanted(obj: Obj) -> int:
    return int(dig(obj, "spec", "replicas", default=1))


def _unready(cluster: Snapshot, scope: str | None, ref: Ref) -> list[Obj]:
    return cluster.once(_unready_pods, scope).get((ref.kind, str(ref)), [])


def _unready_pods(cluster: Snapshot, scope: str | None) -> dict[tuple[str, str], list[Obj]]:
    found: dict[tuple[str, str], list[Obj]] = {}
    for pod in pods_in(cluster, scope).objects:
        if not holds(pod, "Ready") and not is_finished(pod):
            found.setdefault(workload_of(pod), []).append(pod)
    return found


def _unavailable(ref: Ref, obj: Obj, available: int) -> Finding:
    summary = f"{ref.kind} {ref} has {available} of {count(_wanted(obj), 'pod')} available"
    fix = f"See its pods and events: oc describe {ref.kind.lower()} {addressed(obj)}"
    return Finding(WORKLOAD_UNAVAILABLE, Severity.WARNING if available else Severity.ERROR, str(ref), summary, fix=fix)


def _deployment(cluster: Snapshot, scope: str | None, ref: Ref, obj: Obj) -> Finding | None:
    pods, new, available = (
        dig(obj, "status", key, default=0) for key in ("replicas", "updatedReplicas", "availableReplicas")
    )
    progress, minimum = condition(obj, "Progressing"), condition(obj, "Available")
    is_late = progress.get("reason") == "ProgressDeadlineExceeded" and not pods == new == available == _wanted(obj)
    is_short = minimum.get("status") == "False" and is_older(cluster, minimum.get("lastTransitionTime"), GRACE)
    finding, state = (
        _unavailable(ref, obj, available),
        f"{new} of {count(_wanted(obj), 'pod')} new, {available} available",
    )
    if (
        dig(obj, "spec", "paused")
        and new < _wanted(obj)
        and is_older(cluster, progress.get("lastTransitionTime"), GRACE)
    ):
        summary = f"The rollout of {ref.kind} {ref} is paused: {state}"
        fix = f"If it is meant to go on: oc rollout resume {ref.kind.lower()} {addressed(obj)}"
        return replace(finding, id=ROLLOUT_STALLED, summary=summary, fix=fix, since=since(obj, "Progressing"))
    if is_short and available < _wanted(obj):
        finding = replace(finding, since=since(obj, "Available"))
    elif is_late:
        summary = f"The rollout of {ref.kind} {ref} is past its progress deadline: {state}"
        finding = replace(finding, id=ROLLOUT_STALLED, summary=summary, since=since(obj, "Progressing"))
        finding = replace(finding, severity=Severity.ERROR)
    else:
        return None
    if holds(obj, "ReplicaFailure") and (message := condition(obj, "ReplicaFailure").get("message")):
        hooks = tuple(map(links.webhook, re.findall(r'calling (?:admission )?webhook "([^"]+)"', message)))
        summary = f"{finding.summary}. Its pods are refused: {gist(message)}"
        return replace(finding, summary=summary, fix=refused_with(message).fix, caused_by=hooks)
    return finding if pods else replace(finding, caused_by=(links.CONTROLLER_MANAGER,))


def _deployment_config(cluster: Snapshot, scope: str | None, ref: Ref, obj: Obj) -> Finding | None:
    if not (finding := _deployment(cluster, scope, ref, obj)):
        return None
    version = dig(obj, "status", "latestVersion")
    sources = (dig(one, "imageChangeParams", "from", "name") for one in dig(obj, "spec", "triggers", default=[]))
    if not version:
        tag = next(filter(None, sources), None)
        summary = f"DeploymentConfig {ref} was never rolled out" + (
            f": it waits for the ImageStreamTag {tag}" if tag else ""
        )
        fix = "Build or import that image, or correct the trigger." if tag else f"oc rollout latest {addressed(obj)}"
        return replace(finding, severity=Severity.WARNING, summary=summary, fix=fix, caused_by=())
    if condition(obj, "Progressing").get("reason") != "ProgressDeadlineExceeded":
        return finding
    # Its controller has gone back to the last good version, if there is one, and the condition stays.
    fix = f"The deployer's log says why: oc logs {quote(f'{name_of(obj)}-{version}-deploy')} -n {quote(ref.namespace)}"
    if not holds(obj, "Available"):
        return replace(finding, summary=f"{finding.summary}, and its rollout {version} failed", fix=fix, caused_by=())
    summary = f"Rollout {version} of DeploymentConfig {ref} failed, and an earlier version serves"
    is_old = is_older(cluster, condition(obj, "Progressing").get("lastTransitionTime"), timedelta(days=1))
    return None if is_old else replace(finding, severity=Severity.WARNING, summary=summary, fix=fix)


def _stateful_set(cluster: Snapshot, scope: str | None, ref: Ref, obj: Obj) -> Finding | None:
    """It has no conditions, so its pods tell since when."""
    if (ready := dig(obj, "status", "readyReplicas", default=0)) >= _wanted(obj):
        return None
    if not (late := [pod for pod in _unready(cluster, scope, ref) if is_older(cluster, _unready_since(pod), GRACE)]):
        return None
    finding = replace(_unavailable(ref, obj, ready), since=since(late[0], "Ready"))
    known = (None, dig(obj, "status", "currentRevision"), newest := dig(obj, "status", "updateRevision"))
    if newest and (left := [pod for pod in late if labels_of(pod).get("controller-revision-hash") not in known]):
        summary = f"StatefulSet {ref} waits for pod {qualified_name(left[0])}, which is of a revision since replaced"
        fix = (
            f"The controller never replaces a pod that is not Ready. Its PVCs stay: oc delete pod {addressed(left[0])}"
        )
        return replace(finding, id=ROLLOUT_STALLED, summary=summary, fix=fix)
    return finding


def _unready_since(pod: Obj) -> str | None:
    return condition(pod, "Ready").get("lastTransitionTime") or pod["metadata"].get("creationTimestamp") or None
