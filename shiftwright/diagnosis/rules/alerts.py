"""Firing alerts: each beneath the finding that explains it, or alone with its runbook."""

from collections.abc import Iterator

from shiftwright.diagnosis import links
from shiftwright.diagnosis.extensions.alert_causes import causes_of, object_of
from shiftwright.diagnosis.extensions.firing import (
    PLATFORM_ALERTS,
    counts,
    description_of,
    has_watchdog,
    place_of,
    severity_of,
)
from shiftwright.diagnosis.extensions.refusals import shortened
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, not_examined, rule
from shiftwright.model.address import Obj
from shiftwright.model.alerts import ALERTS_UNREAD, INGRESS_CA, THANOS_ROUTE
from shiftwright.model.finding import Finding, Impact, Ref, Severity, declare
from shiftwright.model.needs import read
from shiftwright.model.objects import moment
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import FiringAlerts
from shiftwright.text import some

ALERT_FIRING = declare("alert-firing", "An alert fires. An error if it is critical. Its instances are one finding.")

_ETCD_FAILS = ("etcdHighFsyncDurations", "etcdNoLeader", "etcdInsufficientMembers")  # when critical


@rule(
    Layer.ALERTS,
    needs.PODS,
    read(THANOS_ROUTE.resource, names=[str(THANOS_ROUTE.name)]),
    read("configmaps", names=[INGRESS_CA]),
    read("prometheuses/api.monitoring.coreos.com", names=["k8s"]),  # what Thanos asks of a token, from 4.15
    namespaced=True,
    optional="alerts",
)
def alerts(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    if isinstance(firing := cluster.attempt(cluster.read, FiringAlerts()), Unread):
        if firing.finding.id != ALERTS_UNREAD:
            raise firing
        yield not_examined(f"alerts ({firing.finding.summary})")
        return
    if cluster.live and not has_watchdog(firing):
        yield not_examined(PLATFORM_ALERTS)
    by_name: dict[str, list[Obj]] = {}
    for alert in firing:
        if counts(alert, namespace):
            by_name.setdefault(alert["labels"]["alertname"], []).append(alert)
    for name, instances in sorted(by_name.items()):
        instances.sort(key=lambda one: (one["labels"]["severity"].lower(), place_of(one)))
        yield _finding(cluster, namespace, name, instances)


def _finding(cluster: Snapshot, namespace: str | None, name: str, instances: list[Obj]) -> Finding:
    first = instances[0]
    severity, notes = severity_of(first), first.get("annotations") or {}
    places = some(dict.fromkeys(filter(None, map(place_of, instances))), 3)
    said = list(dict.fromkeys(filter(None, map(description_of, instances))))
    what = shortened(notes.get("summary") or next(iter(said), ""), 160).removesuffix(".")
    each = [causes_of(cluster, namespace, one["labels"]) for one in instances]
    causes = tuple(dict.fromkeys(ref for refs in each for ref in refs))
    # A cause is certain only if it explains every instance, or the alert just repeats states that other rules report.
    common = set(causes).intersection(*each)
    repeats = name != "TargetDown" and all(object_of(one["labels"]) for one in instances)
    is_etcd_failing = name in _ETCD_FAILS and severity is Severity.ERROR
    runbook = notes.get("runbook_url")
    return Finding(
        ALERT_FIRING,
        severity,
        name,
        f"Alert {name} is firing" + (f" for {places}" if places else "") + (f": {what}" if what else ""),
        tuple(shortened(line) for line in said[:3]),
        f"Follow its runbook: {runbook}"
        if runbook
        else "It names no runbook. Its rule is in the console, under Alerting.",
        about=Ref("Alert", name),
        since=min(filter(None, (moment(one.get("activeAt")) for one in instances)), default=None),
        impact=Impact.CLUSTER if is_etcd_failing else None,
        breaks=(links.ETCD,) if is_etcd_failing else (),
        caused_by=tuple(ref for ref in causes if repeats or ref in common),
        may_follow=causes,
    )
