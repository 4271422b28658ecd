"""Pods that have a node, and do not run there."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from datetime import timedelta

from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.diagnosis.scheduling.pods import containers_of
from shiftwright.diagnosis.triage.linking import Broken, Lead
from shiftwright.diagnosis.triage.namespaces import lost_nodes, pods_in
from shiftwright.diagnosis.triage.workloads import (
    addressed,
    is_older,
    listed,
    namespaces_of,
    naming,
    subject_of,
    verb,
    workload_of,
)
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import condition, dig, is_deleting, labels_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, quote, some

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
_PATIENCE = timedelta(minutes=10)  # also how long a container has to run before the kubelet forgets its back-off


@dataclass(frozen=True)
class _Ailing:
    id: str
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


def container_leads(cluster: Snapshot, namespace: str | None) -> Iterator[Lead]:
    """What a lost node last said of its pods is left out. So is a pod of which no kubelet has said anything."""
    pods, lost = pods_in(cluster, namespace), lost_nodes(cluster)
    yield from map(Lead, pods.gaps)
    bound = (pod for pod in pods.objects if (node := node_of(pod)) and node not in lost and not is_finished(pod))
    ailing = [one for pod in bound for one in _ailments(cluster, pod)]
    silent = {one.registry for one in ailing if one.id == "image-pull" and _NO_REGISTRY.search(one.message)} - {""}
    faults: dict[Hashable, list[_Ailing]] = {}
    for one in ailing:
        faults.setdefault((one.id, _fault(one, silent)), []).append(one)
    for alike in faults.values():
        hurt = list({id(one.pod): one.pod for one in alike}.values())
        nodes = set(map(node_of, hurt))
        # Pressure explains a pod that cannot get going, unless its like fail elsewhere too.
        is_local = len(nodes) == 1 and alike[0].id in ("pod-stuck", "pod-not-ready")
        yield Lead(
            _finding(alike, hurt), namespaces_of(hurt), ((Broken.PRESSURE, node_of(hurt[0])),) if is_local else ()
        )


def _ailments(cluster: Snapshot, pod: Obj) -> list[_Ailing]:
    status = pod.get("status") or {}
    statuses = [*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())]
    if is_deleting(pod):
        is_stuck = statuses and is_older(cluster, pod["metadata"]["deletionTimestamp"], _PATIENCE)
        return [_Ailing("pod-terminating", pod, {})] if is_stuck else []
    if found := [_Ailing(id, pod, one) for one in statuses if (id := _trouble(cluster, one))]:
        return found
    ready = condition(pod, "Ready")
    if statuses and ready.get("status") == "False" and is_older(cluster, ready.get("lastTransitionTime"), _PATIENCE):
        return [_Ailing("pod-not-ready" if status.get("phase") == "Running" else "pod-stuck", pod, {})]
    return []


def _trouble(cluster: Snapshot, status: Obj) -> str | None:
    if status.get("ready") and not status.get("lastState") and "waiting" not in (status.get("state") or ()):
        return None
    reason = dig(status, "state", "waiting", "reason")
    if reason in _PULL:
        return "image-pull"
    if reason in _START:
        return "container-start"
    # Between two waits, a container in a loop runs or has just ended.
    ended = _ending(status)
    is_looping = status.get("restartCount", 0) >= 3 and ended.get("exitCode") and not status.get("ready")
    # The kubelet gives no time for a container that it lost, as in a reboot.
    is_recent = ended.get("finishedAt") and not is_older(cluster, ended["finishedAt"], _PATIENCE)
    return "crash-loop" if reason == "CrashLoopBackOff" or (is_looping and is_recent) else None


def _ending(status: Obj) -> Obj:
    return dict(dig(status, "state", "terminated") or dig(status, "lastState", "terminated") or {})


def _fault(one: _Ailing, silent_registries: set[str]) -> Hashable:
    """What the pods that one fault hurts have in common."""
    if one.id == "image-pull":
        return one.registry if one.registry in silent_registries else one.image
    kind, name = workload_of(one.pod)
    if kind == "Pod" or (one.id == "container-start" and "not found" in one.message):
        return one.pod["metadata"].get("namespace"), one.message if one.id == "container-start" else one.image
    return kind, name, one.status.get("name")


def _is_guard(pod: Obj) -> bool:
    return labels_of(pod).get("app") == "guard" and pod["metadata"].get("namespace", "").startswith("openshift-")


def _finding(alike: list[_Ailing], pods: list[Obj]) -> Finding:
    first, severity = alike[0], Severity.ERROR
    container, fix = first.status.get("name"), f"Read its events: oc describe pod {addressed(first.pod)}"
    said = sorted({one.message for one in alike} - {""}, key=lambda line: (-len(line), line))[:2]
    if first.id == "image-pull":
        images = list(dict.fromkeys(one.image for one in alike))
        what = f"the image {images[0]}" if len(images) == 1 else f"{len(images)} images from {first.registry}"
        summary = f"{naming(pods)} cannot pull {what}"
        fix = f"Check its name, the pull secret and the way to the registry: oc describe pod {addressed(first.pod)}"
    elif first.id == "crash-loop":
        summary = f"{verb(pods, 'is', 'are')} in a crash loop (CrashLoopBackOff): container {container}"
        ended, restarts = _ending(first.status), max(one.status.get("restartCount", 0) for one in alike)
        how = f"; it last ended with exit code {ended.get('exitCode', 0)} ({ended.get('reason') or 'no reason'})"
        said = [f"{count(restarts, 'restart')}{how if ended else ''}"]
        fix = f"Read its last log: oc logs {addressed(first.pod)} -c {quote(container)} --previous"
        if ended.get("reason") == "OOMKilled":
            summary, fix = f"{summary} runs out of memory", f"See why it grows before you raise its limit. {fix}"
        else:
            summary += " keeps exiting"
    elif first.id == "container-start":
        summary = f"{naming(pods)} cannot start: {said.pop(0)}"
    else:
        states = {
            "pod-stuck": "still starting",
            "pod-not-ready": "running but not Ready",
            "pod-terminating": "Terminating",
        }
        severity, summary = Severity.WARNING, f"{verb(pods, 'is', 'are')} {states[first.id]} after more than 10 minutes"
        said = list(filter(None, [condition(first.pod, "Ready").get("message")]))
        if first.id == "pod-not-ready" and _is_guard(first.pod):
            namespace, node = quote(first.pod["metadata"].get("namespace")), quote(node_of(first.pod))
            where = f"-n {namespace} --field-selector spec.nodeName={node}"
            fix = (
                f"A guard pod only shows whether its node's static pod is ready. Look at that pod: oc get pods {where}"
            )
    evidence = (*said, listed(pods), f"On {some(dict.fromkeys(map(node_of, pods)))}")
    return Finding(first.id, severity, subject_of(pods), summary, evidence, fix)
