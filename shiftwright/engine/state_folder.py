"""Where runs are kept, and which of them have a runner. The monitor asks often, so this imports nothing heavy."""

import fcntl
import os
from pathlib import Path
from typing import BinaryIO


def state_folder() -> Path:
    given = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (given if given.is_absolute() else Path.home() / ".local/state") / "shiftwright"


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
