"""Where runs are kept, and which of them have a runner. The monitor asks often, so this imports nothing heavy."""

import fcntl
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO


def state_folder() -> Path:
    given = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (given if given.is_absolute() else Path.home() / ".local/state") / "shiftwright"


def _shared_with_group() -> bool:
    """A team says so as Unix has it: with a state folder that is setgid and writable by its group."""
    marks = stat.S_ISGID | stat.S_IWGRP
    nearest = next((folder for folder in (state_folder(), state_folder().parent) if folder.is_dir()), None)
    return nearest is not None and nearest.stat().st_mode & marks == marks


def make_private(folder: Path) -> None:
    """Make a folder of the state, for its owner alone or for the group that shares the state."""
    if folder.is_dir():
        return
    if folder == state_folder():
        folder.parent.mkdir(parents=True, exist_ok=True)
    else:
        make_private(folder.parent)
    shared = _shared_with_group()
    with suppress(FileExistsError):
        folder.mkdir(0o700)
        if shared:
            folder.chmod(0o2770)


def open_private(path: Path) -> BinaryIO:
    """Open for appending, with mode 0600, or 0660 in a shared state folder."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
    if _shared_with_group() and os.fstat(descriptor).st_uid == os.geteuid():
        os.fchmod(descriptor, 0o660)
    return os.fdopen(descriptor, "ab", buffering=0)


def try_flock(file: BinaryIO, mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def has_runner(folder: Path) -> bool:
    try:
        with (folder / "runner").open("rb") as claim:
            return not try_flock(claim, fcntl.LOCK_SH)
    except OSError:
        return False


def runs_in_progress() -> list[str]:
    try:
        return sorted(folder.name for folder in (state_folder() / "runs").iterdir() if has_runner(folder))
    except OSError:
        return []


def has_ended_here(run: str) -> bool:
    """Whether this state folder has a run of that name, with no runner. The name may be anyone's text."""
    try:
        return any(one.name == run and not has_runner(one) for one in (state_folder() / "runs").iterdir())
    except OSError:
        return False
