"""Which firing alerts count, and what each is about."""

from collections.abc import Iterable

from shiftwright.diagnosis.extensions.alert_causes import object_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Severity
from shiftwright.model.objects import dig

_NOISE = ("Watchdog", "AlertmanagerReceiversNotConfigured")
_SEVERITIES = {"critical": Severity.ERROR, "warning": Severity.WARNING}
_PLACES = ("node", "pod", "instance", "namespace")

PLATFORM_ALERTS = "the platform's alerts (not even Watchdog fires)"


def has_watchdog(alerts: Iterable[Obj]) -> bool:
    """It always fires. An answer of Thanos without it has only the alerts of user workloads."""
    return any(one["labels"]["alertname"] == "Watchdog" for one in alerts)


def counts(alert: Obj, namespace: str | None) -> bool:
    """Whether it is critical or a warning, is not noise, and concerns the namespace, if one is given."""
    labels = alert["labels"]
    is_near = namespace in (None, labels.get("namespace"), labels.get("exported_namespace"))
    return is_near and labels.get("severity", "").lower() in _SEVERITIES and labels["alertname"] not in _NOISE


def severity_of(alert: Obj) -> Severity:
    return _SEVERITIES[alert["labels"]["severity"].lower()]


def place_of(alert: Obj) -> str:
    labels = alert["labels"]
    if own := object_of(labels):
        return f"{own.kind} {own}"
    keys = ("instance", *_PLACES) if labels["alertname"].startswith("Node") else ("exported_node", *_PLACES)
    return next((str(labels[key]) for key in keys if labels.get(key)), "")


def description_of(alert: Obj) -> str:
    return str(dig(alert, "annotations", "description") or dig(alert, "annotations", "message", default=""))
