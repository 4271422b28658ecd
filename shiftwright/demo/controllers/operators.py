"""The operators that place DNS, monitoring and logging where their configuration says."""

import yaml

from shiftwright.demo.controllers.reporting import condition, report
from shiftwright.demo.controllers.rollouts import is_rolled_out
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, condition_of, dig, merged, name_of, namespace_of
from shiftwright.demo.store import Store

LINUX = {"kubernetes.io/os": "linux"}
MASTER = {"key": "node-role.kubernetes.io/master", "operator": "Exists", "effect": "NoSchedule"}
DISK_PRESSURE = {"key": "node.kubernetes.io/disk-pressure", "operator": "Exists", "effect": "NoSchedule"}
MONITORING = {
    "prometheusK8s": ["statefulsets/prometheus-k8s"],
    "alertmanagerMain": ["statefulsets/alertmanager-main"],
    "prometheusOperator": ["deployments/prometheus-operator", "deployments/prometheus-operator-admission-webhook"],
    "kubeStateMetrics": ["deployments/kube-state-metrics"],
    "openshiftStateMetrics": ["deployments/openshift-state-metrics"],
    "telemeterClient": ["deployments/telemeter-client"],
    "thanosQuerier": ["deployments/thanos-querier"],
    "metricsServer": ["deployments/metrics-server"],
    "monitoringPlugin": ["deployments/monitoring-plugin"],
}
OTHER_MONITORING_KEYS = {"enableUserWorkload", "userWorkload", "http", "nodeExporter"}
LOKI = {
    "compactor": "statefulsets/{}-compactor",
    "distributor": "deployments/{}-distributor",
    "gateway": "deployments/{}-gateway",
    "indexGateway": "statefulsets/{}-index-gateway",
    "ingester": "statefulsets/{}-ingester",
    "querier": "deployments/{}-querier",
    "queryFrontend": "deployments/{}-query-frontend",
}


def dns(world: World, config: Object) -> None:
    given = dig(config, "spec", "nodePlacement", default={})
    selector, tolerations = given.get("nodeSelector") or LINUX, given.get("tolerations") or [MASTER]
    _place(world.store, "openshift-dns", f"daemonsets/dns-{name_of(config)}", selector, tolerations)


def monitoring(world: World, operator: Object) -> None:
    store, namespace = world.store, "openshift-monitoring"
    if name_of(operator) != "monitoring":
        return
    text = dig(store.find("configmaps", "cluster-monitoring-config", namespace), "data", "config.yaml", default="")
    try:
        config = dict(yaml.safe_load(text) or {})
        if unknown := sorted(config.keys() - MONITORING.keys() - OTHER_MONITORING_KEYS):
            raise ValueError(f'unknown field "{unknown[0]}"')
    except (yaml.YAMLError, TypeError, ValueError) as error:
        why = ("InvalidConfiguration", f'failed to parse data at key "config.yaml": {error}')
        failed = [condition(kind, kind == "Degraded", *why) for kind in ("Available", "Degraded")]
        report(store, "clusteroperators", operator, *failed, condition_of(operator, "Progressing"))
        return
    settled = [
        _place(store, namespace, workload, dig(config, key, "nodeSelector") or LINUX, dig(config, key, "tolerations"))
        for key, workloads in MONITORING.items()
        for workload in workloads
    ]
    # An operator that is Available never says Progressing for a new configuration, only for a new version.
    if all(settled):
        done = condition("Available", True, "RollOutDone", "Successfully rolled out the stack.")
        report(store, "clusteroperators", operator, done, condition("Degraded", False), condition("Progressing", False))


def loki(world: World, stack: Object) -> None:
    settled = []
    for part, workload in LOKI.items():
        given = dig(stack, "spec", "template", part, default={})
        selector, name = LINUX | dig(given, "nodeSelector", default={}), workload.format(name_of(stack))
        settled.append(_place(world.store, namespace_of(stack), name, selector, given.get("tolerations")))
    ready = condition("Ready", all(settled), "ReadyComponents", "All components ready")
    pending = condition("Pending", not all(settled), "PendingComponents", "Some components are waiting to start")
    report(world.store, "lokistacks", stack, ready, pending)


def collector(world: World, forwarder: Object) -> None:
    given = dig(forwarder, "spec", "collector", default={})
    selector = LINUX | dig(given, "nodeSelector", default={})
    tolerations = [MASTER, DISK_PRESSURE, *dig(given, "tolerations", default=[])]
    _place(world.store, namespace_of(forwarder), f"daemonsets/{name_of(forwarder)}", selector, tolerations)
    report(world.store, "clusterlogforwarders", forwarder, condition("Ready", True, "ReconciliationComplete"))


def place(store: Store, namespace: str, address: str, placement: Object, labels: Object | None = None) -> Object | None:
    """Replace these fields of a workload's pod template, if the workload exists."""
    plural, name = address.split("/")
    if not (workload := store.find(plural, name, namespace)):
        return None
    cleared = merged(workload, {"spec": {"template": {"spec": dict.fromkeys(placement)}}})
    template = {"metadata": {"labels": labels or {}}, "spec": {key: value or None for key, value in placement.items()}}
    return store.replace(plural, merged(cleared, {"spec": {"template": template}}))


def _place(store: Store, namespace: str, address: str, selector: Object, tolerations: list[Object] | None) -> bool:
    """Give a workload this placement, and tell whether it has arrived."""
    workload = place(store, namespace, address, {"nodeSelector": selector, "tolerations": tolerations})
    return bool(workload and is_rolled_out(workload))
