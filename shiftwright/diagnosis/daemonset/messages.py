"""Causes as the cluster itself words them, for when the objects behind them cannot be read or are not modelled."""

import re

from shiftwright.diagnosis.admission import Refusal
from shiftwright.diagnosis.admission.scc import NO_RANGE_FIX
from shiftwright.diagnosis.admission.scc_rules import UID_RANGE
from shiftwright.diagnosis.causes import (
    ADMISSION_REFUSED,
    HOST_PORT,
    LIMIT_RANGE,
    NAMESPACE_NODE_SELECTOR,
    NAMESPACE_TOLERATIONS,
    POD_AFFINITY,
    POD_SECURITY,
    PRIORITY_CLASS,
    QUOTA,
    RESOURCES,
    RUNTIME_CLASS,
    SCC,
    SERVICE_ACCOUNT,
    TOPOLOGY_SPREAD,
    VOLUME,
)
from shiftwright.model.address import Obj
from shiftwright.model.objects import condition, dig
from shiftwright.text import quote

_REFUSALS = {
    ADMISSION_REFUSED: r"admission webhook|calling webhook|ValidatingAdmissionPolicy",
    SCC: r"security context constraint|required (scc|SCC)",
    POD_SECURITY: r"violates PodSecurity",
    QUOTA: r"(exceeded|failed|insufficient) quota|status unknown for quota",
    SERVICE_ACCOUNT: r"looking up service account|No API token found",
    PRIORITY_CLASS: r"PriorityClass",
    RUNTIME_CLASS: r"RuntimeClass|runtimeClass",
    NAMESPACE_NODE_SELECTOR: r"node label selector|invalid selector|unable to parse requirement",
    NAMESPACE_TOLERATIONS: r"pod tolerations",
    LIMIT_RANGE: r"usage per (Container|Pod)|limit to request ratio|must be less than or equal to \S+ limit",
}
_NOT_THE_TEMPLATE = {
    r"failed calling (admission )?webhook": "The webhook did not answer. Look at the pods behind its Service.",
    r"because it is being terminated": "The namespace is being deleted, and takes no new pods.",
    r"status unknown for quota|No API token found": "A controller is behind. Read the log of kube-controller-manager.",
}
# Node affinity is left out: the scheduler blames it for every node but the one that a daemon pod is pinned to.
_PLACEMENTS = {
    RESOURCES: r"Insufficient |Too many pods|OutOf[a-z]",
    HOST_PORT: r"free ports|NodePorts|PodFitsHostPorts",
    POD_AFFINITY: r"pod affinity|anti-affinity",
    TOPOLOGY_SPREAD: r"topology spread",
    VOLUME: r"(?i)persistent ?volume|volume (node affinity|zone)|max volume count|no available disk",
}
_OF_THE_NODE = r"taint|were unschedulable|node (affinity/)?selector"


def refused_with(message: str) -> Refusal:
    rule = "The API server refused the controller's last pod"
    if "unable to find annotation openshift.io/sa.scc." in message:
        return Refusal(SCC, f"{rule}: the namespace has no UID range", NO_RANGE_FIX, (message,), UID_RANGE)
    cause = next((cause for cause, words in _REFUSALS.items() if re.search(words, message)), ADMISSION_REFUSED)
    fix = "Compare the pod template with the object that the message names. The controller retries by itself."
    fix = next((advice for words, advice in _NOT_THE_TEMPLATE.items() if re.search(words, message)), fix)
    return Refusal(cause, rule, fix, (message,))


def status_message(pod: Obj) -> str:
    """What the kubelet or the scheduler said about a pod that is not running."""
    if reason := dig(pod, "status", "reason"):
        return f"{reason}: {dig(pod, 'status', 'message', default='')}"
    return str(condition(pod, "PodScheduled").get("message") or "")


def rejections(pod: Obj) -> list[Refusal]:
    message = status_message(pod)
    fix = f"Read the pod's events: oc describe pod -n {quote(pod['metadata'].get('namespace'))} POD"
    return [
        Refusal(cause, "The scheduler or the kubelet has rejected the pod", fix, (message,))
        for cause, words in _PLACEMENTS.items()
        if re.search(words, message)
    ]


def lacked_only_a_place(pod: Obj) -> bool:
    """Whether each reason in the scheduler's message is one of the node, or of the pods on it, that the rules know."""
    reasons = status_message(pod).partition("available: ")[2].partition("preemption:")[0]
    known = "|".join([_OF_THE_NODE, *(words for cause, words in _PLACEMENTS.items() if cause != VOLUME)])
    return all(re.search(known, reason) for reason in re.split(r", (?=\d+ )", reasons))
