"""The stand-ins and the rules, held against what OpenShift's own operators did."""

import json

import pytest
import yaml

from shiftwright.engine.condition import Written
from shiftwright.model.snapshot import findings_of
from tests.lab import operators
from tests.lab.real_data import recording
from tests.workflows.moves import objects
from tests.workflows.moves.test_checks import THREE, Cluster, check, claim, errors, plan
from tests.workflows.moves.test_undo import undo_findings

SCHEDULING = ("nodeSelector", "tolerations", "affinity", "topologySpreadConstraints", "terminationGracePeriodSeconds")


def recorded(component, number):
    (path,) = recording(component).glob(f"{number}-*.yaml")
    return yaml.load(path.read_text("utf-8"), yaml.CSafeLoader)["items"]


def of_kind(things, *kinds):
    return [obj for obj in things if obj["kind"] in kinds]


def placement(deployment):
    """Without the router's hash, which the stand-in computes in its own way."""
    template = deployment["spec"]["template"]
    ports = [port["hostPort"] for port in template["spec"]["containers"][0].get("ports", []) if "hostPort" in port]
    fields = {key: template["spec"].get(key) for key in (*SCHEDULING, "hostNetwork")}
    text = json.dumps([fields, ports, deployment["spec"]["strategy"]])
    return json.loads(text.replace(template["metadata"]["labels"].get(operators.HASH, "HASH"), "HASH"))


@pytest.mark.parametrize(
    ("component", "number"),
    [("registry", number) for number in ("01", "02", "03", "04", "10", "12", "14")]
    + [("router", number) for number in ("01", "02", "03", "04", "10", "11", "20", "21")],
)
def test_the_stand_in_writes_and_reports_what_the_real_operator_does(component, number):
    things = recorded(component, number)
    (config,), (real,) = of_kind(things, "Config", "IngressController"), of_kind(things, "Deployment")
    template = {"metadata": {"labels": {}}, "spec": {"containers": [{}]}}
    bare = real | {"spec": {"selector": real["spec"]["selector"], "template": template}}
    assert placement(operators.operated(bare, config, THREE)) == placement(real)
    said = {one["type"]: one for one in of_kind(things, "ClusterOperator")[0]["status"]["conditions"]}
    for one in operators.reported(real):
        assert one == {key: said[one["type"]][key] for key in one}


@pytest.mark.parametrize(("start", "end"), [("01", "02"), ("02", "01")])
def test_the_monitoring_stand_in_moves_each_workload_as_the_real_operator_does(start, end):
    config = next(iter(of_kind(recorded("monitoring", end), "ConfigMap")), None)
    before, after = (of_kind(recorded("monitoring", number), "Deployment") for number in (start, end))
    assert [placement(operators.operated(one, config, [])) for one in before] == list(map(placement, after))


def cluster_of(component, number, nodes=None):
    taints = [{"key": objects.INFRA, "effect": "NoSchedule"}]
    return Cluster(
        *recorded(component, number), *(nodes or [objects.infra_node(f"infra-{z}", taints=taints) for z in "bcd"])
    )


@pytest.mark.parametrize(
    ("component", "number", "notes"),
    [
        ("registry", "01", None),
        ("registry", "02", None),
        ("registry", "03", set()),
        ("registry", "11", {"operator-unsettled"}),
        ("router", "01", None),
        ("router", "02", None),
        ("router", "03", set()),
        ("router", "11", {"old-pods-draining"}),
    ],
)
def test_a_move_is_done_when_the_real_operators_new_pods_serve(component, number, notes):
    (step,), later = plan(component, cluster_of(component, "01")), cluster_of(component, number)
    seen = [condition.observe(later, Written(later.now)) for condition in step.until]
    assert ({f.id for one in seen for f in one.findings} if all(one.met for one in seen) else None) == notes


@pytest.mark.parametrize("component", ["registry", "router"])
def test_the_undo_that_stuck_is_blocked_and_the_one_that_worked_is_not(component):
    def found(nodes):
        room = [one | {"status": one.get("status", {}) | THREE[0]["status"]} for one in nodes]
        volume = claim("image-registry", "image-registry-storage", "ReadWriteMany") if component == "registry" else []
        (step,) = plan(component, cluster_of(component, "01", room))
        return errors(undo_findings(component, step, cluster_of(component, "03", [*room, *volume])))

    assert found(of_kind(recorded(component, "10"), "Node")) == {"too-few-nodes"}
    assert found([objects.infra_node(f"infra-{zone}", zone=zone) for zone in "bcd"]) == set()


def test_config_yaml_blocks_exactly_when_the_real_parser_would_refuse_the_result():
    verdicts = json.loads(recording("monitoring/parser-verdicts.json").read_text("utf-8"))
    wrong = []
    for name, case in verdicts.items():
        cluster = Cluster(*objects.monitoring(case["before"]), *THREE)
        is_accepted = "accepts" in (case["operator_before"], case["operator_after"])
        if is_accepted != (not errors([*check("monitoring", cluster), *findings_of(planned, cluster)])):
            wrong.append(name)
    assert len(verdicts) > 30 and not wrong


def planned(cluster):
    plan("monitoring", cluster)
    return []
