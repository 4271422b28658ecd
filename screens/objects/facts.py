"""The facts of the kinds that have no pane, and so no description of their own."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from shiftwright.model.address import Obj
from shiftwright.model.objects import dig, moment
from shiftwright.model.selectors import selector_text
from shiftwright.screens.objects.age import age
from shiftwright.screens.objects.descriptions import Fact, joined, pairs, resources_of
from shiftwright.screens.objects.states import conditions_of, state_of
from shiftwright.screens.panes import pane_kinds
from shiftwright.screens.panes.kind import ResourcePaneKind
from shiftwright.screens.widgets.plain import GOOD, QUIET, WARN
from shiftwright.text import count, some

_MOST_ALERTS = 5
_FIELDS = {
    "PersistentVolumeClaim": {"Requests": "spec.resources.requests.storage", "Class": "spec.storageClassName"},
    "PersistentVolume": {"Capacity": "spec.capacity.storage", "Reclaim": "spec.persistentVolumeReclaimPolicy"},
    "Route": {"Host": "spec.host", "Path": "spec.path", "Port": "spec.port.targetPort", "TLS": "spec.tls.termination"},
    "Service": {"Address": "spec.clusterIP", "Alias for": "spec.externalName"},
    "CronJob": {"Schedule": "spec.schedule", "Suspended": "spec.suspend", "Last run": "status.lastScheduleTime"},
    "Job": {"Active": "status.active", "Succeeded": "status.succeeded", "Failed": "status.failed"},
    "Deployment": {"Updated": "status.updatedReplicas", "Paused": "spec.paused"},
    "CertificateSigningRequest": {"Sent by": "spec.username", "Signer": "spec.signerName"},
    "ClusterVersion": {"Desired": "status.desired.version", "Channel": "spec.channel"},
    "Secret": {"Type": "type"},
    "PodDisruptionBudget": {
        "Min healthy": "spec.minAvailable",
        "Max down": "spec.maxUnavailable",
        "Healthy": "status.currentHealthy",
        "Expected": "status.expectedPods",
    },
    "HorizontalPodAutoscaler": {
        "Replicas": "status.currentReplicas",
        "Minimum": "spec.minReplicas",
        "Maximum": "spec.maxReplicas",
    },
}


def describer(kind: str) -> Callable[[Obj], Iterable[Fact]]:
    panes = (pane for pane in pane_kinds().values() if isinstance(pane, ResourcePaneKind))
    return next(
        (pane.describe for pane in panes if pane.kind == kind), _alert if kind == "Alert" else partial(_any, kind)
    )


def _any(kind: str, obj: Obj) -> Iterator[Fact]:
    yield Fact("State", *state_of(kind, obj))
    for label, path in _FIELDS.get(kind, {}).items():
        value = dig(obj, *path.split("."))
        yield Fact(label, "yes" if value is True else "" if value is None or value is False else str(value))
    conditions = list(conditions_of(obj))
    for one, tone in conditions:
        if tone != GOOD and (tone or one.get("message")):
            why = one.get("message") or one.get("reason")
            yield Fact("Condition", f"{one.get('type')} is {one.get('status')}{f': {why}' if why else ''}", tone)
    rest = (one for one, tone in conditions if tone == GOOD or not (tone or one.get("message")))
    yield Fact("Conditions", some(f"{one.get('type')}={one.get('status')}" for one in rest), QUIET)
    yield from _of_its_kind(kind, obj)


def _of_its_kind(kind: str, obj: Obj) -> Iterator[Fact]:
    if isinstance(selector := dig(obj, "spec", "selector"), dict):
        is_plain = all(isinstance(value, str) for value in selector.values())
        yield Fact("Selector", pairs(selector) if is_plain else selector_text(selector))
    if kind == "Service":
        ports = dig(obj, "spec", "ports", default=[])
        yield Fact(
            "Ports",
            ", ".join(joined(p.get("name"), p.get("port"), "→", p.get("targetPort", p.get("port"))) for p in ports),
        )
    elif kind == "Route":
        for router in dig(obj, "status", "ingress", default=[]):
            for said in (one for one in router.get("conditions") or () if one.get("status") != "True"):
                yield Fact(
                    "Router", joined(f"{router.get('routerName')}:", said.get("reason"), said.get("message")), WARN
                )
    elif kind in ("Secret", "ConfigMap"):
        yield Fact("Keys", some(obj.get("data") or (), 20))
    elif kind.endswith("WebhookConfiguration"):
        for hook in obj.get("webhooks") or ():
            resources = some(name for rule in hook.get("rules") or () for name in rule.get("resources") or ())
            yield Fact("Webhook", f"{hook.get('name')}: failurePolicy {hook.get('failurePolicy')}; on {resources}")
    pod = dig(obj, "spec", "template", "spec") or dig(obj, "spec", "jobTemplate", "spec", "template", "spec")
    for container in dig(pod, "containers", default=[]):
        yield Fact("Container", f"{container.get('name')}: {container.get('image')}")
        yield Fact("", resources_of(container))
    yield Fact("Runs on", pairs(dig(pod, "nodeSelector", default={})))


def _alert(alert: Obj) -> Iterator[Fact]:
    firing = alert["firing"]
    notes = firing[0].get("annotations") or {}
    yield Fact("State", joined(dig(firing[0], "labels", "severity"), "alert,", count(len(firing), "instance")), WARN)
    yield Fact("Summary", notes.get("summary", ""))
    for one in firing[:_MOST_ALERTS]:
        began, said = moment(one.get("activeAt")), one.get("annotations") or {}
        yield Fact(
            f"For {age(began.timestamp())}" if began else "Firing", said.get("description") or said.get("message", "")
        )
    yield Fact("Runbook", notes.get("runbook_url", ""))
