"""A ProxyCommand behind a socket. Left to asyncssh, its standard error counts as part of the connection."""

import os
import signal
import socket
import subprocess
from contextlib import suppress
from tempfile import TemporaryFile

from shiftwright.cluster.ssh.failures import last_lines

_COMPLAINT_BYTES = 2**16


class ProxyCommand:
    def __init__(self, command: str) -> None:
        self._complaints = TemporaryFile()  # noqa: SIM115 - it lasts as long as the connection
        self.socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", f"exec {command}"],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=self._complaints,
                start_new_session=True,  # Ctrl-C is for the run to handle
            )
        self.stderr_tail: list[str] = []

    def end(self) -> None:
        """Kill the command and whatever it has started."""
        if self._complaints.closed:
            return
        with suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        with self._complaints as complaints:
            complaints.seek(max(0, complaints.seek(0, os.SEEK_END) - _COMPLAINT_BYTES))
            self.stderr_tail = last_lines(complaints.read())
