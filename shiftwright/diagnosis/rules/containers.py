"""Pods that have a node, and do not run there."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.ids import POD_NOT_READY
from shiftwright.diagnosis.namespaces import not_ready_nodes, pods_in
from shiftwright.diagnosis.pods.workloads import (
    about,
    addressed,
    broken_with,
    is_older,
    listed,
    naming,
    subject_of,
    verb,
    workload_of,
)
from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.diagnosis.scheduling.pods import containers_of
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, FindingId, Severity, declare
from shiftwright.model.objects import condition, dig, holds, is_deleting, labels_of, since
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, quote, some

CRASH_LOOP = declare("crash-loop", "A container keeps exiting. One finding for each workload and container.")
IMAGE_PULL = declare("image-pull", "An image cannot be pulled. One finding for each image, or unreachable registry.")
CONTAINER_START = declare("container-start", "The kubelet cannot create or start a container.")
POD_STUCK = declare("pod-stuck", "A pod has a node, and is still starting after 10 minutes.")
POD_TERMINATING = declare("pod-terminating", "A pod is still there 10 minutes after its grace period.")

_PULL = (
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
)
_START = ("CreateContainerConfigError", "CreateContainerError", "RunContainerError")
_NO_REGISTRY = re.compile(r"no such host|connection refused|i/o timeout|no route to host|x509: |50[23] ")
_GRACE = timedelta(minutes=10)  # also how long a container has to run before the kubelet forgets its back-off


@dataclass(frozen=True)
class _Failure:
    id: FindingId
    pod: Obj
    status: Obj  # of the container; empty when it is the pod as a whole

    @property
    def image(self) -> str:
        own = (one for one in containers_of(self.pod) if one.get("name") == self.status.get("name"))
        return str(next(own, {}).get("image", ""))

    @property
    def message(self) -> str:
        waiting = dig(self.status, "state", "waiting", default={})
        return ": ".join(filter(None, (waiting.get("reason"), waiting.get("message"))))[:600]

    @property
    def registry(self) -> str:
        return self.image.partition("/")[0] if "/" in self.image else ""


@rule(Layer.PODS, needs.NODES, needs.PODS, namespaced=True)
def containers(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    """Find pods that do not run. Those on a NotReady node, and those with no word from a kubelet, are left out."""
    pods, lost = pods_in(cluster, namespace), not_ready_nodes(cluster)
    yield from pods.gaps
    bound = (pod for pod in pods.objects if (node := node_of(pod)) and node not in lost and not is_finished(pod))
    failures = [one for pod in bound for one in _failures_of(cluster, pod)]
    silent = {one.registry for one in failures if one.id == IMAGE_PULL and _NO_REGISTRY.search(one.message)} - {""}
    faults: dict[Hashable, list[_Failure]] = {}
    for one in failures:
        faults.setdefault((one.id, _fault(one, silent)), []).append(one)
    for alike in faults.values():
        affected = list({id(one.pod): one.pod for one in alike}.values())
        nodes = set(map(node_of, affected))
        # Pressure may explain a pod that does not get Ready, unless the same fails on other nodes too.
        is_local = len(nodes) == 1 and alike[0].id in (POD_STUCK, POD_NOT_READY)
        pressure = (links.node_pressure(node_of(affected[0])),) if is_local else ()
        yield replace(_finding(alike, affected), breaks=broken_with(affected), may_follow=pressure)


def _failures_of(cluster: Snapshot, pod: Obj) -> list[_Failure]:
    status = pod.get("status") or {}
    statuses = [*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())]
    if is_deleting(pod):
        is_stuck = statuses and is_older(cluster, pod["metadata"]["deletionTimestamp"], _GRACE)
        return [_Failure(POD_TERMINATING, pod, {})] if is_stuck else []
    if found := [_Failure(id, pod, one) for one in statuses if (id := _container_fault(cluster, one))]:
        return found
    ready = condition(pod, "Ready")
    if statuses and ready.get("status") == "False" and is_older(cluster, ready.get("lastTransitionTime"), _GRACE):
        return [_Failure(POD_NOT_READY if status.get("phase") == "Running" else POD_STUCK, pod, {})]
    return []


def _container_fault(cluster: Snapshot, status: Obj) -> FindingId | None:
    if status.get("ready") and not status.get("lastState") and "waiting" not in (status.get("state") or ()):
        return None
    reason = dig(status, "state", "waiting", "reason")
    if reason in _PULL:
        return IMAGE_PULL
    if reason in _START:
        return CONTAINER_START
    # Between two waits, a container in a loop runs or has just ended.
    ended = _ending(status)
    is_looping = status.get("restartCount", 0) >= 3 and ended.get("exitCode") and not status.get("ready")
    # The kubelet gives no time for a container that it lost, as in a reboot.
    is_recent = ended.get("finishedAt") and not is_older(cluster, ended["finishedAt"], _GRACE)
    return CRASH_LOOP if reason == "CrashLoopBackOff" or (is_looping and is_recent) else None


def _ending(status: Obj) -> Obj:
    return dict(dig(status, "state", "terminated") or dig(status, "lastState", "terminated") or {})


def _fault(one: _Failure, silent_registries: set[str]) -> Hashable:
    """What the pods with the same fault have in common."""
    if one.id == IMAGE_PULL:
        return one.registry if one.registry in silent_registries else one.image
    kind, name = workload_of(one.pod)
    if kind == "Pod" or (one.id == CONTAINER_START and "not found" in one.message):
        return one.pod["metadata"].get("namespace"), one.message if one.id == CONTAINER_START else one.image
    return kind, name, one.status.get("name")


def _is_guard(pod: Obj) -> bool:
    return labels_of(pod).get("app") == "guard" and pod["metadata"].get("namespace", "").startswith("openshift-")


def _finding(alike: list[_Failure], pods: list[Obj]) -> Finding:
    first, severity = alike[0], Severity.ERROR
    container, fix = first.status.get("name"), f"Read its events: oc describe pod {addressed(first.pod)}"
    said = sorted({one.message for one in alike} - {""}, key=lambda line: (-len(line), line))[:2]
    if first.id == IMAGE_PULL:
        images = list(dict.fromkeys(one.image for one in alike))
        what = f"the image {images[0]}" if len(images) == 1 else f"{len(images)} images from {first.registry}"
        summary = f"{naming(pods)} cannot pull {what}"
        fix = f"Check its name, the pull secret and the way to the registry: oc describe pod {addressed(first.pod)}"
    elif first.id == CRASH_LOOP:
        summary = f"{verb(pods, 'is', 'are')} in a crash loop (CrashLoopBackOff): container {container}"
        ended, restarts = _ending(first.status), max(one.status.get("restartCount", 0) for one in alike)
        how = f"; it last ended with exit code {ended.get('exitCode', 0)} ({ended.get('reason') or 'no reason'})"
        said = [f"{count(restarts, 'restart')}{how if ended else ''}"]
        fix = f"Read its last log: oc logs {addressed(first.pod)} -c {quote(container)} --previous"
        if ended.get("reason") == "OOMKilled":
            summary, fix = f"{summary} runs out of memory", f"See why it grows before you raise its limit. {fix}"
        else:
            summary += " keeps exiting"
    elif first.id == CONTAINER_START:
        summary = f"{naming(pods)} cannot start: {said.pop(0)}"
    else:
        states = {
            POD_STUCK: "still starting",
            POD_NOT_READY: "running but not Ready",
            POD_TERMINATING: "Terminating",
        }
        severity, summary = Severity.WARNING, f"{verb(pods, 'is', 'are')} {states[first.id]} after more than 10 minutes"
        said = list(filter(None, [condition(first.pod, "Ready").get("message")]))
        if first.id == POD_NOT_READY and _is_guard(first.pod):
            namespace, node = quote(first.pod["metadata"].get("namespace")), quote(node_of(first.pod))
            where = f"-n {namespace} --field-selector spec.nodeName={node}"
            fix = (
                f"A guard pod only shows whether its node's static pod is ready. Look at that pod: oc get pods {where}"
            )
    evidence = (*said, listed(pods), f"On {some(dict.fromkeys(map(node_of, pods)))}")
    began = min(filter(None, (since(pod, "Ready") for pod in pods if not holds(pod, "Ready"))), default=None)
    return Finding(first.id, severity, subject_of(pods), summary, evidence, fix, about=about(pods), since=began)
