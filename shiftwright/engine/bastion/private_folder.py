"""A folder on the bastion that holds a cluster's secrets: for its owner alone, with a list of checksums."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import IO, Annotated, cast

from pydantic import AfterValidator

from shiftwright.cluster.atomic_write import atomic_write
from shiftwright.cluster.session import Session
from shiftwright.cluster.sources import Lookup
from shiftwright.cluster.state_files import NotPlain, folder_at, is_state, open_to_read
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import BASTION_FILE

SUMS = "SHA256SUMS"
_ELSEWHERE = "Name another folder with to=."


def _absolute(path: Path) -> Path:
    if not str(path).isprintable():
        raise ValueError("a folder's name cannot hold control characters")
    try:
        return path.expanduser().absolute()
    except RuntimeError:
        raise ValueError(f"there is no home folder {path.parts[0]}") from None


Folder = Annotated[Path, AfterValidator(_absolute)]
"""An input. It is made absolute, since the run may go on in another process."""


@dataclass(frozen=True)
class FolderSpace:
    is_empty: bool  # or not there yet
    free: int
    obstacle: Finding | None


@dataclass(frozen=True)
class FolderSpaceAt(Lookup[FolderSpace]):
    folder: Path

    async def look_up(self, session: Session) -> FolderSpace:
        nearest = next(one for one in (self.folder, *self.folder.parents) if os.path.lexists(one))
        if not os.access(f"{nearest}/.", os.R_OK | os.W_OK):
            summary = f"{nearest} is not a folder that you may write to"
            return FolderSpace(False, 0, Finding(BASTION_FILE, Severity.ERROR, str(nearest), summary, fix=_ELSEWHERE))
        with failing_as(nearest, "read"):
            return FolderSpace(
                nearest != self.folder or not any(nearest.iterdir()), shutil.disk_usage(nearest).free, None
            )

    def __str__(self) -> str:
        return str(self.folder)


@contextmanager
def failing_as(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        summary = f"{path} cannot be {verb}: {error.strerror}"
        fix = "Remove the cause on the bastion, such as a full disk, and try again."
        fix = "Find out who put it there, then remove it." if isinstance(error, NotPlain) else fix
        raise Problem(Finding(BASTION_FILE, Severity.ERROR, str(path), summary, fix=fix)) from error


def make_folder(folder: Path) -> None:
    """Make a folder with mode 0700. One that exists keeps its mode."""
    with failing_as(folder, "made"):
        if not is_state(folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            return
        with suppress(FileExistsError), folder_at(folder.parent, make=True) as above:
            os.mkdir(folder.name, 0o700, dir_fd=above)


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """Open a new file that has mode 0600 from its first byte, and gets its name only once it is whole."""
    make_folder(path.parent)
    with failing_as(path, "written"), atomic_write(path) as file:
        if os.fstat(file.fileno()).st_mode & 0o077:
            summary = f"The file system of {path.parent} does not keep files from other users"
            raise Problem(Finding(BASTION_FILE, Severity.ERROR, str(path), summary, fix=_ELSEWHERE))
        yield file


def write_file(path: Path, content: bytes) -> None:
    with new_file(path) as file:
        file.write(content)


def digest_of(path: Path) -> str:
    with failing_as(path, "read"), open_to_read(path) as file:
        return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()


def write_sums(folder: Path, sums: dict[str, str]) -> None:
    """Write SHA256SUMS, as `sha256sum -c` reads it."""
    write_file(folder / SUMS, "".join(f"{digest}  {name}\n" for name, digest in sorted(sums.items())).encode())


def verify_folder(folder: Path) -> list[str]:
    """What differs from the list of checksums, or is open to other users."""
    try:
        with failing_as(folder / SUMS, "read"), open_to_read(folder / SUMS) as sums:
            rows = [line.partition("  ") for line in sums.read().decode("utf-8", "replace").splitlines()]
            problems = [f"{name} has changed" for digest, _, name in rows if digest_of(folder / name) != digest]
            modes = {name: stat.S_IMODE((folder / name).stat().st_mode) for _, _, name in rows}
    except Problem as problem:
        return [problem.finding.summary]
    problems += [f"{name} has mode {mode:04o}" for name, mode in modes.items() if mode & 0o077]
    return problems if rows else [f"{SUMS} is empty"]
