"""HorizontalPodAutoscalers that cannot scale. The reasons are those of Kubernetes' podautoscaler."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.events import gist
from shiftwright.diagnosis.namespaces import objects_in
from shiftwright.diagnosis.pods.workloads import is_older
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.needs import watch
from shiftwright.model.objects import annotations_of, dig, is_deleting, moment
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

AUTOSCALER_INACTIVE = declare(
    "autoscaler-inactive",
    "For 5 minutes a HorizontalPodAutoscaler has lacked its target, its metrics, or the requests to compare them with.",
)
AUTOSCALER_AT_MAXIMUM = declare(
    "autoscaler-at-maximum", "For 15 minutes a HorizontalPodAutoscaler has wanted more replicas than its maximum."
)

_AUTOSCALERS = "horizontalpodautoscalers.autoscaling"
_V1_CONDITIONS = "autoscaling.alpha.kubernetes.io/conditions"
_NO_REQUEST = re.compile(r"missing request for (\w+)(?: (?:in|on) container (\S+))?")
_NO_API = re.compile(r"unable to fetch metrics from (resource|custom|external) metrics API|(external|custom)\.metrics")
_API_IS_AWAY = re.compile(r"unable to handle the request|could not find the requested resource|no known available")
_APIS = {
    "resource": ("metrics.k8s.io/v1beta1",),
    "custom": ("custom.metrics.k8s.io/v1beta1", "custom.metrics.k8s.io/v1beta2"),
    "external": ("external.metrics.k8s.io/v1beta1",),
}


@rule(
    Layer.SERVICES,
    watch(_AUTOSCALERS, "spec.{scaleTargetRef,minReplicas,maxReplicas}", "status.conditions"),
    namespaced=True,
    optional="HorizontalPodAutoscalers",
)
def autoscalers(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    found = objects_in(cluster, _AUTOSCALERS, namespace)
    yield from found.gaps
    faults: dict[tuple[str, tuple[Ref, ...]], list[Finding]] = {}
    for autoscaler in found.objects:
        if not is_deleting(autoscaler) and (finding := _fault(cluster, autoscaler)):
            faults.setdefault((finding.summary, finding.caused_by), []).append(finding)
    for alike in faults.values():
        names = some((one.subject for one in alike), 3)
        who = f"{len(alike)} HorizontalPodAutoscalers ({names})" if alike[1:] else f"HorizontalPodAutoscaler {names}"
        yield replace(alike[0], summary=f"{who} {alike[0].summary}")


def _conditions(autoscaler: Obj) -> dict[str, Obj]:
    """By type. autoscaling/v1 keeps them in an annotation."""
    entries = dig(autoscaler, "status", "conditions")
    with suppress(ValueError):
        entries = entries or json.loads(annotations_of(autoscaler).get(_V1_CONDITIONS, "[]"))
    return {one.get("type", ""): one for one in entries if isinstance(one, dict)} if isinstance(entries, list) else {}


def _fault(cluster: Snapshot, autoscaler: Obj) -> Finding | None:
    """Its summary follows the autoscaler's name."""
    ref, conditions = Ref.of("HorizontalPodAutoscaler", autoscaler), _conditions(autoscaler)
    named, most = (
        dig(autoscaler, "spec", "scaleTargetRef", default={}),
        dig(autoscaler, "spec", "maxReplicas", default=0),
    )
    target = Ref(named.get("kind", ""), named.get("name", ""), ref.namespace)
    for kind in ("AbleToScale", "ScalingActive"):
        state = conditions.get(kind, {})
        if state.get("status") == "False" and re.match("Failed|Invalid|Ambiguous", state.get("reason", "")):
            if not is_older(cluster, state.get("lastTransitionTime"), timedelta(minutes=5)):
                return None
            why, fix, caused_by = _why(state.get("reason", ""), state.get("message", ""), target)
            said = (f"{kind}=False: {gist(state.get('message', ''), 400)}",)
            finding = Finding(AUTOSCALER_INACTIVE, Severity.WARNING, str(ref), f"cannot scale: {why}", said, fix)
            return replace(finding, about=ref, since=moment(state.get("lastTransitionTime")), caused_by=caused_by)
    state = conditions.get("ScalingLimited", {})
    is_limited = (state.get("status"), state.get("reason")) == ("True", "TooManyReplicas")
    is_fixed = dig(autoscaler, "spec", "minReplicas", default=1) == most
    if not is_limited or is_fixed or not is_older(cluster, state.get("lastTransitionTime"), timedelta(minutes=15)):
        return None
    summary = f"is at its maxReplicas, and {target.kind} {target} needs more than those {count(most, 'pod')}"
    fix = "Raise maxReplicas if the load is real and the nodes have room. A request that is too low also causes this."
    began = moment(state.get("lastTransitionTime"))
    return Finding(AUTOSCALER_AT_MAXIMUM, Severity.WARNING, str(ref), summary, fix=fix, about=ref, since=began)


def _why(reason: str, message: str, target: Ref) -> tuple[str, str, tuple[Ref, ...]]:
    """What is wrong, the advice, and what would explain it."""
    if reason == "FailedGetScale" and re.search("not found|no matches for kind", message):
        wrong = "does not exist" if "not found" in message else "has a kind or apiVersion that is not served"
        return f"its target, {target.kind} {target}, {wrong}", "Correct its scaleTargetRef.", ()
    if found := _NO_REQUEST.search(message):
        whose = (
            f"container {found[2]} of {target.kind} {target}" if found[2] else f"a container of {target.kind} {target}"
        )
        fix = f"Give every container of the pod template a {found[1]} request. Utilization is a share of it."
        return f"{whose} has no {found[1]} request", fix, ()
    if (found := _NO_API.search(message)) and _API_IS_AWAY.search(message):
        apis = _APIS[found[1] or found[2]]
        fix = (
            f"See whether its APIService exists and is available: oc get apiservices | grep {apis[0].partition('/')[0]}"
        )
        return f"the metrics API {apis[0]} does not answer", fix, tuple(map(links.api_group, apis))
    of_pods = (target,) if re.search("did not receive metrics|no metrics returned", message) else ()
    fix = "Check the metric that it names, and that the target's pods are Ready."
    return gist(message.partition("replica count: ")[2] or message), fix, of_pods
