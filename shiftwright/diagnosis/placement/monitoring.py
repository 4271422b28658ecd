"""The monitoring stack: its components by release, and what a move costs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shiftwright.diagnosis.placement.workload import Workload
from shiftwright.diagnosis.placement.yaml_edit import Uneditable, parsed
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem, Ref, Severity, declare
from shiftwright.model.objects import dig
from shiftwright.model.platform import Release

MONITORING_CONFIG_INVALID = declare(
    "monitoring-config-invalid", "Monitoring's `config.yaml` is not valid YAML, repeats a key, or has a wrong shape."
)
MONITORING_HISTORY_LOST = declare(
    "monitoring-history-lost",
    "Prometheus or Alertmanager has no persistent volume, so a move discards its metrics or silences.",
)

NAMESPACE = "openshift-monitoring"
CONFIG = Address("configmaps", NAMESPACE, "cluster-monitoring-config")
CONFIG_REF = Ref("ConfigMap", str(CONFIG.name), NAMESPACE)
KEY = "config.yaml"
EDIT = f"oc edit configmap {CONFIG.name} -n {NAMESPACE}"


@dataclass(frozen=True)
class Section:
    key: str
    workloads: tuple[str, ...]
    since: Release = (4, 0)
    until: Release = (999, 0)
    paired: bool = False  # whether its two replicas need two nodes, from 4.10

    def belongs(self, release: Release | None, running: Sequence[Workload]) -> bool:
        """Whether this cluster has the section. What runs decides for an unknown release, or with a feature gate."""
        if release is None:
            return bool(running) or (self.since, self.until) == (Section.since, Section.until)
        return release <= self.until and (release >= self.since or bool(running))


SECTIONS = (
    Section("prometheusK8s", ("prometheus-k8s",), paired=True),
    Section("alertmanagerMain", ("alertmanager-main",), paired=True),
    Section("prometheusOperator", ("prometheus-operator", "prometheus-operator-admission-webhook"), paired=True),
    Section("kubeStateMetrics", ("kube-state-metrics",)),
    Section("openshiftStateMetrics", ("openshift-state-metrics",)),
    Section("telemeterClient", ("telemeter-client",)),
    Section("thanosQuerier", ("thanos-querier",), paired=True),
    Section("grafana", ("grafana",), until=(4, 10)),
    Section("k8sPrometheusAdapter", ("prometheus-adapter",), until=(4, 15), paired=True),
    Section("metricsServer", ("metrics-server",), since=(4, 16), paired=True),
    Section("monitoringPlugin", ("monitoring-plugin",), since=(4, 14), paired=True),
)
_HISTORY = {
    "prometheus-k8s": ("prometheusK8s", "metric history"),
    "alertmanager-main": ("alertmanagerMain", "silences"),
}


def settings_in(text: str) -> Obj:
    """The parsed config.yaml. Raises Uneditable unless what a move reads has the right shape."""
    settings = parsed(text)
    for key in (section.key for section in SECTIONS):
        if not isinstance(settings.get(key), dict | None):
            raise Uneditable(f"{key} is not a mapping")
        if not isinstance(dig(settings, key, "nodeSelector"), dict | None):
            raise Uneditable(f"{key}.nodeSelector is not a mapping of labels")
        tolerations = dig(settings, key, "tolerations", default=[])
        if not isinstance(tolerations, list) or not all(isinstance(one, dict) for one in tolerations):
            raise Uneditable(f"{key}.tolerations is not a list of tolerations")
    return settings


def refusal(reason: Uneditable) -> Problem:
    summary = f"Monitoring's {KEY} cannot be edited safely: {reason}"
    return Problem(
        Finding(
            MONITORING_CONFIG_INVALID, Severity.ERROR, str(CONFIG), summary, fix=f"Correct it: {EDIT}", about=CONFIG_REF
        )
    )


def history_without_volume(workload: Workload) -> Iterator[Finding]:
    if workload.name in _HISTORY and not dig(workload.obj, "spec", "volumeClaimTemplates"):
        key, history = _HISTORY[workload.name]
        summary = f"{workload.name} has no persistent volume, so replacing its pods discards its {history}"
        fix = f"Export what you need first. To keep it in future, set {key}.volumeClaimTemplate in {KEY}."
        yield Finding(
            MONITORING_HISTORY_LOST, Severity.WARNING, str(workload.address), summary, fix=fix, about=workload.ref
        )
