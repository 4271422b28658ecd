"""A host's disk, clock, certificates, processes and etcd."""

import json
import time

from shiftwright.demo.hosts.host import Host
from shiftwright.demo.hosts.reply import Reply

# As `stat -f` tells it: id, block size, blocks, free blocks, inodes, free inodes.
DISK = "fd00 4096 31457280 24117248 62914560 62702113"


def vitals(host: Host, folders: list[str]) -> Reply:
    disks = "".join(f"disk {DISK} {folder}\n" for folder in folders)
    return Reply(f"{disks}uptime {time.time() - host.journal.booted:.2f}\nclock {time.time():.0f}\n")


def certificates(host: Host, folders: list[str]) -> Reply:
    paths = [path for path in host.files if path.endswith(".crt") and path.rpartition("/")[0] in folders]
    return Reply("".join(f"\nfile {path}\n{host.files[path].decode('utf-8', 'replace')}" for path in paths))


def processes(host: Host, pids: list[str]) -> Reply:
    running = (unit for unit in host.units.values() if unit.state == "active" and str(unit.pid) in pids)
    return Reply("".join(f"\1{unit.pid} S\2{chr(0).join(unit.argv)}\0\2PATH=/usr/bin\0" for unit in running) + "\1end")


def etcd_state(host: Host) -> Reply:
    """As etcdctl prints a member's status and the list of members."""
    members = {"members": [{"name": host.name, "peerURLs": [f"https://{host.address}:2380"]}]}
    return Reply(f"{json.dumps([{'Status': {'dbSize': 96 * 2**20}}])}\n{json.dumps(members)}\nend\n")
