"""The real `oc`, for commands as shiftwright prints them."""

import asyncio
import importlib
import os
import pkgutil
import re
import subprocess
from pathlib import Path

from shiftwright.engine import changes
from shiftwright.engine.change import Change
from shiftwright.engine.changes.api import Create
from tests.lab.parts import part

_CALLS_OC = re.compile(r"^(?:[^#\n]*[;|&(] *| *)oc ", re.MULTILINE)


def calls_oc(command):
    return bool(_CALLS_OC.search(command or ""))


def shell(command, kubeconfig, stdin=""):
    """Run it as an operator who pastes it would. It has to succeed."""
    path = f"{Path(part('oc', 'oc')).parent}:/usr/bin:/bin"
    env = {"PATH": path, "HOME": os.environ["HOME"], "KUBECONFIG": str(kubeconfig)}
    done = subprocess.run(
        ["sh", "-ec", command], input=stdin, env=env, cwd=env["HOME"], capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


def kinds_of_change():
    listed = pkgutil.walk_packages(changes.__path__, f"{changes.__name__}.")
    return {
        kind
        for module in (importlib.import_module(entry.name) for entry in listed)
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, Change) and kind.__module__ == module.__name__
    }


def write_with_oc(monkeypatch, kubeconfig):
    """Make each change that prints an `oc` command run that, and not its own requests.

    The runner still reads each change back and waits for the step's conditions. Returns the list of commands run.
    """
    ran = []

    def instead_of(apply):
        async def printed(change, run, before):
            if not calls_oc(command := change.preview(before).command):
                return await apply(change, run, before)
            ran.append(command)
            return await asyncio.to_thread(shell, command, kubeconfig)

        return printed

    # oc writes under its own field manager, so a run would take those objects for someone else's.
    monkeypatch.setattr(Create, "is_by", lambda *_: True)
    monkeypatch.setattr("shiftwright.engine.changes.api.is_edited", lambda _: False)
    for kind in kinds_of_change():
        if "apply" in vars(kind):
            monkeypatch.setattr(kind, "apply", instead_of(kind.apply))
    return ran
