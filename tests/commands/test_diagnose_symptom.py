"""`diagnose KIND NAME` on a real API server, and from its snapshot."""

import pytest

from shiftwright.cli import main
from tests.builders import api_object, condition, crashing, namespace, node, operator, pod_spec, replica, running, tree
from tests.lab.command import ids, in_process
from tests.lab.stored import define_kinds, stored


def application(name, status, on="a", selects=None):
    """A Route, its Service, and a Deployment of one pod."""
    labels, ports = {"app": name}, [{"port": 80, "targetPort": 8080}]
    its_pod = replica(name, "1", "x", status, nodeName=on)
    its_pod["metadata"]["labels"] |= labels
    admitted = {"ingress": [{"routerName": "default", "conditions": [condition("Admitted", True)]}]}
    to = {"host": f"{name}.example", "to": {"kind": "Service", "name": name}}
    spec = {"replicas": 1, "selector": {"matchLabels": labels}}
    spec["template"] = {"metadata": {"labels": labels}, "spec": pod_spec()}
    return [
        api_object("route.openshift.io/v1", "Route", name, "shop", spec=to, status=admitted),
        api_object("v1", "Service", name, "shop", spec={"selector": selects or labels, "ports": ports}),
        api_object("apps/v1", "Deployment", name, "shop", spec=spec),
        its_pod,
    ]


@pytest.fixture(scope="module")
def cluster(api):
    objects = [
        *(namespace("shop"), node("a"), node("b", ready=False), operator("dns")),
        *application("fine", running()),
        *application("crashes", crashing()),
        *application("stranded", running(), on="b"),
        *application("astray", running(), selects={"app": "astrya"}),
    ]
    define_kinds(api, objects)
    with stored(api, objects):
        yield api


@pytest.fixture
def diagnose(cluster, capsys):
    return lambda *words, user="operator": in_process(
        capsys, "diagnose", *words, "--kubeconfig", cluster.kubeconfig(user)
    )


def links(answer):
    return [(link["object"]["kind"], link["healthy"]) for link in answer["chain"]]


def test_a_healthy_chain_is_shown_whole_and_other_faults_are_left_out(diagnose):
    code, answer = diagnose("route", "shop/fine")
    assert (code, answer["findings"]) == (0, [])
    assert links(answer) == [(kind, True) for kind in ("Route", "Service", "Deployment", "Pod", "Node")]


@pytest.mark.parametrize(
    ("words", "cause", "about"),
    [
        (("route", "shop/crashes"), "crash-loop", "crashes"),
        (("svc", "shop/crashes"), "crash-loop", "crashes"),
        (("deploy", "shop/crashes"), "crash-loop", "crashes"),
        (("po", "shop/crashes-1-x"), "crash-loop", "crashes"),
        (("route", "shop/stranded"), "node-not-ready", "b"),
        (("node", "b"), "node-not-ready", "b"),
    ],
)
def test_the_cause_comes_first_live_and_from_a_snapshot(diagnose, capsys, tmp_path, words, cause, about):
    code, answer = diagnose(*words)
    assert (code, answer["findings"][0]["id"], answer["findings"][0]["object"]["name"]) == (1, cause, about)
    assert len(answer["findings"]) == 1, tree(answer["findings"])
    diagnose("--save", tmp_path / "all.json")
    saved = in_process(capsys, "diagnose", *words, "--from", tmp_path / "all.json")[1]
    assert (saved["findings"], saved["chain"]) == (answer["findings"], answer["chain"])


def test_the_text_marks_the_link_that_is_broken(cluster, capsys):
    assert main(["diagnose", "route", "shop/astray", "--kubeconfig", str(cluster.kubeconfig())]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "ok     Route shop/astray is admitted by the router default"
    assert lines[1] == "FAULT    Service shop/astray selects 0 pods by app=astrya, 0 ready"


def test_what_is_misspelt_or_forbidden_is_not_healthy(diagnose):
    assert [(code, ids(answer)) for code, answer in (diagnose("route", "shop/fien"), diagnose("route", "fine"))] == [
        (1, {"not-found"}),
        (2, {"bad-input"}),
    ]
    assert diagnose("route", "shop/fine", user="viewer")[0] == diagnose("alert", "Watchdog")[0] == 3
    assert diagnose("co", "dns")[0] == 0
