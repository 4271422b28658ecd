"""Each kind of fault, from the public reports where there is one."""

from datetime import timedelta

import pytest

from shiftwright.diagnosis.units.through_api import api_view
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.certificates import Certificate
from shiftwright.probes.health import Reply
from tests.diagnosis.units.recorded import (
    API,
    CONTROLLERS,
    DOCKER,
    ETCD,
    LOOPING,
    MASTER,
    NODE,
    NODE_CONFIG,
    NOW,
    SYSCONFIG,
    UPTIME,
    USAGE,
    etcd,
    master,
    node,
    pod_master,
)

REFUSED = "F0301 12:00:00.0 7 start_api.go:67] dial tcp {}:2379: getsockopt: connection refused"


def told(recorded):
    return [(finding.id, finding.subject) for finding in recorded.findings()]


def test_hosts_that_are_well(hosts):
    assert told(hosts(m1=master(), m2=master(MASTER), m3=pod_master(), e1=etcd(), n1=node())) == []


def test_units_that_are_only_installed_are_no_fault(hosts):
    box = master(MASTER, API, CONTROLLERS).fail(MASTER, load="masked", file_state="masked")
    worker = etcd(node()).stop(ETCD, file_state="disabled")
    assert told(hosts(m1=box, n1=worker)) == []


def test_resolv_conf_is_missing(hosts):  # openshift-ansible issue 5349
    said = "F0301 start_node.go:140] could not start DNS, unable to read config file: open /etc/origin/node/resolv.conf"
    box = node().fail(NODE, said, **LOOPING)
    [finding] = hosts(n1=box).findings()
    assert finding.id == "unit-resolv-conf" and "crash loop" in finding.summary and "NetworkManager" in finding.fix
    box.files["/etc/origin/node/resolv.conf"] = "nameserver 10.0.0.2\n"
    assert told(hosts(n1=box)) == [("unit-failed", f"{NODE} on n1")]


def test_etcd_did_not_start_after_a_reboot(hosts):  # origin issue 17400
    box = master(MASTER).stop(ETCD, file_state="disabled").fail(MASTER, REFUSED.format("10.0.0.1"), **LOOPING)
    worker = node().fail(NODE, "dial tcp 10.0.0.1:8443: getsockopt: connection refused", **LOOPING)
    assert told(hosts(n1=worker, m1=box)) == [
        ("unit-stopped", f"{ETCD} on m1"),
        ("unit-dependency-down", f"{MASTER} on m1"),
        ("unit-dependency-down", f"{NODE} on n1"),
        ("unit-disabled", f"{ETCD} on m1"),
    ]


def test_one_member_of_three_is_not_the_masters_trouble(hosts):
    assert told(hosts(m1=master().stop(ETCD), m2=master(), m3=master())) == [("unit-stopped", f"{ETCD} on m1")]


def test_the_api_dials_an_address_where_etcd_does_not_listen(hosts):  # origin issue 18990
    box = master().log(API, "systemd: Starting API...", REFUSED.format("127.0.0.1"))
    [finding] = hosts(m1=box.change(API, active="activating", sub="start")).findings()
    assert finding.id == "unit-etcd-address" and "10.0.0.1:2379" in finding.summary


@pytest.mark.parametrize(
    ("then", "fix"),
    [
        ("I0301 csr.go:70] csr for this node already exists, reusing", "Approve only those that name this node"),
        ("F0301 server.go:262] cannot create certificate signing request: Unauthorized", "bootstrap.kubeconfig"),
    ],
)
def test_the_kubelets_certificate_expired(hosts, then, fix):  # origin issue 24242
    said = "E0301 bootstrap.go:195] Part of the existing bootstrap client certificate is expired: 2018-02-01"
    [finding] = hosts(n1=node().fail(NODE, said, then, **LOOPING)).findings()
    assert finding.id == "certificate-expired" and fix in finding.fix


def test_the_cgroup_drivers_differ(hosts):  # origin issue 18776
    said = 'F0301 node.go:264] kubelet cgroup driver: "systemd" is different from docker cgroup driver: "cgroupfs"'
    [finding] = hosts(n1=node().fail(NODE, said)).findings()
    assert finding.id == "unit-cgroup-driver" and "native.cgroupdriver=systemd" in finding.fix


@pytest.mark.parametrize(("gib_free", "found"), [(1, [("disk-nearly-full", "n1")]), (2, [])])
def test_a_disk_is_nearly_full_under_a_tenth(hosts, gib_free, found):
    box = node()
    box.free = gib_free * 2**30
    assert told(hosts(n1=box)) == found


def test_a_host_that_lacks_the_unit_of_its_role_is_not_healthy(hosts):
    box = master()
    assert told(hosts(m1=box)) == []
    del box.units[NODE]
    [finding] = hosts(m1=box).findings()
    assert (finding.id, finding.severity, "the role node" in finding.summary) == ("unit-missing", "error", True)


def test_a_full_disk_comes_before_what_it_brought_down(hosts):
    box = node().fail(NODE, "write /var/lib/origin/x: no space left on device")
    box.free = 0
    assert told(hosts(n1=box)) == [("disk-full", "n1"), ("disk-full", f"{NODE} on n1")]


@pytest.mark.parametrize(
    ("path", "text", "id", "said"),
    [
        (NODE_CONFIG, None, "unit-config-missing", "does not exist"),
        (SYSCONFIG, None, "unit-config-missing", "does not exist"),
        (NODE_CONFIG, "", "unit-config-broken", "holds no settings"),
        (NODE_CONFIG, "kind: NodeConfig\na: b\n  password: hunter2\n", "unit-config-broken", "at line 3"),
    ],
)
def test_a_file_is_missing_or_broken(hosts, path, text, id, said):
    box = node()
    box.files[path] = text
    [warning] = hosts(n1=box).findings()
    [error] = hosts(n1=box.fail(NODE)).findings()
    assert (warning.id, warning.severity, error.id, error.severity) == (id, "warning", id, "error")
    assert path in error.summary and said in error.summary and "hunter2" not in repr(error)


@pytest.mark.parametrize(("days", "found"), [(-1, ["certificate-expired"]), (9, ["certificate-expiring"]), (90, [])])
def test_a_certificate_ends(hosts, days, found):
    box = master()
    box.certificates = (Certificate("/etc/etcd/server.crt", "CN=m1", NOW - timedelta(700), NOW + timedelta(days)),)
    assert [finding.id for finding in hosts(m1=box).findings()] == found


@pytest.mark.parametrize(
    ("path", "advice", "runs_playbook"),
    [
        ("/etc/etcd/server.crt", "It restarts etcd", True),
        ("/var/lib/kubelet/pki/kubelet-client-current.pem", "Approve only those", False),
        ("/etc/origin/node/bootstrap.kubeconfig", "Nothing is needed", False),
        ("/etc/origin/master/registry.crt", "the one in use", False),
    ],
)
def test_every_certificate_is_redeployed_only_for_one_that_needs_it(hosts, path, advice, runs_playbook):
    box = master()
    box.certificates = (Certificate(path, "CN=m1", NOW - timedelta(700), NOW - timedelta(1)),)
    [finding] = hosts(m1=box).findings()
    assert (advice in finding.fix, "redeploy-certificates.yml" in finding.fix) == (True, runs_playbook)


@pytest.mark.parametrize("then", ["", "F0301 server.go:262] cannot create certificate signing request: Unauthorized"])
def test_openshift_4_gets_no_advice_of_openshift_3_about_certificates(hosts, then):
    box = node()
    box.add("kubelet.service", "/usr/bin/kubelet")
    box.fail("kubelet.service", "E0301 server.go:1] x509: certificate has expired or is not yet valid", then)
    [fix] = [finding.fix for finding in hosts(n1=box).findings() if finding.id == "certificate-expired"]
    assert "ansible" not in fix and "/etc/origin" not in fix


@pytest.mark.parametrize(("ahead", "severities"), [(5, []), (-60, ["warning"]), (3600, ["error"])])
def test_a_clock_is_wrong(hosts, ahead, severities):
    box = node()
    box.ahead = ahead
    assert [finding.severity for finding in hosts(n1=box).findings() if finding.id == "clock-skew"] == severities


def test_an_unknown_failure_shows_the_first_error_of_the_last_start(hosts):
    box = node().fail(NODE, "E0301 a.go:1] an error of last week")
    noise = [f"E0301 c.go:3] follow-up error {number}" for number in range(30)]
    box.fail(NODE, "I0301 a.go:1] no error so far", "E0301 b.go:2] the SDN is not there", *noise)
    [finding] = hosts(n1=box).findings()
    assert finding.id == "unit-failed" and finding.summary.endswith("the SDN is not there")
    assert "last week" not in repr(finding)


def test_a_loop_caught_at_the_beginning_of_a_start(hosts):
    box = node("--master=x").fail(NODE, "unknown flag: --config", *USAGE).log(NODE, "systemd: Starting A daemon...")
    assert told(hosts(n1=box.change(NODE, active="activating", sub="start"))) == [("unit-bad-flag", f"{NODE} on n1")]


@pytest.mark.parametrize("sub", ["auto-restart", "start"])
def test_a_loop_that_started_again_between_the_look_at_its_state_and_at_its_journal(hosts, sub):
    box = node().fail(NODE, "systemd: Started A daemon.", "fatal: the SDN is gone", **LOOPING).change(NODE, sub=sub)
    [finding] = hosts(n1=box.log(NODE, "systemd: Starting A daemon...", "systemd: Started A daemon.")).findings()
    assert finding.summary.endswith("fatal: the SDN is gone")


def test_a_unit_that_gets_ready_and_dies_is_in_a_loop_though_active(hosts):
    box = node()
    for _ in range(2):
        box.fail(NODE, "systemd: Started A daemon.", "panic: boom")
    box.log(NODE, "systemd: Starting A daemon...", "systemd: Started A daemon.")
    box.change(NODE, active="active", started_at=UPTIME - 1, left_active_at=UPTIME - 6)
    [finding] = hosts(n1=box).findings()
    assert "crash loop" in finding.summary and "panic: boom" in finding.evidence[0]


def test_a_daemon_that_runs_and_does_not_answer(hosts):
    box = etcd()
    box.reply = Reply(False, "does not answer")
    assert told(hosts(e1=box)) == [("unit-unhealthy", f"{ETCD} on e1")]


def test_a_silent_host_is_unknown_and_the_others_are_examined(hosts):
    findings = hosts(n1=None, n2=node().stop(NODE)).findings()
    assert [(f.id, f.severity) for f in findings] == [("unit-stopped", "error"), ("host-unreachable", "unknown")]


def test_static_pods_follow_the_node(hosts):
    assert told(hosts("3.11", m1=pod_master(api=0))) == [("static-pod-down", "the api pod on m1")]
    assert told(hosts("3.11", m1=pod_master(api=0).stop(NODE)))[:2] == [
        ("unit-stopped", f"{NODE} on m1"),
        ("unit-dependency-down", "the api pod on m1"),
    ]


def test_a_static_pod_that_is_down_shows_its_fatal_line(hosts):
    box = pod_master(api=0).log("api", "I0301 a.go:1] hello", "E0301 b.go:2] no such CA", "F0301 c.go:3] giving up")
    [finding] = hosts("3.11", m1=box).findings()
    assert finding.summary.endswith("giving up") and finding.evidence == ("E0301 b.go:2] no such CA",)


def test_a_containerized_master_follows_docker(hosts):
    box = master(MASTER).add("origin-node-dep.service", "/bin/true").stop("origin-node-dep.service").stop(DOCKER)
    box.stop(MASTER, requires=(DOCKER,)).stop(NODE)
    assert [id for id, _ in told(hosts(m1=box))] == ["unit-stopped", "unit-dependency-down", "unit-dependency-down"]


def test_pacemakers_standby_master_is_meant_to_be_stopped(hosts):
    def paced():
        return master(MASTER).add("pacemaker.service", "/usr/sbin/pacemakerd").change(MASTER, file_state="disabled")

    assert told(hosts(m1=paced(), m2=paced().stop(MASTER))) == []
    assert ("unit-stopped", f"{MASTER} on m1") in told(hosts(m1=paced().stop(MASTER), m2=paced().stop(MASTER)))


def test_without_ssh_a_served_log_proves_the_kubelet():
    def a_node(ready):
        conditions = [{"type": "Ready", "status": ready, "message": "container runtime is down"}]
        return {"metadata": {"name": "w1"}, "status": {"conditions": conditions}}

    def log_of(name, unit):
        return [f"Mar 01 12:00:00 w1 x[7]: {line}" for line in (f"level=error in {unit}", "I0301 a.go:1] no error")]

    def no_log(name, unit):
        return Snapshot(NOW).all("nodes")

    assert [unit.name for unit in api_view(a_node("True"), log_of).running] == ["crio.service", "kubelet.service"]
    assert api_view(a_node("True"), no_log).finding.severity == "unknown"
    assert api_view(a_node("False"), log_of).finding.evidence[1].endswith("level=error in crio.service")
    assert api_view(a_node("Unknown"), no_log).running == ()
