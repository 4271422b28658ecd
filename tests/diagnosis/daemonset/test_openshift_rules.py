"""What OpenShift's real controller and admission do, on small objects in the shape of the recordings."""

import pytest

from shiftwright.cluster.saved.opening import load_dump
from shiftwright.cluster.saved.snapshot_file import save_snapshot
from shiftwright.diagnosis.daemonset import Verdict, explain
from shiftwright.diagnosis.rules import daemonsets as rules
from shiftwright.model.finding import Severity
from shiftwright.model.platform import Flavour, Platform
from shiftwright.model.snapshot import findings_of
from shiftwright.workflows.diagnose_daemonset import WORKFLOW, DiagnoseDaemonSet, daemonsets
from shiftwright.workflows.diagnose_daemonset.fix_plan import FixPlan
from tests import builders
from tests.builders import api_object
from tests.diagnosis.daemonset import stage
from tests.diagnosis.daemonset.saved import NO_WORKLOADS, RBAC, grant, ids, none_of, saved

PROJECT, KUBE = "openshift.io/node-selector", "scheduler.alpha.kubernetes.io/node-selector"
RANGES = {"openshift.io/sa.scc.uid-range": "1000310000/10000", "openshift.io/sa.scc.mcs": "s0:c18,c2"}
ENFORCE, SPOT = "pod-security.kubernetes.io/enforce", "machine.openshift.io/interruptible-instance"
OPERATED = {"annotations": {"operator.openshift.io/spec-hash": "c46b"}}
CHARTED = {"labels": {"app.kubernetes.io/managed-by": "Helm"}}
OPENSHIFT = Platform(Flavour.OPENSHIFT4, "v1.33.5", "4.20.2")
MICROSHIFT = Platform(Flavour.MICROSHIFT, "v1.33.5", "4.20.2")
NO_RANGE = 'pods "agent-" is forbidden: error fetching namespace "ops": unable to find annotation ' + next(iter(RANGES))
EMPTY = [
    *NO_WORKLOADS,
    *none_of("v1", "Pod", "Event", "LimitRange", "ResourceQuota"),
    *none_of(RBAC, "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"),
]


def node(name, taints=(), **labels):
    usual = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64", "pool": "main"}
    return builders.node(name, labels=usual | labels, taints=[{"key": key, "effect": "NoSchedule"} for key in taints])


def scc(name, users, **rest):
    strategies = {"runAsUser": users if isinstance(users, dict) else {"type": users}}
    strategies |= {"seLinuxContext": {"type": "MustRunAs"}, "volumes": ["configMap", "secret"]}
    return api_object("security.openshift.io/v1", "SecurityContextConstraints", name, **strategies | rest)


NODES = [
    node("a", tier="app"),
    node("b", tier="app"),
    node("edge", tier="edge"),
    node("infra", ["infra"], tier="infra"),
]
V2 = {"allowPrivilegeEscalation": False, "requiredDropCapabilities": ["ALL"], "seccompProfiles": ["runtime/default"]}
FOR_ALL, IN_POD = {"groups": ["system:authenticated"]}, {"userNamespaceLevel": "RequirePodLevel"}
LOW_IDS = {"type": "MustRunAsRange", "uidRangeMin": 1000, "uidRangeMax": 65534}
WIDE = {"allowPrivilegedContainer": True, "allowHostNetwork": True, "allowedCapabilities": ["*"]}
SCCS = [
    scc("restricted-v2", "MustRunAsRange", fsGroup={"type": "MustRunAs"}, **V2, **FOR_ALL),
    scc("restricted-v3", LOW_IDS, **V2, **FOR_ALL, **IN_POD),
    scc("nested-container", LOW_IDS, allowedCapabilities=["SETUID", "SETGID"], **IN_POD),
    scc("nonroot-v2", "MustRunAsNonRoot", **V2),
    scc("anyuid", "RunAsAny", priority=10),
    scc("privileged", "RunAsAny", seLinuxContext={"type": "RunAsAny"}, seccompProfiles=["*"], **WIDE),
]
PRIVILEGED = {"container": {"securityContext": {"privileged": True}}}


def agent(desired, on=(), name="agent", where="ops", marks=None, **spec):
    """A DaemonSet that the controller has counted, and its running pods."""
    obj = stage.daemonset(where, name, **spec)
    obj["metadata"] |= {"uid": name, "generation": 1} | (marks or {})
    counts = {"desiredNumberScheduled": desired, "currentNumberScheduled": len(on), "numberReady": len(on)}
    ready = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
    pods = [stage.pod(where, f"{name}-{each}", {"app": name}, nodeName=each) | ready for each in on]
    for pod in pods:
        pod["metadata"]["ownerReferences"] = [{"kind": "DaemonSet", "name": name, "uid": name, "controller": True}]
    return [obj | {"status": counts | {"observedGeneration": 1}}, *pods]


def cluster(objects, annotations=(), *, default="", labels=(), ranges=RANGES, platform=OPENSHIFT):
    where = objects[0]["metadata"]["namespace"]
    namespace = stage.namespace(where, annotations=ranges | dict(annotations), labels=dict(labels))
    rest = list(EMPTY)
    if platform is OPENSHIFT:
        rest.append(api_object("config.openshift.io/v1", "Scheduler", "cluster", spec={"defaultNodeSelector": default}))
    account = api_object("v1", "ServiceAccount", "default", where)
    return saved(*NODES, *SCCS, namespace, account, *rest, *objects, platform=platform)


def report(objects, *annotations, **options):
    return explain(cluster(objects, *annotations, **options), objects[0]["metadata"]["namespace"], "agent")


def checks(snapshot, where="ops", **inputs):
    given = DiagnoseDaemonSet(daemonset=f"{where}/agent", **inputs)
    return {each.id: each for check in WORKFLOW.checks for each in findings_of(check, given, snapshot)}


def refused(message):
    about = {"kind": "DaemonSet", "name": "agent", "uid": "agent"}
    return api_object("v1", "Event", "e", "ops", involvedObject=about, reason="FailedCreate", message=message)


@pytest.mark.parametrize(
    ("annotations", "on"),
    [
        ({KUBE: "tier=edge"}, ["edge"]),
        ({KUBE: "tier=edge", PROJECT: "tier=app"}, ["edge"]),
        ({KUBE: ""}, ["a", "b", "edge"]),
    ],
)
def test_kubernetes_annotation_overrides_the_project_and_the_default(annotations, on):
    snapshot = cluster(agent(len(on), on), annotations, default="tier=app")
    found = explain(snapshot, "ops", "agent")
    assert (found.causes, ids(found) - {"namespace-node-selector"}) == ([], {"placed"})
    assert FixPlan.of(snapshot, "ops/agent").steps() == []


@pytest.mark.parametrize("platform", [OPENSHIFT, MICROSHIFT], ids=str)
def test_a_selector_that_will_delete_every_pod_is_an_error(platform):
    found = report(agent(1, ["edge"], nodeSelector={"tier": "edge"}), {PROJECT: "pool=none"}, platform=platform)
    assert (found.desired, found.causes, found.nodes["edge"].verdict) == (
        1,
        ["namespace-node-selector"],
        Verdict.PLACED,
    )
    assert ids(found) == {"namespace-node-selector", "misscheduled"}
    assert "will delete the pod on edge" in found.findings[-1].summary


@pytest.mark.parametrize(("selector", "said"), [("pool=none", ["namespace-node-selector"]), ("pool=main", [])])
def test_diagnose_sees_that_selector_while_the_status_is_healthy(selector, said):
    found = rules.daemonsets.check(
        cluster(agent(1, ["edge"], nodeSelector={"tier": "edge"}), {PROJECT: selector}), None
    )
    assert [finding.id for finding in found] == said


def test_a_selector_that_will_delete_some_pods_is_a_warning_and_blocks_a_fix_that_would_sync():
    objects = agent(3, ["a", "b", "edge"])
    objects[0]["spec"]["updateStrategy"] = {"type": "OnDelete"}
    snapshot = cluster([*objects, node("gpu", ["gpu"], tier="app")], {PROJECT: "tier=app"})
    found = explain(snapshot, "ops", "agent")
    assert (found.causes, ids(found)) == ([], {"placed", "misscheduled"})
    assert "leave edge without a pod" in checks(snapshot, fix=("taint",))["loses-pods"].summary


@pytest.mark.parametrize(
    ("objects", "selector", "spread"),
    [
        (agent(0), "tier=none", "agent to a, b, edge"),
        (agent(0, nodeSelector={"kubernetes.io/os": "linux"}), "tier=none", "agent to a, b, edge"),
        (agent(1, nodeSelector={"pool": "main"}), "tier==edge", "agent to a, b"),
        ([*agent(0, nodeSelector={"tier": "edge"}), *agent(2, ["a", "b"], "logs")], "tier=app", "logs to edge"),
    ],
    ids=["no labels", "only a system", "malformed", "a neighbour"],
)
def test_a_selector_that_confines_a_daemonset_is_lifted_only_by_name(objects, selector, spread):
    snapshot = cluster(objects, {PROJECT: selector})
    assert FixPlan.of(snapshot, "ops/agent").steps() == []
    assert f"it spreads DaemonSet {spread}," in str(checks(snapshot)["risky-fix"].evidence)
    assert FixPlan.of(snapshot, "ops/agent", ("namespace-node-selector",)).gaining


def test_a_taint_on_the_selected_nodes_is_tolerated_and_the_selector_stays():
    remedy = FixPlan.of(cluster(agent(0, nodeSelector={"pool": "main"}), {PROJECT: "tier=infra"}), "ops/agent")
    assert ([fix.name for fix in remedy.chosen], remedy.gaining) == (["taint"], ["infra"])


@pytest.mark.parametrize(
    ("own", "value", "gaining"), [({"pool": "main"}, None, ["a", "b"]), ({"tier": "edge"}, "", ["edge"])]
)
def test_lifting_kubernetes_annotation_keeps_the_default_where_that_leaves_a_node(own, value, gaining):
    remedy = FixPlan.of(cluster(agent(0, nodeSelector=own), {KUBE: "disk=none"}, default="tier=app"), "ops/agent")
    assert (remedy.steps()[0].do.merge, remedy.gaining) == ({"metadata": {"annotations": {KUBE: value}}}, gaining)


def test_a_managed_services_namespace_is_not_changed():
    status = {"platformStatus": {"aws": {"resourceTags": [{"key": "red-hat-managed", "value": "true"}]}}}
    managed = api_object("config.openshift.io/v1", "Infrastructure", "cluster", status=status)
    for where, more, blocked in (
        ("kube-system", [managed], True),
        ("kube-system", [], False),
        ("ops", [managed], False),
    ):
        snapshot = cluster([*agent(0, where=where, nodeSelector={"tier": "edge"}), *more], default="tier=app")
        found = checks(snapshot, where)
        assert {each.id for each in found.values() if each.severity in ("error", "unknown")} == (
            {"managed-namespace"} if blocked else set()
        )


@pytest.mark.parametrize(
    "where", ["default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node"]
)
def test_sccs_are_not_judged_in_the_namespaces_that_admission_skips(where):
    assert report(agent(3, where=where, serviceAccountName="gone", **PRIVILEGED)).causes == ["service-account"]


def test_sccs_are_judged_elsewhere_but_not_for_windows_pods():
    spec = {"where": "openshift-logging", "serviceAccountName": "gone", "hostNetwork": True}
    assert report(agent(3, **spec)).causes == ["scc", "service-account"]
    assert report(agent(3, os={"name": "windows"}, **spec)).causes == ["service-account"]


@pytest.mark.parametrize(
    ("pod", "container", "advised"),
    [
        ({"runAsUser": 1001}, {}, "nonroot-v2"),
        ({}, {"capabilities": {"add": ["SETUID"]}}, "privileged"),
        ({"fsGroup": 2000}, {"runAsNonRoot": False}, "anyuid"),
        ({"seLinuxOptions": {"type": "spc_t"}}, {"seLinuxOptions": {"level": "s0:c18,c2"}}, "privileged"),
        ({"seccompProfile": {"type": "Unconfined"}}, {"seccompProfile": {"type": "RuntimeDefault"}}, "privileged"),
    ],
)
def test_the_advised_scc_admits_the_pod_and_says_what_it_costs(pod, container, advised):
    objects = agent(3, securityContext=pod, container={"securityContext": container})
    [finding] = report(objects).findings
    assert f"add-scc-to-user {advised} -z default -n ops" in finding.fix
    assert ("root on its node" in finding.fix) == (advised == "privileged")
    assert "scc" not in report([*objects, *grant(advised, "ops", "default")]).causes


def test_a_pod_in_its_own_user_namespace_may_use_restricted_v3():
    assert "scc" not in report(agent(3, hostUsers=False, securityContext={"runAsUser": 1001})).causes


def test_an_account_that_has_the_scc_comes_before_a_grant_to_default():
    driver = [api_object("v1", "ServiceAccount", "driver", "ops"), *grant("privileged", "ops", "driver")]
    [finding] = report([*agent(3, **PRIVILEGED), *driver]).findings
    assert "granted to driver" in finding.summary and "add-scc-to-user" not in finding.fix


@pytest.mark.parametrize("events", [[], [refused(NO_RANGE)]], ids=["predicted", "from the event"])
def test_a_namespace_without_a_uid_range_is_not_the_templates_fault(events):
    [finding] = report([*agent(3), *events], ranges={}).findings
    assert finding.id == "scc" and "cluster-policy-controller" in finding.fix and "not at fault" in finding.fix
    assert report([*agent(3), *events]).causes == ["controller-stale"]
    assert report([*agent(3, where="default")], ranges={}).causes == ["controller-stale"]


def test_microshift_enforces_restricted_after_its_scc_has_filled_the_pod_in():
    def causes(*more, labels=(), **spec):
        return report([*agent(3, serviceAccountName="gone", **spec), *more], labels=labels, platform=MICROSHIFT).causes

    granted = grant("privileged", "ops", "gone")
    assert causes() == causes(labels={ENFORCE: "restricted"}) == ["service-account"]
    assert causes(*granted, **PRIVILEGED) == ["pod-security", "service-account"]
    assert causes(*granted, labels={ENFORCE: "privileged"}, **PRIVILEGED) == ["service-account"]
    assert "oc label" not in str(report(agent(3, **PRIVILEGED), platform=MICROSHIFT).findings)


def either(*keys):
    terms = [{"matchExpressions": [{"key": key, "operator": "Exists"}]} for key in keys]
    return {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    }


def selecting(key, value):
    return {"nodeSelector": {key: value}}


@pytest.mark.parametrize(
    ("spec", "marks", "more", "severity"),
    [
        (selecting(SPOT, ""), OPERATED, [], "info"),
        (selecting(SPOT, ""), OPERATED, [node("spot", ["spot"], **{SPOT: ""})], "error"),
        (selecting(SPOT, "true"), OPERATED, [node("spot", **{SPOT: ""})], "error"),
        (selecting("kubernetes.io/os", "windows"), {}, [], "info"),
        (selecting("kubernetes.io/os", "Linux"), OPERATED, [], "error"),
        (selecting("beta.kubernetes.io/os", "windows"), {}, [node("w", **{"kubernetes.io/os": "windows"})], "error"),
        (selecting("kubernetes.io/arch", "s390x"), CHARTED, [], "info"),
        (selecting("kubernetes.io/arch", "x86_64"), CHARTED, [], "error"),
        (either("nvidia.com/gpu.present", "feature.node.kubernetes.io/pci-10de.present"), CHARTED, [], "info"),
        (either("nvidia.com/gpu.present", "node-role.kubernetes.io/gpu"), CHARTED, [], "error"),
        (selecting("nvidia.com/gpu.present", "true"), {}, [], "error"),
        (selecting("network.operator.openshift.io/dpu-host", ""), OPERATED, [], "warning"),
        (selecting("node-role.kubernetes.io/infra", ""), OPERATED, [], "error"),
        (selecting("disk", "ssd"), OPERATED, [], "error"),
    ],
)
def test_desired_zero_is_quiet_only_for_a_kind_of_node_that_the_cluster_lacks(spec, marks, more, severity):
    found = report([*agent(0, marks=marks, **spec), *more])
    assert found.findings[0].severity == severity
    assert (ids(found) == {"idle"}, found.causes == []) == (severity != "error",) * 2


def test_the_picker_puts_an_idle_daemonset_after_a_broken_one():
    snapshot = cluster([*agent(0, **selecting(SPOT, "")), *agent(3, name="broken")])
    assert [option.value for option in daemonsets(snapshot, {})] == ["ops/broken", "ops/agent"]


@pytest.mark.parametrize(
    ("objects", "annotations", "severity"),
    [
        (agent(0, marks=OPERATED, **selecting("example.com/card", "")), {}, Severity.WARNING),
        (agent(1, securityContext={"runAsUser": 1001}), {KUBE: "tier=edge"}, Severity.ERROR),
        (agent(1, securityContext={"seLinuxOptions": {"level": "s0:c18,c2"}}), {KUBE: "tier=edge"}, Severity.ERROR),
    ],
)
def test_a_saved_snapshot_gives_the_same_answer(tmp_path, objects, annotations, severity):
    snapshot = cluster(objects, annotations, default="tier=app")
    found = explain(snapshot, "ops", "agent")
    save_snapshot(snapshot, tmp_path / "snapshot.json")
    assert found.findings[0].severity is severity
    assert explain(load_dump(tmp_path / "snapshot.json"), "ops", "agent") == found
