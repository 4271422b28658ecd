"""One start of ansible-playbook, which outlives its runner. Files beside its log tell any later runner how it went."""

import fcntl
import subprocess
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from shiftwright.cluster.ansible_environment import ansible_environment
from shiftwright.cluster.gate import Gate, LocalRequest

# The shell waits where the runner may not live to. Its number is that of the process group.
_WATCH = 'echo $$ >"$0.pid"; trap : HUP INT TERM; "$@"; echo $? >"$0.part" && mv "$0.part" "$0.status"'
# Progress is read from the stock output, whatever ansible.cfg prefers.
_PLAIN_OUTPUT = {
    "ANSIBLE_STDOUT_CALLBACK": "default",
    "ANSIBLE_CALLBACK_RESULT_FORMAT": "json",
    "ANSIBLE_DISPLAY_OK_HOSTS": "true",
    "ANSIBLE_NOCOLOR": "true",
    "ANSIBLE_FORCE_COLOR": "false",
    "ANSIBLE_NOCOWS": "true",
    "ANSIBLE_RETRY_FILES_ENABLED": "false",
    "ANSIBLE_INVENTORY_UNPARSED_FAILED": "true",
    "PYTHONUNBUFFERED": "1",
}


@dataclass(frozen=True)
class Attempt:
    log: Path

    def start(self, gate: Gate, argv: Sequence[str], folder: Path, settings: Mapping[str, str], log: BinaryIO) -> None:
        """`log` is this attempt's, open for appending. Its lock lasts while any of Ansible's processes has it open."""
        gate.permit(LocalRequest("change", f"running {argv[-1]}"))
        fcntl.flock(log, fcntl.LOCK_EX)
        child = subprocess.Popen(
            ["/bin/sh", "-c", _WATCH, str(self.log), *argv],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=folder,
            env=ansible_environment() | _PLAIN_OUTPUT | dict(settings),
            start_new_session=True,
        )
        threading.Thread(target=child.wait, daemon=True).start()

    @property
    def status(self) -> int | None:
        """None while it runs, and for ever if it was killed together with its watcher."""
        return self._number("status")

    @property
    def process_group(self) -> int | None:
        return self._number("pid")

    @property
    def is_running(self) -> bool:
        try:
            with self.log.open("rb") as log:
                fcntl.flock(log, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return self.status is None
        except OSError:
            pass
        return False

    @property
    def is_closed(self) -> bool:
        """Whether the operator has been told that it failed, or has asked for another."""
        return self._beside("closed").exists()

    def close(self) -> None:
        self._beside("closed").touch(0o600)

    def rewrite_log(self, content: bytes) -> None:
        draft = self._beside("new")
        draft.touch(0o600)
        draft.write_bytes(content)
        draft.chmod(self.log.stat().st_mode)
        draft.replace(self.log)

    def _number(self, kind: str) -> int | None:
        try:
            return int(self._beside(kind).read_bytes())
        except (OSError, ValueError):
            return None

    def _beside(self, kind: str) -> Path:
        return self.log.with_name(f"{self.log.name}.{kind}")
