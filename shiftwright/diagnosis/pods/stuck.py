"""Why a pod that has a node does not start: its volumes, its network, or an init container that does not end."""

import re
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.events import events_of, gist, without_ids
from shiftwright.diagnosis.logs import container_log, deciding_line, if_log_unread
from shiftwright.diagnosis.pods.crashes import services_in, tail_of
from shiftwright.diagnosis.pods.failures import NODES, Failure, Reason
from shiftwright.diagnosis.pods.mounts import held_elsewhere, why_not_mounted, without_events
from shiftwright.diagnosis.pods.workloads import addressed
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Severity
from shiftwright.model.objects import holds
from shiftwright.model.redaction import redact_text
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote

NETWORK_NAMESPACES = ("openshift-ovn-kubernetes", "openshift-sdn", "openshift-multus")
_OF_VOLUMES = ("FailedMount", "FailedAttachVolume", "FailedMapVolume")
_OF_SANDBOXES = ("FailedCreatePodSandBox", "NetworkNotReady", "FailedCreatePodContainer")
# The kubelet repeats these beside the error itself.
_VAGUE = re.compile(r"^Unable to (attach or )?mount volumes|failed to sync \w+ cache|\" not registered|is reserved")
_NO_ATTACHMENT = re.compile(r"cannot find a network-attachment-definition \((\S+)\) in namespace \((\S+)\)")
_NO_ADDRESS = re.compile(r"(?i)no IP addresses available|could not allocate IP|failed to assign an IP|range is full")
_NO_PLUGIN = re.compile(r"(?i)no CNI configuration|NetworkPluginNotReady|cni (config uninit|plugin not init)")


def telling_event(cluster: Snapshot, one: Failure) -> Obj:
    """The event that says best why the pod has no sandbox; empty when there is none, or it has one by now."""
    if one.name or holds(one.pod, "PodReadyToStartContainers"):
        return {}
    events = events_of(cluster, "Pod", one.pod, *_OF_VOLUMES, *_OF_SANDBOXES)
    return min(events, key=lambda event: bool(_VAGUE.search(event["message"])), default={})


def why_stuck(cluster: Snapshot, one: Failure, whole: Obj, *, with_log: bool) -> Reason | None:
    """None for a pod that may only be slow."""
    event = telling_event(cluster, one)
    if event.get("reason") in _OF_SANDBOXES:
        return _no_sandbox(one, event["message"])
    is_vague = not event or _VAGUE.search(event["message"])
    if is_vague and not one.name and (reason := without_events(cluster, one, whole)):
        return reason
    has_waited = is_vague and one.is_overdue(cluster) and not one.name
    if has_waited and not holds(one.pod, "PodReadyToStartContainers") and (reason := held_elsewhere(cluster, one)):
        return reason
    if event and (one.is_overdue(cluster) or not is_vague) and (reason := why_not_mounted(cluster, one, whole, event)):
        return reason
    if not one.is_overdue(cluster):
        return None
    if one.name:
        return _waits_for_init(cluster, one, with_log=with_log)
    fix = f"No current event says why. It may be pulling a large image: oc describe pod {addressed(one.pod)}"
    return Reason("is still starting after more than 10 minutes", fix, (), Severity.WARNING)


def _waits_for_init(cluster: Snapshot, one: Failure, *, with_log: bool) -> Reason:
    lines = [line for line in container_log(cluster, one.pod, one.name) if line.strip()] if with_log else []
    says = f"is still starting after more than 10 minutes: {one.container} has not ended"
    if not lines:
        fix = f"See what it waits for: oc logs {addressed(one.pod)} -c {quote(one.name)}"
        unread = if_log_unread(cluster, one.pod, one.name) if with_log else ()
        return Reason(says, fix, unread, Severity.WARNING, of_template=True)
    line = deciding_line(lines) or gist(redact_text(lines[-1]))
    fix = "If it waits for something, bring that up, or correct its name in the pod template."
    reason = Reason(f"{says}. It logs: {line[:200]}", fix, tail_of(lines), Severity.WARNING, of_template=True)
    return replace(reason, caused_by=services_in(line, one.namespace))


def _no_sandbox(one: Failure, message: str) -> Reason:
    said = (gist(message, 400),)
    if found := _NO_ATTACHMENT.search(message):
        says = f"cannot start: NetworkAttachmentDefinition {found[2]}/{found[1]} does not exist"
        fix = "Create it, or correct the annotation k8s.v1.cni.cncf.io/networks in the pod template."
        return Reason(says, fix, said, shared=says, of_template=True)
    if _NO_ADDRESS.search(message):
        says = f"cannot start on {NODES}: the network has no free IP address"
        fix = "See whether addresses are still reserved for pods that have gone. Otherwise the range is too small."
        return Reason(says, fix, said, shared=says)
    if not re.search(r"(?i)cni|network", message):
        says = f"cannot start on {NODES}: the container runtime cannot create the pod sandbox: {gist(message, 160)}"
        fix = "Look at the container runtime on the node, and at the pod's runtime class and sysctls if it has any."
        return Reason(says, fix, said, shared=without_ids(gist(message, 60), one.pod))
    # The message also holds the plug-in's whole configuration, after the error.
    error = re.split(r"'?\s*': StdinData|StdinData:", message)[0]
    why = "the network plug-in is not ready" if _NO_PLUGIN.search(message) else gist(error, 160)
    return Reason(
        f"cannot get a pod network on {NODES}: {why}",
        "Look at the network plug-in's pod on that node. The workload is not at fault.",
        (gist(error, 400),),
        shared=without_ids(error, one.pod).rpartition(": ")[2][-60:],
        caused_by=(links.pod_network(node_of(one.pod)),),
        may_follow=(*map(links.managed_pods_of, NETWORK_NAMESPACES), links.node_pressure(node_of(one.pod))),
    )
