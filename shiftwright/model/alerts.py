"""The firing alerts in what Prometheus or Alertmanager answers."""

from typing import Any

from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import declare
from shiftwright.model.objects import dig

ALERTS_UNREAD = declare(
    "alerts-unread", "Why the alerts of a live cluster could not be read. They are then not examined."
)
THANOS_ROUTE = Address("routes.route.openshift.io", "openshift-monitoring", "thanos-querier")
INGRESS_CA = "default-ingress-cert"  # a ConfigMap in openshift-config-managed

_ANNOTATIONS = ("summary", "description", "message", "runbook_url")


def firing_in(answer: Any) -> list[Obj] | None:
    """It takes Prometheus's /api/v1/alerts and /api/v1/rules, and Alertmanager's list. None for anything else."""
    if isinstance(answer, list):
        alerts = [one for one in _maps(answer) if dig(one, "status", "state") != "suppressed"]
    elif isinstance(groups := dig(answer, "data", "groups"), list):
        rules = (rule for group in _maps(groups) for rule in _maps(group.get("rules")))
        alerts = [one for rule in rules for one in _maps(rule.get("alerts"))]
    elif isinstance(data := dig(answer, "data"), dict) and "alerts" in data:
        alerts = _maps(data["alerts"])
    else:
        return None
    return [
        {
            "labels": _texts(one["labels"]),
            "annotations": {key: text for key, text in _texts(one.get("annotations")).items() if key in _ANNOTATIONS},
            "activeAt": str(one.get("activeAt") or one.get("startsAt") or ""),
        }
        for one in alerts
        if one.get("state", "firing") == "firing" and dig(one, "labels", "alertname")
    ]


def _maps(value: Any) -> list[Obj]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def _texts(value: Any) -> dict[str, str]:
    return {str(key): str(text) for key, text in value.items()} if isinstance(value, dict) else {}
