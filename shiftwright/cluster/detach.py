"""Starting another shiftwright process that outlives this one and its terminal."""

import subprocess
import sys
import threading
from contextlib import suppress
from typing import BinaryIO

from shiftwright.cluster.gate import Gate, LocalRequest


def detach(gate: Gate, arguments: list[str], *, stdin: bytes, log: BinaryIO, inherit: int) -> None:
    """Start the process.

    `stdin` may hold secrets: it goes over a pipe. `inherit` is a file descriptor that the child keeps.
    """
    gate.permit(LocalRequest("change", "starting a run"))
    # -P keeps a folder called shiftwright in the working directory from being imported instead.
    command = [sys.executable, "-P", "-m", "shiftwright", *arguments]
    child = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=log, stderr=log, pass_fds=[inherit], start_new_session=True
    )
    assert child.stdin
    with suppress(BrokenPipeError), child.stdin:
        child.stdin.write(stdin)
    threading.Thread(target=child.wait, daemon=True).start()
