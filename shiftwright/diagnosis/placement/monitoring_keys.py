"""The keys and types that the monitoring operator takes in config.yaml, by release.

From ClusterMonitoringConfiguration in its pkg/manifests/types.go, and UnmarshalStrict in config.go.
"""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from shiftwright.diagnosis.placement.monitoring import CONFIG, CONFIG_REF, EDIT, KEY
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.platform import Release

MONITORING_UNKNOWN_KEY = declare(
    "monitoring-unknown-key",
    "Monitoring's `config.yaml` has an unknown key. It blocks from 4.18 (a key in the wrong case, from 4.19), and "
    "only warns after 4.22, whose keys are the newest known.",
)
MONITORING_WRONG_TYPE = declare(
    "monitoring-wrong-type",
    "A value in monitoring's `config.yaml` has the wrong type. A number or boolean in place of text blocks from 4.19.",
)

_STRICT_SINCE = (4, 18)  # an unknown key is refused
_EXACT_SINCE = (4, 19)  # so is a key in the wrong case, and a number or boolean in the place of text
_NEWEST_KNOWN = (4, 22)


def _each(shape: object, keys: str) -> Obj:
    return dict.fromkeys(keys.split(), shape)


# A shape is a type, a list of one shape, or a mapping of keys to shapes, in which `str` stands for any key.
_LABELS = {str: str}
_SPREAD = (
    _each(str, "topologyKey whenUnsatisfiable nodeAffinityPolicy nodeTaintsPolicy")
    | _each(int, "maxSkew minDomains")
    | {"labelSelector": {"matchLabels": _LABELS, "matchExpressions": [dict]}, "matchLabelKeys": [str]}
)
_RESOURCES = _each(dict, "requests limits") | {"claims": [dict]}
_SIZED = {"resources": _RESOURCES, "topologySpreadConstraints": [_SPREAD]}
_TOLERATION = _each(str, "key operator value effect") | {"tolerationSeconds": int}
_PLACED: Obj = _SIZED | {"nodeSelector": _LABELS, "tolerations": [_TOLERATION]}
_CLAIM_SPEC = (
    _each(str, "storageClassName volumeName volumeMode volumeAttributesClassName")
    | _each(dict, "resources selector dataSource dataSourceRef")
    | {"accessModes": [str]}
)
_CLAIM = _each(str, "apiVersion kind") | _each(dict, "metadata status") | {"spec": _CLAIM_SPEC}
_STORING = _PLACED | {"logLevel": str, "volumeClaimTemplate": _CLAIM}
_COLLECTORS = _each(dict, "cpufreq tcpstat ethtool netdev netclass buddyinfo mountstats ksmd processes systemd")
_SHAPE = {
    "enableUserWorkload": bool,
    "userWorkload": {"rulesWithoutLabelEnforcementAllowed": bool},
    "http": _each(str, "httpProxy httpsProxy noProxy"),
    "alertmanagerMain": _STORING | _each(bool, "enabled enableUserAlertmanagerConfig") | {"secrets": [str]},
    "prometheusK8s": _STORING
    | _each(str, "retention retentionSize queryLogFile enforcedBodySizeLimit collectionProfile")
    | _each([dict], "remoteWrite additionalAlertmanagerConfigs")
    | {"externalLabels": _LABELS},
    "prometheusOperator": _PLACED | {"logLevel": str},
    "prometheusOperatorAdmissionWebhook": _SIZED,
    "k8sPrometheusAdapter": _PLACED | _each(dict, "audit dedicatedServiceMonitors"),
    "metricsServer": _PLACED | {"audit": dict, "verbosity": int},
    "telemeterClient": _PLACED | _each(str, "clusterID telemeterServerURL token") | {"enabled": bool},
    "thanosQuerier": _PLACED | _each(bool, "enableCORS enableRequestLogging") | {"logLevel": str},
    "nodeExporter": {
        "collectors": _COLLECTORS,
        "ignoredNetworkDevices": [str],
        "maxProcs": int,
        "resources": _RESOURCES,
    },
    **_each(_PLACED, "kubeStateMetrics openshiftStateMetrics monitoringPlugin"),
}
# Keys that are younger than the strict parser.
_SINCE = {"metricsServer.verbosity": (4, 20), "nodeExporter.collectors.ethtool": (4, 22)}
# Keys that some release before the strict parser took.
_RETIRED = _each(
    None,
    "grafana etcd techPreviewUserWorkload prometheusUserWorkload prometheusOperatorUserWorkload thanosRuler "
    "prometheusK8s.hostport alertmanagerMain.hostport",
)
_NAMES = {str: "text", bool: "true or false", int: "a whole number", list: "a list", dict: "a mapping"}


def refused_settings(settings: Obj, release: Release | None) -> Iterator[Finding]:
    """Find the unknown keys and wrong types. No finding quotes a value, as it may be a secret."""
    return _faults(settings, _SHAPE, "", release or (4, 0))


def _faults(value: object, shape: Any, path: str, release: Release) -> Iterator[Finding]:
    wanted = shape if isinstance(shape, type) else type(shape)
    if value is None:
        return
    if type(value) is not wanted and not (wanted is int and isinstance(value, float) and value.is_integer()):
        yield _wrong_type(path, value, wanted, release)
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from _faults(item, shape[0], f"{path}[{at}]", release)
    elif isinstance(value, dict) and isinstance(shape, dict):
        for key, item in value.items():
            place = f"{path}.{key}".removeprefix(".")
            if str in shape or (key in shape and release >= _SINCE.get(place, release)):
                yield from _faults(item, shape.get(str) or shape[key], place, release)
            elif release >= _STRICT_SINCE or place not in _RETIRED:
                yield _unknown_key(place, str(key), [known for known in shape if known != key], release)


def _wrong_type(path: str, value: object, wanted: type, release: Release) -> Finding:
    needs_quotes = wanted is str and isinstance(value, int | float)
    is_refused = release >= _EXACT_SINCE or not needs_quotes
    effect = "refuses the whole file for that" if is_refused else "refuses the file for that from 4.19 on"
    summary = f"In {KEY}, {path} has to be {_NAMES[wanted]}; the operator {effect}"
    fix = f"{'Put the value in quotes' if needs_quotes else 'Correct it'}: {EDIT}"
    severity = Severity.ERROR if is_refused else Severity.WARNING
    return Finding(MONITORING_WRONG_TYPE, severity, str(CONFIG), summary, fix=fix, waivable=True, about=CONFIG_REF)


def _unknown_key(path: str, key: str, known: list[str], release: Release) -> Finding:
    near = get_close_matches(key, known, 1, cutoff=0.8)
    recased = [one for one in known if one.lower() == key.lower()]
    if recased and release < _EXACT_SINCE:
        is_refused, effect = False, "takes it, but refuses the file from 4.19 on"
    elif release < _STRICT_SINCE:
        is_refused, effect = False, "ignores it, and refuses the file from 4.18 on"
    elif release > _NEWEST_KNOWN and not (recased or path in _RETIRED):
        is_refused, effect = False, "refuses the whole file, unless the key is new in this release"
    else:
        is_refused, effect = True, "refuses the whole file for that"
    fix = f"Check its spelling and indentation against this release's documentation: {EDIT}"
    if path in _RETIRED:
        fix = f"This release no longer has that setting, so remove it: {EDIT}"
    elif meant := recased or near:
        fix = f"If you meant {meant[0]}, correct it: {EDIT}"
    summary = f"{KEY} has the unknown key {path}; the operator {effect}"
    severity = Severity.ERROR if is_refused else Severity.WARNING
    return Finding(MONITORING_UNKNOWN_KEY, severity, str(CONFIG), summary, fix=fix, waivable=True, about=CONFIG_REF)
