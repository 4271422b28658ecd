"""One start of ansible-playbook, which outlives its runner. Files beside its log tell any later runner how it went."""

import fcntl
import os
import subprocess
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from shiftwright.cluster.ansible.environment import ansible_environment
from shiftwright.cluster.atomic_write import write_state_file
from shiftwright.cluster.gate import Gate, LocalRequest
from shiftwright.cluster.state_files import is_there, open_private, open_to_read, remove

# The shell waits where the runner may not live to. Its number is that of the process group.
# It opens no file by name: its standard error starts as the pid file, and its standard input is the status file.
_WATCH = 'echo $$ >&2; exec 2>&1; trap : HUP INT TERM; "$@" </dev/null; echo $? >&0'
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
        """Start ansible-playbook.

        `log` is this attempt's, open for appending. Its lock lasts while any of Ansible's processes has it open.
        """
        gate.permit(LocalRequest("change", f"running {argv[-1]}"))
        fcntl.flock(log, fcntl.LOCK_EX)
        remove(self._beside("status"))
        remove(self._beside("pid"))
        with open_private(self._beside("status")) as status, open_private(self._beside("pid")) as pid:
            child = subprocess.Popen(
                ["/bin/sh", "-c", _WATCH, str(self.log), *argv],
                stdin=status,
                stdout=log,
                stderr=pid,
                cwd=folder,
                env=ansible_environment() | _PLAIN_OUTPUT | dict(settings),
                start_new_session=True,
            )
        threading.Thread(target=child.wait, daemon=True).start()

    @property
    def status(self) -> int | None:
        """Ansible's exit status. None while it runs, and for ever if it was killed together with its watcher."""
        return self._number("status")

    @property
    def process_group(self) -> int | None:
        """The process group to kill.

        None unless the process of that number is this attempt's watcher, since anyone may have written it.
        """
        number = self._number("pid")
        try:
            words = Path(f"/proc/{number}/cmdline").read_bytes().split(b"\0")
        except OSError:
            return None
        is_watcher = words[:2] == [b"/bin/sh", b"-c"] and words[3:4] == [os.fsencode(self.log)]
        return number if is_watcher else None

    @property
    def is_running(self) -> bool:
        try:
            with open_to_read(self.log) as log:
                fcntl.flock(log, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return self.status is None
        except OSError:
            pass
        return False

    @property
    def is_closed(self) -> bool:
        """Whether the operator has been told that it failed, or has asked for another."""
        return is_there(self._beside("closed"))

    def close(self) -> None:
        open_private(self._beside("closed")).close()

    def rewrite_log(self, content: bytes) -> None:
        write_state_file(self.log, content)

    def _number(self, kind: str) -> int | None:
        try:
            with open_to_read(self._beside(kind)) as file:
                return int(file.read(20))
        except (OSError, ValueError):
            return None

    def _beside(self, kind: str) -> Path:
        return self.log.with_name(f"{self.log.name}.{kind}")
