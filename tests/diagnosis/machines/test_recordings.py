"""The rules and the stand-in, against what OpenShift 4.20's own controllers did."""

import pytest
import yaml

from shiftwright.cluster.saved.opening import load_dump
from shiftwright.diagnosis.machines.sets import SETS as SAVED_SETS
from shiftwright.diagnosis.machines.survey import machine_findings
from shiftwright.diagnosis.machines.webhook import objections
from shiftwright.model.objects import dig, moment, name_of
from tests.diagnosis.machines.samples import PROVIDERS, gcp_set, provider_spec, snapshot, told, worker_set
from tests.lab.machine_api import EVENTS, MACHINES, NODES, SETS, node
from tests.lab.real_data import real_cluster, recording

# By file, the one thing that is wrong in it: its id, its severity, and words of it.
STATES = {
    "01-before": None,
    "02-infra-created": None,
    "03-infra-undone": None,
    "04-add-node-done": None,
    "05-add-node-undone": None,
    "06-drain-held-by-pdb": ("machine-deleting", "warning", "not known whether a PodDisruptionBudget blocks"),
    "07-failed": ("machine-failed", "error", "resource.machineType"),
    "08-machine-create-refused": ("machineset-short", "error", "exceeded quota"),
    "09-instance-gone": ("machine-instance-gone", "error", "removed in the cloud"),
    "10-wrong-machine-waived": None,
    "11-drain-held-16-minutes": ("machine-deleting", "error", "app/db "),
}


def objects(path):
    return yaml.load(recording(path).read_text("utf-8"), yaml.CSafeLoader)["items"]


def alarms(cluster):
    return [finding for finding in machine_findings(cluster) if finding.severity in ("error", "warning")]


def test_every_recording_is_examined():
    names = {path.stem for path in recording("machines").iterdir()}
    assert names == {*STATES, *(f"webhooks-{provider}" for provider in PROVIDERS)}


@pytest.mark.parametrize(("name", "wrong"), STATES.items(), ids=STATES)
def test_a_recorded_state_gets_its_one_cause(name, wrong):
    found = alarms(load_dump(recording(f"machines/{name}.yaml")))
    assert [(f.id, f.severity, wrong[2] in told(f)) for f in found] == ([(*wrong[:2], True)] if wrong else [])


@pytest.mark.parametrize("provider", PROVIDERS)
def test_what_the_real_webhook_admitted_is_admitted_and_the_sample_has_its_fields(provider):
    sets = [obj for obj in objects(f"machines/webhooks-{provider}.yaml") if obj["kind"] == "MachineSet"]
    assert [objections(snapshot(), one) for one in sets] == [[], []]
    (worker,) = (one for one in sets if "-worker" in name_of(one))
    assert provider_spec(worker_set(provider)).keys() <= provider_spec(worker).keys()


@pytest.mark.parametrize("name", ["healthy-4.8-aws", "healthy-4.9-metal", "healthy-4.18-gcp"])
@pytest.mark.filterwarnings("ignore:Attribute's length")
@pytest.mark.slow
def test_a_healthy_must_gather_is_quiet(name):
    cluster = load_dump(real_cluster(name))
    assert [finding.id for finding in machine_findings(cluster)] == ["machines-ready"]
    assert not [reason for one in cluster.all(SAVED_SETS) for reason in objections(cluster, one)]


def beside_its_machine(request):
    """The findings for one recorded request. Only Machines with a Node are kept, and the one that it may be for."""
    machines = [
        machine
        for machine in objects("approver/machines.yaml")
        if dig(machine, "status", "nodeRef") or name_of(request) == f"case-{name_of(machine)}"
    ]
    cluster = snapshot(request, *machines, *(node(name_of(m)) for m in machines if dig(m, "status", "nodeRef")))
    cluster.now = moment(request["metadata"]["creationTimestamp"])
    return [finding for finding in alarms(cluster) if name_of(request) in finding.summary]


def test_each_request_gets_the_verdict_of_the_real_approver_and_signer():
    real, predicted = {}, {}
    for request in objects("approver/requests.yaml"):
        conditions = {entry["type"] for entry in dig(request, "status", "conditions", default=[])}
        real[name_of(request)] = "passes" if conditions == {"Approved"} else "refused"
        found = beside_its_machine(request | {"status": {}})
        assert found, name_of(request)
        predicted[name_of(request)] = "passes" if "passes the approver's checks" in told(found[0]) else "refused"
        if "Failed" in conditions:
            (unsigned,) = beside_its_machine(request)
            assert "was approved, but the signer refused it: subject organization" in unsigned.summary
    assert predicted == real
    assert set(real.values()) == {"passes", "refused"}


def shape(obj):
    """What a rule could go by in an object, without names, times and messages."""
    status = obj.get("status", {})
    if obj["kind"] == "Event":
        return obj["involvedObject"]["kind"], obj["type"], obj["reason"]
    if obj["kind"] == "MachineSet":
        return "MachineSet", *sorted(status)
    if obj["kind"] == "Node":
        return "Node", dig(obj, "spec", "unschedulable")
    conditions = [(entry["type"], entry["status"], entry.get("reason")) for entry in status["conditions"]]
    addresses = [entry["type"] for entry in status.get("addresses", [])]
    marks = "providerID" in obj["spec"], *obj["metadata"]["finalizers"]
    return status["phase"], status.get("errorReason"), *sorted(status), *conditions, *addresses, *marks


def test_the_stand_in_writes_the_states_that_the_real_controllers_wrote(lab):
    kinds = {"Machine": MACHINES, "MachineSet": SETS, "Node": NODES, "Event": EVENTS}
    recorded = {shape(obj) for name in STATES for obj in objects(f"machines/{name}.yaml") if obj["kind"] in kinds}

    lab.add(gcp_set("b", replicas=3))
    _, held, lost = lab.names(MACHINES)
    lab.guard(held)
    lab.cloud.lose_instance(lost)
    lab.cloud.fate = "quota"
    lab.api("DELETE", f"{MACHINES}/{held}")
    lab.cloud.settle()
    lab.cloud.fate = "refused"
    lab.api("PATCH", f"{SETS}/demo-g7k2p-worker-b", {"spec": {"replicas": 4}})
    lab.cloud.settle()
    played = {shape(obj | {"kind": kind}) for kind, path in kinds.items() for obj in lab.api("GET", path)["items"]}
    assert played == recorded
