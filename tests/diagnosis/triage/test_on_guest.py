"""A real API server beside a host with real systemd. No kubelet runs, so the test reports for the Node."""

import json

import pytest
import trustme

from tests.builders import account, namespace, node, pod, put, running, tree
from tests.diagnosis.triage.planted import ENV, IN_INVENTORY, IN_SYSCONFIG, PLANTED, encoded, leaks, unpacked
from tests.lab.command import SHIFTWRIGHT, shiftwright_json
from tests.lab.tmux import Terminal

SYSCONFIG = "/etc/sysconfig/openshift-node"


@pytest.fixture(scope="module")
def cluster(api, booted_guest):
    web = pod("web-0", running(), nodeName=booted_guest.name)
    web["spec"]["containers"][0] |= {"env": ENV, "args": ["--password=hunter2-argument"]}
    put(api, namespace("shop"), account("shop"), node(booted_guest.name, ready=False), web)
    certificate = trustme.CA().issue_cert("shop.example").cert_chain_pems[0].bytes().decode()
    data = {"tls.crt": encoded(certificate), "tls.key": encoded(PLANTED)}
    secret = {"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "data": data}
    api.kubectl("apply", "-n", "shop", "-f", "-", stdin=json.dumps(secret | {"metadata": {"name": "front"}}))
    return api


@pytest.fixture
def options(cluster, guest, tmp_path):
    guest.write(SYSCONFIG, guest.read(SYSCONFIG).decode() + IN_SYSCONFIG)
    guest.start("docker")
    assert guest.ssh("systemctl enable --now openshift-node").returncode
    inventory = tmp_path / "inventory"
    inventory.write_text(guest.inventory().read_text() + IN_INVENTORY)
    return ["--kubeconfig", cluster.kubeconfig(), "-i", inventory, "-F", guest.ssh_config]


@pytest.mark.slow
def test_a_broken_unit_and_its_node_are_one_finding_and_enter_leads_to_the_repair(options, guest, tmp_path):
    snapshot = tmp_path / "snapshot.json"
    code, answer = shiftwright_json("diagnose", *options, "--save", snapshot)
    of_the_host = [one for one in answer["findings"] if guest.name in one["subject"]]
    assert (code, tree(of_the_host)) == (1, [("unit-bad-flag", [("node-not-ready", ["pods-stranded"])])]), answer
    assert answer["findings"][0]["subject"] == f"openshift-node.service on {guest.name}"
    assert shiftwright_json("diagnose", "--from", snapshot) == (code, answer)
    shown = {"JSON": json.dumps(answer), "snapshot": unpacked(snapshot)}

    with Terminal([*SHIFTWRIGHT, *options], size=(160, 48)) as terminal:
        shown["home"] = terminal.wait_for("Unknown flag --master", f"→ Node {guest.name} is NotReady", seconds=400)
        terminal.walk(("f", "evidence"), ("Enter", "Repair failed units", "[Checks]", f"host={guest.name}"))
    assert leaks(shown, "operator-token") == []
