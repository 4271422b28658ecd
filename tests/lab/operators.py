"""Stand-ins for the operators of the registry, the router, monitoring and logging, and for the kubelets.

An operator here writes what decides where pods go: the selector and tolerations with their defaults, affinity,
topology spread, host ports, the grace period and the rollout strategy. It also reports on the rollout in its
ClusterOperator. tests/workflows/moves/test_recordings.py holds this against what the real operators wrote.
Left out are the router's minReadySeconds, which would only slow the tests, and the operators' errors.
Logging's stand-in only copies.

The real controllers and the real scheduler do the rest. The kubelet marks bound pods Ready and removes deleted ones.
"""

import json
import ssl
import threading
import zlib
from copy import deepcopy
from http.client import HTTPSConnection

import yaml

LINUX = {"kubernetes.io/os": "linux"}
WORKERS = LINUX | {"node-role.kubernetes.io/worker": ""}
MASTER = "node-role.kubernetes.io/master"
HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
HASH = "ingresscontroller.operator.openshift.io/hash"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
REGISTRY = "/apis/imageregistry.operator.openshift.io/v1/configs/cluster"
ROUTER = "/apis/operator.openshift.io/v1/namespaces/openshift-ingress-operator/ingresscontrollers/default"
MONITORING = "/api/v1/namespaces/openshift-monitoring/configmaps/cluster-monitoring-config"
LOKI = "/apis/loki.grafana.com/v1/namespaces/openshift-logging/lokistacks/logging-loki"
LOGGING = "/apis/logging.openshift.io/v1/namespaces/openshift-logging/clusterloggings/instance"
FORWARDER = "/apis/observability.openshift.io/v1/namespaces/openshift-logging/clusterlogforwarders/forward"


def _place(workload, **fields):
    spec = workload["spec"]["template"]["spec"]
    spec.update(fields)
    for key in [key for key in fields if not fields[key]]:
        del spec[key]


def _roll(workload, surge, unavailable):
    limits = {"maxSurge": surge, "maxUnavailable": unavailable}
    workload["spec"]["strategy"] = {"type": "RollingUpdate", "rollingUpdate": limits}


def _spread(key, selector, otherwise):
    return {"topologyKey": key, "maxSkew": 1, "labelSelector": selector, "whenUnsatisfiable": otherwise}


def _apart(selector, **term):
    return {"podAntiAffinity": {REQUIRED: [{"topologyKey": HOSTNAME, "labelSelector": selector} | term]}}


def _term(key, operator, value):
    return {"key": key, "operator": operator, "values": [value]}


def registry(workload, config, nodes):
    spec, own = config["spec"], workload["spec"]["selector"]
    has_zones = any(ZONE in node["metadata"].get("labels", {}) for node in nodes)
    keys = [HOSTNAME, "node-role.kubernetes.io/worker", *([ZONE] if has_zones else [])]
    spread = [] if "nodeSelector" in spec else [_spread(key, own, "DoNotSchedule") for key in keys]
    apart = _apart(own, namespaces=["openshift-image-registry"]) if spec["replicas"] == 2 else None
    _place(
        workload,
        nodeSelector=LINUX | spec.get("nodeSelector", {}),
        tolerations=spec.get("tolerations"),
        affinity=spec.get("affinity", apart),
        topologySpreadConstraints=spec.get("topologySpreadConstraints", spread),
        terminationGracePeriodSeconds=55,
    )
    _roll(workload, *((1, 1) if spec["replicas"] == 2 else ("25%", spec["replicas"] - 1)))
    if spec.get("rolloutStrategy") == "Recreate":
        workload["spec"]["strategy"] = {"type": "Recreate"}


def router(workload, controller, nodes):
    placement, template = controller["spec"].get("nodePlacement", {}), workload["spec"]["template"]
    revision = template["metadata"]["labels"][HASH] = f"r{zlib.crc32(json.dumps(placement).encode()):x}"
    own = [_term(key, "In", value) for key, value in workload["spec"]["selector"]["matchLabels"].items()]
    local = {"matchExpressions": [_term("node.openshift.io/remote-worker", "NotIn", "")]}
    affinity = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [local]}}}
    if controller["status"]["endpointPublishingStrategy"]["type"] == "HostNetwork":
        ports = [{"containerPort": port, "hostPort": port, "protocol": "TCP"} for port in (80, 443, 1936)]
        template["spec"]["hostNetwork"], template["spec"]["containers"][0]["ports"] = True, ports
        _roll(workload, 0, "25%")
    else:
        older = {"topologyKey": HOSTNAME, "labelSelector": {"matchExpressions": [*own, _term(HASH, "NotIn", revision)]}}
        beside = {"preferredDuringSchedulingIgnoredDuringExecution": [{"podAffinityTerm": older, "weight": 100}]}
        affinity |= _apart({"matchExpressions": [*own, _term(HASH, "In", revision)]}) | {"podAffinity": beside}
        _roll(workload, "25%", "50%")
    stock = {"key": "kubernetes.io/e2e-evict-taint-key", "operator": "Equal", "value": "evictTaintVal"}
    _place(
        workload,
        nodeSelector=placement.get("nodeSelector", {}).get("matchLabels", WORKERS),
        tolerations=placement.get("tolerations", [stock | {"effect": "NoExecute"}]),
        affinity=affinity,
        topologySpreadConstraints=[
            _spread(ZONE, {"matchExpressions": [_term(HASH, "In", revision)]}, "ScheduleAnyway")
        ],
        terminationGracePeriodSeconds=3600,
    )


def copying(place, selector=LINUX, tolerations=()):
    """An operator that puts what a place in its configuration names over the defaults of its manifest."""

    def operate(workload, config, nodes):
        settings = yaml.safe_load(config["data"]["config.yaml"]) if "data" in config else config
        for key in place.split("."):
            settings = (settings or {}).get(key) or {}
        given = settings.get("tolerations") or list(tolerations)
        _place(workload, nodeSelector=settings.get("nodeSelector") or selector, tolerations=given)

    return operate


_ON_MASTERS = (LINUX | {MASTER: ""}, [{"key": MASTER, "operator": "Exists", "effect": "NoSchedule"}])
# By workload: its configuration, and the operator that brings the workload into line with that.
FOLLOWS = {
    "image-registry": (REGISTRY, registry),
    "router-default": (ROUTER, router),
    "prometheus-k8s": (MONITORING, copying("prometheusK8s")),
    "prometheus-operator": (MONITORING, copying("prometheusOperator", *_ON_MASTERS)),
    "prometheus-operator-admission-webhook": (MONITORING, copying("prometheusOperator", None)),
    "kube-state-metrics": (MONITORING, copying("kubeStateMetrics")),
    "openshift-state-metrics": (MONITORING, copying("openshiftStateMetrics")),
    "metrics-server": (MONITORING, copying("metricsServer")),
    "monitoring-plugin": (MONITORING, copying("monitoringPlugin")),
    "telemeter-client": (MONITORING, copying("telemeterClient")),
    "thanos-querier": (MONITORING, copying("thanosQuerier")),
    "logging-loki-ingester": (LOKI, copying("spec.template.ingester")),
    "logging-loki-query-frontend": (LOKI, copying("spec.template.queryFrontend")),
    "forward": (FORWARDER, copying("spec.collector")),
    "elasticsearch-cdm-1": (LOGGING, copying("spec.logStore.elasticsearch")),
    "kibana": (LOGGING, copying("spec.visualization.kibana")),
    "collector": (LOGGING, copying("spec.collection")),
}
# By workload: its ClusterOperator, and the reasons of Progressing during a rollout and after it.
REPORTS = {
    "image-registry": ("image-registry", "DeploymentNotCompleted", "Ready"),
    "router-default": ("ingress", "Reconciling", "AsExpected"),
}


def operated(workload, config, nodes):
    """The workload as its operator wants it."""
    workload = deepcopy(workload)
    FOLLOWS[workload["metadata"]["name"]][1](workload, config or {}, nodes)
    return workload


def reported(workload):
    """The conditions of the workload's ClusterOperator."""
    status, (_, rolling, done) = workload.get("status", {}), REPORTS[workload["metadata"]["name"]]
    counts = {status.get(key) for key in ("replicas", "updatedReplicas", "availableReplicas")}
    is_done = counts == {workload["spec"]["replicas"]}
    is_late = any(one.get("reason") == "ProgressDeadlineExceeded" for one in status.get("conditions", []))
    return [
        {"type": "Available", "status": str(bool(status.get("availableReplicas")))},
        {"type": "Progressing", "status": str(not is_done), "reason": done if is_done else rolling},
        {"type": "Degraded", "status": str(is_late and workload["metadata"]["name"] == "image-registry")},
    ]


class Api:
    """The administrator's own connection, for one thread: starting kubectl this often would take all the CPU."""

    def __init__(self, plane):
        context = ssl.create_default_context(cafile=plane.folder / "ca.crt")
        self._connection = HTTPSConnection("127.0.0.1", plane.port, context=context, timeout=60)

    def __call__(self, method, path, body=None, refusals=()):
        """The answer; None when the object is gone or has changed meanwhile, or for a status among `refusals`."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": "Bearer admin-token", "Content-Type": kind}
        self._connection.request(method, path, body and json.dumps(body), headers)
        response = self._connection.getresponse()
        content = response.read()
        assert response.status < 300 or response.status in (404, 409, *refusals), content
        return json.loads(content) if response.status < 300 else None


class StandIns:
    """Use it as a context manager."""

    def __init__(self, plane):
        self._api = Api(plane)
        self._operating = True
        self.draining = False  # whether deleted routers stay, as they do while a client holds a connection
        self._turn = threading.Lock()
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._work)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._ended.set()
        self._thread.join()

    def operate(self, operating):
        """Start or stop the operators. The kubelet goes on."""
        with self._turn:
            self._operating = operating

    def _work(self):
        while not self._ended.wait(0.3):
            with self._turn:
                if self._operating:
                    self._reconcile()
                self._run_pods()

    def _reconcile(self):
        for plural in ("deployments", "statefulsets", "daemonsets"):
            for workload in self._api("GET", f"/apis/apps/v1/{plural}")["items"]:
                namespace, name = workload["metadata"]["namespace"], workload["metadata"]["name"]
                if name not in FOLLOWS:
                    continue
                config = self._api("GET", FOLLOWS[name][0])
                if name in REPORTS and not (config and (name == "image-registry" or "status" in config)):
                    continue
                nodes = self._api("GET", "/api/v1/nodes")["items"] if name == "image-registry" else []
                if (wanted := operated(workload, config, nodes)) != workload:
                    self._api("PUT", f"/apis/apps/v1/namespaces/{namespace}/{plural}/{name}", wanted)
                if name in REPORTS:
                    conditions = [one | {"lastTransitionTime": "2026-01-01T00:00:00Z"} for one in reported(workload)]
                    path = f"/apis/config.openshift.io/v1/clusteroperators/{REPORTS[name][0]}/status"
                    self._api("PATCH", path, {"status": {"conditions": conditions}})

    def _run_pods(self):
        for pod in self._api("GET", "/api/v1/pods?fieldSelector=spec.nodeName!=")["items"]:
            metadata = pod["metadata"]
            path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
            if self.draining and metadata.get("deletionGracePeriodSeconds") == 3600:
                continue
            if metadata.get("deletionTimestamp"):
                self._api("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}})
            elif pod["status"]["phase"] == "Pending":
                pod["status"] |= {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
                self._api("PUT", f"{path}/status", pod)
