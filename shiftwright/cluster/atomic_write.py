"""Writing a file on the bastion so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

from shiftwright.cluster.state_files import folder_at, is_state, share_with_group


@contextmanager
def atomic_write(path: Path, mode: int = 0o600) -> Iterator[BinaryIO]:
    """A new hidden file, which is synced and renamed to `path` when the block ends, or removed if the block raises.

    It has `mode`, less the umask, from its first byte. A link at `path` is replaced, not followed.
    In the state folder no link on the way is followed, and the rename is synced too.
    """
    with folder_at(path.parent) if is_state(path.parent) else nullcontext() as folder:
        target = path if folder is None else Path(path.name)
        draft = target.parent / f".saving-{os.urandom(8).hex()}"
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, target, src_dir_fd=folder, dst_dir_fd=folder)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft, dir_fd=folder)
            raise
        if folder is not None:
            os.fsync(folder)


def write_state_file(path: Path, content: bytes) -> None:
    """Write a file with mode 0600, or 0660 in a state folder that a group shares."""
    with atomic_write(path) as file:
        share_with_group(file.fileno())
        file.write(content)
