"""The home screen and the details, on the practice cluster and on none."""

import asyncio

import pytest
import yaml

from shiftwright.cluster.answers import NeedsAnswer, Question
from shiftwright.cluster.api.client import Kube
from shiftwright.cluster.api.failures import Unreachable
from shiftwright.demo.practice import practising
from shiftwright.workflows.catalogue import read_catalogue
from shiftwright.workflows.menu import grouped
from tests.lab.control_plane import free_port
from tests.lab.pilot import operating


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    with practising(tmp_path_factory.mktemp("practice"), seconds_per_beat=0.1) as started:
        yield started


async def test_panes_and_details(practice):
    async with operating(kubeconfig=practice.kubeconfig, read_only=True) as operator:
        await operator.sees("practice", "trainee", "OpenShift 4.", "read-only", "pods · live", "operators 15/15")
        await operator.press("n")
        await operator.sees("nodes · live", "Ready,Cordoned", "P pools")
        await operator.press("m")
        await operator.sees("Machines · live", "Running")
        await operator.press("enter")
        await operator.sees("Machine openshift-machine-api/", "Phase", "no events", "its node")
        await operator.press("b", "p", "question_mark")
        await operator.sees("Help", "practice", "trainee", "read-only")


async def test_at_80_columns_the_menu_cuts_nothing_and_says_what_needs_a_cluster():
    async with operating() as operator:
        names = (name for _, name, _ in grouped(read_catalogue().workflows))
        await operator.sees("Not here: It needs the API server", *names, without=["…", "more line"])
        await operator.press("right")
        await operator.sees("Find why units are down", without=["Not here"])
        await operator.press("h", "enter")
        await operator.sees("No runs", without=["Enter open"])
    assert [one.summary for one in read_catalogue().workflows if one.in_menu and len(one.summary) > 74] == []


async def test_inputs_that_do_not_apply_are_left_out(practice):
    async with operating(kubeconfig=practice.kubeconfig) as operator:
        await operator.starts("add-node")
        await operator.sees("> machineset", "worker-b", "labels", without=["count", "node_group", "playbook_dir"])
        await operator.press("enter")
        await operator.sees("> host", without=["Reading the choices"])
        await operator.press(*"metal-1", "tab", "escape", "escape")
        await operator.sees("> machineset", "worker-b")
        await operator.press(*"worker-b", "tab")
        await operator.sees("> count", without=["metal-1", "addresses"])
        await operator.press("enter")
        await operator.sees("[Checks]", "is ready")


async def test_a_log_is_text_bounded_and_without_secrets(practice, monkeypatch):
    async def log(*_, **__):
        for number in range(5000):
            yield f"line {number}"
        for line in ("-----BEGIN PRIVATE KEY-----", "c2VjcmV0", "-----END PRIVATE KEY-----", "token=hunter2"):
            yield line
        yield "[/etc/origin] [kubelet] \x1b[2Jend"
        await asyncio.Event().wait()

    monkeypatch.setattr(Kube, "log", log)
    async with operating(kubeconfig=practice.kubeconfig) as operator:
        await operator.sees("pods · live")
        await operator.press("slash", *"dns-default", "enter", "l")
        screen = await operator.sees("log of dns-default-", "following", r"[/etc/origin] [kubelet] \x1b[2Jend")
        assert "hunter2" not in screen and "c2VjcmV0" not in screen
        await operator.press("home")
        await operator.sees("lines came too fast to show")


async def test_a_log_that_breaks_is_stale_and_then_comes_back_by_itself(practice, monkeypatch):
    is_back = asyncio.Event()

    async def log(*_, **__):
        if is_back.is_set():
            yield "before the outage"
            yield "after the outage"
            await asyncio.Event().wait()
        raise Unreachable("api", "The connection broke")

    monkeypatch.setattr(Kube, "log", log)
    async with operating(kubeconfig=practice.kubeconfig) as operator:
        await operator.sees("pods · live")
        await operator.press("slash", *"dns-default", "enter", "l")
        await operator.sees("stale", "The connection broke")
        is_back.set()
        screen = await operator.sees("following", "after the outage")
        assert "broke" not in screen and screen.count("before the outage") == 1


@pytest.mark.parametrize("fault", ["unreachable", "login", "certificate"])
async def test_a_connection_failure_comes_with_its_next_step(practice, tmp_path, fault):
    config = yaml.safe_load(practice.kubeconfig.read_text())
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    if fault == "unreachable":
        cluster["server"] = f"https://127.0.0.1:{free_port()}"
    elif fault == "login":
        user["token"] = "old"
    else:
        del cluster["certificate-authority-data"]
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    words = {"unreachable": "refused", "login": "oc login", "certificate": "certificate"}[fault]
    async with operating(kubeconfig=tmp_path / "kubeconfig") as operator:
        await operator.sees("stale", "UNKNOWN", "Next:", words, without=["0 pods", "live", "other Machine"])


async def test_questions_are_dialogs_that_hide_secrets_and_start_on_the_safe_choice():
    async with operating() as operator:
        answers = operator.app.session.answers
        asked = asyncio.create_task(answers.get(Question("sudo", "Password for [root]", secret=True)))
        await operator.sees("Password for [root]", "no cluster")
        await operator.type("q?b[x]")
        assert "q?b" not in operator.screen
        await operator.press("enter")
        assert await asked == "q?b[x]"
        asked = asyncio.create_task(answers.get(Question("key", "Trust this key?", ("no", "yes"))))
        await operator.sees("Trust this key?")
        await operator.press("enter")
        assert await asked == "no"
        asked = asyncio.create_task(answers.get(Question("other", "And this one?", ("no", "yes"))))
        await operator.sees("And this one?")
        await operator.press("escape")
        with pytest.raises(NeedsAnswer):
            await asked
