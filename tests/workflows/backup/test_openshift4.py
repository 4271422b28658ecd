"""The backup of OpenShift 4 and its RESTORE.md, for each release and each layout of the control plane."""

import subprocess
import tarfile
from datetime import timedelta
from types import SimpleNamespace

import pytest
import yaml

from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.model.finding import Problem
from shiftwright.model.platform import Flavour, Platform
from shiftwright.model.resources import CLUSTER_VERSIONS
from shiftwright.probes.probe import Output
from shiftwright.workflows import backup_control_plane
from tests.lab.real_data import real_cluster
from tests.workflows.backup.saved_masters import BIN, ETCD_ENV, MASTERS, SavedMasters, operator

OFF, ON = '"useUnsupportedUnsafeNonHANonProductionUnstableEtcd": true', '"unsupportedConfigOverrides": null'
OPERATORS = "clusteroperators.config.openshift.io"


def told(cluster, **inputs):
    return [(finding.id, finding.severity) for finding in cluster.findings(**inputs)]


def where(cluster, words):
    return [place for place, commands in cluster.blocks() if words in commands]


def without_api(cluster, tmp_path, masters=MASTERS):
    (tmp_path / "hosts").write_text("[masters]\n" + "\n".join(masters), "utf-8")
    cluster.api_down, cluster.inventory = True, load_inventory(tmp_path / "hosts")
    return cluster


@pytest.mark.parametrize("minor", [5, 8, 16, 20])
def test_a_settled_cluster_is_backed_up_without_a_word(minor):
    cluster = SavedMasters(minor)
    assert (backup_control_plane.why_not_applicable(cluster), told(cluster)) == (None, [])
    assert "--force" not in cluster.changes()[0].script and "DIRTY" not in cluster.guide()


@pytest.mark.parametrize(("hours_old", "server_ahead", "warns"), [(23, 0, True), (25, 0, False), (23, -3, True)])
def test_a_backup_of_the_first_day_holds_certificates_that_are_about_to_expire(hours_old, server_ahead, warns):
    cluster = SavedMasters(16)
    cluster.server_ahead = timedelta(hours=server_ahead)
    installed = f"{cluster.now - timedelta(hours=hours_old):%Y-%m-%dT%H:%M:%SZ}"
    cluster.objects[CLUSTER_VERSIONS] = [{"metadata": {"name": "version", "creationTimestamp": installed}}]
    assert told(cluster) == ([("backup-too-early", "warning")] if warns else [])


@pytest.mark.parametrize(
    ("on_master", "on_bastion", "short"), [(2, 1, []), (1.9, 1, ["master-0"]), (2, 0.9, ["the bastion"])]
)
def test_the_master_needs_room_for_twice_the_data_and_the_bastion_for_it_once(on_master, on_bastion, short):
    cluster = SavedMasters(16)
    cluster.files["/var/lib/etcd/member"], data = "", 4096
    cluster.free_on_masters, cluster.free_on_bastion = int(on_master * data), int(on_bastion * data)
    assert [(one.id, one.subject) for one in cluster.findings()] == [("backup-no-room", where) for where in short]


def test_a_rollout_blocks_as_the_script_would_unless_it_is_forced():
    cluster = SavedMasters(16)
    cluster.objects[OPERATORS][1] = operator("kube-apiserver", "True", "NodeInstallerProgressing: 1 node is at 7")
    [finding] = cluster.findings()
    assert (finding.id, finding.severity, finding.subject) == ("backup-during-rollout", "error", "kube-apiserver")
    assert told(cluster, force=True) == [("backup-forced", "warning")]
    assert f"{BIN}/cluster-backup.sh --force /var/tmp/" in cluster.changes(force=True)[0].script
    assert "This backup was forced" in cluster.guide(force=True)


def test_a_script_that_checks_no_rollout_is_not_forced():
    cluster = SavedMasters(5)
    cluster.objects[OPERATORS][0] = operator("etcd", "True")
    assert told(cluster) == told(cluster, force=True) == []
    assert "--force" not in cluster.changes(force=True)[0].script


def test_with_the_api_down_it_plans_and_says_that_the_script_needs_force(tmp_path):
    cluster = without_api(SavedMasters(16), tmp_path)
    [finding] = cluster.findings()
    assert (finding.id, finding.severity, "force=true" in finding.fix) == ("backup-may-be-refused", "warning", True)
    assert backup_control_plane.why_not_applicable(cluster) is None
    assert where(cluster, OFF) == ["the bastion"]


def test_a_forbidden_infrastructure_changes_nothing():
    cluster = SavedMasters(20)
    cluster.forbidden = ("infrastructures.config.openshift.io", "etcds.operator.openshift.io")
    assert (backup_control_plane.why_not_applicable(cluster), told(cluster)) == (None, [])
    assert cluster.guide() == SavedMasters(20).guide()


async def test_the_scripts_reason_is_shown_beside_its_tools_errors():
    reason = "Could not find the status of the etcd. Pass the --force flag to skip checks."

    async def refuse(host, argv, timeout):
        return Output(status=1, stdout=reason.encode(), stderr=b"The connection to the server was refused")

    async def connect(host, root):
        return None

    session = SimpleNamespace(hosts=SimpleNamespace(run=refuse, connect=connect), gate=SimpleNamespace(permit=id))
    with pytest.raises(Problem) as failure:
        await SavedMasters(16).changes()[0].apply(SimpleNamespace(session=session, timeout=1), None)
    assert failure.value.finding.evidence == ("The connection to the server was refused", reason)


def test_the_script_gets_the_proxy_as_the_mco_wrote_it(tmp_path):
    proxy = "http://ops:a%26b$c&d@127.0.0.1:3128"
    (tmp_path / "proxy.env").write_text(f"# 'EnvironmentFile=/etc/mco/proxy.env'.\nHTTPS_PROXY={proxy}\n\n", "utf-8")
    (tmp_path / "cluster-backup.sh").write_text('#!/bin/sh\necho "$HTTPS_PROXY"\n', "utf-8")
    (tmp_path / "cluster-backup.sh").chmod(0o755)
    script = SavedMasters(16).changes()[0].script.replace("/etc/mco", str(tmp_path)).replace(BIN, str(tmp_path))
    assert subprocess.check_output(["sh", "-ec", script], encoding="utf-8", env={}) == f"{proxy}\n"
    assert where(SavedMasters(16), "/etc/mco/proxy.env") == ["master-0"]


def test_a_backup_is_never_matched_to_a_cluster_by_a_host_name():
    assert SavedMasters(18).changes()[-1].seal_backup.cluster is None


@pytest.mark.parametrize("minor", [8, 17])
def test_the_quorum_guard_is_off_while_etcd_is_redeployed(minor):
    guide = SavedMasters(minor).guide()
    order = [guide.index(words) for words in (OFF, 'etcd/cluster --type=merge -p \'{"spec": {"force', ON)]
    assert order == sorted(order)
    assert OFF not in SavedMasters(7).guide()


@pytest.mark.parametrize("minor", [16, 20])
def test_the_guide_asks_for_a_kubeconfig_with_a_certificate(minor):
    assert "kubeconfig with a client certificate" in SavedMasters(minor).guide()


def test_the_other_masters_stop_every_static_pod_that_they_still_have(tmp_path):
    place, commands = next(block for block in SavedMasters(17).blocks() if "crictl" in block[1])
    manifests = tmp_path / "etc/kubernetes/manifests"
    manifests.mkdir(parents=True)
    for pod in ("kube-apiserver-pod", "kube-controller-manager-pod", "kube-scheduler-pod", "coredns"):
        (manifests / f"{pod}.yaml").touch()
    (tmp_path / "var/lib/etcd/member").mkdir(parents=True)
    rooted = commands.replace(" /etc/", f" {tmp_path}/etc/").replace(" /var/", f" {tmp_path}/var/")
    subprocess.run(["sh", "-c", f"crictl() {{ :; }}\n{rooted}"], check=True, cwd=tmp_path)
    left = [path.name for path in (*manifests.iterdir(), *(tmp_path / "var/lib/etcd").iterdir())]
    assert (place, left) == ("master-1", ["coredns.yaml"])


def test_keepalived_is_stopped_only_where_it_runs_and_is_started_again():
    cluster = SavedMasters(17)
    assert "keepalived" not in cluster.guide()
    cluster.files["/etc/kubernetes/manifests/keepalived.yaml"] = ""
    assert where(cluster, "keepalived.yaml") == ["master-1", "master-2"] * 2


def test_etcd_is_stopped_on_the_arbiter_too():
    cluster = SavedMasters(20, MASTERS[:2], mode="HighlyAvailableArbiter", arbiter="arbiter-0")
    assert where(cluster, "disable-etcd.sh") == ["master-0", "master-1", "arbiter-0"]
    assert (told(cluster), where(cluster, "cluster-restore.sh")) == ([], ["master-0"])
    assert "does not name" not in cluster.guide()


def test_a_member_that_the_inventory_lacks_is_named(tmp_path):
    cluster = SavedMasters(20, MASTERS[:2], mode="HighlyAvailableArbiter", arbiter="arbiter-0")
    assert "Its members are master-0, master-1, arbiter-0" in without_api(cluster, tmp_path, MASTERS[:2]).guide()


def test_one_listed_master_of_a_real_cluster_is_not_taken_for_a_single_node(tmp_path):
    with tarfile.open(real_cluster("healthy-4.9-metal"), "r|xz") as archive:
        listed = next(one for one in archive if one.name.endswith("/openshift-etcd/core/configmaps.yaml"))
        maps = yaml.load(archive.extractfile(listed), yaml.CSafeLoader)["items"]
    cluster = without_api(SavedMasters(9), tmp_path, MASTERS[:1])
    scripts = next(one["data"] for one in maps if one["metadata"]["name"] == "etcd-scripts")
    cluster.files |= {ETCD_ENV: scripts["etcd.env"], f"{BIN}/cluster-backup.sh": scripts["cluster-backup.sh"]}
    assert told(cluster) == [("backup-may-be-refused", "warning")]
    assert "does not name" in cluster.guide() and OFF in cluster.guide()


@pytest.mark.parametrize("api_down", [False, True])
@pytest.mark.parametrize("minor", [16, 20])
def test_a_single_node_has_no_quorum_guard_to_turn_off(tmp_path, minor, api_down):
    cluster = SavedMasters(minor, ["sno"], mode="SingleReplica")
    guide = (without_api(cluster, tmp_path, ["sno"]) if api_down else cluster).guide()
    assert "cluster-restore.sh" in guide and "unsupportedConfigOverrides" not in guide


@pytest.mark.parametrize("api_down", [False, True])
def test_two_nodes_with_fencing_keep_their_quorum_guard(tmp_path, api_down):
    cluster = SavedMasters(22, MASTERS[:2], mode="DualReplica")
    cluster.files |= {"/usr/sbin/pcs": "", f"{BIN}/cluster-restore.sh": "if ! pcs resource disable etcd; then\n"}
    cluster = without_api(cluster, tmp_path, MASTERS[:2]) if api_down else cluster
    assert (where(cluster, "cluster-restore.sh"), where(cluster, "unsupportedConfigOverrides")) == (["master-0"], [])


def test_a_script_that_does_not_know_pacemaker_is_not_run_under_it():
    cluster = SavedMasters(20, MASTERS[:2], mode="DualReplica")
    assert where(cluster, BIN) == [] and "Do not run that script" in cluster.guide()


def test_a_control_plane_that_is_not_ours_to_save_is_refused(monkeypatch):
    assert "management cluster" in backup_control_plane.why_not_applicable(SavedMasters(20, (), mode="External"))
    small = SavedMasters(20, ["edge"])
    small.kind = Platform(Flavour.MICROSHIFT)
    assert "microshift backup" in backup_control_plane.why_not_applicable(small)
    monkeypatch.setattr(backup_control_plane, "managed_service", lambda cluster: "ROSA")
    assert "ROSA" in backup_control_plane.why_not_applicable(SavedMasters(20))
