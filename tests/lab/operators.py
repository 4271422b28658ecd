"""Stand-ins for the operators of the registry, the router, monitoring and logging, and for the kubelets.

An operator here only copies the selector and tolerations from its configuration into pod templates. The real
controllers and the real scheduler do the rest. The kubelet marks bound pods Ready and removes deleted ones.
"""

import json
import ssl
import threading
from http.client import HTTPSConnection

import yaml

LINUX = {"kubernetes.io/os": "linux"}
WORKERS = LINUX | {"node-role.kubernetes.io/worker": ""}
REGISTRY = "/apis/imageregistry.operator.openshift.io/v1/configs/cluster"
ROUTER = "/apis/operator.openshift.io/v1/namespaces/openshift-ingress-operator/ingresscontrollers/default"
MONITORING = "/api/v1/namespaces/openshift-monitoring/configmaps/cluster-monitoring-config"
LOKI = "/apis/loki.grafana.com/v1/namespaces/openshift-logging/lokistacks/logging-loki"
LOGGING = "/apis/logging.openshift.io/v1/namespaces/openshift-logging/clusterloggings/instance"
FORWARDER = "/apis/observability.openshift.io/v1/namespaces/openshift-logging/clusterlogforwarders/forward"

# By workload: its configuration, the place in it, and the selector that it has when that names none.
FOLLOWS = {
    "image-registry": (REGISTRY, "spec", LINUX),
    "router-default": (ROUTER, "spec.nodePlacement", WORKERS),
    "prometheus-k8s": (MONITORING, "prometheusK8s", LINUX),
    "prometheus-operator": (MONITORING, "prometheusOperator", LINUX),
    "logging-loki-ingester": (LOKI, "spec.template.ingester", LINUX),
    "logging-loki-query-frontend": (LOKI, "spec.template.queryFrontend", LINUX),
    "forward": (FORWARDER, "spec.collector", LINUX),
    "elasticsearch-cdm-1": (LOGGING, "spec.logStore.elasticsearch", LINUX),
    "kibana": (LOGGING, "spec.visualization.kibana", LINUX),
    "collector": (LOGGING, "spec.collection", LINUX),
}


class Api:
    """The administrator's own connection, for one thread: starting kubectl this often would take all the CPU."""

    def __init__(self, plane):
        context = ssl.create_default_context(cafile=plane.folder / "ca.crt")
        self._connection = HTTPSConnection("127.0.0.1", plane.port, context=context, timeout=60)

    def __call__(self, method, path, body=None):
        """The answer; None when the object is gone or has changed meanwhile."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": "Bearer admin-token", "Content-Type": kind}
        self._connection.request(method, path, body and json.dumps(body), headers)
        response = self._connection.getresponse()
        content = response.read()
        assert response.status < 300 or response.status in (404, 409), content
        return json.loads(content) if response.status < 300 else None


class StandIns:
    """Use it as a context manager."""

    def __init__(self, plane):
        self._api = Api(plane)
        self._operating = True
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
                metadata, spec = workload["metadata"], workload["spec"]["template"]["spec"]
                if metadata["name"] not in FOLLOWS:
                    continue
                selector, tolerations = self._placement(*FOLLOWS[metadata["name"]])
                if (spec.get("nodeSelector"), spec.get("tolerations", [])) != (selector, tolerations):
                    spec.update(nodeSelector=selector, tolerations=tolerations)
                    self._api(
                        "PUT", f"/apis/apps/v1/namespaces/{metadata['namespace']}/{plural}/{metadata['name']}", workload
                    )

    def _placement(self, address, place, default):
        settings = self._api("GET", address) or {}
        if address == MONITORING:
            settings = yaml.safe_load(settings.get("data", {}).get("config.yaml", "")) or {}
        for key in place.split("."):
            settings = settings.get(key) or {}
        selector = settings.get("nodeSelector") or {}
        if address == ROUTER:
            selector = selector.get("matchLabels")
        if address == REGISTRY:
            selector = LINUX | selector
        return selector or default, settings.get("tolerations") or []

    def _run_pods(self):
        for pod in self._api("GET", "/api/v1/pods?fieldSelector=spec.nodeName!=")["items"]:
            metadata = pod["metadata"]
            path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
            if metadata.get("deletionTimestamp"):
                self._api("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}})
            elif pod["status"]["phase"] == "Pending":
                pod["status"] |= {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
                self._api("PUT", f"{path}/status", pod)
