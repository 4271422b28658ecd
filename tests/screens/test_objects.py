"""From a finding or a name to an object's page, YAML, log and workflows, by keys."""

import json

from textual.events import Key

from shiftwright.demo.practice import practising
from shiftwright.model.finding import Ref
from shiftwright.screens.shell import OpenObject
from tests.builders import api_object, namespace
from tests.cluster.saved.test_must_gather import inspect, write
from tests.lab.command import SHIFTWRIGHT
from tests.lab.openshift import define, definition
from tests.lab.pilot import operating
from tests.lab.tmux import Terminal


async def goes_to(operator, words):
    """All keys at once, as over a slow link."""
    for key, character in (("colon", ":"), *((one.replace(" ", "space"), one) for one in words), ("enter", None)):
        operator.app.post_message(Key(key, character))


async def test_from_a_crash_loop_to_its_log_pod_owner_and_remedy_and_back(tmp_path):
    with practising(tmp_path / "practice", incident="crash-loop") as practice:
        async with operating(kubeconfig=practice.kubeconfig) as operator:
            await operator.sees("PAYMENT_GATEWAY_URL", "1 ERROR")
            await operator.press("f", "l")
            await operator.sees("previous log of checkout-", "FATAL [payments]", "ended")
            await operator.press("slash", *"info", "enter")
            await operator.sees("/info: match 2 of 2")
            await operator.press("N")
            await operator.sees("/info: match 1 of 2")
            await operator.press("escape", "enter")
            await operator.sees("Pod shop/checkout-", "requests cpu 250m", "1 finding", "rollout stalled", "its node")
            await operator.press("tab", "tab", "enter")
            await operator.sees("Deployment shop/checkout ", "related: 3 pods, 1 unhealthy")
            await operator.press("a")
            await operator.sees("Actions for Deployment shop/checkout", "(fixes the finding)", "1 choice")
            for expected in ("Deployment shop/checkout ", "Pod shop/checkout-", "previous log of", "Workflows"):
                await operator.press("escape")
                await operator.sees(expected)

            await goes_to(operator, "route")
            await operator.sees("1 Route · live", "Admitted")
            await goes_to(operator, "svc shop/checkout")
            await operator.sees("Service shop/checkout", "3 pods")
            await goes_to(operator, "mcp worker")
            await operator.sees("MachineConfigPool worker", "config Done")
            await goes_to(operator, "sc")
            await operator.sees("StorageClass", "live")
            await goes_to(operator, "ns shop")
            await operator.sees("Namespace shop")
            await operator.press("a")
            await operator.sees("(fixes the finding)", "projects=shop")
            await operator.press("down", "enter")
            await operator.sees("[Inputs]", "projects shop")


async def test_any_kind_opens_and_what_cannot_be_read_says_so(api):
    define(api, definition("widgets.example.com", "Widget"), definition("services.example.com", "Service"))
    pod = api_object("v1", "Pod", "waiting", "shop", spec={"containers": [{"name": "main", "image": "web"}]})
    secret = api_object("v1", "Secret", "login", "shop", stringData={"word": "hunter2"})
    api.create(namespace("shop"), api_object("v1", "ServiceAccount", "default", "shop"), pod)
    api.create(
        api_object("example.com/v1", "Widget", "first", spec={"size": 3}),
        api_object("example.com/v1", "Service", "own"),
    )
    api.kubectl("apply", "-f=-", stdin=json.dumps(secret))

    async with operating(kubeconfig=api.kubeconfig(), read_only=True) as operator:
        await operator.sees("1 pod · live")
        await goes_to(operator, "wait")
        await operator.sees("Pod shop/waiting", "no requests; no limits")
        await operator.press("l")
        await operator.sees("is on no node yet, so it has no log")
        await goes_to(operator, "widgets")
        await operator.sees("1 Widget · live", "first")
        await operator.press("l")
        await operator.sees("Widget first has no pods, so there is no log")
        await goes_to(operator, "services.example.com")
        await operator.sees("· live", "own")
        await operator.press("y")
        await operator.sees("YAML of Service.example.com own", "apiVersion: example.com/v1")
        await goes_to(operator, "secret shop/login")
        await operator.sees("Secret shop/login", "Keys")
        await operator.press("y")
        screen = await operator.sees("word: <", "last-applied-configuration: <")
        assert "hunter2" not in screen and "aHVudGVyMg" not in screen and "managedFields" not in screen
        operator.app.post_message(OpenObject(Ref("Deployment", "gone", "shop")))
        await operator.sees("Deployment shop/gone does not exist")
        await goes_to(operator, "gadgets")
        await operator.sees("This cluster has no resource called gadgets")

    async with operating(kubeconfig=api.kubeconfig("tenant")) as operator:
        for view in ("page", "yaml", "log"):
            operator.app.post_message(OpenObject(Ref("Pod", "waiting", "shop"), view))
            await operator.sees({"page": "unknown · Pod", "yaml": "YAML of", "log": "log of"}[view], "may not")


def test_a_must_gather_has_the_log_of_each_container_and_run(tmp_path):
    inspect(tmp_path, "shop")
    crashed = {
        "name": "main",
        "restartCount": 4,
        "state": {"waiting": {}},
        "lastState": {"terminated": {"exitCode": 2}},
    }
    spec = {"nodeName": "a", "containers": [{"name": "proxy"}, {"name": "main"}]}
    pod = api_object("v1", "Pod", "web-0", "shop", spec=spec, status={"containerStatuses": [crashed]})
    write(tmp_path / "namespaces/shop/core/pods.yaml", pod)
    (logs := tmp_path / "namespaces/shop/pods/web-0/main/main/logs").mkdir(parents=True)
    (logs / "previous.log").write_text(f"panic: no database {'.' * 80} at its end\n")
    (logs / "current.log").write_text("starting\n")
    with Terminal([*SHIFTWRIGHT, "--from", tmp_path]) as terminal:
        terminal.wait_for("1 pod · saved")
        terminal.walk(
            ("p l", "previous log of web-0 · main (1 of 2) · saved", "panic: no database", "at its end"),
            ("w", "scroll right"),
        )
        terminal.wait_for("panic", without=["at its end"])
        terminal.walk(("Right Right", "at its end"), ("p", "starting"), ("c", "proxy", "not among the saved objects"))
        terminal.walk(("Escape", "1 pod · saved"), ("y", "YAML of Pod shop/web-0 · saved", "nodeName: a"))
