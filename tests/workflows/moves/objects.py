"""The objects of a small OpenShift 4 cluster, for the real control plane and for snapshots alike."""

from tests import builders
from tests.builders import api_object
from tests.lab.operators import LINUX, MASTER, WORKERS, operated

INFRA = "node-role.kubernetes.io/infra"
ON_INFRA = {INFRA: ""}
RESERVED = [{"key": INFRA, "value": "reserved", "effect": effect} for effect in ("NoSchedule", "NoExecute")]
ZONE = "topology.kubernetes.io/zone"
NAMESPACES = [
    f"openshift-{name}" for name in ("image-registry", "ingress", "ingress-operator", "monitoring", "logging")
]


def conditions(**states):
    stamp = "2026-01-01T00:00:00Z"
    return [{"type": kind, "status": str(state), "lastTransitionTime": stamp} for kind, state in states.items()]


def node(name, labels=None, *, zone="b", memory="16Gi", ready=True, **spec):
    labels = WORKERS | {ZONE: zone} | (labels or {})
    return builders.node(name, *conditions(Ready=ready), labels=labels, allocatable={"memory": memory}, **spec)


def infra_node(name, **changes):
    return node(name, ON_INFRA, **{"taints": RESERVED} | changes)


def master_node(name, **changes):
    master = node(name, {MASTER: ""}, **{"taints": [{"key": MASTER, "effect": "NoSchedule"}]} | changes)
    del master["metadata"]["labels"]["node-role.kubernetes.io/worker"]
    return master


def pod_spec(memory="256Mi", **spec):
    container = {"name": "main", "image": "example/main", "resources": {"requests": {"memory": memory}}}
    return {"containers": [container], "nodeSelector": LINUX} | spec


def workload(kind, namespace, name, replicas=1, *, apart=False, extra=None, **spec):
    labels = {"part": name}
    if apart:
        term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": labels}}
        spec["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    body = {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": dict(labels)}, "spec": pod_spec(**spec)},
    }
    body |= {} if kind == "DaemonSet" else {"replicas": replicas}
    return api_object("apps/v1", kind, name, f"openshift-{namespace}", spec=body | (extra or {}))


def cluster_operator(name, **states):
    status = {"conditions": conditions(**{"Available": True, "Progressing": False, "Degraded": False} | states)}
    return api_object("config.openshift.io/v1", "ClusterOperator", name, spec={}, status=status)


def registry(**changes):
    spec = {"managementState": "Managed", "replicas": 2, "storage": {"gcs": {"bucket": "images"}}} | changes
    config = api_object("imageregistry.operator.openshift.io/v1", "Config", "cluster", spec=spec)
    deployment = workload("Deployment", "image-registry", "image-registry", spec["replicas"])
    return [config, operated(deployment, config, [node("in-a-zone")])]


def router(strategy="LoadBalancerService", **spec):
    controller = api_object("operator.openshift.io/v1", "IngressController", "default", "openshift-ingress-operator")
    controller |= {"spec": {"replicas": 2} | spec, "status": {"endpointPublishingStrategy": {"type": strategy}}}
    deployment = workload("Deployment", "ingress", "router-default", controller["spec"]["replicas"])
    return [controller, operated(deployment, controller, [])]


def monitoring(text=None, **prometheus):
    config = api_object(
        "v1", "ConfigMap", "cluster-monitoring-config", "openshift-monitoring", data={"config.yaml": text}
    )
    return [
        *([] if text is None else [config]),
        workload("StatefulSet", "monitoring", "prometheus-k8s", 2, apart=True, **prometheus),
        operated(workload("Deployment", "monitoring", "prometheus-operator"), None, []),
    ]


def loki(**spec):
    stack = api_object("loki.grafana.com/v1", "LokiStack", "logging-loki", "openshift-logging")
    return [
        stack | {"spec": {"size": "1x.small"} | spec, "status": {"conditions": conditions(Ready=True)}},
        api_object("observability.openshift.io/v1", "ClusterLogForwarder", "forward", "openshift-logging", spec={}),
        workload("StatefulSet", "logging", "logging-loki-ingester"),
        workload("Deployment", "logging", "logging-loki-query-frontend"),
        workload("DaemonSet", "logging", "forward"),
    ]


def elasticsearch(volumes=(), **settings):
    store = {"type": "elasticsearch", "elasticsearch": {"nodeCount": 3, "storage": {"size": "200G"}} | settings}
    spec = {"logStore": store, "visualization": {"type": "kibana"}, "collection": {"type": "vector"}}
    status = {"logStore": {"elasticsearchStatus": [{"cluster": {"status": "green"}}]}}
    return [
        api_object(
            "logging.openshift.io/v1", "ClusterLogging", "instance", "openshift-logging", spec=spec, status=status
        ),
        workload("Deployment", "logging", "elasticsearch-cdm-1", volumes=list(volumes)),
        workload("Deployment", "logging", "kibana"),
        workload("DaemonSet", "logging", "collector"),
    ]


def deployment_config(name, triggers=({"type": "ConfigChange"},), **spec):
    template = {"metadata": {"labels": {"part": name}}, "spec": pod_spec(**spec)}
    body = {"replicas": 1, "selector": {"part": name}, "template": template, "triggers": list(triggers)}
    return api_object("apps.openshift.io/v1", "DeploymentConfig", name, "default", spec=body)
