"""Services on the real endpoint controllers, and what is kept of a Route's key and a pod's variables."""

import asyncio
from datetime import datetime, timedelta

import pytest

from shiftwright.cluster.live.live_reader import LiveReader
from shiftwright.cluster.live.shared_watches import Watches
from shiftwright.cluster.options import Options
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.commands import examine
from shiftwright.model.resources import ROUTES
from tests.builders import namespace, node, put, route, running, server, service
from tests.lab.command import ids, in_process
from tests.lab.control_plane import eventually
from tests.lab.stored import define_kinds


class Later(datetime):
    """Past the time in which new objects are left alone."""

    @classmethod
    def now(cls, tz=None):
        return datetime.now(tz) + timedelta(minutes=3)


@pytest.fixture(scope="module")
def cluster(plane):
    define_kinds(plane, [route()])
    plane.create(node("a"))
    return plane


@pytest.fixture
def ask(cluster, capsys, monkeypatch):
    monkeypatch.setattr(examine, "datetime", Later)
    return lambda *arguments: in_process(capsys, *arguments, "--kubeconfig", cluster.kubeconfig())


def deploy(plane, home, *services, **container):
    """A Route and a Ready pod for each Service."""
    plane.create(namespace(home))
    eventually(lambda: plane.kubectl("get", "sa/default", "-n", home, check=False).returncode == 0)
    for number, one in enumerate(services, 2):
        name, address = one["metadata"]["name"], {"podIP": f"198.51.100.{number}"}
        pod = server(name, running() | address, namespace=home, **container)
        pod["metadata"]["ownerReferences"] = []  # the garbage collector would remove it
        pod["metadata"]["name"] = name
        put(plane, pod, route(name, namespace=home), one)


def reached(plane, home, name):
    subsets = plane.get("endpoints", name, "-n", home).get("subsets", [])
    return [(at["targetRef"]["name"], one["ports"][0]["port"]) for one in subsets for at in one.get("addresses", [])]


@pytest.mark.parametrize(
    ("fault", "selector", "target"), [("service-selector", "front", 8080), ("service-target-port", "web", "www")]
)
def test_a_service_is_diagnosed_corrected_and_put_back(cluster, ask, fault, selector, target):
    broken = service("web", {"app": selector}, {"name": "http", "port": 80, "targetPort": target}, namespace=fault)
    deploy(cluster, fault, broken, service("wiki", None, {"port": 80, "targetPort": "http"}, namespace=fault))
    eventually(lambda: reached(cluster, fault, "wiki") == [("wiki", 8080)])
    before = cluster.get("service", "web", "-n", fault)["spec"]
    assert reached(cluster, fault, "web") == []

    (found,) = [one for one in ask("diagnose", "-n", fault)[1]["findings"] if one["id"].startswith("service-")]
    assert (found["id"], found["severity"], found["subject"]) == (fault, "error", f"{fault}/web")
    inputs = (f"--set={name}={value}" for name, value in found["remedy"]["inputs"].items())
    code, done = ask("run", found["remedy"]["workflow"], *inputs, "--yes")
    assert (code, reached(cluster, fault, "web")) == (0, [("web", 8080)]), done["findings"]
    assert fault not in ids(ask("diagnose", "-n", fault)[1])

    assert ask("undo", done["run"], "--yes")[0] == 0
    assert cluster.get("service", "web", "-n", fault)["spec"] == before


def test_a_change_that_would_do_harm_is_blocked(cluster, ask):
    deploy(cluster, "yard", service(namespace="yard"), service("wiki", namespace="yard"))
    for given, errors in {
        "selector=app=nothing": {"service-reaches", "service-in-use"},
        "selector=app=wiki": {"service-in-use"},
        "selector=pod-template-hash=1": {"service-reaches"},
        "target_port=www": {"service-reaches", "service-in-use"},
    }.items():
        code, plan = ask("run", "fix-service", "--set=service=yard/web", f"--set={given}", "--plan")
        assert (code, plan["status"], ids(plan, "error")) == (1, "blocked", errors)
    assert ask("run", "fix-service", "--set=service=yard/web", "--plan")[0] == 2


def test_no_key_and_no_variable_is_kept(cluster, ask, tmp_path):
    values = {"DB": "postgres://me:hush-1@db:5432/hush-2", "SEED": "hush-3"}
    deploy(cluster, "vault", service(namespace="vault"), env=[{"name": k, "value": v} for k, v in values.items()])
    copy = {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "hush-4"}}
    cluster.create(route("tls", to="web", namespace="vault", metadata=copy, tls={"key": "hush-5"}))
    ask("diagnose", "-n", "vault", "--save", tmp_path / "saved.json")
    saved = (tmp_path / "saved.json").read_text()
    assert "tcp://db:5432" in saved and "hush" not in saved

    async def in_memory():
        async with Session(Options(cluster.kubeconfig(), read_only=True)) as session:
            live = LiveReader(session, Watches(session), on_loss=lambda: None)
            try:
                readers = (Reader(session, bounded=True), live)
                return [str(await one.evaluate(lambda seen: seen.all(ROUTES))) for one in readers]
            finally:
                live.close()

    assert [("tls.apps.example" in text, "hush" in text) for text in asyncio.run(in_memory())] == [(True, False)] * 2
