"""The firing alerts in what Prometheus or Alertmanager answers."""

from typing import Any

from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.objects import dig

ALERTS_UNREAD = declare("alerts-unread", "Why the alerts could not be read. They are then not examined.")
THANOS_ROUTE = Address("routes.route.openshift.io", "openshift-monitoring", "thanos-querier")
INGRESS_CA = "default-ingress-cert"  # a ConfigMap in openshift-config-managed

MAX_BYTES = 32 * 2**20  # of an answer
LONGEST_TEXT = 4000  # of a label or an annotation; the rest is cut off

_ANNOTATIONS = ("summary", "description", "message", "runbook_url")
_STATES = ("firing", "pending", "inactive")


def firing_in(answer: Any) -> list[Obj] | None:
    """It takes Prometheus's /api/v1/alerts and /api/v1/rules, and Alertmanager's list.

    None for anything else, and for an answer with a part that cannot be read, since that part may be an alert.
    """
    try:
        return [_kept(one) for one in _listed(answer) if _fires(one)]
    except ValueError:
        return None


def unread_alerts(why: str) -> Problem:
    return Problem(Finding(ALERTS_UNREAD, Severity.UNKNOWN, "alerts", why))


def _listed(answer: Any) -> list[Obj]:
    if isinstance(answer, list):
        return _maps(answer)
    if dig(answer, "status", default="success") != "success" or not isinstance(data := dig(answer, "data"), dict):
        raise ValueError("no answer of Prometheus")
    if "alerts" in data:
        return _maps(data["alerts"])
    if not (rules := [rule for group in _maps(data.get("groups")) for rule in _maps(group.get("rules"))]):
        raise ValueError("Prometheus has loaded no rules")
    return [one for rule in rules for one in _maps(rule.get("alerts"))]


def _fires(alert: Obj) -> bool:
    if (state := alert.get("state", "firing")) not in _STATES or not dig(alert, "labels", "alertname"):
        raise ValueError("not an alert")
    return bool(state == "firing" and dig(alert, "status", "state") != "suppressed")


def _kept(alert: Obj) -> Obj:
    return {
        "labels": _texts(alert["labels"]),
        "annotations": {key: text for key, text in _texts(alert.get("annotations")).items() if key in _ANNOTATIONS},
        "activeAt": str(alert.get("activeAt") or alert.get("startsAt") or ""),
    }


def _maps(value: Any) -> list[Obj]:
    """Go writes an empty list as null."""
    if value is not None and not (isinstance(value, list) and all(isinstance(one, dict) for one in value)):
        raise ValueError("not a list of objects")
    return value or []


def _texts(value: Any) -> dict[str, str]:
    return {str(key): str(text)[:LONGEST_TEXT] for key, text in value.items()} if isinstance(value, dict) else {}
