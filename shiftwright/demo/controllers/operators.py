"""The operators that place the registry, router, monitoring and logging where their configuration says."""

import yaml

from shiftwright.demo.controllers.reporting import condition, fingerprint, report
from shiftwright.demo.controllers.rollouts import is_rolled_out
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, dig, is_ready, labels_of, name_of, namespace_of, replacing
from shiftwright.demo.selectors import selects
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


def registry(world: World, config: Object) -> None:
    store, spec = world.store, config["spec"]
    if spec.get("managementState") != "Managed":
        return
    selector = LINUX | dig(spec, "nodeSelector", default={})
    settled = _place(store, "openshift-image-registry", "deployments/image-registry", selector, spec.get("tolerations"))
    report(store, "configs", config, *_health(settled), observedGeneration=config["metadata"]["generation"])
    _announce(store, "image-registry", settled)


def router(world: World, controller: Object) -> None:
    store, given = world.store, dig(controller, "spec", "nodePlacement", default={})
    selector = dig(given, "nodeSelector", "matchLabels") or LINUX | {"node-role.kubernetes.io/worker": ""}
    workload = f"deployments/router-{name_of(controller)}"
    settled = _place(store, "openshift-ingress", workload, selector, given.get("tolerations"))
    generation = controller["metadata"]["generation"]
    report(store, "ingresscontrollers", controller, *_health(settled), observedGeneration=generation)
    _announce(store, "ingress", settled)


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
        degraded = condition("Degraded", True, "InvalidConfiguration", f"failed to parse config.yaml: {error}")
        report(store, "clusteroperators", operator, *_health(True)[:2], degraded)
        return
    settled = [
        _place(store, namespace, workload, dig(config, key, "nodeSelector") or LINUX, dig(config, key, "tolerations"))
        for key, workloads in MONITORING.items()
        for workload in workloads
    ]
    _announce(store, "monitoring", all(settled))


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


def pool(world: World, item: Object) -> None:
    """Count a MachineConfigPool's nodes. A custom pool takes its nodes from `worker`."""
    store = world.store
    nodes = [node for node in store.all("nodes") if _pool_of(store, node) == name_of(item)]
    rendered = f"rendered-{name_of(item)}-{fingerprint(name_of(item))}"
    state = {"currentConfig": rendered, "desiredConfig": rendered, "state": "Done"}
    annotations = {f"machineconfiguration.openshift.io/{key}": value for key, value in state.items()}
    for node in nodes:
        store.patch("nodes", node, {"metadata": {"annotations": annotations}})
    ready = sum(is_ready(node) and not dig(node, "spec", "unschedulable") for node in nodes)
    report(
        store,
        "machineconfigpools",
        item,
        *(condition(kind, kind == "Updated") for kind in ("Updated", "Updating", "Degraded")),
        observedGeneration=item["metadata"]["generation"],
        configuration={"name": rendered},
        machineCount=len(nodes),
        updatedMachineCount=len(nodes),
        readyMachineCount=ready,
        unavailableMachineCount=len(nodes) - ready,
        degradedMachineCount=0,
    )


def _pool_of(store: Store, node: Object) -> str | None:
    pools = [name_of(p) for p in store.all("machineconfigpools") if selects(p["spec"]["nodeSelector"], labels_of(node))]
    return min(pools, key=lambda name: (name != "master", name == "worker"), default=None)


def _place(store: Store, namespace: str, address: str, selector: Object, tolerations: list[Object] | None) -> bool:
    """Give a workload this placement, and tell whether it has arrived."""
    plural, name = address.split("/")
    if not (workload := store.find(plural, name, namespace)):
        return False
    before = dig(workload, "spec", "template", "spec", "nodeSelector")
    placed = {"nodeSelector": replacing(before, selector), "tolerations": tolerations or None}
    return is_rolled_out(store.patch(plural, workload, {"spec": {"template": {"spec": placed}}}))


def _health(settled: bool) -> list[Object]:
    progress = ("AsExpected", "") if settled else ("RollOutInProgress", "Waiting for the new pods")
    return [
        condition("Available", True, "AsExpected"),
        condition("Progressing", not settled, *progress),
        condition("Degraded", False, "AsExpected"),
    ]


def _announce(store: Store, operator: str, settled: bool) -> None:
    report(store, "clusteroperators", store.get("clusteroperators", operator), *_health(settled))
