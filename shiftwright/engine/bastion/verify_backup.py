"""Telling whether a file of a backup is what it should be, with no etcd on the bastion."""

import gzip
import hashlib
import struct
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO

from shiftwright.engine.ids import BACKUP_DAMAGED
from shiftwright.model.finding import Finding, Severity, declare

BACKUP_NO_KEYS = declare("backup-no-keys", "The etcd snapshot is intact, but holds no key that looks like a cluster's.")

_BLOCK = 2**20
_BOLT_MAGIC = struct.pack("<I", 0xED0CDAED), struct.pack(">I", 0xED0CDAED)  # at byte 16, in the host's byte order
_KEY_PREFIXES = (b"/kubernetes.io/", b"/openshift.io/", b"/registry/")


def verify_file(path: Path, holds: Sequence[str]) -> Iterator[Finding]:
    """Check that a snapshot or an archive is intact. Each pattern in `holds` has to match a file in the archive."""
    if path.suffix == ".db":
        with path.open("rb") as file:
            yield from _snapshot(path.name, file, path.stat().st_size)
        return
    try:
        yield from _archive(path, holds)
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        yield _damaged(path.name, f"cannot be unpacked: {error}")


def _snapshot(name: str, file: IO[bytes], size: int) -> Iterator[Finding]:
    """Check an etcd snapshot.

    etcd sends the database in whole pages, and then its SHA-256 (clientv3/snapshot, hasChecksum).
    """
    left, digest, head, has_keys, tail = size - 32, hashlib.sha256(), b"", False, b""
    while left > 0 and (block := file.read(min(_BLOCK, left))):
        left -= len(block)
        digest.update(block)
        head = head or block[:20]
        has_keys = has_keys or any(prefix in tail + block for prefix in _KEY_PREFIXES)
        tail = block[-16:]
    if head[16:] not in _BOLT_MAGIC:
        yield _damaged(name, "is not an etcd snapshot")
    elif file.read(32) != digest.digest():
        yield _damaged(name, "does not match the checksum that etcd put at its end")
    elif not has_keys:
        summary = f"{name} is an intact snapshot, but no key in it looks like a cluster's"
        fix = "Check that this etcd is the cluster's, and storage-backend in master-config.yaml."
        yield Finding(BACKUP_NO_KEYS, Severity.WARNING, name, summary, fix=fix)


def _archive(path: Path, holds: Sequence[str]) -> Iterator[Finding]:
    names = []
    with gzip.open(path) as unzipped:
        with tarfile.open(fileobj=unzipped, mode="r|") as archive:
            for member in archive:
                names += [member.name.removeprefix("./")] if member.size or member.issym() or member.islnk() else []
                # 4.3.0 and 4.3.1 put the snapshot inside the archive.
                if fnmatchcase(Path(member.name).name, "snapshot*.db") and (inner := archive.extractfile(member)):
                    yield from _snapshot(f"{member.name} in {path.name}", inner, member.size)
        while unzipped.read(_BLOCK):  # gzip compares its checksum only at the end
            pass
    for pattern in holds or ("*",):
        if not any(fnmatchcase(name, pattern) for name in names):
            yield _damaged(path.name, f"holds no {pattern}" if holds else "is empty")


def _damaged(name: str, problem_found: str) -> Finding:
    fix = "Look for a full or failing disk on the host, then resume the run, which makes the file again."
    return Finding(BACKUP_DAMAGED, Severity.ERROR, name, f"{name} {problem_found}", fix=fix)
