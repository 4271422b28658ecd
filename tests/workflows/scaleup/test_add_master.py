"""add-master on played hosts, with real Ansible where a playbook runs."""

from datetime import UTC, datetime, timedelta

import pytest

from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.demo.practice import practising
from shiftwright.engine.journal.state_folder import state_folder
from tests.demo.kubectl import Kubectl
from tests.demo.trainee import Trainee
from tests.lab.command import ids, in_process
from tests.workflows.scaleup import clusters
from tests.workflows.scaleup.clusters import (
    BALANCER,
    CONFIG,
    HAPROXY,
    MASTER1,
    MASTER2,
    MASTER4,
    MASTER5,
    MASTERS,
    cluster,
)
from tests.workflows.scaleup.playbooks import on_bastion, play, registering, write_playbooks

BLOCK = "single-to-multi-master"
CASES = "tests/inventory/cases"


def add(trainee, *more, hosts=MASTER2):
    return trainee.asks("run", "add-master", f"--set=host={hosts}", "--accept=ansible-version", *more)


def told(answer, id=BLOCK):
    (finding,) = (finding for finding in answer["findings"] if finding["id"] == id)
    return "\n".join([finding["summary"], *finding["evidence"], finding["fix"] or ""])


@pytest.mark.parametrize("release", ["3.6", "3.11"])
def test_a_single_master_is_blocked_with_the_routes_and_nothing_changes(tmp_path, capsys, no_ansible, release):
    with cluster(tmp_path / "practice", release) as practice:
        files = {path: path.read_bytes() for path in practice.folder.iterdir()}
        code, answer = add(Trainee(practice, capsys), "--yes", f"--accept={BLOCK}")
        assert {path: path.read_bytes() for path in practice.folder.iterdir()} == files
    assert (code, answer["status"], answer["run"], answer["steps"]) == (1, "blocked", None, [])
    assert answer["findings"][0]["id"] == BLOCK and not state_folder().exists()
    said = told(answer)
    assert all(words in said for words in ("here it is false", "only supported one", "no balancer", "cannot be waived"))
    assert "redeploy-certificates.yml" in said and "export-projects" in said and "embedded" not in said
    assert ("received a different value" in said, "no longer refuse" in said) == (release == "3.6", release == "3.11")


def test_the_practice_cluster_plays_the_block(tmp_path, capsys, no_ansible):
    with practising(tmp_path / "practice", 3) as practice:
        code, answer = add(Trainee(practice, capsys), "--plan")
    assert (code, ids(answer)) == (1, {BLOCK}), "no other finding gives advice for the refused route"


@pytest.mark.parametrize("case", ["07-commented-headers.ini", "08-single-to-multi-master.ini"])
def test_the_inventory_alone_is_enough_to_block(tmp_path, capsys, no_ansible, case):
    (tmp_path / "ssh_config").write_text("Host *\n  HostName 127.0.0.1\n  Port 1\n")
    way = ("-i", f"{CASES}/{case}", "-F", tmp_path / "ssh_config")
    code, answer = in_process(capsys, "run", "add-master", "--set=host=second.team.example.com", "--plan", *way)
    assert (code, answer["findings"][0]["id"]) == (1, BLOCK)
    assert "could not be read here" in told(answer) and "Not known, about etcd" in told(answer)


def test_listing_a_second_master_by_hand_does_not_get_past_the_stored_fact(tmp_path, capsys, no_ansible):
    with cluster(tmp_path / "practice") as practice:
        practice.inventory.write_text(clusters.inventory("3.6", masters=2))
        assert BLOCK in ids(add(Trainee(practice, capsys), "--plan", hosts=MASTER4)[1], "error")


def embed_etcd(profiles):
    profiles[MASTER1]["files"][CONFIG] += "etcdConfig: {storageDirectory: /var/lib/etcd}\n"


@pytest.mark.parametrize(
    ("release", "change", "refusal"),
    [
        ("3.11", None, None),
        pytest.param("3.7", None, "not 3.9 or later", marks=pytest.mark.slow),
        pytest.param("3.11", embed_etcd, "etcd is embedded", marks=pytest.mark.slow),
    ],
)
def test_the_waiver_needs_a_late_release_no_obstacle_and_a_backup(
    tmp_path, capsys, no_ansible, release, change, refusal
):
    with cluster(tmp_path / "practice", release, balancer=True, change=change) as practice:
        trainee = Trainee(practice, capsys)
        answer = add(trainee, "--plan", f"--accept={BLOCK}")[1]
        assert BLOCK in ids(answer, "error") and "no verified backup" in told(answer)
        if not change:
            trainee.runs("backup-control-plane", f"to={tmp_path / 'saved'}")
        answer = add(trainee, "--plan", f"--accept={BLOCK}")[1]
        assert BLOCK in ids(answer, "error" if refusal else "warning")
        assert (refusal or "can be waived") in told(answer) and bool(answer["steps"]) == (not refusal)


def ha_playbooks(tmp_path, practice, release):
    seen = on_bastion("Note the groups", "echo {{ inventory_hostname }} {{ group_names | join(' ') }} >>seen")
    master, etcd = [play("new_masters", registering(practice.kubeconfig), seen)], [play("new_etcd", seen)]
    seen["raw"] = seen["raw"].replace(">>seen", f">>{tmp_path}/seen")
    return f"--set=playbook_dir={write_playbooks(tmp_path / 'installer', release, master=master, etcd=etcd)}"


@pytest.mark.parametrize("release", ["3.11", pytest.param("3.6", marks=pytest.mark.slow)])
def test_an_ha_cluster_gains_two_masters_and_then_their_etcd(tmp_path, capsys, release):
    with cluster(tmp_path / "practice", release, masters=3, balancer=True) as practice:
        trainee, original = Trainee(practice, capsys), practice.inventory.read_bytes()
        if release == "3.11":
            clusters.create(practice, clusters.lease(MASTER2, datetime.now(UTC) + timedelta(hours=1)))
        inputs = (ha_playbooks(tmp_path, practice, release), "--set=etcd=true", f"--set=to={tmp_path / 'saved'}")
        code, run = add(trainee, *inputs, "--yes", "--timeout=200", hosts=f"{MASTER4},{MASTER5}")
        assert (code, run["status"], ids(run, "unknown")) == (0, "done", set()), run["findings"]
        assert ids(run, "warning") == ({"leader-unverified", "ansible-version"} if release == "3.6" else set())
        assert (tmp_path / "saved/inventory/inventory").read_bytes() == original
        assert sorted((tmp_path / "seen").read_text().splitlines()) == [
            f"{host} OSEv3 {groups}"
            for host in (MASTER4, MASTER5)
            for groups in ("masters new_etcd nodes", "new_masters new_nodes")
        ]
        inventory = load_inventory(practice.inventory)
        assert inventory.members("masters") == inventory.members("etcd") == tuple(MASTERS)
        assert not inventory.findings and not inventory.members("new_masters", "new_nodes", "new_etcd")
        assert Kubectl(practice.kubeconfig).get("node", MASTER5)
        undone = trainee.undoes(run)
        assert practice.inventory.read_bytes() == original and "left-behind" in ids(undone, "warning")


def drop_from_haproxy(profiles):
    profiles[BALANCER]["files"][HAPROXY] = "    server master0 192.0.2.10:8443 check\n"


def drop_election(profiles):
    profiles[MASTER4]["files"][CONFIG] = profiles[MASTER4]["files"][CONFIG].replace("TTL: 30", "TTL: 0")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "change", "why"),
    [
        ("3.11", drop_from_haproxy, f"no server line for {MASTER4}"),
        ("3.6", drop_election, "hold no election"),
        ("3.11", None, "have renewed the lease"),
    ],
)
def test_a_playbook_that_ends_well_is_not_enough(tmp_path, capsys, release, change, why):
    with cluster(tmp_path / "practice", release, masters=3, balancer=True, change=change) as practice:
        clusters.create(practice, clusters.lease(MASTER2, datetime.now(UTC) - timedelta(hours=1)))
        trainee, playbooks = Trainee(practice, capsys), ha_playbooks(tmp_path, practice, release)
        code, run = add(trainee, playbooks, "--yes", "--timeout=40", hosts=MASTER4)
    assert (code, run["steps"][-1]["status"]) == (1, "failed") and why in told(run, "timeout")


def test_etcd_may_not_end_up_even(tmp_path, capsys, no_ansible):
    with cluster(tmp_path / "practice", "3.11", masters=3, balancer=True) as practice:
        answer = add(Trainee(practice, capsys), "--set=etcd=true", "--plan", "--accept=even-etcd-count", hosts=MASTER4)
    assert "even-etcd-count" in ids(answer[1], "error") and BLOCK not in ids(answer[1])


def test_openshift4_is_told_why_not(tmp_path, capsys):
    with practising(tmp_path / "practice", 4) as practice:
        code, answer = add(Trainee(practice, capsys), "--plan")
    assert (code, ids(answer)) == (1, {"not-applicable"})
