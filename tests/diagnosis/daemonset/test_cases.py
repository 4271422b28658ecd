"""Every case on the real control plane: foreseen, explained live, and explained from a dump."""

import json

import pytest
import yaml

from shiftwright.cluster.saved.opening import load_dump
from shiftwright.diagnosis.daemonset import DaemonSet, Verdict, explain, forecast
from shiftwright.model.finding import Severity
from tests.diagnosis.daemonset import stage
from tests.diagnosis.daemonset.stage import EXPECTED
from tests.lab.command import ids, shiftwright, shiftwright_json

RULES = yaml.safe_load((stage.HERE / "rules.yaml").read_text("utf-8"))
CAUSES = {name: each["causes"] for name, each in (EXPECTED | RULES).items()}
GROUPS = {"RuntimeClass": "node.k8s.io/v1", "StorageClass": "storage.k8s.io/v1"}


def objects_of(name, rule):
    yield stage.namespace(name, **rule.get("namespace", {}))
    for number, obj in enumerate(rule.get("objects", [])):
        metadata = {"name": f"{name}-{number}", "namespace": name} | obj.get("metadata", {})
        spec = {"spec": stage.pod_spec(**obj["spec"])} if obj["kind"] == "Pod" else {}
        yield obj | spec | {"apiVersion": GROUPS.get(obj["kind"], "v1"), "metadata": metadata}
    yield stage.daemonset(name, **rule.get("spec", {}))


@pytest.fixture(scope="module")
def loaded(plane):
    """The forecasts, made before any of the DaemonSets existed, and what the cluster then did."""
    objects = [*stage.NODES, *(obj for name in EXPECTED for obj in stage.case(name))]
    objects += [obj for name, rule in RULES.items() for obj in objects_of(name, rule)]
    stage.prepare(plane, objects)
    daemonsets = stage.of_kind(objects, "DaemonSet")

    def foresee(cluster):
        cluster.want("pods", "namespaces", "nodes")
        return {each["metadata"]["namespace"]: forecast(cluster, DaemonSet(each)) for each in daemonsets}

    return stage.evaluate(plane, foresee), stage.launch(plane, daemonsets)


@pytest.fixture(scope="module")
def saved(plane, loaded, tmp_path_factory):
    return stage.dump(plane, tmp_path_factory.mktemp("dump") / "cluster.json")


@pytest.fixture(scope="module")
def saved_cluster(saved):
    return load_dump(saved)


@pytest.fixture(params=["live", "dump"])
def report(request, plane, saved_cluster, name):
    if request.param == "dump":
        return explain(saved_cluster, name, "agent")
    return stage.evaluate(plane, lambda cluster: explain(cluster, name, "agent"))


def severities(report):
    return {finding.severity for finding in report.findings}


def verdicts(report):
    return {name: node.verdict for name, node in report.nodes.items()}


def unit_role(saved, path, keep):
    items = [obj for obj in json.loads(saved.read_text("utf-8"))["items"] if keep(obj)]
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}), "utf-8")
    return path


@pytest.mark.parametrize("name", CAUSES)
def test_the_explanation_is_what_the_cluster_did_and_why(loaded, report, name):
    desired, bound, waiting = loaded[1][f"{name}/agent"]
    assert (report.desired, set(report.nodes_that_are(Verdict.PLACED))) == (desired, bound)
    assert waiting <= set(report.nodes_that_are(Verdict.BLOCKED))
    assert len(report.nodes_that_are(Verdict.BLOCKED)) == desired - len(bound)
    assert report.causes == CAUSES[name]
    assert {f.id for f in report.findings if f.severity is Severity.ERROR} == set(CAUSES[name])
    assert Severity.UNKNOWN not in severities(report)
    assert not [f for f in report.findings if "disagrees" in " ".join((f.summary, *f.evidence))]
    if name in EXPECTED:
        assert (report.desired, verdicts(report)) == (EXPECTED[name]["desired"], EXPECTED[name]["nodes"])


@pytest.mark.parametrize("name", CAUSES)
def test_the_forecast_came_true(loaded, name):
    foreseen, (desired, bound, _) = loaded[0][name], loaded[1][f"{name}/agent"]
    assert (foreseen.desired, set(foreseen.nodes_that_are(Verdict.PLACED))) == (desired, bound)
    assert foreseen.causes == (CAUSES[name] if desired else [])


@pytest.mark.parametrize("name", EXPECTED)
def test_a_dump_of_one_namespace_is_enough(saved, tmp_path, name):
    """Kinds of which it holds no object count as not collected, so a missing claim or class is then only suspected."""

    def belongs(obj):
        metadata = obj["metadata"]
        if obj["kind"] in ("Namespace", "RuntimeClass"):
            return metadata["name"].startswith(name)
        return metadata.get("namespace", name) == name

    report = explain(load_dump(unit_role(saved, tmp_path / "one.json", belongs)), name, "agent")
    unprovable = {"gate-hides-missing-claim": "volume", "priority-hides-runtime-class": "runtime-class"}.get(name)
    assert (report.desired, verdicts(report)) == (EXPECTED[name]["desired"], EXPECTED[name]["nodes"])
    assert report.causes == [cause for cause in CAUSES[name] if cause != unprovable]
    if unprovable or not CAUSES[name]:
        assert (Severity.UNKNOWN in severities(report)) == bool(unprovable)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["Node", "Namespace", "Pod", "Event", "ServiceAccount", "LimitRange", "ResourceQuota"])
def test_a_dump_that_lacks_a_kind_invents_no_cause_and_no_health(saved, tmp_path, kind):
    cluster = load_dump(unit_role(saved, tmp_path / "less.json", lambda obj: obj["kind"] != kind))
    for name, causes in CAUSES.items():
        report = explain(cluster, name, "agent")
        assert set(report.causes) <= {*causes, "admission-refused"}, name
        assert not causes or severities(report) & {Severity.ERROR, Severity.UNKNOWN}, name
        assert report.causes == causes or Severity.UNKNOWN in severities(report), name


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("selector-wants-true", ['master-0, master-1: has node-role.kubernetes.io/master=""', "master=true"]),
        ("namespace-selector-rules-out-master", ["annotation scheduler.alpha", "cordon on master-1 is not a cause"]),
        ("limit-range-default-too-big", ["agent 2Gi + reloader 2Gi", "3Gi allocatable", "too-big/defaults adds 4Gi"]),
        ("memory-reserved-by-another", ["most by memory-reserved-by-another/database-1: 200Gi"]),
        ("host-port-taken-on-masters", ["9102/TCP", "held by pod host-port-taken-on-masters/network-1"]),
        ("toleration-without-operator", ["with no operator it means Equal"]),
        ("toleration-only-a-namespace-default", ["the controller reads the template"]),
        ("affinity-contradicts-itself", ["are ANDed"]),
        ("service-account-misnamed", ["release-agent"]),
    ],
)
def test_the_findings_give_both_values_and_the_object(saved_cluster, name, words):
    text = "\n".join(line for f in explain(saved_cluster, name, "agent").findings for line in (f.summary, *f.evidence))
    assert [each for each in words if each not in text] == []


def test_the_command_prints_json_and_text_and_writes_nothing(plane, saved):
    name, live = "namespace-selector-rules-out-master", ("--kubeconfig", plane.kubeconfig())
    code, answer = shiftwright_json("diagnose", "daemonset", f"{name}/agent", *live)
    assert (code, answer["desired"], answer["causes"]) == (1, 1, ["namespace-node-selector"])
    assert answer["nodes"]["master-1"] == {"verdict": "blocked", "causes": ["namespace-node-selector"]}
    healthy = shiftwright("diagnose", "daemonset", "healthy-on-cordoned-master/agent", "--from", saved)
    assert healthy.returncode == 0
    assert "placed: master-1" in healthy.stdout
    assert plane.writes() == []


def test_a_healthy_daemonset_costs_no_list_of_all_pods(plane, loaded):
    before = len(plane.audit())
    stage.evaluate(plane, lambda cluster: explain(cluster, "healthy-ports-look-alike", "agent"))
    assert not [entry for entry in plane.audit()[before:] if entry["requestURI"].startswith("/api/v1/pods")]


def test_no_rights_a_wrong_name_and_no_name(plane, loaded):
    def diagnose(name, user="operator"):
        code, answer = shiftwright_json("diagnose", "daemonset", name, "--kubeconfig", plane.kubeconfig(user))
        return code, ids(answer)

    assert diagnose("healthy-ports-look-alike/agent", "viewer")[0] == 3
    assert diagnose("default/nothing") == (1, {"not-found"})
    assert diagnose("agent") == (2, {"bad-input"})


def test_rights_in_one_namespace_give_what_can_be_known(plane, loaded):
    wanted = {"service-account-misnamed": ["service-account"], "host-port-taken-on-masters": ["host-port"]}
    for name, causes in (wanted | {"healthy-ports-look-alike": []}).items():
        plane.kubectl("create", "rolebinding", "tenant", "--clusterrole=view", "--user=tenant", "-n", name)
        report = stage.evaluate(plane, lambda cluster, name=name: explain(cluster, name, "agent"), "tenant")
        assert report.causes == causes
        assert Severity.UNKNOWN in severities(report)
