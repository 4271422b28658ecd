"""What the screens of objects choose: the log, the workflows, the places, and what a YAML may show."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
import yaml

from shiftwright.model.address import Address
from shiftwright.model.finding import Ref
from shiftwright.model.kinds import KINDS, kind_called
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import ContainerLog
from shiftwright.screens.objects.actions import applicable
from shiftwright.screens.objects.frames import share_lines
from shiftwright.screens.objects.log_choice import pods_behind, previous_run_failed
from shiftwright.screens.objects.yaml_page import yaml_lines
from shiftwright.screens.places import Places
from shiftwright.workflows.catalogue import read_catalogue
from tests.builders import api_object

SECRET = "Zq8hunter2Zq8"
CRASHED = {"terminated": {"exitCode": 1, "finishedAt": "2020-01-01T00:00:00Z"}}


def cluster_with(answers):
    cluster = Snapshot(datetime.now(UTC))
    for source, answer in answers.items():
        cluster.record(Address.parse(source) if isinstance(source, str) else source, answer)
    return cluster


def pod(name, phase="Running", ready=True, **container):
    status = {"name": "main", "ready": ready, "restartCount": 0, "state": {"running": {}}} | container
    said = {"phase": phase, "conditions": [{"type": "Ready", "status": str(ready)}], "containerStatuses": [status]}
    made = api_object("v1", "Pod", name, "shop", status=said)
    made["metadata"]["labels"] = {"app": "web"}
    return made


def shown(obj):
    return "\n".join(" " * line.indent + line.text.plain for line in yaml_lines(obj))


@pytest.mark.parametrize(
    "parts",
    [
        {"kind": "Secret", "data": {"a": SECRET}},
        {"kind": "Secret", "metadata": {"annotations": {"openshift.io/token-secret.value": SECRET}}},
        {"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": SECRET}}},
        {"metadata": {"annotations": {"openshift.io/encoded-deployment-config": SECRET}}},
        {"metadata": {"managedFields": [{"manager": SECRET}]}},
        {"kind": "Route", "spec": {"tls": {"key": SECRET}}},
        {"spec": {"env": [{"name": "ANYTHING", "value": SECRET}, {"name": "DB_PASS", "value": "hunter"}]}},
        {"spec": {"env": [{"name": "DB_URL", "value": f"postgres://me:{SECRET}@db/shop"}]}},
        {"spec": {"env": [{"name": "HOOK_URL", "value": f"https://chat.example/{SECRET}"}]}},
        {"spec": {"args": ["--password", SECRET], "httpHeaders": [{"name": "X-Api", "value": SECRET}]}},
        {"kind": "ConfigMap", "data": {"app.yaml": f"db:\n  password: {SECRET}\n"}, "binaryData": {"jks": SECRET}},
        {"kind": "MachineConfig", "spec": {"files": [{"contents": {"source": f"data:,{SECRET}"}}]}},
    ],
)
def test_the_yaml_holds_no_secret(parts):
    assert "hunter" not in shown({"kind": "Pod", "metadata": {}} | parts)


def test_the_yaml_of_a_harmless_object_is_the_object():
    env = [{"name": "LOG_LEVEL", "value": "debug"}, {"name": "DB_HOST", "value": "db.shop:5432"}]
    spec = {"env": env, "automountServiceAccountToken": True, "script": "a: 1\n  b: [x]\n", "args": ["- y", "n"]}
    obj = api_object("v1", "Pod", "web", "shop", spec=spec)
    assert yaml.safe_load(shown(obj) + "\n") == obj


def test_a_workload_s_log_is_that_of_a_failing_pod_which_has_one():
    pods = [
        pod("evicted", "Failed", ready=False),
        pod("fine"),
        pod("pulling", "Pending", ready=False, state={"waiting": {}}),
        pod("crashing", ready=False, state={"waiting": {}}, lastState=CRASHED),
    ]
    service = api_object("v1", "Service", "web", "shop", spec={"selector": {"app": "web"}})
    route = api_object("route.openshift.io/v1", "Route", "web", "shop", spec={"to": {"name": "web"}})
    found = pods_behind(cluster_with({"pods": pods, "services": [service]}), Ref.of("Route", route), route)
    assert [one["metadata"]["name"] for one in found] == ["crashing", "pulling", "fine", "evicted"]


@pytest.mark.parametrize(
    ("container", "previous", "current", "expected"),
    [
        ({"ready": False}, ["panic: no database"], ["starting"], True),
        ({"ready": False}, ["starting"], ["panic: no database"], False),
        ({"ready": False}, ["unable to retrieve container logs for cri-o://1"], [], False),
        ({"ready": False, "state": CRASHED}, ["panic: no database"], ["panic: no database"], False),
        ({"restartCount": 9}, ["panic: long ago"], ["serving"], False),
    ],
)
def test_the_previous_run_comes_first_only_when_it_holds_the_error(container, previous, current, expected):
    log = {ContainerLog("shop", "web", "main", True): previous, ContainerLog("shop", "web", "main"): current}
    assert previous_run_failed(cluster_with(log), pod("web", lastState=CRASHED, **container), "main") is expected


@pytest.mark.parametrize("is_cordoned", [True, False])
def test_a_workflow_is_offered_for_the_kind_that_it_takes_if_its_choices_have_the_object(is_cordoned):
    cluster = cluster_with({"nodes": [api_object("v1", "Node", "a", spec={"unschedulable": is_cordoned})]})
    offered = applicable(cluster, Ref("Node", "a"), None, read_catalogue().workflows)
    inputs = {one.workflow: dict(one.inputs) for one in offered}
    assert inputs["node-maintenance"] == {"node": "a"} and inputs["restart-services"] == {"host": "a"}
    assert ("uncordon-node" in inputs) is is_cordoned and "rollback-deployment" not in inputs


def test_each_kind_that_a_workflow_takes_is_known_and_each_name_means_one_kind():
    taken = {kind for one in read_catalogue().workflows for field in one.inputs.form() for kind in field.takes}
    assert taken - {kind.name for kind in KINDS} == {"Host", "Unit"}
    assert all(kind_called(word) is kind for kind in KINDS for word in (kind.name, kind.plural, *kind.short))


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("po", "pods"),
        ("po cart", "pods matching cart"),
        ("po cart-b", "shop/cart-b"),
        ("deploy shop/cart", "deployments matching shop/cart"),
        ("node worker-1", "worker-1"),
        ("cart", "shop/cart-b"),
        ("oper", "operators"),
    ],
)
def test_the_first_place_for_what_is_typed(typed, first):
    rows = {
        "pods": {("shop", "cart-a"): None, ("shop", "cart-b"): SimpleNamespace(unhealthy=True)},
        "nodes": {("", "worker-1"): None, ("", "worker-10"): None},
    }
    session, watches = SimpleNamespace(target=True), SimpleNamespace(rows=lambda: rows)
    shell = SimpleNamespace(session=session, watches=watches, saved=None, post_message=print)
    assert Places(shell).among(typed, [])[0].name == first


def test_frames_get_what_they_need_and_the_focused_one_gets_most_of_what_is_short():
    assert share_lines([5, 4, 3], 20, 0) == [5, 4, 11]
    assert share_lines([30, 30, 30], 19, 1) == [5, 9, 5]
