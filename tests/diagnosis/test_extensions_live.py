"""Dead webhooks, aggregated APIs and refusals, as the real API server and controllers report them."""

from datetime import datetime, timedelta

import pytest

from shiftwright.commands import examine
from tests.builders import api_object, namespace, pod_spec, tree
from tests.diagnosis.rules.test_webhooks import api_service, configuration
from tests.lab.command import ids, in_process
from tests.lab.control_plane import ControlPlane, eventually


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    """With aggregator routing, the API server looks a Service up among its objects, and resolves no name."""
    with ControlPlane(tmp_path_factory.mktemp("plane"), api_flags={"enable-aggregator-routing": "true"}) as started:
        yield started


class Later(datetime):
    @classmethod
    def now(cls, zone):
        return datetime.now(zone) + timedelta(minutes=6)


def deployment(name, home, **spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(**spec)}
    own = {"replicas": 1, "selector": {"matchLabels": {"app": name}}, "template": template}
    return api_object("apps/v1", "Deployment", name, home, spec=own)


def of_ours(answer):
    ours = ("webhook-down", "admission-refused", "apiservice-down", "quota")
    return [one for one in answer["findings"] if one["id"] in ours]


def test_a_dead_webhook_is_found_relaxed_and_restored(plane, capsys, monkeypatch):
    login = ("--kubeconfig", plane.kubeconfig())
    plane.create(namespace("shop", labels={"guarded-by": "guard"}), namespace("yard", labels={"guarded-by": "lax"}))
    plane.create(configuration(), configuration("lax", policy="Ignore"))

    def is_refused():
        probe = plane.kubectl("run", "probe", "--image=any", "-n", "shop", "--dry-run=server", check=False)
        return "failed calling webhook" in probe.stderr

    def refusals():
        return {
            one["involvedObject"]["name"] for one in plane.get("events", "-A")["items"] if "webhook" in one["message"]
        }

    eventually(is_refused)
    plane.create(deployment("web", "shop"), deployment("cart", "shop"), deployment("fine", "yard"))
    eventually(lambda: len(refusals()) == 2)
    with monkeypatch.context() as later:
        later.setattr(examine, "datetime", Later)
        closed, lax = of_ours(in_process(capsys, "diagnose", *login)[1])
    assert tree([closed, lax]) == [("webhook-down", ["admission-refused"]), "webhook-down"]
    assert (closed["severity"], lax["severity"]) == ("error", "warning")
    assert "2 workloads lack 2 pods" in closed["consequences"][0]["summary"]

    run = ("run", "relax-webhook", *(f"--set={k}={v}" for k, v in closed["remedy"]["inputs"].items()), "--yes", *login)
    code, blocked = in_process(capsys, *run)
    assert (code, ids(blocked, "error"), is_refused()) == (1, {"policy-not-enforced"}, True)
    code, done = in_process(capsys, *run, "--accept=policy-not-enforced")
    assert code == 0
    eventually(lambda: not is_refused())
    assert in_process(capsys, "undo", done["run"], "--yes", *login)[0] == 0
    eventually(is_refused)


def test_a_name_that_two_back_ends_use_is_not_relaxed_in_both(plane, capsys):
    one, other = configuration("one"), configuration("other")
    other["webhooks"][0]["name"] = "one.example.com"
    plane.create(one, other)
    run = ("run", "relax-webhook", "--set=webhook=one.example.com", "--plan", "--kubeconfig", plane.kubeconfig())
    assert "different back ends" in in_process(capsys, *run)[1]["findings"][0]["summary"]
    assert len(in_process(capsys, *run, "--set=configuration=other")[1]["steps"]) == 1


def test_a_quota_and_an_api_without_its_service(plane, capsys, monkeypatch):
    quota = api_object("v1", "ResourceQuota", "room", "small", spec={"hard": {"requests.cpu": "1"}})
    plane.create(namespace("small"), quota)
    eventually(lambda: plane.get("quota", "room", "-n", "small").get("status"))
    api = api_service("Passed")
    api["spec"]["service"]["namespace"] = "small"
    plane.create(deployment("big", "small", cpu="2"), deployment("fits", "small"), api)
    eventually(lambda: "exceeded quota" in plane.kubectl("get", "events", "-n", "small").stdout)
    eventually(lambda: "ServiceNotFound" in plane.kubectl("get", "apiservice", "v1.metrics.example").stdout)
    monkeypatch.setattr(examine, "datetime", Later)
    found = of_ours(in_process(capsys, "diagnose", "-n", "small", "--kubeconfig", plane.kubeconfig())[1])
    assert tree(found) == ["apiservice-down", "quota"]
    assert "small/big lacks 1 pod. ResourceQuota room does not allow requests.cpu 2 more" in found[1]["summary"]
