"""Backups of a real etcd in the guest, restored by the commands in their own RESTORE.md."""

import json
import os
import shlex
import stat
import tarfile
from pathlib import Path

import pytest

from shiftwright.cluster.options import Options
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.workflows.backup_control_plane.verified import verified_backup
from tests.lab.command import ids, shiftwright_json
from tests.workflows.backup.master import CLOUD_KEY, MASTER_CONFIG, V2, V3, back_up, follow_guide, install, stored_in

UNITS = ("etcd", "atomic-openshift-master")
OF_THE_HOST = ("etc/sysconfig/docker-storage", "etc/sysconfig/flanneld", "etc/dnsmasq.conf", "etc/docker")
LEFT_BEHIND = "find /var/tmp /var/lib/etcd /var/lib/origin -name 'shiftwright-backup-*'"


async def known_backup(guest):
    options = Options(inventory=guest.inventory("masters", "etcd"), ssh_config=guest.ssh_config, read_only=True)
    async with Session(options) as session:
        return await Reader(session).evaluate(verified_backup)


@pytest.mark.slow
async def test_a_v3_store_and_lost_certificates_come_back(guest, tmp_path):
    install(guest, stored_in("etcd3"))
    guest.start(*UNITS)
    guest.run(f"{V3} put /kubernetes.io/secrets/shop/db kept")
    guest.run(f"touch {' '.join(f'/{path}' for path in OF_THE_HOST)}")
    to = tmp_path / "back ups"

    code, answer = back_up(guest, to)
    assert (code, answer["status"], ids(answer, "warning")) == (0, "done", set()), answer["findings"]
    files = {str(path.relative_to(to)): stat.S_IMODE(path.stat().st_mode) for path in to.rglob("*") if path.is_file()}
    archive = "config-node1.example.com.tar.gz"
    names = ("RESTORE.md", "SHA256SUMS", "snapshot.db", archive, "inventory/node1.example.com.ops.ini")
    assert files == dict.fromkeys(names, 0o600)
    with tarfile.open(to / archive) as saved:
        assert {"etc/origin/master/ca.serial.txt", "etc/ansible/facts.d/openshift.fact"} <= set(saved.getnames())
        assert {*OF_THE_HOST, "root/shiftwright-packages.txt"} <= set(saved.getnames())
        assert CLOUD_KEY.encode() in saved.extractfile("etc/sysconfig/atomic-openshift-master").read()
    state = b"".join(path.read_bytes() for path in Path(os.environ["XDG_STATE_HOME"]).rglob("*") if path.is_file())
    assert CLOUD_KEY not in json.dumps(answer) + state.decode()
    assert guest.run(LEFT_BEHIND) == ""

    guest.run(f"{V3} put /kubernetes.io/secrets/shop/db later && rm -r /etc/origin/master /etc/etcd/peer.key")
    follow_guide(guest, to, skip=None)
    assert guest.run(f"{V3} get --print-value-only /kubernetes.io/secrets/shop/db") == "kept\n"
    assert (
        guest.run("systemctl is-active atomic-openshift-master; ls /var/tmp | grep -c restore- || true")
        == "active\n0\n"
    )

    assert (await known_backup(guest)).folder == to
    (to / "snapshot.db").write_bytes(b"")
    assert await known_backup(guest) is None


@pytest.mark.slow
async def test_a_v2_store_comes_back_and_vouches_for_no_other_cluster(guest, tmp_path):
    install(guest, {})
    guest.start(*UNITS)
    guest.run(f"{V2} set /kubernetes.io/namespaces/shop kept")
    guest.run(f"systemctl stop etcd; mv {MASTER_CONFIG} /root/")
    assert ids(back_up(guest, tmp_path / "b", "--plan")[1], "error") == {"backup-etcd-down", "backup-incomplete"}
    guest.run(f"mv /root/master-config.yaml {MASTER_CONFIG}")
    guest.start(*UNITS)
    code, answer = back_up(guest, tmp_path / "b", user="tty")
    assert (code, answer["status"]) == (0, "done"), answer["findings"]
    assert not (tmp_path / "b/snapshot.db").exists()

    guest.run(f"{V2} rm /kubernetes.io/namespaces/shop")
    follow_guide(guest, tmp_path / "b")
    assert guest.run(f"{V2} get /kubernetes.io/namespaces/shop") == "kept\n"
    assert "peerURLs=https://10.0.2.15:2380" in guest.run(f"{V2} member list")
    assert b"FORCE" not in guest.read("/etc/etcd/etcd.conf")

    assert await known_backup(guest)
    guest.write("/etc/origin/master/ca.crt", "that of a cluster built anew under the same names")
    assert await known_backup(guest) is None


@pytest.mark.slow
def test_embedded_etcd_is_copied_at_rest_and_the_master_is_started_again(guest, tmp_path):
    data = "/var/lib/origin/openshift.local.etcd"
    install(guest, {"etcdConfig": {"storageDirectory": data}})
    within = "[Service]\nEnvironmentFile=/etc/etcd/etcd.conf\n"
    within += f"ExecStart=\nExecStart=/usr/bin/env ETCD_DATA_DIR={data} etcd\n"
    guest.write("/etc/systemd/system/atomic-openshift-master.service.d/real.conf", within)
    guest.run("systemctl daemon-reload")
    guest.start("atomic-openshift-master")
    guest.run(f"{V2} set /kubernetes.io/namespaces/shop kept")

    guest.write("/usr/local/bin/cp", "#!/bin/sh\necho No space left on device >&2; exit 1\n", 0o755)
    code, answer = back_up(guest, tmp_path / "b", groups=("masters", "nodes"))
    assert (code, answer["status"], ids(answer, "warning")) == (1, "failed", {"backup-stops-api"})
    assert "No space left" in json.dumps(answer["findings"])
    assert guest.run(f"systemctl is-active atomic-openshift-master; {LEFT_BEHIND}; rm /usr/local/bin/cp") == "active\n"
    assert not (tmp_path / "b/RESTORE.md").exists()

    assert shiftwright_json("resume", answer["run"], "-F", guest.ssh_config)[1]["status"] == "done"
    guest.run(f"{V2} rm /kubernetes.io/namespaces/shop")
    follow_guide(guest, tmp_path / "b")
    assert guest.run(f"{V2} get /kubernetes.io/namespaces/shop") == "kept\n"


@pytest.mark.slow
def test_a_static_pod_that_is_not_found_is_no_backup(guest, tmp_path):
    install(guest, stored_in("etcd3"))
    guest.start("etcd")
    guest.write("/etc/origin/node/pods/etcd.yaml", "kind: Pod\n")
    guest.write("/usr/local/bin/master-exec", "#!/bin/sh\necho Component etcd is stopped or not running\n", 0o755)
    code, answer = back_up(guest, tmp_path / "b")
    assert (code, answer["status"], ids(answer, "error")) == (1, "failed", {"backup-damaged"})

    guest.write("/usr/local/bin/master-exec", '#!/bin/sh\nshift 2; exec "$@"\n', 0o755)
    guest.run(f"{V2} set /coreos.com/network/config kept")
    code, answer = back_up(guest, tmp_path / "b")
    assert (code, ids(answer, "warning")) == (0, {"backup-no-keys"})
    (guide,) = (tmp_path / "b").glob("backup-*/RESTORE.md")
    assert "mv /etc/origin/node/pods/etcd.yaml /etc/origin/node/pods-stopped/" in guide.read_text("utf-8")
    assert guide.with_name("etcd-v2.tar.gz").exists()

    wait = shlex.quote(next(line for line in guide.read_text("utf-8").splitlines() if line.startswith("until ")))
    assert guest.ssh(f"timeout 60 sh -c {wait}").returncode == 0
    guest.write("/usr/local/bin/master-exec", "#!/bin/sh\necho Component etcd is stopped or not running\n", 0o755)
    assert guest.ssh(f"timeout 3 sh -c {wait}").returncode == 124


@pytest.mark.slow
def test_diagnose_reads_the_members_size_and_alarms_of_a_real_etcd(guest):
    install(guest, {})
    guest.run("echo ETCD_QUOTA_BACKEND_BYTES=200000 >>/etc/etcd/etcd.conf")
    guest.start("etcd")
    way = ("diagnose", "hosts", "-i", guest.inventory("etcd"), "-F", guest.ssh_config)
    code, answer = shiftwright_json(*way)
    assert (code, [(one["id"], one["severity"]) for one in answer["findings"]]) == (0, [("etcd-members", "info")]), (
        answer
    )
    assert guest.ssh(f"head -c 300000 /dev/zero | tr '\\0' a | {V3} put large").returncode
    assert "etcd-no-space" in ids(shiftwright_json(*way)[1], "error")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "body", "restore"),
    [
        (
            "cluster-backup.sh",
            f"{V3} snapshot save $1/snapshot_2026-01-01_120000.db; tar -czf $1/static_kuberesources_1.tar.gz /etc/etcd",
            "cluster-restore.sh /var/tmp/restore-",
        ),
        ("etcd-snapshot-backup.sh", f"mkdir assets; {V3} snapshot save $1", "/snapshot.db"),
        (
            "etcd-snapshot-backup.sh",
            f"mkdir t; {V3} snapshot save t/snapshot.db; tar -czf $1/snapshot_db_kuberesources_1.tar.gz -C t .",
            "/snapshot_db_kuberesources_*.tar.gz",
        ),
    ],
    ids=["4.4", "4.1", "4.3.0"],
)
def test_openshift_4_uses_the_script_that_the_master_has(guest, tmp_path, script, body, restore):
    install(guest, {})
    guest.start("etcd")
    guest.run(f"rm {MASTER_CONFIG}; {V3} put /kubernetes.io/namespaces/shop kept")
    guest.write(f"/usr/local/bin/{script}", f"#!/bin/sh\n{body}\n", 0o755)
    code, answer = back_up(guest, tmp_path / "b", groups=("masters",))
    assert (code, answer["status"], ids(answer, "warning")) == (0, "done", set()), answer["findings"]
    assert restore in (tmp_path / "b/RESTORE.md").read_text("utf-8")
    assert guest.run(LEFT_BEHIND) == ""
