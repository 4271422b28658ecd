"""Public reports of scale-ups that failed. The cause is named beforehand, and again from the playbook's own words."""

import subprocess
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.diagnosis.scaleup.failures import explain
from shiftwright.diagnosis.scaleup.new_host import NewHost
from shiftwright.diagnosis.scaleup.node_groups import rewrites
from shiftwright.diagnosis.scaleup.releases import Ansible, ansible_fits, release_to_install
from shiftwright.diagnosis.scaleup.transcript import Transcript
from shiftwright.model.address import Address
from shiftwright.model.finding import Problem
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.readiness import NodePackages, ReachApi, Readiness, ReadReadiness, Resolve
from tests.demo.trainee import Trainee
from tests.lab.ansible import ansible
from tests.lab.command import ids, in_process
from tests.workflows.scaleup import clusters
from tests.workflows.scaleup.clusters import MASTER1, MASTER2, MASTER4, NODE3, cluster
from tests.workflows.scaleup.playbooks import play, write_playbooks

SAID = {
    "second-master": ("openshift_facts received a different value for openshift.master.ha", "with one master"),
    "no-resolv-conf": ("open /etc/origin/node/resolv.conf: no such file or directory", "NetworkManager"),
    "unit-of-another-release": (
        "Unable to restart service origin-master-api: Failed to restart origin-master-api.service: Unit not found.",
        "a unit that this master does not have",
    ),
    "first-master-lost": ("CA certificate /etc/etcd/ca/ca.crt doesn't exist on CA host m2", "certificate authority"),
    "only-new-hosts": ("'dict object' has no attribute 'oo_first_master'", "has no [masters]"),
    "etcd-too-early": ("'openshift_is_atomic' is undefined", "still listed in [new_masters]"),
    "no-csr": ("Could not find csr for nodes: node3", "never asked to join"),
    "newer-packages": ("Package x is obsoleted by origin-node, trying to install", "a newer release"),
    "requiretty": ("sudo: sorry, you must have a tty to run sudo", "requiretty"),
    "too-new": ("maximum recursion depth exceeded while calling a Python object", "this Ansible cannot run"),
    "no-six": ("Unexpected Exception, this is probably a bug: No module named 'six'", "lacks a module"),
    "no-facts": ("'ansible_distribution' is undefined", "could not tell the host's operating system"),
    "debian": ("E: Unable to locate package python3-apt", "installs with apt"),
    "unheard-of": ("The disk is on fire", "The disk is on fire"),
}
RELEASES = pytest.mark.parametrize("release", ["2.9", pytest.param("current", marks=pytest.mark.slow)])


def printed(folder, release, hosts, *tasks):
    """One host at a time, so that the results come in the order of the hosts."""
    installer = write_playbooks(folder, "3.11", node=[play("all", *tasks)])
    (installer / "ansible.cfg").unlink()
    program, playbook = ansible("ansible-playbook", release), "playbooks/openshift-node/scaleup.yml"
    return subprocess.run(
        [program, "--forks=1", "-i", ",".join([*hosts, ""]), playbook],
        cwd=installer,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ).stdout


def summary_of(output):
    transcript = Transcript()
    transcript.feed(output)
    return explain(transcript, 2, "scaleup.yml", "log", ()).summary


IGNORED = {"name": "Try", "fail": {"msg": "Host key verification failed"}, "ignore_errors": True}


@RELEASES
def test_each_message_is_explained_from_real_output_and_ignored_failures_are_not(tmp_path, release):
    failing = {"name": "Do [it]", "fail": {"msg": "{{ said[inventory_hostname][0] }}"}, "with_items": [1]}
    failing["vars"] = {"said": {host: list(words) for host, words in SAID.items()}}
    lines = printed(tmp_path, release, SAID, IGNORED, failing).splitlines(keepends=True)
    for host, (_, cause) in SAID.items():
        others = [f"[{other}]".encode() for other in SAID if other != host]
        summary = summary_of(b"".join(line for line in lines if not any(other in line for other in others)))
        assert summary.startswith(f"The task 'Do [it]' failed on {host}: ") and cause in summary


@RELEASES
@pytest.mark.parametrize(
    "task",
    [
        {"fail": {"msg": "No room on {{ inventory_hostname }}"}},
        {"assert": {"that": "false", "msg": "No room on {{ inventory_hostname }}"}},
        {"fail": {"msg": "No room on n1"}, "with_items": ["yum", "python-apt"], "when": "item == 'yum'"},
    ],
    ids=["the playbook's lines quoted for the next host", "a result of several lines", "a skipped item"],
)
def test_what_ansible_prints_after_a_failure_is_not_its_cause(tmp_path, release, task):
    output = printed(tmp_path, release, ["n1", "n2"], IGNORED, {"name": "Do it", **task})
    assert summary_of(output) == "The task 'Do it' failed on n1: No room on n1"


@RELEASES
def test_an_ignored_failure_is_not_why_ansible_gave_up_later(tmp_path, release):
    notifying = {"debug": {"msg": "Done"}, "changed_when": True, "notify": "nobody"}
    summary = summary_of(printed(tmp_path, release, ["n1"], IGNORED, notifying))
    assert "nobody" in summary and "host's key" not in summary


def test_a_bare_fail_is_explained_by_the_journal_that_was_printed_before_it(tmp_path):
    start = {"fail": {"msg": "Unable to start service origin-node"}, "ignore_errors": True}
    journal = {"debug": {"msg": ["F0301 unable to read config file: open /etc/origin/node/resolv.conf"]}}
    output = printed(tmp_path, "2.9", ["n1"], start, journal, {"fail": {"msg": "Node failed to start"}})
    assert "resolv.conf" in summary_of(output)


@pytest.mark.parametrize(
    ("release", "version", "fits"),
    [((3, 6), (2, 4, 6), True), ((3, 6), (2, 9, 27), False), ((3, 7), (2, 7, 18), True), ((3, 7), (2, 8, 20), False)],
)
def test_the_ansible_that_a_release_runs_on(tmp_path, release, version, fits):
    [found] = ansible_fits(Ansible(tmp_path / "ansible-playbook", version, tmp_path, False), release)
    assert (found.severity == "info") == fits


@pytest.mark.parametrize(
    ("labels", "edits", "changes"),
    [
        ("", [], []),
        (",zone=a", [], ["kubeletArguments.node-labels: ['role=a,zone=a'] → ['role=a']"]),
        ("", [{"key": "kubeletArguments.max-pods", "value": ["250"]}], []),
        ("", [{"key": "kubeletArguments.max-pods[0]", "value": "'40'"}], ["kubeletArguments.max-pods[0]: 250 → 40"]),
        ("", [{"key": "nodeIP", "value": "10.0.0.1"}], ["nodeIP: unset → 10.0.0.1"]),
    ],
)
def test_what_the_playbook_of_3_11_changes_in_the_node_groups(tmp_path, labels, edits, changes):
    groups = [{"name": "pool", "labels": ["role=a"], "edits": edits}, {"name": "new", "labels": []}]
    (tmp_path / "hosts").write_text(f"[masters]\nm1\n[masters:vars]\nopenshift_node_groups={groups}\n")
    inventory, snapshot = load_inventory(tmp_path / "hosts"), Snapshot(datetime.now(UTC))
    assert "is not known" in next(rewrites(snapshot, inventory, "m1")).summary
    text = f"kubeletArguments:\n  max-pods:\n  - '250'\n  node-labels:\n  - role=a{labels}\n"
    there = {"metadata": {"name": "pool", "namespace": "openshift-node"}, "data": {"node-config.yaml": text}}
    snapshot.record(Address("configmaps", "openshift-node"), [there])
    [found] = rewrites(snapshot, inventory, "m1")
    assert (list(found.evidence), found.severity) == (changes, "warning" if changes else "info")


def finding(answer, id):
    return next(one for one in answer["findings"] if one["id"] == id and one["severity"] == "error")


def test_playbooks_of_another_release_and_a_first_master_without_the_authority(tmp_path, capsys, no_ansible):
    def lose_authority(profiles):
        del profiles[MASTER1]["files"]["/etc/origin/master/ca.serial.txt"]

    with cluster(tmp_path / "practice", masters=3, balancer=True, change=lose_authority) as practice:
        inputs = (f"--set=host={NODE3}", f"--set=playbook_dir={write_playbooks(tmp_path / 'installer', '3.7')}")
        answer = Trainee(practice, capsys).asks("run", "add-node", *inputs, "--plan")[1]
    assert "those of 3.7.173, and the cluster runs 3.6" in finding(answer, "release-mismatch")["summary"]
    assert finding(answer, "ca-missing")["fix"] == f"Put {MASTER2}, which has it, first in [masters]."


def test_an_inventory_of_only_the_new_hosts(tmp_path, capsys, no_ansible):
    (tmp_path / "hosts").write_text(f"[OSEv3:children]\nnew_nodes\n[new_nodes]\n{NODE3}\n")
    code, answer = in_process(capsys, "run", "add-node", f"--set=host={NODE3}", "--plan", "-i", tmp_path / "hosts")
    assert (code, ids(answer)) == (1, {"no-masters-group"})


def test_the_release_is_not_guessed(tmp_path):
    def release(variables):
        (tmp_path / "hosts").write_text(f"[OSEv3:children]\nmasters\n[masters]\nm1\n[OSEv3:vars]\n{variables}\n")
        return release_to_install(Snapshot(datetime.now(UTC)), load_inventory(tmp_path / "hosts"))

    assert release("openshift_release=v3.9") == (3, 9)
    with pytest.raises(Problem) as refused:
        release("ansible_user=root")
    assert refused.value.finding.id == "release-unknown"


def test_a_master_that_is_staged_for_etcd_too_early(tmp_path, capsys, no_ansible):
    with cluster(tmp_path / "practice", "3.11", masters=3, balancer=True) as practice:
        practice.inventory.write_text(practice.inventory.read_text() + f"[new_etcd]\n{MASTER4}\n")
        answer = Trainee(practice, capsys).asks("run", "add-master", f"--set=host={MASTER4}", "--plan")[1]
    assert "new-etcd-with-new-master" in ids(answer, "error")


WELL = Readiness(NODE3, NODE3, 2**34, ("192.0.2.33",), "eth0", True, ())
API = (MASTER1, 8443)


@pytest.mark.parametrize(
    ("check", "answers", "expected"),
    [
        ("path_to_api", {ReachApi(NODE3, *API): "nothing answers"}, "error host-api-path"),
        ("path_to_api", {ReachApi(host, *API): "no route" for host in (NODE3, MASTER1)}, "warning host-api-path"),
        ("name", {ReadReadiness(NODE3): replace(WELL, full_name="localhost.localdomain")}, "error host-name"),
        ("name", {ReadReadiness(NODE3): replace(WELL, full_name="node1.practice.example")}, "error host-name"),
        ("name", {Resolve(MASTER1, NODE3): {"192.0.2.99": (NODE3,)}}, "warning host-dns"),
        ("name", {Resolve(NODE3, NODE3): {"192.0.2.33": ("other",)}}, "warning host-dns"),
        ("packages", {NodePackages(NODE3): ("3.6.1", "3.7.0")}, "error host-packages"),
        ("packages", {NodePackages(NODE3): ("1.5.1",)}, "warning host-packages"),
        ("network_manager", {ReadReadiness(NODE3): replace(WELL, opt_outs=("PEERDNS=no",))}, "error host-network"),
    ],
)
def test_a_host_that_could_not_join(tmp_path, check, answers, expected):
    (tmp_path / "hosts").write_text(clusters.inventory("3.6") + f"[new_nodes]\n{NODE3}\n")
    well = {ReadReadiness(host): WELL for host in (NODE3, MASTER1)} | {NodePackages(NODE3): ("1.5.1", "3.6.1")}
    well |= {ReachApi(host, *API): None for host in (NODE3, MASTER1)}
    well |= {Resolve(host, NODE3): {"192.0.2.33": (NODE3,)} for host in (NODE3, MASTER1)}

    def found(known):
        snapshot = Snapshot(datetime.now(UTC))
        for source, answer in known.items():
            snapshot.record(source, answer)
        host = NewHost(snapshot, load_inventory(tmp_path / "hosts"), (3, 6), NODE3, "node")
        return [f"{one.severity} {one.id}" for one in getattr(host, check)()]

    (only,) = found(well | answers)
    assert only.startswith(expected) and not found(well)
