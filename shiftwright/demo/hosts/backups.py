"""What a backup finds on a host, and the files that it makes there."""

import hashlib
import io
import tarfile

from shiftwright.demo.hosts.host import Host
from shiftwright.demo.hosts.reply import Reply

ROOM = "4096 24117248"  # block size and free blocks
BOLT_MAGIC = b"\xed\xda\x0c\xed"
ETCD_PORT = 2379


def measure(host: Host, paths: list[str]) -> Reply:
    sizes = {path: sum(len(content) // 1024 + 4 for content in _under(host, path).values()) for path in paths}
    return Reply("".join(f"{size} {ROOM} {path}\n" for path, size in sizes.items() if size) + "end\n")


def make(host: Host, stage: str, patterns: list[str]) -> Reply:
    etcd_is_down = any(unit.port == ETCD_PORT and unit.state != "active" for unit in host.units.values())
    if etcd_is_down and any(pattern.endswith(".db") for pattern in patterns):
        return Reply(stderr="Error: context deadline exceeded\n", status=1)
    for pattern in patterns:
        content = _snapshot() if pattern.endswith(".db") else _archive(_under(host, "/etc"))
        host.files[f"{stage}/{pattern.replace('*', 'practice')}"] = content
    return Reply()


def listing(host: Host, stage: str) -> Reply:
    rows = (
        f"{len(content)} {hashlib.sha256(content).hexdigest()}  {path.removeprefix(f'{stage}/')}\n"
        for path, content in _under(host, stage).items()
    )
    return Reply("".join(rows))


def remove(host: Host, stage: str) -> Reply:
    for path in _under(host, stage):
        del host.files[path]
    return Reply()


def _under(host: Host, top: str) -> dict[str, bytes]:
    return {path: content for path, content in host.files.items() if f"{path}/".startswith(f"{top}/")}


def _snapshot() -> bytes:
    """It has the outside of a snapshot, and restores nothing."""
    page = (bytes(16) + BOLT_MAGIC + b"/kubernetes.io/practice").ljust(4096, b"\0")
    return page + hashlib.sha256(page).digest()


def _archive(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(path.removeprefix("/"))
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()
