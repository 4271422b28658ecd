"""A host's disk, clock and health endpoints."""

import time
from urllib.parse import urlsplit

from shiftwright.demo.hosts.host import Host
from shiftwright.demo.hosts.reply import Reply

# As `stat -f` tells it: id, block size, blocks, free blocks, inodes, free inodes.
DISK = "fd00 4096 31457280 24117248 62914560 62702113"
CONNECTION_REFUSED = 7


def vitals(host: Host, folders: list[str]) -> Reply:
    disks = "".join(f"disk {DISK} {folder}\n" for folder in folders)
    return Reply(f"{disks}uptime {time.time() - host.journal.booted:.2f}\nclock {time.time():.0f}\n")


def health(host: Host, url: str) -> Reply:
    """As curl prints it when told to add the status code."""
    address = urlsplit(url)
    if not any(address.netloc.endswith(f":{unit.port}") and unit.state == "active" for unit in host.units.values()):
        return Reply("\n000", f"curl: (7) Failed connect to {address.netloc}; Connection refused\n", CONNECTION_REFUSED)
    return Reply('{"health": "true"}\n200' if address.path == "/health" else "ok\n200")
