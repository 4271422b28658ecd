"""Runbooks on a host with real systemd."""

import threading

import pytest

from tests.lab import machine_api
from tests.lab.command import in_process
from tests.lab.guest import NODE, Guest
from tests.lab.openshift import set_status

pytestmark = pytest.mark.slow

SETTINGS = "/etc/sysconfig/atomic-openshift-node"
READY = {"conditions": [{"type": "Ready", "status": "True"}]}
COMMANDS = """\
id: commands
inputs: {host: {}, name: {}}
steps:
  - title: Leave a mark
    do: {run: [touch, "/tmp/${name}"], host: "${host}"}
    undo: {run: [rm, "/tmp/${name}"], host: "${host}"}
"""


def asking(capsys, guest, *options, groups=("nodes",)):
    files = ("-i", guest.inventory(*groups), "-F", guest.ssh_config)
    return lambda *arguments: in_process(capsys, *arguments, *files, *options)[1]


def running_with(guest):
    """The stand-in daemon drops its arguments, but keeps the environment that they came from."""
    return guest.run("cat /proc/$(systemctl show -P MainPID atomic-openshift-node)/environ")


def test_a_command_gets_its_input_as_one_word_and_is_undone(guest, capsys, tmp_path):
    ask, name = asking(capsys, guest), "a b;touch owned'$(id)"
    (path := tmp_path / "commands.yaml").write_text(COMMANDS, "utf-8")
    before = set(guest.run("ls /tmp").splitlines())
    done = ask("run", path, f"--set=host={guest.name}", f"--set=name={name}", "--yes")
    assert set(guest.run("ls /tmp").splitlines()) - before == {name}
    assert ask("undo", done["run"], "--yes")["status"] == "done"
    assert set(guest.run("ls /tmp").splitlines()) == before


@pytest.mark.parametrize("way_back", [("undo", "--yes"), ("resume", "--answer=yes")])
def test_raise_loglevel_reaches_the_daemon_and_is_put_back(guest, capsys, way_back):
    guest.start(*NODE)
    ask, before = asking(capsys, guest), guest.read(SETTINGS)
    paused = ask("run", "raise-loglevel", f"--set=host={guest.name}", "--set=level=6", "--yes")
    assert paused["status"] == "paused", paused["findings"]
    assert "--loglevel=6" in running_with(guest)
    assert ask(*way_back, paused["run"])["status"] == "done"
    assert guest.read(SETTINGS) == before
    assert "--loglevel=2" in running_with(guest)


def test_node_not_ready_repairs_the_unit_and_waits_for_the_node(guest, api, capsys):
    guest.write(SETTINGS, guest.read(SETTINGS).replace(b"--loglevel=2", b"--loglevel=2 --zebra=1"))
    guest.start(*NODE[:-1])
    guest.ssh("systemctl enable --now atomic-openshift-node")
    api.create(machine_api.node(guest.name, ready=False))
    ask = asking(capsys, guest, "--kubeconfig", api.kubeconfig())
    kubelet = threading.Thread(target=_ready_once_up, args=(guest, api))
    kubelet.start()
    done = ask("run", "node-not-ready", f"--set=node={guest.name}", "--yes")
    kubelet.join()
    api.kubectl("delete", "node", guest.name)
    assert done["status"] == "done", done["findings"]
    assert "--zebra" not in running_with(guest)


def test_node_maintenance_reboots_the_host_and_waits_for_its_new_boot(api, capsys, tmp_path):
    with Guest(tmp_path, "node9.example.com") as guest:
        api.create(machine_api.node(guest.name))
        set_status(api, "node", guest.name, {"nodeInfo": {"bootID": "first"}})
        ask = asking(capsys, guest, "--kubeconfig", api.kubeconfig(), groups=("masters", "nodes"))
        waiting = ask(
            "run", "node-maintenance", f"--set=node={guest.name}", "--yes", "--accept=last-api-server", "--timeout=20"
        )
        assert "no new boot" in waiting["findings"][0]["summary"]
        assert guest.qemu.wait(300) == 0  # QEMU ends where a machine would reboot
        set_status(api, "node", guest.name, {"nodeInfo": {"bootID": "second"}})
        assert ask("resume", waiting["run"])["status"] == "done"
    assert "unschedulable" not in api.get("node", guest.name)["spec"]


def _ready_once_up(guest, api):
    guest.run(f"timeout 200 sh -c 'while grep -q zebra {SETTINGS}; do sleep 1; done'")
    set_status(api, "node", guest.name, READY)
