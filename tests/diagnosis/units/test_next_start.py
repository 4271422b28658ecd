"""What would keep a running unit from starting again, and what only looks like it."""

from dataclasses import replace

import pytest

from shiftwright.diagnosis.units.coming_back import comes_back
from shiftwright.probes.processes import Process
from shiftwright.probes.stores import EtcdMember, EtcdState, ThinPool
from shiftwright.probes.systemd import Unit
from tests.diagnosis.units.recorded import DOCKER, ETCD, NODE, NODE_CONFIG, USAGE, etcd, master, node

STARTED = f"/usr/bin/openshift start node --config={NODE_CONFIG}"
RHELS_ETCD = '/bin/bash -c GOMAXPROCS=$(nproc) /usr/bin/etcd --listen-client-urls="${ETCD_LISTEN_CLIENT_URLS}"'
URL = "https://10.0.0.1:2379"


def told(recorded):
    return [(finding.id, finding.severity) for finding in recorded.findings()]


def running(box, name, command, *variables):
    box.processes = {"7": Process(False, command, variables)}
    return box.change(name, main_pid=7)


@pytest.mark.parametrize(
    ("options", "command", "was", "change"),
    [
        ("--loglevel=2", f"{STARTED} --loglevel=2", "", None),
        ("-v 2 --name='a b'", f"{STARTED} '--name=a b' -v 2", "", None),
        ("--token=new", f"{STARTED} --token=old", "", None),
        ("--loglevel=2", "/usr/bin/hyperkube kubelet --address=0.0.0.0", "--loglevel=2", None),
        ("--loglevel=4", "/usr/bin/hyperkube kubelet", "--loglevel=2", "changes --loglevel=2 to --loglevel=4"),
        ("--max-pods 9", STARTED, "", "adds --max-pods 9 (/etc/sysconfig/origin-node, line 1)"),
        ("", f"{STARTED} --loglevel=2", "", "drops --loglevel=2"),
    ],
)
def test_the_running_flags_against_the_files(hosts, options, command, was, change):
    box = running(node(options), NODE, command, f"OPTIONS={was}", f"CONFIG_FILE={NODE_CONFIG}")
    assert [change in finding.summary for finding in hosts(n1=box).findings()] == ([True] if change else [])


@pytest.mark.parametrize("command", [f"/usr/bin/etcd --listen-client-urls={URL}", "/bin/bash -c 'GOMAXPROCS=2 etcd'"])
def test_a_daemon_that_a_shell_starts(hosts, command):
    box = etcd().add(ETCD, RHELS_ETCD, f"ETCD_LISTEN_CLIENT_URLS={URL}\n", "/etc/etcd/etcd.conf")
    assert told(hosts(e1=running(box, ETCD, command, f"ETCD_LISTEN_CLIENT_URLS={URL}"))) == []
    box.paths["/usr/bin/etcd"] = "missing"
    assert told(hosts(e1=box)) == [("unit-program-missing", "warning")]


def test_a_value_with_blanks_in_the_unit_file_and_a_specifier(hosts):
    box = node().add(DOCKER, "/usr/bin/dockerd --label=n1 $MORE", environment={"MORE": "--debug"})
    text = '[Service]\nEnvironment="MORE=--debug --ipv6"\nExecStart=/usr/bin/dockerd --label=%H $MORE\n'
    box.files[box.units[DOCKER].fragment] = text
    assert told(hosts(n1=running(box, DOCKER, "/usr/bin/dockerd --label=n1 --debug --ipv6"))) == []


def test_haproxy_adds_flags_of_its_own_at_a_reload(hosts):
    box = node().add("haproxy.service", "/usr/sbin/haproxy -Ws $OPTIONS", "OPTIONS=\n")
    assert told(hosts(n1=running(box, "haproxy.service", "/usr/sbin/haproxy -Ws -sf 812", "OPTIONS="))) == []


@pytest.mark.parametrize(("text", "is_broken"), [('{\n"debug": true,}', True), ('{"debug": true}', False), ("", False)])
def test_dockers_own_file(hosts, text, is_broken):
    box = node()
    box.files["/etc/docker/daemon.json"] = text
    assert ["not valid JSON at line 2" in one.summary for one in hosts(n1=box).findings()] == [True] * is_broken


def test_a_reboot_minds_every_unit_and_a_run_its_own_edits(hosts):
    box = running(node("--loglevel=4"), NODE, STARTED)
    box.paths["/var/lib/docker"] = "read-only"

    def blockers(name, is_edited):
        found = hosts(n1=box).evaluate(lambda cluster: list(comes_back(cluster, "n1", name, is_edited=is_edited)))
        return [finding.id for finding in found if finding.severity == "error" and finding.waivable]

    assert blockers(None, False) == blockers(DOCKER, False) == ["unit-data-unwritable", "unit-command-changed"]
    box.change(NODE, file_state="disabled")
    assert (blockers(NODE, False), blockers(NODE, True)) == (["unit-command-changed"], [])
    assert blockers(None, True) == ["unit-data-unwritable", "unit-disabled"]


def test_a_masked_docker_is_no_fault_where_the_node_has_another_runtime(hosts):
    box = node().add("crio.service", "/usr/bin/crio").stop(DOCKER, load="masked", file_state="masked")
    assert told(hosts(n1=box.change(NODE, requires=(), wants=(DOCKER, "crio.service")))) == []
    assert told(hosts(n1=box.change(NODE, wants=(DOCKER,)))) == [("unit-masked", "error")]


@pytest.mark.parametrize(("release", "found"), [("3.5", []), ("3.6", ["unit-stopped", "unit-disabled"])])
def test_dnsmasq_is_needed_from_3_6(hosts, release, found):
    box = node().add("dnsmasq.service", "/usr/sbin/dnsmasq").stop("dnsmasq.service", file_state="disabled")
    assert [id for id, _ in told(hosts(release, n1=box))] == found


def test_a_prerequisite_counts_only_if_it_failed(hosts):
    box = node().stop(NODE).stop(DOCKER, requires=("-.mount", "var-lib-docker.mount"))
    box.units["var-lib-docker.mount"] = mount = Unit("var-lib-docker.mount")
    assert hosts(n1=box).findings()[0].subject == f"{DOCKER} on n1"
    box.units[mount.name] = replace(mount, active="failed", result="exit-code")
    box.log(mount.name, "mount: special device /dev/sdb1 does not exist, no such device")
    assert "/dev/sdb1" in hosts(n1=box).findings()[0].summary


@pytest.mark.parametrize(("line", "id"), [("Killed process 7 (openshift)", "unit-out-of-memory"), ("", "unit-failed")])
def test_systemd_219_sees_only_the_signal(hosts, line, id):
    box = node().fail(NODE, result="signal", exit_code="killed", exit_status=9)
    box.oom_kill = line
    assert told(hosts(n1=box)) == [(id, "error")]


def test_systemd_219_joins_lines_within_single_quotes(hosts):
    box = node("'--loglevel=2 \\\n--max-pods=1'").fail(NODE, "unknown flag: --config", *USAGE)
    assert (
        hosts(n1=box).findings()[0].summary.startswith("Unknown flag --max-pods (/etc/sysconfig/origin-node, line 2)")
    )


@pytest.mark.parametrize(
    ("gib", "quota", "more", "alarms", "found"),
    [
        (1.8, 2**32, (), (), []),
        (1.8, None, (), (), [("etcd-low-space", "warning")]),
        (0.1, None, (), ("NOSPACE",), [("etcd-no-space", "error")]),
        (0.1, None, ("m2",), (), [("etcd-members", "warning")]),
        (0.1, None, ("",), (), [("etcd-members", "warning")]),
    ],
)
def test_etcds_store(hosts, gib, quota, more, alarms, found):
    box = master()
    box.files["/etc/etcd/etcd.conf"] += f"ETCD_QUOTA_BACKEND_BYTES={quota}\n" if quota else ""
    box.etcd = EtcdState(int(gib * 2**30), tuple(EtcdMember(name, URL) for name in ("m1", *more)), alarms)
    assert told(hosts(m1=box)) == found


@pytest.mark.parametrize(
    ("data", "metadata", "found"), [(0.6, 0.1, []), (0.85, 0.1, ["warning"]), (0.2, 0.95, ["error"])]
)
def test_dockers_pool(hosts, data, metadata, found):
    box = node()
    box.pools = (ThinPool("vg-docker--pool", data, metadata),)
    assert told(hosts(n1=box)) == [("storage-pool-full", severity) for severity in found]
