"""Where runs are kept, and which of them have a runner. The monitor asks often, so this imports nothing heavy."""

import fcntl
from pathlib import Path
from typing import BinaryIO

from shiftwright.cluster.state_files import names_in, open_private, open_to_read, state_folder

__all__ = ["has_ended_here", "has_runner", "open_private", "runs_in_progress", "state_folder", "try_flock"]


def try_flock(file: BinaryIO, mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def has_runner(folder: Path) -> bool:
    try:
        with open_to_read(folder / "runner") as runner_lock:
            return not try_flock(runner_lock, fcntl.LOCK_SH)
    except OSError:
        return False


def runs_in_progress() -> list[str]:
    return [name for name in _runs() if has_runner(state_folder() / "runs" / name)]


def has_ended_here(run: str) -> bool:
    """Whether this state folder has a run of that name, with no runner. The name may be anyone's text."""
    return run in _runs() and not has_runner(state_folder() / "runs" / run)


def _runs() -> list[str]:
    try:
        return names_in(state_folder() / "runs")
    except OSError:
        return []
