"""A host's disk, clock and certificates."""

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
