"""What the moves find and plan, on snapshots."""

from copy import deepcopy
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml

from shiftwright.diagnosis.infra_nodes import applications_on_infra_nodes
from shiftwright.diagnosis.placement.health import CLUSTER_LOGGINGS
from shiftwright.diagnosis.placement.pending import why_pending
from shiftwright.engine.condition import Written
from shiftwright.engine.conditions.pods import PodsOn, RolledOut
from shiftwright.engine.workflow import Reached
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.objects import dig
from shiftwright.model.platform import Flavour, Platform, ServedAs, WhichPlatform
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.workflows import catalogue
from tests import builders
from tests.builders import api_object
from tests.workflows.moves import objects
from tests.workflows.moves.objects import (
    INFRA,
    ON_INFRA,
    RESERVED,
    ZONE,
    cluster_operator,
    conditions,
    deployment_config,
    infra_node,
    node,
)

WORKERS = [node(f"worker-{zone}", zone=zone) for zone in "bcd"]
THREE = [infra_node(f"infra-{zone}", zone=zone) for zone in "bcd"]
TOLERATED = [{"operator": "Equal"} | taint for taint in RESERVED]
MASTER = {"key": "node-role.kubernetes.io/master", "effect": "NoSchedule"}


class Cluster(Snapshot):
    """Holds these objects and no others. The resources in `forbidden` cannot be read."""

    def __init__(self, *things, version="4.20.2", forbidden=(), workers=WORKERS):
        super().__init__(datetime.now(UTC))
        self.forbidden, self.lists = forbidden, {}
        self.record(WhichPlatform(), Platform(Flavour(f"OpenShift {(version or '4')[0]}"), "v1.34.3", version))
        namespaces = [api_object("v1", "Namespace", name) for name in (*objects.NAMESPACES, "default")]
        for obj in deepcopy([*namespaces, *workers, *things]):
            resource = f"{obj['kind'].lower()}s.{obj['apiVersion'].rpartition('/')[0]}".rstrip(".")
            self.lists.setdefault(resource, {})[Address.of(resource, obj)] = obj

    def read(self, source):
        if isinstance(source, ServedAs):
            return "v1" if source.resource in self.lists else None
        if isinstance(source, Address) and source.resource in self.forbidden:
            self.record_failure(source, Finding("forbidden", Severity.UNKNOWN, str(source), "Forbidden"))
        elif isinstance(source, Address):
            self.record(Address(source.resource), list(self.lists.get(source.resource, {}).values()))
        return super().read(source)


def check(component, cluster, **inputs):
    workflow = catalogue.find(f"move-{component}")
    given = workflow.inputs.from_text(inputs)
    return [finding for one in workflow.checks for finding in findings_of(one, given, cluster)]


def plan(component, cluster, **inputs):
    workflow = catalogue.find(f"move-{component}")
    return list(workflow.plan(workflow.inputs.from_text(inputs), cluster))


def errors(findings):
    return {finding.id for finding in findings if finding.severity is Severity.ERROR}


def only(findings, finding_id):
    (found,) = {finding for finding in findings if finding.id == finding_id}
    return found


def words(finding):
    return "\n".join([finding.summary, *finding.evidence, finding.fix or ""])


def pod(namespace, name, part="app", *, ready=True, owner=None, **spec):
    status = {"conditions": conditions(Ready=ready) if "nodeName" in spec else conditions(PodScheduled=False)}
    given = {"of": owner, "namespace": namespace, "labels": {"part": part}, "metadata": {"uid": name}}
    return builders.pod(name, status, **given, **objects.pod_spec(**spec))


def claim(namespace, name, mode="ReadWriteOnce", zone=None):
    terms = [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}]
    reach = {"nodeAffinity": {"required": {"nodeSelectorTerms": terms}}} if zone else {}
    spec = {"accessModes": [mode], "volumeName": f"pv-{name}"}
    return [
        api_object("v1", "PersistentVolumeClaim", name, f"openshift-{namespace}", spec=spec, status={"phase": "Bound"}),
        api_object("v1", "PersistentVolume", f"pv-{name}", spec=reach),
    ]


@pytest.mark.parametrize("component", ["registry", "router", "monitoring"])
def test_one_infra_node_is_too_few_and_two_will_do(component):
    things = getattr(objects, component)()
    assert errors(check(component, Cluster(*things, THREE[0]))) == {"too-few-nodes"}
    assert errors(check(component, Cluster(*things, *THREE[:2]))) == set()


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ({"unschedulable": True}, "is cordoned"),
        ({"ready": False}, "is not Ready"),
        ({"taints": [{"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"}]}, "disk-pressure"),
        ({"taints": [{"key": "ToBeDeletedByClusterAutoscaler", "effect": "NoSchedule"}]}, "ToBeDeleted"),
        ({"taints": [MASTER]}, "kept for the control plane"),
    ],
)
def test_an_unfit_node_is_no_room_and_its_taint_is_not_tolerated(state, reason):
    cluster = Cluster(*objects.registry(), THREE[0], infra_node("infra-x", **state))
    assert reason in words(only(check("registry", cluster), "too-few-nodes"))
    assert plan("registry", cluster)[0].do.merge["spec"]["tolerations"] == TOLERATED


def test_control_plane_nodes_are_used_only_when_they_are_all_that_was_asked_for():
    masters = [node(f"master-{n}", {MASTER["key"]: ""}, taints=[MASTER]) for n in range(2)]
    cluster, chosen = Cluster(*objects.registry(), *masters), {"selector": f"{MASTER['key']}="}
    assert only(check("registry", cluster, **chosen), "control-plane-target").severity is Severity.WARNING
    assert plan("registry", cluster, **chosen)[0].do.merge["spec"]["tolerations"] == [MASTER | {"operator": "Exists"}]


def test_a_label_with_another_value_is_pointed_out():
    found = check("registry", Cluster(*objects.registry(), node("infra-x", {INFRA: "true"})))
    assert f"infra-x has {INFRA}=true" in words(only(found, "too-few-nodes"))


def test_old_selector_keys_go_and_old_tolerations_stay():
    timed = {"key": INFRA, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 60}
    invalid = {"key": INFRA, "operator": "Exists", "effect": "NoSchedule", "value": "reserved"}
    cluster = Cluster(*objects.registry(nodeSelector={"disk": "ssd"}, tolerations=[timed, invalid]), *THREE)
    assert plan("registry", cluster)[0].do.merge["spec"] == {
        "nodeSelector": {"disk": None, INFRA: ""},
        "tolerations": [TOLERATED[1], timed, {"key": INFRA, "operator": "Exists", "effect": "NoSchedule"}],
    }


def test_workloads_compete_for_memory_but_not_with_their_own_old_pods():
    things = [*objects.monitoring(memory="16Gi"), *THREE[:2]]
    assert "0 free" in words(only(check("monitoring", Cluster(*things)), "resources"))
    old = pod("openshift-monitoring", "prometheus-k8s-0", "prometheus-k8s", memory="16Gi", nodeName="infra-b")
    assert errors(check("monitoring", Cluster(*things, THREE[2], old))) == set()


def test_a_prometheus_that_is_yet_to_be_made_needs_two_nodes():
    assert errors(check("monitoring", Cluster(THREE[0]))) == {"too-few-nodes"}
    assert errors(check("monitoring", Cluster(*THREE[:2]))) == set()


def test_too_few_nodes_is_known_even_when_pods_cannot_be_listed():
    found = check("router", Cluster(*objects.router(), THREE[0], forbidden=["pods"]))
    assert errors(found) == {"too-few-nodes"}
    assert "forbidden" in {finding.id for finding in found}


def test_report_router_on_nodes_missing_from_the_outside_balancer():
    found = only(check("router", Cluster(*objects.router("HostNetwork"), *THREE)), "router-load-balancer")
    assert (found.severity, found.waivable) == (Severity.ERROR, True)
    assert all(word in words(found) for word in ("80 and 443", "infra-b", "infra-d", "oc login"))


@pytest.mark.parametrize(("kind", "severity"), [("OpenShiftManagedDefault", "warning"), ("UserManaged", "error")])
def test_an_ingress_address_of_the_installers_follows_the_router(kind, severity):
    status = {"platformStatus": {"vsphere": {"ingressIPs": ["192.0.2.9"], "loadBalancer": {"type": kind}}}}
    platform = api_object("config.openshift.io/v1", "Infrastructure", "cluster", status=status)
    cluster = Cluster(*objects.router("HostNetwork"), platform, *THREE)
    assert only(check("router", cluster), "router-load-balancer").severity == severity


def test_report_registry_on_emptydir_loses_its_images():
    storage = {"storage": {"emptyDir": {}}, "replicas": 1}
    found = check("registry", Cluster(*objects.registry(**storage), *THREE))
    assert errors(found) == {"registry-ephemeral-storage"} and only(found, "registry-ephemeral-storage").waivable
    moved = objects.registry(**storage, nodeSelector=ON_INFRA, tolerations=TOLERATED)
    assert errors(check("registry", Cluster(*moved, *THREE))) == set()


def test_undo_on_emptydir_blocks_only_if_the_pods_have_moved():
    config, deployment = objects.registry(storage={"emptyDir": {}}, replicas=1)
    (step,) = plan("registry", Cluster(config, deployment, *THREE))
    workflow, reached = catalogue.find("move-registry"), [Reached(step, None, None, (), (step,), Path())]

    def found():
        cluster = Cluster(config, deployment, *THREE)
        return errors(f for one in workflow.undo_checks for f in one(workflow.inputs(), cluster, reached))

    assert found() == set()
    deployment["spec"]["template"]["spec"]["nodeSelector"] = ON_INFRA
    assert found() == {"registry-ephemeral-storage"}


@pytest.mark.parametrize(
    ("mode", "spec", "wanted"),
    [
        ("ReadWriteOnce", {"replicas": 2, "rolloutStrategy": "Recreate"}, {"registry-single-writer"}),
        ("ReadWriteOnce", {"replicas": 1}, {"registry-single-writer"}),
        ("ReadWriteOnce", {"replicas": 1, "rolloutStrategy": "Recreate"}, {"registry-outage"}),
        ("ReadWriteMany", {"replicas": 2}, set()),
    ],
)
def test_report_readwriteonce_needs_one_replica_and_recreate(mode, spec, wanted):
    things = [*objects.registry(storage={"pvc": {"claim": "images"}}, **spec), *claim("image-registry", "images", mode)]
    assert {f.id for f in check("registry", Cluster(*things, *THREE)) if f.id.startswith("registry-")} == wanted


def test_report_zonal_disk_with_no_target_node_in_its_zone():
    things = [
        *objects.monitoring(extra={"volumeClaimTemplates": [{"metadata": {"name": "db"}}]}),
        *claim("monitoring", "db-prometheus-k8s-0", zone="b"),
        *claim("monitoring", "db-prometheus-k8s-1", zone="d"),
    ]
    cause = only(check("monitoring", Cluster(*things, *THREE[:2])), "volume")
    assert cause.severity is Severity.ERROR and "db-prometheus-k8s-1" in cause.summary and ZONE in cause.summary
    found = check("monitoring", Cluster(*things, *THREE))
    assert errors(found) == set() and "monitoring-history-lost" not in {finding.id for finding in found}


def why_each_is_pending(cluster):
    return why_pending(cluster, cluster.all("pods"), Severity.ERROR)


def test_report_namespace_inherits_the_default_node_selector():
    scheduler = api_object("config.openshift.io/v1", "Scheduler", "cluster", spec={"defaultNodeSelector": "type=user"})
    stuck = pod("openshift-ingress", "stuck", nodeSelector=ON_INFRA | {"type": "user"}, tolerations=TOLERATED)
    cluster = Cluster(*objects.router(), scheduler, stuck, *THREE)
    for found in (check("router", cluster), why_each_is_pending(cluster)):
        cause = only(found, "cluster-node-selector")
        assert cause.severity is Severity.ERROR and "defaultNodeSelector" in cause.summary
        assert "oc annotate namespace openshift-ingress openshift.io/node-selector=" in cause.fix
    exempt = api_object(
        "v1", "Namespace", "openshift-ingress", metadata={"annotations": {"openshift.io/node-selector": ""}}
    )
    assert errors(check("router", Cluster(*objects.router(), scheduler, exempt, *THREE))) == set()


@pytest.mark.parametrize(("namespace", "move"), [("ingress", "move-router"), ("monitoring", "move-monitoring")])
def test_report_selector_set_and_taint_not_tolerated(namespace, move):
    stuck = pod(f"openshift-{namespace}", "stuck", nodeSelector=ON_INFRA)
    found = list(why_each_is_pending(Cluster(stuck, *THREE)))
    assert errors(found) == {"taint"} and all(move in finding.fix for finding in found)


def advice_for(stuck, *things, **options):
    return {finding.id: finding.fix for finding in why_each_is_pending(Cluster(stuck, *things, **options))}


def test_nobody_is_told_to_give_a_node_another_nodes_hostname():
    gone = {"kubernetes.io/hostname": "gone"}
    assert "Label" not in advice_for(pod("openshift-ingress", "stuck", nodeSelector=gone))["node-selector"]
    assert "Label" in advice_for(pod("openshift-ingress", "stuck", nodeSelector=ON_INFRA))["node-selector"]
    found = check("router", Cluster(*objects.router()), selector="kubernetes.io/hostname=gone")
    assert "Label some" not in only(found, "too-few-nodes").fix


def test_nobody_is_told_to_remove_the_only_working_router():
    spec = objects.router("HostNetwork")[1]["spec"]["template"]["spec"]
    serving, stuck = pod("openshift-ingress", "a", **spec, nodeName="worker-b"), pod("openshift-ingress", "b", **spec)
    fix = advice_for(stuck, serving, workers=WORKERS[:1])["host-port"]
    assert "Leave the running pods" in fix and "IngressController" in fix and "remove" not in fix


@pytest.mark.parametrize("is_stopping", [True, False])
def test_a_pod_that_waits_for_its_terminating_predecessor_is_not_reported(is_stopping):
    things = objects.registry()
    spec = things[1]["spec"]["template"]["spec"]
    old, new = registry_pod("old", **spec, nodeName="worker-b"), registry_pod("new", **spec)
    old["metadata"] |= {"deletionTimestamp": "2026-01-01T01:00:00Z"} if is_stopping else {}
    found = check("registry", Cluster(*things, old, new, workers=WORKERS[:1]))
    assert any("is Pending" in finding.summary for finding in found) != is_stopping


def test_nobody_is_told_to_give_up_a_volume_that_waits_for_its_provisioner():
    unbound = api_object(
        "v1", "PersistentVolumeClaim", "db", "openshift-monitoring", spec={}, status={"phase": "Pending"}
    )
    stuck = pod("openshift-monitoring", "stuck", volumes=[{"persistentVolumeClaim": {"claimName": "db"}}])
    fix = advice_for(stuck, unbound)["volume"]
    assert "give up" not in fix and "oc describe" in fix


def test_a_move_is_advised_for_a_taint_of_the_chosen_nodes_but_not_for_a_cordon():
    stuck = pod("openshift-ingress", "stuck", nodeSelector={"tier": "edge"})
    tainted, cordoned = (
        node("edge", {"tier": "edge"}, **spec) for spec in ({"taints": RESERVED}, {"unschedulable": True})
    )
    assert advice_for(stuck, tainted)["taint"].endswith("move-router --set selector=tier=edge")
    assert "move-router" not in advice_for(stuck, cordoned)["taint"]


@pytest.mark.parametrize("state", ["Removed", "Unmanaged"])
def test_a_registry_that_is_not_managed_blocks(state):
    assert errors(check("registry", Cluster(*objects.registry(managementState=state), *THREE))) == {"management-state"}


def pool(*, updated, ready, wanted="old", observed=2, **states):
    """Of three nodes, as calculateStatus of the machine-config-operator writes it."""
    counts = {"updatedMachineCount": updated, "readyMachineCount": ready, "unavailableMachineCount": int(ready < 3)}
    status = {"machineCount": 3, "observedGeneration": observed, "configuration": {"name": "old"}} | counts
    status["conditions"] = conditions(**{"Updated": False, "Updating": True} | states)
    rest = {"metadata": {"generation": 2}, "spec": {"configuration": {"name": wanted}}, "status": status}
    return api_object("machineconfiguration.openshift.io/v1", "MachineConfigPool", "worker", **rest)


@pytest.mark.parametrize(
    ("state", "advice"),
    [
        pytest.param({"updated": 3, "ready": 2}, None, id="a node is cordoned"),
        pytest.param({"updated": 3, "ready": 2, "wanted": "new"}, None, id="all are updated, and one is down"),
        pytest.param({"updated": 0, "ready": 0, "wanted": "new", "Updating": False}, None, id="paused"),
        pytest.param({"updated": 1, "ready": 1, "wanted": "new"}, "Wait", id="halfway"),
        pytest.param({"updated": 2, "ready": 2}, "Wait", id="a node has joined the pool"),
        pytest.param({"updated": 3, "ready": 2, "wanted": "new", "observed": 1}, "Wait", id="not yet counted"),
        pytest.param({"updated": 3, "ready": 3}, "Wait", id="an image is being built"),
        pytest.param({"updated": 1, "ready": 1, "wanted": "new", "Degraded": True}, "It is Degraded", id="stuck"),
    ],
)
def test_a_pool_blocks_only_while_it_has_nodes_to_update(state, advice):
    found = [f for f in check("router", Cluster(*objects.router(), pool(**state), *THREE)) if f.id == "pool-updating"]
    blocking = [finding for finding in found if finding.severity != "info"]
    assert [finding.fix.startswith(advice or "?") for finding in blocking] == ([True] if advice else [])
    assert len(found) == state.get("Updating", True), "a pool that says Updating is never passed over in silence"


def test_an_upgrade_or_a_pool_rollout_blocks_waivably():
    status = {"conditions": conditions(Progressing=True)}
    busy = [api_object("config.openshift.io/v1", "ClusterVersion", "version", status=status), pool(updated=1, ready=1)]
    found = check("router", Cluster(*objects.router(), *busy, *THREE))
    assert {f.id for f in found if f.waivable} == errors(found) == {"upgrade-in-progress", "pool-updating"}


@pytest.mark.parametrize(
    ("version", "extra"),
    [
        ("4.10.3", {"grafana", "k8sPrometheusAdapter"}),
        ("4.12.0", {"k8sPrometheusAdapter"}),
        ("4.15.9", {"k8sPrometheusAdapter", "monitoringPlugin"}),
        ("4.16.0", {"metricsServer", "monitoringPlugin"}),
        (None, set()),
    ],
)
def test_monitoring_gets_the_keys_of_its_release(version, extra):
    (step,) = plan("monitoring", Cluster(*objects.monitoring(), *THREE, version=version))
    written = yaml.safe_load(step.do.manifest["data"]["config.yaml"])
    always = "prometheusK8s alertmanagerMain prometheusOperator kubeStateMetrics openshiftStateMetrics telemeterClient"
    assert written.keys() == {*always.split(), "thanosQuerier", *extra}
    assert all(section == {"nodeSelector": ON_INFRA, "tolerations": TOLERATED} for section in written.values())


@pytest.mark.parametrize(
    ("key", "version", "severity"),
    [("grafana", "4.18.1", "error"), ("prometheusk8s", "4.20.2", "error"), ("prometheusk8s", "4.16.2", "warning")],
)
def test_a_key_that_the_release_does_not_know(key, version, severity):
    found = check("monitoring", Cluster(*objects.monitoring(f"{key}: {{}}\n"), *THREE, version=version))
    assert only(found, "monitoring-unknown-key").severity == severity
    assert only(found, "monitoring-history-lost").severity is Severity.WARNING


@pytest.mark.parametrize(
    ("text", "blocks_from", "named"),
    [
        ("techPreviewUserWorkload: {enabled: true}", 18, "key techPreviewUserWorkload"),
        ("prometheusK8s: {retension: 24h}", 18, "meant retention"),
        ("prometheusK8s:\n  volumeClaimTemplate:\n  spec: {}", 18, "key prometheusK8s.spec"),
        ("prometheusK8s: {volumeClaimTemplate: {spec: {storageClass: a}}}", 18, "meant storageClassName"),
        ("prometheusK8s: {nodeselector: {a: b}}", 19, "meant nodeSelector"),
        ("prometheusK8s: {externalLabels: {prod: y}}", 19, "in quotes"),
        ("prometheusK8s: {tolerations: [{key: a, value: true}]}", 19, "tolerations[0].value"),
        ("enableUserWorkload: hunter2", 16, "true or false"),
        ("prometheusK8s: {remoteWrite: {url: hunter2}}", 16, "a list"),
        ("prometheusK8s: {nodeSelector: {infra: true}}", 99, None),
        ("prometheusK8s: {externalLabels: {at: 12:30, since: 2024-01-01}, resources: {limits: {cpu: 1}}}", 99, None),
        ("alertmanagerMain: {enabled: y, secrets: [a], logLevel: }", 99, None),
    ],
)
def test_config_yaml_blocks_from_the_release_whose_parser_refuses_it(text, blocks_from, named):
    for minor in (16, 18, 19, 22):
        found = check("monitoring", Cluster(*objects.monitoring(text), *THREE, version=f"4.{minor}.1"))
        assert bool(errors(found)) == (minor >= blocks_from), minor
    said = [words(finding) for finding in found if finding.severity is Severity.ERROR]
    assert [named in one and "hunter2" not in one for one in said] == ([True] if named else [])


@pytest.mark.parametrize(
    ("key", "version", "severities"),
    [("verbosity", "4.19.0", ["error"]), ("verbosity", "4.20.0", []), ("novelty", "4.30.0", ["warning"])],
)
def test_a_key_of_a_later_release(key, version, severities):
    found = check("monitoring", Cluster(*objects.monitoring(f"metricsServer: {{{key}: 2}}"), *THREE, version=version))
    assert [finding.severity for finding in found if finding.id == "monitoring-unknown-key"] == severities


def test_a_broken_config_yaml_gives_no_plan():
    with pytest.raises(Problem, match="line 2: the key a is there twice"):
        plan("monitoring", Cluster(*objects.monitoring("a: 1\na: 2\n"), *THREE))


def test_collectors_get_tolerations_only():
    store, forwarder = plan("logging", Cluster(*objects.loki(), *THREE))
    assert len(store.do.merge["spec"]["template"]) == 8
    assert forwarder.do.merge == {"spec": {"collector": {"tolerations": TOLERATED}}}
    (step,) = plan("logging", Cluster(*objects.elasticsearch(), *THREE))
    assert step.do.merge["spec"]["collection"] == {"tolerations": TOLERATED}


OLDER = {"type": "fluentd", "fluentd": {"tolerations": [MASTER]}}


@pytest.mark.parametrize(
    ("collection", "newer", "older"),
    [
        ({"type": "vector", "logs": OLDER}, TOLERATED, [MASTER, *TOLERATED]),
        ({"logs": OLDER}, None, [MASTER, *TOLERATED]),
        ({"logs": {"type": "fluentd"}}, None, TOLERATED),
        ({"type": "vector", "logs": {"type": "vector"}}, TOLERATED, None),
        ({"tolerations": [MASTER], "logs": {"type": "vector"}}, [MASTER, *TOLERATED], None),
    ],
)
def test_the_collectors_tolerations_go_where_the_operator_reads_them(collection, newer, older):
    logging, *workloads = objects.elasticsearch()
    logging["spec"]["collection"] = collection
    (step,) = plan("logging", Cluster(logging, *workloads, *THREE))
    written = step.do.merge["spec"]["collection"]
    assert (written.get("tolerations"), dig(written, "logs", "fluentd", "tolerations")) == (newer, older)
    assert [to.address.name for to in step.until[0].moved].count("collector") == 1


@pytest.mark.parametrize("fields", [{"nodeSelector": {"type": "object"}}, {}])
def test_the_console_plugin_of_a_lokistack_moves_where_the_release_can_place_it(fields):
    spec = {"logStore": {"type": "lokistack"}, "collection": {"type": "vector"}}
    logging = api_object("logging.openshift.io/v1", "ClusterLogging", "instance", "openshift-logging", spec=spec)
    schema = {"properties": {"spec": {"properties": {"visualization": {"properties": fields}}}}}
    versions = {"versions": [{"schema": {"openAPIV3Schema": schema}}]}
    crd = api_object("apiextensions.k8s.io/v1", "CustomResourceDefinition", CLUSTER_LOGGINGS, spec=versions)
    plugin = objects.workload("Deployment", "logging", "logging-view-plugin")
    (step,) = plan("logging", Cluster(logging, crd, plugin, *THREE))
    assert step.do.merge["spec"].get("visualization") == ({"type": "ocp-console"} | PLACED if fields else None)


def test_an_old_selector_key_that_the_namespace_imposes_may_stay_in_the_pods():
    annotations = {"annotations": {"openshift.io/node-selector": "site=a"}}
    namespace = api_object("v1", "Namespace", "openshift-image-registry", metadata=annotations)
    cluster = Cluster(*objects.registry(nodeSelector={"site": "a", "disk": "ssd"}), namespace, *THREE)
    assert plan("registry", cluster)[0].until[0].moved[0].dropped == {"disk": "ssd"}


def test_a_forwarder_with_nothing_to_verify_blocks():
    assert errors(check("logging", Cluster(objects.loki()[1], *THREE))) == {"workload-missing"}


@pytest.mark.parametrize("component", ["registry", "router", "monitoring"])
def test_a_workload_that_does_not_exist_is_waited_for(component):
    cluster = Cluster(*(obj for obj in getattr(objects, component)() if obj["apiVersion"] != "apps/v1"), *THREE)
    found = check(component, cluster)
    assert errors(found) == set() and only(found, "workload-missing")
    assert "no operator has reacted" in plan(component, cluster)[0].until[0].observe(cluster, Written(cluster.now)).text


def test_elasticsearch_needs_three_nodes_and_somewhere_to_keep_its_logs():
    assert errors(check("logging", Cluster(*objects.elasticsearch(), *THREE[:2]))) == {"too-few-nodes"}
    volumes = [{"name": "elasticsearch-storage", "emptyDir": {}}]
    ephemeral = objects.elasticsearch(volumes, storage={}, redundancyPolicy="ZeroRedundancy")
    assert errors(check("logging", Cluster(*ephemeral, *THREE))) == {"logging-ephemeral-storage"}


def test_the_journey_ends_with_the_applications_even_without_logging():
    pods = [
        pod("shop", "cart", nodeName="infra-b"),
        pod("shop", "till", nodeName="worker-b"),
        pod("openshift-dns", "dns", nodeName="infra-b"),
        pod("agents", "scanner", nodeName="infra-c", owner=("DaemonSet", "scanner")),
    ]
    found = check("logging", Cluster(*pods, *THREE))
    assert errors(found) == {"not-applicable"}
    assert only(found, "applications-on-infra").evidence == ("shop/cart on infra-b",)
    assert only(found, "agents-on-infra").evidence == ("agents/scanner on infra-c",)


@pytest.mark.parametrize("workers", [WORKERS, []])
def test_tainting_infra_nodes_is_advised_only_when_pods_have_somewhere_else_to_go(workers):
    cluster = Cluster(pod("shop", "cart", nodeName="infra-b"), infra_node("infra-b", taints=[]), workers=workers)
    fix = only(applications_on_infra_nodes(cluster), "applications-on-infra").fix
    assert ("oc adm taint" in fix) == bool(workers) and "delete" not in fix


def test_infra_nodes_are_not_called_clear_when_pods_cannot_be_listed():
    found = findings_of(applications_on_infra_nodes, Cluster(*THREE, forbidden=["pods"]))
    assert [finding.severity for finding in found] == [Severity.UNKNOWN]


PLACED = {"nodeSelector": ON_INFRA, "tolerations": TOLERATED}


def registry_pod(name, **spec):
    return pod("openshift-image-registry", name, "image-registry", **spec)


@pytest.mark.parametrize(
    ("template", "pods", "operator", "awaited"),
    [
        ({}, [registry_pod("old", nodeName="infra-b")], {}, "no operator has reacted"),
        (PLACED, [registry_pod("old", nodeName="worker-b")], {}, "0 of 1 new pod"),
        (PLACED, [registry_pod("new", **PLACED)], {}, "new has no node"),
        (PLACED, [registry_pod("new", nodeName="infra-b", ready=False, **PLACED)], {}, "is not Ready"),
        (PLACED, [registry_pod("new", nodeName="worker-b", **PLACED)], {}, "a pod is on worker-b"),
        (PLACED, [registry_pod("new", nodeName="infra-b", **PLACED), registry_pod("old")], {}, "1 old pod not yet"),
        (PLACED, [registry_pod("new", nodeName="infra-b", **PLACED)], {"Degraded": True}, "is Degraded"),
        (PLACED, [registry_pod("new", nodeName="infra-b", **PLACED)], {"Progressing": True}, "is Progressing"),
        (PLACED, [registry_pod("new", nodeName="infra-b", **PLACED)], {}, None),
    ],
)
def test_done_means_new_pods_ready_on_the_targets_and_a_healthy_operator(template, pods, operator, awaited):
    config, deployment = deepcopy(objects.registry(replicas=1))
    (step,) = plan("registry", Cluster(config, deployment, cluster_operator("image-registry"), *THREE))
    deployment["spec"]["template"]["spec"] |= template
    deployment["status"] = {"updatedReplicas": 1}
    later = Cluster(config, deployment, cluster_operator("image-registry", **operator), *pods, *THREE)
    seen = [condition.observe(later, Written(later.now)) for condition in step.until]
    assert [awaited in one.text for one in seen if not one.met] == ([True] if awaited else [])


@pytest.mark.parametrize(
    ("state", "reason", "is_done"),
    [
        ("Progressing", "NodeCADaemonUnavailable::Ready", True),
        ("Degraded", "ImagePrunerJobFailed", True),
        ("Progressing", "DeploymentNotCompleted::NodeCADaemonUnavailable", False),
        ("Progressing", "Error", False),
    ],
)
def test_the_registry_move_does_not_wait_for_node_ca_or_the_pruner(state, reason, is_done):
    operator = cluster_operator("image-registry", **{state: True})
    next(one for one in operator["status"]["conditions"] if one["type"] == state)["reason"] = reason
    cluster = Cluster(*objects.registry(), operator, *THREE)
    seen = plan("registry", cluster)[0].until[-1].observe(cluster, Written(cluster.now))
    assert (seen.met, [f.id for f in seen.findings]) == (is_done, ["operator-unsettled"] if is_done else [])


@pytest.mark.parametrize(("grace", "left", "is_done"), [(55, 50, False), (55, -300, True), (3600, 3500, True)])
def test_an_old_pod_is_waited_for_only_within_a_brief_grace_period(grace, left, is_done):
    config, deployment = objects.registry(replicas=1, **PLACED)
    old, new = registry_pod("old", nodeName="worker-b"), registry_pod("new", nodeName="infra-b", **PLACED)
    ends = datetime.now(UTC) + timedelta(seconds=left)
    old["metadata"] |= {"deletionTimestamp": ends.isoformat(), "deletionGracePeriodSeconds": grace}
    cluster = Cluster(config, deployment | {"status": {"updatedReplicas": 1}}, old, new, *THREE)
    moved = plan("registry", cluster)[0].until[0]
    at = moved.moved[0].address
    for condition in (moved, RolledOut(rolled_out=at), PodsOn(pods_of=at, on_nodes=INFRA)):
        seen = condition.observe(cluster, Written(cluster.now))
        assert (seen.met, [finding.id for finding in seen.findings]) == (is_done, ["old-pods-draining"] * is_done)


@pytest.mark.parametrize(("version", "label"), [("3.9.0", {"region": "infra"}), ("3.11.0", {INFRA: "true"})])
def test_openshift_3_changes_the_deployment_config_with_its_releases_label(version, label):
    cluster = Cluster(deployment_config("router", nodeSelector={"zone": "a"}), node("infra", label), version=version)
    (step,) = plan("router", cluster)
    assert step.do.merge == {"spec": {"template": {"spec": {"nodeSelector": {"zone": None} | label}}}}
    assert "move-router" in catalogue.find("move-monitoring").why_not_applicable(cluster)


@pytest.mark.parametrize(
    ("component", "config", "wanted"),
    [
        (
            "registry",
            {"volumes": [{"name": "registry-storage", "hostPath": {"path": "/r"}}]},
            "registry-ephemeral-storage",
        ),
        ("registry", {"triggers": []}, "no-rollout"),
        ("router", {"hostNetwork": True}, "router-load-balancer"),
    ],
)
def test_openshift_3_checks(component, config, wanted):
    name = {"registry": "docker-registry", "router": "router"}[component]
    cluster = Cluster(deployment_config(name, **config), node("infra", {INFRA: "true"}), version="3.11.0")
    assert errors(check(component, cluster)) == {wanted}


@pytest.mark.parametrize("typed", [INFRA, f"{INFRA}=", f'{INFRA}=""'])
def test_an_empty_label_value_may_be_typed_in_any_usual_way(typed):
    assert catalogue.find("move-router").inputs.from_text({"selector": typed}).selector == f"{INFRA}="


@pytest.mark.parametrize("typed", ["=x", "a b=c", "a!=b", "a=b=c", "a=b,a=c", "a=" + "x" * 64])
def test_what_is_no_label_is_refused(typed):
    assert "selector" in catalogue.find("move-router").inputs.faults({"selector": typed})


def test_the_picker_offers_the_infra_label_first():
    (field,) = catalogue.find("move-router").inputs.form()
    options = list(field.pick.options(Cluster(*THREE, node("fast", {"disk": "ssd"})), {}))
    assert [(option.value, option.chosen) for option in options] == [
        (f"{INFRA}=", True),
        ("node-role.kubernetes.io/worker=", False),
        ("disk=ssd", False),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "telemeterClient:\n  token: hunter2\n",
        "telemeterClient: {token: hunter2}\n",
        "telemeterClient:\n  token: |\n    hunter2\n",
        "http:\n  httpProxy: http://me:hunter2@proxy.example\n",
        "prometheusK8s:\n  remoteWrite:\n  - url: https://metrics.example/?X-License-Key=hunter2\n",
        "prometheusK8s:\n  remoteWrite:\n  - headers:\n      Authorization: Token hunter2\n",
    ],
)
def test_secrets_in_config_yaml_are_written_but_not_shown(text):
    cluster = Cluster(*objects.monitoring(text), *THREE)
    (step,) = plan("monitoring", cluster)
    assert "hunter2" in step.do.merge["data"]["config.yaml"]
    assert "hunter2" not in step.do.preview(step.do.read(cluster)).model_dump_json()
