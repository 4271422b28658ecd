"""Fitting Textual to a bastion's terminal, which may not speak UTF-8."""

import codecs
import locale
import os
import re
import signal
import sys
import threading
import time
import unicodedata
from functools import cache, partial

from rich.cells import cell_len
from textual.drivers import linux_driver
from textual.drivers.linux_driver import LinuxDriver

_NEAREST = str.maketrans("─━│┃╭╮╰╯┌┐└┘…·•›▸▾→←↑↓×—–‘’“”", "-=||++++++++~-*>>v><^vx--''\"\"")
_TERMINAL_SECONDS = 1.0
_BEYOND_ASCII = re.compile("[^\x00-\x7f]")


def speaks_utf8() -> bool:
    """Whether the locale is UTF-8, by its name: Python treats the C locale as UTF-8, and sets LC_CTYPE to match."""
    coerced = sys.flags.utf8_mode and os.environ.get("LC_CTYPE") == "C.UTF-8"
    variables = ("LC_ALL", "LANG") if coerced else ("LC_ALL", "LC_CTYPE", "LANG")
    name = next(filter(None, map(os.environ.get, variables)), "C")
    is_named = "utf8" in name.lower().replace("-", "")
    return is_named or (not sys.flags.utf8_mode and locale.getencoding() == "UTF-8")


def ask_the_terminal_for_its_size() -> None:
    """Drop LINES and COLUMNS, which Textual prefers. Exported by an outer shell, they are wrong in a tmux pane."""
    for variable in ("LINES", "COLUMNS"):
        os.environ.pop(variable, None)


def accept_any_input() -> None:
    """Decode keys in the locale's encoding. Textual insists on UTF-8, and crashes at the first other byte."""
    native = codecs.lookup(locale.getencoding()).name
    decoder = partial(codecs.getincrementaldecoder("utf-8" if native == "ascii" else native), errors="ignore")
    vars(linux_driver)["getincrementaldecoder"] = lambda _: decoder


@cache
def end_with_the_terminal() -> None:
    """End the process once its terminal is gone, as a hangup would. Under `make` or `nohup` none arrives.

    Textual would go on reading the end of its input for ever. It cannot be asked to exit, since its event loop blocks
    as soon as nothing takes its output; so this is a thread, and sends a signal.
    """

    def wait(terminal: int) -> None:
        while os.isatty(terminal):
            time.sleep(_TERMINAL_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=wait, args=[sys.stdin.fileno()], name="terminal", daemon=True).start()


class WakingDriver(LinuxDriver):
    """Resumes properly after SIGSTOP, where Textual would start its threads twice and forget the terminal's modes."""

    def resume_application_mode(self) -> None:
        self._loop.call_soon_threadsafe(self._wake)  # not from within the signal's handler, which may interrupt a write

    def _wake(self) -> None:
        if not self._app.is_running:
            return
        if self._key_thread and self._key_thread.is_alive():
            self.suspend_application_mode()
        super().resume_application_mode()
        self._app.screen.refresh(layout=True)


class AsciiDriver(WakingDriver):
    """Every character is replaced on its way out, by as many cells of ASCII as it takes."""

    def write(self, data: str) -> None:
        super().write(_BEYOND_ASCII.sub(lambda found: _nearest(found[0]), data))


@cache
def _nearest(character: str) -> str:
    bare = unicodedata.normalize("NFKD", character.translate(_NEAREST)).encode("ascii", "ignore").decode()
    return bare if len(bare) == cell_len(character) else "?" * cell_len(character)
