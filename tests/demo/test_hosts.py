"""The practice hosts, as OpenSSH's own client sees them."""

import hashlib
import shlex
import subprocess

from tests.demo.kubectl import Kubectl, holds
from tests.lab.control_plane import eventually
from tests.lab.parts import part

BROKEN, UNIT, SETTINGS = "node2.practice.example", "atomic-openshift-node", "/etc/sysconfig/atomic-openshift-node"


def ssh_command(practice, host, *argv):
    return [part("ssh"), "-F", practice.ssh_config, "-o", "BatchMode=yes", host, shlex.join(argv)]


def ssh(practice, host, *argv, stdin=""):
    return subprocess.run(ssh_command(practice, host, *argv), input=stdin, capture_output=True, encoding="utf-8")


def shown(practice, host, unit):
    return dict(line.split("=", 1) for line in ssh(practice, host, "systemctl", "show", unit).stdout.splitlines())


def test_the_node_fails_until_the_flag_that_its_log_does_not_blame_is_gone(practice3):
    kubectl = Kubectl(practice3.kubeconfig)
    unit = shown(practice3, BROKEN, UNIT)
    assert (unit["ActiveState"], unit["UnitFileState"]) == ("failed", "disabled")
    assert ("EnvironmentFile" in unit, "NRestarts" in unit) == (True, False)
    assert "unknown flag: --images" in ssh(practice3, BROKEN, "journalctl", f"--unit={UNIT}").stdout
    assert ssh(practice3, BROKEN, "systemctl", "restart", UNIT).returncode == 1
    assert not holds(kubectl.get("node", BROKEN), "Ready")

    old = ssh(practice3, BROKEN, "cat", SETTINGS).stdout
    new = old.replace("--master=https://master1.practice.example:8443 ", "")
    write = ("sh", "-c", ":", "write-file", SETTINGS, *(hashlib.sha256(t.encode()).hexdigest() for t in (old, new)))
    assert ssh(practice3, BROKEN, *write, ".bak", stdin=new).returncode == 0
    assert ssh(practice3, BROKEN, *write, ".bak", stdin=new).returncode == 73
    assert ssh(practice3, BROKEN, "systemctl", "restart", UNIT).returncode == 0
    assert holds(kubectl.get("node", BROKEN), "Ready")


def test_a_journal_follows(practice):
    host = "prac-x7k2p-master-1"
    command = ssh_command(practice, host, "journalctl", "--follow", "--lines=1", "_PID=1")
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="utf-8") as following:
        lines = [following.stdout.readline()]
        ssh(practice, host, "sudo", "systemctl", "stop", "kubelet")
        lines.append(following.stdout.readline())
        following.kill()
    assert lines == ["systemd[1]: Started Kubernetes Kubelet.\n", "systemd[1]: Stopping Kubernetes Kubelet...\n"]


def test_a_unit_goes_down_and_comes_back_with_the_one_that_it_requires(practice):
    host = "prac-x7k2p-master-1"
    before = shown(practice, host, "kubelet")["MainPID"]
    ssh(practice, host, "systemctl", "restart", "crio")
    assert shown(practice, host, "kubelet")["MainPID"] not in ("0", before)
    ssh(practice, host, "systemctl", "stop", "crio")
    assert shown(practice, host, "kubelet")["ActiveState"] == "inactive"


def test_nothing_is_ever_run(practice, tmp_path):
    for argv in (("touch", f"{tmp_path}/made"), ("sh", "-c", f"touch {tmp_path}/made"), ()):
        done = ssh(practice, "prac-x7k2p-master-0", *argv)
        assert (done.returncode, "the practice host does not play" in done.stderr) == (127, True)
    assert not (tmp_path / "made").exists()


def test_any_other_name_leads_to_loopback(practice):
    settings = subprocess.check_output([part("ssh"), "-F", practice.ssh_config, "-G", "elsewhere"], encoding="utf-8")
    assert "hostname 127.0.0.1" in settings.splitlines()


def test_a_node_that_joins_gets_a_host(practice):
    kubectl, name = Kubectl(practice.kubeconfig), "metal-1.practice.example"
    assert "Connection refused" in ssh(practice, name, "true").stderr
    (genuine,) = [r for r in kubectl.get("csr") if r["spec"]["username"].endswith(":node-bootstrapper")]
    kubectl("certificate", "approve", genuine["metadata"]["name"])
    eventually(lambda: shown(practice, name, "kubelet").get("ActiveState") == "active")
    assert not holds(kubectl.get("node", name), "Ready"), "that waits for the serving certificate"
