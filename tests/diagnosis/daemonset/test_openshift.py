"""OpenShift's own rules. No OpenShift controller runs here: the objects are written by hand, from its source."""

import json

import pytest

from shiftwright.cluster.saved.opening import load_dump
from shiftwright.demo.practice import practising
from shiftwright.diagnosis.daemonset import Verdict, explain
from shiftwright.model.finding import Severity
from tests.builders import api_object
from tests.diagnosis.daemonset import stage
from tests.diagnosis.daemonset.saved import RBAC, ids
from tests.lab.command import shiftwright_json
from tests.lab.control_plane import eventually
from tests.lab.openshift import become_openshift

PROJECT, KUBE = "openshift.io/node-selector", "scheduler.alpha.kubernetes.io/node-selector"
WORKERS = "node-role.kubernetes.io/worker="
ON_MASTER = {"nodeSelector": {"openshift-infra": "apiserver"}, "tolerations": [{"operator": "Exists"}]}
UID_RANGE = {"openshift.io/sa.scc.uid-range": "1000/10", "openshift.io/sa.scc.mcs": "s0:c1,c2"}


def scheduler(default=""):
    return api_object("config.openshift.io/v1", "Scheduler", "cluster", spec={"defaultNodeSelector": default})


def agent(desired, made=0, **spec):
    obj = stage.daemonset("catalog", **spec)
    obj["metadata"] |= {"uid": "1", "generation": 1}
    return obj | {
        "status": {"observedGeneration": 1, "desiredNumberScheduled": desired, "currentNumberScheduled": made}
    }


def bound_on(node, **status):
    return stage.pod("catalog", f"agent-{node}", {"app": "agent"}, nodeName=node) | {"status": status}


def refusal(message):
    about = {"kind": "DaemonSet", "name": "agent", "uid": "1"}
    return api_object("v1", "Event", "e", "catalog", involvedObject=about, reason="FailedCreate", message=message)


@pytest.fixture
def report_on(tmp_path):
    def report(*objects, annotations=None, labels=None, kubelet="v1.34.3"):
        nodes = [node | {"status": node["status"] | {"nodeInfo": {"kubeletVersion": kubelet}}} for node in stage.NODES]
        namespace = stage.namespace("catalog", annotations=annotations or {}, labels=labels or {})
        items = [*nodes, namespace, api_object("v1", "ServiceAccount", "default", "catalog"), *objects]
        (tmp_path / "dump.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}), "utf-8")
        return explain(load_dump(tmp_path / "dump.json"), "catalog", "agent")

    return report


def text(report):
    return json.dumps([finding.as_json() for finding in report.findings])


@pytest.mark.parametrize(
    ("annotations", "default", "causes"),
    [
        ({PROJECT: WORKERS}, "", ["namespace-node-selector"]),
        ({KUBE: WORKERS}, "", ["namespace-node-selector"]),
        ({}, WORKERS, ["cluster-node-selector"]),
        ({KUBE: WORKERS}, WORKERS, ["namespace-node-selector"]),
        ({PROJECT: "", KUBE: WORKERS}, WORKERS, ["namespace-node-selector"]),
    ],
)
def test_a_selector_lowers_desired_and_leaves_no_pod(report_on, annotations, default, causes):
    report = report_on(agent(0, **ON_MASTER), scheduler(default), annotations=annotations)
    assert (report.desired, report.causes, report.nodes["master-1"].verdict) == (0, causes, Verdict.EXCLUDED)
    assert "cordon on master-1 is not a cause" in text(report)


def test_an_empty_annotation_turns_the_default_off(report_on):
    report = report_on(agent(1, 1, **ON_MASTER), bound_on("master-1"), scheduler(WORKERS), annotations={PROJECT: ""})
    assert report.nodes_that_are(Verdict.PLACED) == ["master-1"]
    assert not ids(report, Severity.ERROR) | ids(report, Severity.UNKNOWN)


def test_a_selector_that_only_narrows_is_a_warning(report_on):
    narrowed = report_on(agent(1, 1), bound_on("worker-arm"), scheduler("kubernetes.io/arch=arm64"))
    assert (narrowed.causes, narrowed.nodes["worker-a"].causes) == ([], ["cluster-node-selector"])
    assert "cluster-node-selector" in ids(narrowed, Severity.WARNING)


def test_desired_zero_shows_the_flavour_when_nothing_else_does(report_on):
    assert report_on(agent(0, **ON_MASTER), annotations={PROJECT: WORKERS}).causes == ["namespace-node-selector"]


def test_desired_zero_for_no_reason_is_a_stale_controller_only_if_the_default_was_read(report_on):
    assert report_on(agent(0, **ON_MASTER), scheduler()).causes == ["controller-stale"]
    for kubelet, unread in (("v1.34.3", "schedulers.config"), ("v1.6.1+5115d708d7", "master-config.yaml")):
        report = report_on(agent(0, **ON_MASTER), annotations=UID_RANGE, kubelet=kubelet)
        assert (report.causes, report.nodes["master-1"].verdict) == ([], Verdict.UNKNOWN)
        assert unread in text(report)


@pytest.mark.parametrize(
    ("objects", "verdict"),
    [
        ([agent(1, 1, **ON_MASTER), bound_on("master-1", phase="Failed", reason="MatchNodeSelector")], Verdict.BLOCKED),
        ([agent(1, **ON_MASTER)], Verdict.BLOCKED),
        ([agent(0, **ON_MASTER)], Verdict.EXCLUDED),
    ],
    ids=["3.6", "3.10", "late 3.11"],
)
def test_each_openshift3_controller_and_a_project_selector(report_on, objects, verdict):
    report = report_on(*objects, annotations={PROJECT: WORKERS}, kubelet="v1.10.0+b81c8f8")
    assert (report.causes, report.nodes["master-1"].verdict) == (["namespace-node-selector"], verdict)


@pytest.mark.slow
@pytest.mark.parametrize("with_hosts", [True, False], ids=["from master-config", "from the event"])
def test_the_default_selector_of_the_openshift3_practice_cluster_is_found_and_fixed(tmp_path, with_hosts):
    with practising(tmp_path / "practice", release=3, seconds_per_beat=0.1) as practice:
        hosts = ("-i", practice.inventory, "-F", practice.ssh_config) if with_hosts else ()
        where, name = ("--kubeconfig", practice.kubeconfig, *hosts), "kube-service-catalog/apiserver"
        code, answer = shiftwright_json("diagnose", "daemonset", name, *where)
        assert (code, answer["causes"]) == (1, ["cluster-node-selector"])
        assert ("projectConfig.defaultNodeSelector" in json.dumps(answer)) == with_hosts
        assert shiftwright_json("run", "diagnose-daemonset", "--set", f"daemonset={name}", "--yes", *where)[0] == 0
        assert shiftwright_json("diagnose", "daemonset", name, *where)[0] == 0


def test_on_openshift3_a_taken_port_excludes_and_a_lack_of_room_blocks(report_on):
    port = {"ports": [{"containerPort": 80, "hostPort": 80}]}
    holder = stage.pod("default", "router", nodeName="worker-a", container=port)
    big = agent(2, 1, container=port | {"resources": {"requests": {"cpu": "2"}}})
    report = report_on(big, holder, bound_on("worker-arm"), annotations={PROJECT: ""}, kubelet="v1.10.0+b81c8f8")
    assert (report.nodes["worker-a"].verdict, report.nodes["worker-a"].causes) == (Verdict.EXCLUDED, ["host-port"])
    assert (report.nodes_that_are(Verdict.BLOCKED), report.causes) == (["worker-small"], ["resources"])


def constraints(granted):
    def scc(name, **rest):
        return api_object("security.openshift.io/v1", "SecurityContextConstraints", name, **rest)

    restricted = {
        "allowPrivilegeEscalation": False,
        "requiredDropCapabilities": ["ALL"],
        "runAsUser": {"type": "MustRunAsRange"},
        "fsGroup": {"type": "MustRunAs"},
        "seLinuxContext": {"type": "MustRunAs"},
        "seccompProfiles": ["runtime/default"],
        "volumes": ["emptyDir", "secret"],
    }
    host = {"allowHostNetwork": True, "allowHostPorts": True}
    everything = {"allowPrivilegedContainer": True, "allowHostDirVolumePlugin": True, "allowedCapabilities": ["*"]}
    use = {"verbs": ["use"], "apiGroups": ["security.openshift.io"], "resources": ["securitycontextconstraints"]}
    account, role = {"kind": "ServiceAccount", "name": "default"}, {"kind": "ClusterRole", "name": "use"}
    return [
        scheduler(),
        scc("restricted-v2", groups=["system:authenticated"], **restricted),
        scc("hostnetwork-v2", **restricted, **host),
        scc("privileged", runAsUser={"type": "RunAsAny"}, volumes=["*"], **host, **everything),
        api_object(RBAC, "ClusterRole", "use", rules=[use | {"resourceNames": [granted]}]),
        api_object(RBAC, "ClusterRoleBinding", "others", roleRef=role, subjects=[account | {"namespace": "other"}]),
        api_object(RBAC, "RoleBinding", "ours", "catalog", roleRef=role, subjects=[account]),
    ]


@pytest.mark.parametrize(
    ("spec", "objection", "enough"),
    [
        ({"hostNetwork": True}, "hostNetwork", "hostnetwork-v2"),
        ({"volumes": [{"name": "logs", "hostPath": {"path": "/"}}]}, "hostPath volumes", "privileged"),
        ({"container": {"securityContext": {"privileged": True}}}, "privileged containers", "privileged"),
        ({"container": {"securityContext": {"capabilities": {"add": ["BPF"]}}}}, "the capability BPF", "privileged"),
        ({"securityContext": {"runAsUser": 1010}}, "running as user 1010", "privileged"),
        ({"securityContext": {"fsGroup": 1001}}, "fsGroup 1001", "privileged"),
        ({"securityContext": {"seLinuxOptions": {"type": "spc_t"}}}, "the SELinux type spc_t", "privileged"),
    ],
)
def test_an_scc_refusal_is_foreseen_with_no_event(report_on, spec, objection, enough):
    refused = report_on(agent(3, **spec), *constraints("nothing"), annotations=UID_RANGE)
    assert refused.causes == ["scc"]
    assert f"restricted-v2 does not allow {objection}" in text(refused)
    assert f"add-scc-to-user {enough} -z default -n catalog" in text(refused)
    assert report_on(agent(3, **spec), *constraints(enough), annotations=UID_RANGE).causes == []


def test_what_an_scc_fills_in_satisfies_pod_security(report_on):
    within = agent(3, securityContext={"runAsUser": 1009, "seLinuxOptions": {"level": "s0:c2,c1"}})
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    assert report_on(within, *constraints("nothing"), annotations=UID_RANGE, labels=labels).causes == []


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ('pods "agent-" is forbidden: unable to validate against any security context constraint: [...]', "scc"),
        ('admission webhook "policy.example.com" denied the request: exceeded quota of joy', "admission-refused"),
        ('pods "agent-" is forbidden: exceeded quota: for-the-team, requested: pods=1', "quota"),
    ],
)
def test_an_event_names_what_the_objects_do_not(report_on, message, cause):
    report = report_on(agent(3), scheduler(), refusal(message))
    assert (report.causes, len(report.nodes_that_are(Verdict.BLOCKED))) == ([cause], 3)


@pytest.mark.slow
def test_an_upstream_controller_under_openshift_apis_is_believed_and_fixed(plane):
    name = "namespace-selector-rules-out-master"
    become_openshift(plane)
    stage.load(plane, [*stage.NODES, *stage.case(name)])
    report = stage.evaluate(plane, lambda cluster: explain(cluster, name, "agent"))
    assert (report.desired, report.nodes_that_are(Verdict.BLOCKED)) == (1, ["master-1"])
    assert report.causes == ["namespace-node-selector"]
    assert "disagrees" in ids(report, Severity.WARNING)
    fix = ("run", "diagnose-daemonset", "--set", f"daemonset={name}/agent", "--yes")
    assert shiftwright_json(*fix, "--kubeconfig", plane.kubeconfig())[0] == 0
    eventually(lambda: plane.get("pods", "-n", name, "--field-selector=spec.nodeName=master-1")["items"])
