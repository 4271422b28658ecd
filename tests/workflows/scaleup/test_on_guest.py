"""add-node with real Ansible, against a host with real systemd and a real API server. The guest is the master too."""

import tempfile

import pytest

from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.engine.journal.history import read_history
from tests.lab.command import SHIFTWRIGHT, ids, shiftwright_json
from tests.lab.control_plane import eventually
from tests.lab.openshift import define, definition
from tests.lab.tmux import Terminal
from tests.workflows.scaleup.playbooks import (
    failing_until,
    play,
    registering,
    use_ansible,
    waiting_for,
    write_playbooks,
)
from tests.workflows.scaleup.wizard import start_add_node

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1500)]

MASTER, NEW = "master1.example.com", "node1.example.com"
INVENTORY = """\
# Production\r
[OSEv3:children]\r
masters\r
etcd\r
nodes\r
\r
[OSEv3:vars]\r
ansible_user=root\r
ansible_ssh_timeout=400\r
openshift_deployment_type=origin\r
openshift_release=v3.11\r
\r
[masters]\r
master1.example.com\r
[etcd]\r
master1.example.com\r
[nodes]\r
master1.example.com openshift_node_group_name=node-config-master  # the first"""
CONFIGURE = {"name": "Write the node group", "raw": "echo {{ openshift_node_group_name }} >/etc/origin/group"}
START = {"name": "Start the units", "raw": "systemctl enable --now docker openvswitch atomic-openshift-node"}


@pytest.fixture(scope="module")
def cluster(api):
    define(api, definition("deploymentconfigs.apps.openshift.io", "DeploymentConfig", namespaced=True))
    api.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": MASTER}})
    return api


@pytest.fixture
def way(cluster, guest, tmp_path, monkeypatch):
    cluster.kubectl("delete", "node", NEW, "--ignore-not-found")
    guest.write("/etc/origin/master/ca.serial.txt", "0C\n")
    (tmp_path / "hosts").write_bytes(INVENTORY.encode())
    config = tmp_path / "ssh config"
    config.write_text(guest.ssh_config.read_text().replace(f"Host {NEW}", f"Host {NEW} {MASTER}"))
    with tempfile.TemporaryDirectory() as sockets:  # the test's home can be too long a path for a socket
        monkeypatch.setenv("ANSIBLE_SSH_CONTROL_PATH_DIR", sockets)
        yield ("--kubeconfig", cluster.kubeconfig(), "-i", tmp_path / "hosts", "-F", config)


def test_the_wizard_runs_ansible_to_a_ready_node_though_its_terminal_is_lost(cluster, guest, way, tmp_path):
    tasks = (CONFIGURE, waiting_for(tmp_path / "gate"), START, registering(cluster.kubeconfig()))
    installer = write_playbooks(tmp_path / "installer", "3.11", node=[play("new_nodes", *tasks)])
    try:
        with Terminal([*SHIFTWRIGHT, *way]) as terminal:
            start_add_node(terminal, host=NEW, node_group="node-config-infra", playbook_dir=installer)
            terminal.wait_for("task 2: Wait for the gate", f"{NEW}: 1 ok, 1 changed", seconds=400)
            terminal.hang_up()
    finally:
        (tmp_path / "gate").touch()
    eventually(lambda: read_history().runs[0].status != "running", seconds=400)
    assert read_history().runs[0].status == "done"
    assert cluster.get("node", NEW)["status"]["conditions"][0]["status"] == "True"
    assert "node-config-infra" in guest.run("cat /etc/origin/group && systemctl is-active atomic-openshift-node")
    inventory = load_inventory(tmp_path / "hosts")
    assert (inventory.members("nodes"), inventory.members("new_nodes")) == ((MASTER, NEW), ())


@pytest.mark.parametrize("release", ["2.9", "current"])
def test_a_failed_playbook_is_undone_byte_for_byte_and_another_is_resumed(cluster, way, tmp_path, monkeypatch, release):
    use_ansible(monkeypatch, release)
    broken = failing_until(tmp_path / "mended", f"Could not find csr for nodes: {NEW}", "Approve the certificates")
    tasks = (CONFIGURE, broken, START, registering(cluster.kubeconfig()))
    installer = write_playbooks(tmp_path / "installer", "3.11", node=[play("new_nodes", *tasks)])
    inputs = (f"--set=host={NEW}", f"--set=playbook_dir={installer}")

    def fail():
        code, run = shiftwright_json("run", "add-node", *inputs, "--accept=ansible-version", "--yes", *way)
        assert (code, run["status"]) == (1, "failed"), run["findings"]
        assert f"'Approve the certificates' failed on {NEW}: the node never asked" in run["findings"][0]["summary"]
        assert ids(run) >= {"host-memory", "host-disk", "host-network-manager", "host-api-path"}
        return run["run"]

    code, undone = shiftwright_json("undo", fail(), "--yes", *way)
    assert (code, (tmp_path / "hosts").read_bytes()) == (0, INVENTORY.encode())
    (left,) = (finding for finding in undone["findings"] if finding["id"] == "left-behind")
    assert left["evidence"][0] == f"Changed on {NEW}: Write the node group"

    run = fail()
    (tmp_path / "mended").touch()
    code, resumed = shiftwright_json("resume", run, *way)
    assert (code, resumed["status"]) == (0, "done"), resumed["findings"]
    assert load_inventory(tmp_path / "hosts").members("nodes") == (MASTER, NEW)


def test_a_node_that_does_not_start_is_diagnosed_though_sudo_has_requiretty(guest, way, tmp_path):
    (tmp_path / "hosts").write_bytes(
        INVENTORY.replace("ansible_user=root", "ansible_user=tty\r\nansible_become=true").encode()
    )
    guest.run("sed -i s/--loglevel=2/--turbo/ /etc/sysconfig/atomic-openshift-node")
    start = {
        "name": "Start",
        "command": START["raw"],
        "ignore_errors": True,
        "vars": {"ansible_python_interpreter": "python3"},
    }
    tasks = (start, {"fail": {"msg": "Node failed to start please inspect the logs and try again"}})
    installer = write_playbooks(tmp_path / "installer", "3.11", node=[play("new_nodes", *tasks)])
    code, run = shiftwright_json(
        "run", "add-node", f"--set=host={NEW}", f"--set=playbook_dir={installer}", "--yes", *way
    )
    assert code == 1 and "Unknown flag --turbo" in run["findings"][0]["summary"], run["findings"]
    assert "sudo-requiretty" in ids(run, "warning")
