"""A whole program on a pseudo-terminal, seen from outside: its screen, its memory and its CPU time."""

import fcntl
import os
import re
import select
import signal
import subprocess
import termios
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyte

COLUMNS, ROWS = 160, 48


def family(pid):
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def peak_mb(pid):
    """The kernel's high-water marks of resident memory, summed over a process and its children."""
    kilobytes = 0
    with suppress(psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):
        for member in family(pid):
            mark = re.search(rb"VmHWM:\s*(\d+)", Path(f"/proc/{member.pid}/status").read_bytes())
            kilobytes += int(mark[1]) if mark else 0
    return kilobytes * 1024 / 1e6


class Program:
    """Use it as a context manager. Times are seconds since the program was started."""

    def __init__(self, command, env=None):
        self.command = list(map(str, command))
        self.env = os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"} | (env or {})
        self.bytes_written = 0
        self._cells = pyte.Screen(COLUMNS, ROWS)
        self._parser = pyte.ByteStream(self._cells)
        self._lines = [""] * ROWS
        self._last_output = 0.0

    def __enter__(self):
        self._terminal, its_side = os.openpty()
        termios.tcsetwinsize(its_side, (ROWS, COLUMNS))
        self._began = time.monotonic()
        self._process = subprocess.Popen(
            self.command,
            env=self.env,
            stdin=its_side,
            stdout=its_side,
            stderr=its_side,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(its_side)
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._terminal)

    @property
    def now(self):
        return time.monotonic() - self._began

    @property
    def screen(self):
        while self._cells.dirty:
            row = self._cells.buffer[y := self._cells.dirty.pop()]
            self._lines[y] = "".join([row[x].data for x in range(COLUMNS)])
        return "\n".join(self._lines)

    @property
    def cursor_rows(self):
        """The lines that have a background of their own at their middle."""
        middles = (self._cells.buffer[y][COLUMNS // 2] for y in range(ROWS))
        return [y for y, cell in enumerate(middles) if cell.reverse or cell.bg != "default"]

    @property
    def peak_mb(self):
        return peak_mb(self._process.pid)

    @property
    def cpu_seconds(self):
        return sum(sum(member.cpu_times()[:4]) for member in family(self._process.pid))

    def press(self, text):
        os.write(self._terminal, text.encode())

    def until(self, shown, seconds):
        """When the output came that made the screen match a regular expression, or made a function true."""
        holds = shown if callable(shown) else lambda: re.search(shown, self.screen)
        deadline = self.now + seconds
        while not holds():
            if "itself failed" in self.screen or not self._read(deadline):
                raise TimeoutError(f"{self.command[0]} never showed {shown}:\n{self.screen}")
        return self._last_output

    def watch(self, seconds):
        deadline = self.now + seconds
        while self._read(deadline):
            pass

    def cpu_percent(self, seconds):
        """Of one core, over the coming seconds."""
        before, began = self.cpu_seconds, self.now
        self.watch(seconds)
        return 100 * (self.cpu_seconds - before) / (self.now - began)

    def _read(self, deadline):
        """Takes all that is there before parsing any, so that the parser's time is not put down to the program."""
        output, patience = b"", deadline - self.now
        while patience > 0 and len(output) < 2**20 and select.select([self._terminal], [], [], patience)[0]:
            try:
                output += os.read(self._terminal, 2**16)
            except OSError:
                self._parser.feed(output)
                raise RuntimeError(f"{self.command[0]} has ended:\n{self.screen}") from None
            self._last_output, patience = self.now, 0.001
        self.bytes_written += len(output)
        self._parser.feed(output)
        return bool(output)
