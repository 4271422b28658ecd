"""The control plane's rules and their remedy, on what the real controllers and a real etcd write."""

import base64
import json
from datetime import UTC, datetime
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from shiftwright.diagnosis.etcd.warnings import logs_no_space
from tests.builders import alarms, namespace, pod, put
from tests.diagnosis.rules.control_plane import STATE, master, worker
from tests.lab.command import ids, in_process
from tests.lab.control_plane import ControlPlane, eventually


def test_cordoned_workers_are_found_uncordoned_and_cordoned_again(plane, capsys):
    def ask(*arguments):
        return in_process(capsys, *arguments, "--kubeconfig", plane.kubeconfig())

    def scheduled():
        return [one["status"] for one in plane.get("pod", "web", "-n", "shop")["status"].get("conditions", ())]

    put(plane, namespace("shop"), master("m"), worker("a", unschedulable=True), worker("b"))
    assert alarms(ask("diagnose")[1]["findings"]) == []

    plane.kubectl("cordon", "b")
    eventually(lambda: plane.get("serviceaccounts", "-n", "shop")["items"])
    plane.create(pod("web"))
    eventually(lambda: scheduled() == ["False"])
    first = ask("diagnose")[1]["findings"][0]
    assert (first["id"], first["severity"]) == ("workers-cordoned", "error")
    assert first["remedy"] == {"workflow": "uncordon-node", "inputs": {"node": "a"}}

    plane.kubectl("annotate", "node", "b", f"{STATE}=Working")
    code, blocked = ask("run", "uncordon-node", "--set=node=b", "--yes")
    assert code == 1 and "managed-elsewhere" in ids(blocked)

    code, done = ask("run", "uncordon-node", "--set=node=a", "--yes")
    assert code == 0
    eventually(lambda: scheduled() == ["True"])
    assert "workers-cordoned" not in ids(ask("diagnose")[1])
    assert ask("undo", done["run"], "--yes")[0] == 0
    assert plane.get("node", "a")["spec"]["unschedulable"] is True


def test_a_full_etcd_says_so_in_its_log(tmp_path):
    def is_logged():
        return logs_no_space((tmp_path / "etcd.log").read_text().splitlines(), datetime.now(UTC))

    with ControlPlane(tmp_path, controllers=False, etcd_flags={"quota-backend-bytes": 2**23}) as small:
        assert not is_logged()
        body = json.dumps({"key": "YQ==", "value": base64.b64encode(bytes(2**20)).decode()}).encode()
        with pytest.raises(HTTPError) as refused:
            for _ in range(20):
                build_opener(ProxyHandler({})).open(
                    Request(f"http://127.0.0.1:{small.etcd_port}/v3/kv/put", body)
                ).close()
        refused.value.close()
        eventually(is_logged, seconds=10)
