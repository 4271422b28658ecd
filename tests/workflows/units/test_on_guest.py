"""The command line against real systemd, journald, OpenSSH and sudo. The daemons are stand-ins."""

import json
import os
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import trustme

from shiftwright.probes.certificates import ReadCertificates
from shiftwright.probes.files import PathStates, ReadFile
from shiftwright.probes.journal import Journal, WonLease
from shiftwright.probes.processes import ReadProcesses
from shiftwright.probes.static_pods import PodLog
from shiftwright.probes.stores import ThinPools
from shiftwright.probes.systemd import ShowUnits, UnitFiles
from shiftwright.probes.vitals import ReadVitals
from tests.cluster.ssh.reach import as_user
from tests.lab.command import SHIFTWRIGHT, ids
from tests.lab.control_plane import eventually
from tests.lab.guest import HA_MASTER, MASTER, NODE
from tests.lab.tmux import Terminal
from tests.workflows.units.operator import Operator, state

BETA, SYSCONFIG = "/etc/sysconfig/openshift-node", "/etc/sysconfig/atomic-openshift-node"
BAD_FLAG = b"--master=https://10.0.2.15:8443 "
SECRET = "AWS_SECRET_ACCESS_KEY=hunter2\n"


def kept(run):
    folder = Path(os.environ["XDG_STATE_HOME"], "shiftwright/runs", run)
    return b"".join(path.read_bytes() for path in folder.iterdir() if path.is_file())


def fail_as_the_beta(guest):
    guest.start("docker")
    assert guest.ssh("systemctl start openshift-node").returncode
    return guest.read(BETA)


def loop_on(guest, options):
    guest.start("docker", "openvswitch")
    guest.write(SYSCONFIG, f"{SECRET}OPTIONS={options}\r\nCONFIG_FILE=/etc/origin/node/node-config.yaml\n")
    assert guest.ssh("systemctl enable --now atomic-openshift-node").returncode
    return guest.read(SYSCONFIG)


def drop_in(guest, unit, text):
    guest.write(f"/etc/systemd/system/{unit}.service.d/test.conf", f"[Service]\n{text}\n")
    guest.run("systemctl daemon-reload")


def without_curl(guest):
    guest.write("/usr/local/bin/curl", "#!/bin/sh\nexit 127\n", 0o755)


@pytest.mark.slow
def test_the_flag_that_the_log_does_not_blame_is_found_taken_out_and_put_back(guest):
    before, operator = fail_as_the_beta(guest), Operator(guest)
    guest.run(f"chown ops {BETA} && chmod 640 {BETA}")
    code, answer = operator("diagnose", "hosts")
    first = answer["findings"][0]
    assert (code, first["id"]) == (1, "unit-bad-flag") and "unit-disabled" in ids(answer, "warning")
    assert f"--master ({BETA}, line 5)" in first["summary"] and "--images" not in first["summary"]
    assert answer["hosts"][guest.name]["units"]["openshift-node.service"] == {"active": "failed", "sub": "failed"}

    code, answer = operator.run("repair-units", "--set", "enable=true")
    assert (code, answer["status"]) == (0, "done"), answer
    assert guest.read(BETA) == before.replace(BAD_FLAG, b"")
    assert guest.run(f"stat -c %U:%a {BETA}; cat {BETA}.shiftwright-*") == f"ops:640\n{before.decode()}"
    assert guest.run("systemctl is-active openshift-node; systemctl is-enabled openshift-node") == "active\nenabled\n"
    assert b"unknown flag: --images" in kept(answer["run"])

    code, answer = operator("undo", answer["run"], "--yes")
    assert (code, guest.read(BETA)) == (0, before) and "fault-restored" in ids(answer)
    assert state(guest, "openshift-node", "UnitFileState") == "disabled"


@pytest.mark.slow
def test_read_only_sends_nothing_but_probes(guest):
    before, operator = fail_as_the_beta(guest), Operator(guest)
    guest.write("/home/ops/.bashrc", 'printf "%s\\0" "$BASH_EXECUTION_STRING" >>/tmp/commands\n')
    assert operator("--read-only", "diagnose", "hosts")[0] == 1
    for workflow in ("repair-units", "restart-services"):
        code, answer = operator.run(workflow, "--read-only")
        assert (code, answer["status"]) == (1, "blocked") and "read-only" in ids(answer)

    host, unit = guest.name, "openshift-node.service"
    probes = [UnitFiles(host), ReadVitals(host), ReadCertificates(host), Journal(host, unit)]
    stems = [*(probe.argv() for probe in probes), ShowUnits(host, (unit,)).argv()[:-1], ReadFile(host, "/").argv()[:-2]]
    stems += [PathStates(host, ()).argv(), ReadProcesses(host, (), ()).argv()[:-1], ThinPools(host).argv()]
    commands = [shlex.split(line) for line in guest.read("/tmp/commands").decode().split("\0")[:-1]]
    sent = {tuple(words[words.index("shiftwright-run") + 2 :]) for words in commands} - {("true",)}
    assert len(sent) > 5 and [argv for argv in sent if not any(argv[: len(stem)] == stem for stem in stems)] == []
    assert guest.read(BETA) == before


@pytest.mark.slow
def test_the_inventory_of_another_cluster_blocks_host_writes(guest, api):
    before, operator = fail_as_the_beta(guest), Operator(guest, "masters", "nodes")
    labels = {"node-role.kubernetes.io/master": "true"}
    api.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "master.elsewhere", "labels": labels}})
    waived = ("--kubeconfig", api.kubeconfig(), "--accept", "inventory-other-cluster")
    code, answer = operator.run("repair-units", "--set", "units=openshift-node", *waived)
    assert (code, answer["status"]) == (1, "blocked") and "inventory-other-cluster" in ids(answer, "error")
    assert guest.read(BETA) == before


@pytest.mark.slow
def test_a_crash_loop_on_other_flags(guest):
    before, operator = loop_on(guest, "'--turbo on --loglevel=2 -x'"), Operator(guest)
    code, diagnosis = operator("diagnose", "hosts")
    summary = diagnosis["findings"][0]["summary"]
    assert code == 1 and "--turbo" in summary and "crash loop" in summary and "--config" not in summary
    code, answer = operator.run("repair-units")
    assert (code, answer["status"]) == (0, "done"), answer
    assert guest.read(SYSCONFIG) == before.replace(b"--turbo on ", b"").replace(b" -x", b"")
    assert "hunter2" not in json.dumps([diagnosis, answer])
    assert operator("diagnose", "hosts")[0] == 0


@pytest.mark.slow
def test_a_near_miss_pauses_until_it_is_answered(guest):
    before, operator = loop_on(guest, "--loglevle=4"), Operator(guest)
    code, answer = operator.run("repair-units")
    assert (code, answer["status"], guest.read(SYSCONFIG)) == (1, "paused", before)
    assert operator("resume", answer["run"], "--answer", "yes")[0] == 0
    assert guest.read(SYSCONFIG) == before.replace(b"levle", b"level")


@pytest.mark.slow
def test_a_flag_in_a_drop_in(guest):
    drop_in(guest, "atomic-openshift-node", "ExecStart=\nExecStart=/usr/bin/openshift start node --turbo=1 $OPTIONS")
    loop_on(guest, "--loglevel=2")
    code, answer = Operator(guest).run("repair-units")
    assert (code, state(guest, "atomic-openshift-node")) == (0, "active"), answer
    assert Operator(guest)("undo", answer["run"], "--yes")[0] == 0
    assert "--turbo" in state(guest, "atomic-openshift-node", "ExecStart")


@pytest.mark.slow
def test_a_unit_that_starts_and_dies_is_not_called_repaired(guest):
    guest.start("docker", "openvswitch")
    dies = "systemd-notify --ready; sleep 4; echo fatal: the SDN is gone; exit 1"
    drop_in(guest, "atomic-openshift-node", f"RestartSec=100ms\nExecStart=\nExecStart=/bin/sh -c '{dies}'")
    guest.run("systemctl enable atomic-openshift-node")
    code, answer = Operator(guest).run("repair-units")
    assert (code, answer["status"]) == (1, "failed") and "the SDN is gone" in json.dumps(answer["findings"][0])


@pytest.mark.slow
def test_etcd_is_the_cause_and_starts_first(guest):
    without_curl(guest)
    guest.start(*MASTER)
    refused = "echo dial tcp 10.0.2.15:2379: getsockopt: connection refused; exit 1"
    drop_in(
        guest, "atomic-openshift-master", f"ExecStartPre=/bin/sh -c 'systemctl -q is-active etcd || {{ {refused}; }}'"
    )
    guest.ssh("systemctl stop etcd; systemctl restart atomic-openshift-master")
    operator = Operator(guest, "masters", "etcd", "nodes")
    _, answer = operator("diagnose", "hosts")
    assert [finding["id"] for finding in answer["findings"]] == ["unit-stopped", "unit-dependency-down"]
    code, answer = operator.run("repair-units")
    assert (code, ids(answer, "error")) == (0, set()) and answer["steps"][0]["title"].startswith("Start etcd")
    assert state(guest, "atomic-openshift-master") == "active"


@pytest.mark.slow
def test_a_restart_waits_for_health_and_keeps_the_order(guest):
    guest.write(
        "/etc/sysconfig/atomic-openshift-master-api",
        "OPTIONS=--listen=http://0.0.0.0:2379\nCONFIG_FILE=/etc/origin/master/master-config.yaml\n",
    )
    guest.run("sed -i s/https/http/ /etc/etcd/etcd.conf; mkdir -p /srv/healthz; echo ok >/srv/health")
    guest.write(
        "/etc/systemd/system/health.service", "[Service]\nExecStart=/usr/bin/python3 -m http.server -d /srv 2379\n"
    )
    guest.run("echo waiting for etcd >/srv/healthz/ready; systemctl start health")
    guest.start(*HA_MASTER)
    eventually(lambda: guest.ssh("curl -sf 127.0.0.1:2379/health").stdout, "the health endpoint")

    def starts():
        return [int(state(guest, unit, "ExecMainStartTimestampMonotonic")) for unit in HA_MASTER]

    operator, before = Operator(guest, "masters", "etcd", "nodes"), starts()
    code, answer = operator.run("restart-services")
    assert (code, ids(answer, "error"), starts()) == (1, {"last-api-server"}, before)
    code, answer = operator.run("restart-services", "--accept", "last-api-server", "--timeout", "40")
    assert (code, answer["status"], starts()[2:]) == (1, "failed", before[2:])
    assert "waiting for etcd" in answer["findings"][0]["summary"]

    guest.run("echo ok >/srv/healthz/ready")
    assert operator("resume", answer["run"], "--timeout", "300")[0] == 0
    etcd, api, controllers, docker, _, node = starts()
    assert (etcd, docker) == (before[0], before[3]) and max(before) < api < controllers < node


@pytest.mark.slow
def test_a_static_pod_restarts_through_master_restart(guest):
    without_curl(guest)
    guest.start(*NODE)
    guest.write("/etc/origin/node/pods/controller.yaml", "kind: Pod\n")
    guest.write("/srv/start", "while sleep 100; do :; done\n")
    guest.run("cp /bin/dash /opt/openshift")
    pod = "[Service]\nWorkingDirectory=/srv\nExecStart=/opt/openshift start master controllers\nRestart=always\n"
    guest.write("/etc/systemd/system/pod.service", pod)
    guest.write("/usr/local/bin/master-restart", "#!/bin/sh\nsystemctl kill pod\n", 0o755)
    guest.write("/usr/local/bin/master-logs", "#!/bin/sh\necho the log of $1\n", 0o755)
    guest.run("systemctl start pod")
    before = state(guest, "pod", "MainPID")
    code, answer = Operator(guest, "masters", "nodes").run("restart-services", "--set", "units=controllers")
    assert (code, answer["status"]) == (0, "done"), answer
    assert state(guest, "pod", "MainPID") != before and b"the log of controllers" in kept(answer["run"])


@pytest.mark.slow
@pytest.mark.parametrize("is_loop", [False, True])
def test_from_the_wizard(guest, is_loop):
    before = loop_on(guest, '"--loglevel=2 --turbo=1"') if is_loop else fail_as_the_beta(guest)
    path, gone = (SYSCONFIG, b" --turbo=1") if is_loop else (BETA, BAD_FLAG)
    with Terminal([*SHIFTWRIGHT, *Operator(guest).options]) as terminal:
        terminal.walk(("", "1 unhealthy", "crash loop" if is_loop else "failed"), ("u x", "[Checks]"))
        terminal.walk(("", "is ready", f"Unknown flag {gone.decode().split('=')[0].strip()} ({path}"))
        terminal.walk(("Enter", "[Plan]"), ("Enter", "> No <"))
        assert guest.read(path) == before
        terminal.press("y")
        terminal.wait_for("Done and verified", seconds=400)
        terminal.press("b")
        terminal.wait_for("1 host · live", without=["unhealthy"])
    assert guest.read(path) == before.replace(gone, b"")


@pytest.mark.slow
async def test_the_probes_read_a_real_disk_clock_certificate_and_log(guest):
    controllers = "atomic-openshift-master-controllers"
    pod_log = "/var/log/containers/master-api-m_kube-system_api-1.log"
    guest.write("/srv/wins", "echo 'I0301 a.go:1] Controllers starting (*)'; systemd-notify --ready; exec sleep 1000")
    drop_in(guest, controllers, "ExecStart=\nExecStart=/bin/sh /srv/wins")
    guest.write(pod_log, '{"log": "F0301 from Docker\\n"}\n2018-03-01T12:00:00Z stderr F from CRI-O\n')
    expired = trustme.CA().issue_cert("etcd.example", not_after=datetime.now(UTC) - timedelta(days=5))
    guest.write("/etc/etcd/server.crt", expired.cert_chain_pems[0].bytes())
    guest.run(  # the clock goes back last, since the reset finds changed files by their time
        f"systemctl start {controllers}; mount -t tmpfs -o size=8k full /var/lib/etcd; "
        "head -c 8192 /dev/zero >/var/lib/etcd/filler; date -s '-3 days'"
    )
    pid = int(state(guest, controllers, "MainPID"))
    async with as_user(guest, "ops") as opened:
        assert await opened.hosts.probe(PodLog(guest.name, "api")) == ("F0301 from Docker", "from CRI-O")
        assert await opened.hosts.probe(WonLease(guest.name, f"{controllers}.service", pid))
        assert not await opened.hosts.probe(WonLease(guest.name, f"{controllers}.service", 1))
    guest.run(f"rm {pod_log}")
    assert ids(Operator(guest)("diagnose", "hosts")[1], "error") >= {"disk-full", "clock-skew", "certificate-expired"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("unit", "said", "id"),
    [
        ("node", "unable to read config file: open /etc/origin/node/resolv.conf", "unit-resolv-conf"),
        ("master", "dial tcp 127.0.0.1:2379: getsockopt: connection refused", "unit-etcd-address"),
        ("node", "bootstrap client certificate is expired: 2018-02-01", "certificate-expired"),
        ("node", 'kubelet cgroup driver: "systemd" is different from docker cgroup driver: "x"', "unit-cgroup-driver"),
    ],
)
def test_a_reported_fault_is_named_from_a_real_journal_and_blocks_a_blind_start(guest, unit, said, id):
    guest.write("/srv/dies", f"echo 'F0301 12:00:00.0 7 start.go:1] {said}' >&2; exit 255")
    drop_in(guest, f"atomic-openshift-{unit}", "ExecStart=\nExecStart=/bin/sh /srv/dies")
    guest.ssh(f"systemctl start etcd docker openvswitch; systemctl start atomic-openshift-{unit}")
    code, answer = Operator(guest).run("repair-units", "--set", f"units={unit}")
    assert (code, answer["status"], ids(answer, "error")) == (1, "blocked", {id})
