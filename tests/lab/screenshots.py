"""The pictures in the docs, taken from the practice cluster in tmux: `make screenshots`."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.lab.command import SHIFTWRIGHT
from tests.lab.tmux import Terminal


def take(folder):
    with Terminal([*SHIFTWRIGHT, "demo"], size=(140, 36)) as terminal:

        def save(name):
            terminal.settle()
            terminal.picture(folder / f"{name}.svg")

        terminal.wait_for(
            "Diagnose a DaemonSet", "findings: ", "pods · live", "hosts · live", without=["loading", "UNKNOWN"]
        )
        save("home")
        terminal.resize(100, 28)
        terminal.walk(("w", "Enter start"), ("Enter", "[Inputs]", "DESIRED 0"), ("Enter", "is ready"))
        save("checks")
        terminal.walk(("Enter", "[Plan]"))
        save("plan")
        terminal.walk(("Enter", "> No <"), ("y", "Done and verified", "1/1"))
        save("run")


@contextmanager
def default_settings():
    """The pictures are dark and in colour, whatever the settings of whoever takes them."""
    with TemporaryDirectory() as settings:
        os.environ.update(XDG_CONFIG_HOME=settings, COLORFGBG="15;0")
        for variable in ("NO_COLOR", "SHIFTWRIGHT_SETTINGS", "SHIFTWRIGHT_READ_ONLY"):
            os.environ.pop(variable, None)
        yield


if __name__ == "__main__":
    with default_settings():
        take(Path(sys.argv[1]))
