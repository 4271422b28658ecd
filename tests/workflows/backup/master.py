"""The guest as a master with a real etcd, set up as the installer would."""

import re
import subprocess
from pathlib import Path

import trustme
import yaml

from tests.lab.command import shiftwright_json
from tests.lab.parts import part

ADDRESS = "10.0.2.15"
PROGRAMS = "/var/cache/lab-etcd"  # outlives the guest's reset, as copying them takes a while
V3 = (
    "ETCDCTL_API=3 etcdctl --cacert /etc/etcd/ca.crt --cert /etc/etcd/peer.crt --key /etc/etcd/peer.key "
    f"--endpoints https://{ADDRESS}:2379 --command-timeout 60s --dial-timeout 60s"
)
V2 = (
    "ETCDCTL_API=2 etcdctl --ca-file /etc/etcd/ca.crt --cert-file /etc/etcd/peer.crt --key-file /etc/etcd/peer.key "
    f"--endpoints https://{ADDRESS}:2379 --timeout 60s --total-timeout 60s"
)
ETCD_CONF = f"""\
ETCD_NAME=node1.example.com
ETCD_DATA_DIR=/var/lib/etcd/
ETCD_LISTEN_PEER_URLS=https://{ADDRESS}:2380
ETCD_LISTEN_CLIENT_URLS=https://{ADDRESS}:2379
ETCD_INITIAL_ADVERTISE_PEER_URLS=https://{ADDRESS}:2380
ETCD_INITIAL_CLUSTER=node1.example.com=https://{ADDRESS}:2380
ETCD_ADVERTISE_CLIENT_URLS="https://{ADDRESS}:2379"
ETCD_TRUSTED_CA_FILE=/etc/etcd/ca.crt
ETCD_CLIENT_CERT_AUTH=true
ETCD_CERT_FILE=/etc/etcd/peer.crt
ETCD_KEY_FILE=/etc/etcd/peer.key
ETCD_PEER_TRUSTED_CA_FILE=/etc/etcd/ca.crt
ETCD_PEER_CERT_FILE=/etc/etcd/peer.crt
ETCD_PEER_KEY_FILE=/etc/etcd/peer.key
ETCD_ENABLE_V2=true
"""
REAL_ETCD = "[Service]\nUser=plain\nExecStart=\nExecStart=/usr/bin/etcd\nTimeoutStartSec=300\n"
MASTER_CONFIG = "/etc/origin/master/master-config.yaml"
CLOUD_KEY = "c2VjcmV0LW9mLXRoZS1jbG91ZA"


def install(guest, config):
    """Everything but starting it."""
    for program in ("etcd", "etcdctl"):
        if guest.ssh(f"test -x {PROGRAMS}/{program}").returncode:
            guest.write(f"{PROGRAMS}/{program}", Path(part(program)), 0o755)
    authority = trustme.CA()
    peer = authority.issue_cert(ADDRESS)
    files = {
        "/etc/etcd/etcd.conf": ETCD_CONF,
        "/etc/etcd/ca.crt": authority.cert_pem.bytes(),
        "/etc/etcd/peer.crt": peer.cert_chain_pems[0].bytes(),
        "/etc/etcd/peer.key": peer.private_key_pem.bytes(),
        "/etc/systemd/system/etcd.service.d/real.conf": REAL_ETCD,
        "/etc/origin/master/ca.crt": authority.cert_pem.bytes(),
        "/etc/origin/master/ca.serial.txt": "0C\n",
        "/etc/ansible/facts.d/openshift.fact": '{"master": {"ha": false}}',
        MASTER_CONFIG: yaml.safe_dump({"kind": "MasterConfig", **config}),
    }
    for path, content in files.items():
        guest.write(path, content)
    guest.run(
        f"ln -sf {PROGRAMS}/* /usr/bin/ && chown plain /var/lib/etcd && systemctl daemon-reload && "
        f"echo AWS_SECRET_ACCESS_KEY={CLOUD_KEY} >>/etc/sysconfig/atomic-openshift-master"
    )


def stored_in(backend):
    return {"kubernetesMasterConfig": {"apiServerArguments": {"storage-backend": [backend]}}}


def back_up(guest, to, *more, groups=("masters", "etcd", "nodes"), user="ops"):
    way = ("-i", guest.inventory(*groups, user=user), "-F", guest.ssh_config)
    return shiftwright_json("run", "backup-control-plane", "--set", f"to={to}", *way, *(more or ["--yes"]))


def follow_guide(guest, folder, skip="Only "):
    """Run every block of RESTORE.md where it says, but for the sections whose heading starts with `skip`."""
    for section in (folder / "RESTORE.md").read_text("utf-8").split("\n## ")[1:]:
        if skip and section.partition(" ")[2].startswith(skip):
            continue
        for place, commands in re.findall(r"^On (.*):\n\n```sh\n((?s:.*?))\n```", section, re.MULTILINE):
            if place == "the bastion":
                path = f"{Path(part('ssh')).parent}:/usr/bin:/bin"
                subprocess.run(["sh", "-c", commands], check=True, env={"PATH": path}, stdin=subprocess.DEVNULL)
            else:
                assert place == f"{guest.name}, as root"
                guest.run(commands)
