"""The doctor's checks of this machine: the settings, the terminal, and the folder for runs."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from shiftwright.cluster.api.login.kubeconfig_file import read_kubeconfigs
from shiftwright.cluster.session import Session
from shiftwright.cluster.settings import fits, is_read_only, patterns_for
from shiftwright.cluster.settings_file import Settings
from shiftwright.commands.terminal import has_terminal
from shiftwright.engine.journal.state_folder import state_folder
from shiftwright.model.finding import Finding, FindingId, Severity, declare
from shiftwright.text import size
from shiftwright.tui.terminal import speaks_utf8

SETTINGS_OK = declare("settings-ok", "The settings file can be used, or there is none. It says which entries apply.")
SETTINGS_UNUSED = declare(
    "settings-unused", "An entry of the settings file matches no context or server of the kubeconfig."
)
STATE_FULL = declare("state-full", "The state folder has less than 50 MiB free.")
STATE_OK = declare("state-ok", "The state folder can be written, and has enough free space.")
STATE_UNWRITABLE = declare("state-unwritable", "The state folder cannot be written, so runs cannot be recorded.")
TERMINAL_FOUND = declare("terminal-found", "The terminal's TERM and size.")
NO_TERMINAL = declare("no-terminal", "There is no terminal, so the app cannot start and no password can be typed.")
TERMINAL_DUMB = declare("terminal-dumb", "TERM is unset, or names a terminal that cannot move its cursor.")
TERMINAL_SMALL = declare("terminal-small", "The terminal is smaller than 80x23.")
TERMINAL_ASCII = declare("terminal-ascii", "The locale is not UTF-8, so the app draws with ASCII.")

_COLUMNS, _ROWS = 80, 23
_MIN_FREE_BYTES = 50 * 2**20


def settings(given: Settings, session: Session) -> Iterator[Finding]:
    if not given.exists:
        yield Finding(SETTINGS_OK, Severity.INFO, "settings", f"None; they would go in {given.path}")
        return
    target = session.target
    patterns = patterns_for(given, target)
    mode = "read-only" if is_read_only(given, target, session.options.inventory) else "writable"
    summary = f"{f'Context {target.context} is' if target else 'The hosts are'} {mode}"
    evidence = (f"Read from {given.path}", *(f'[contexts."{pattern}"] applies' for pattern in patterns))
    yield Finding(SETTINGS_OK, Severity.INFO, "settings", summary, evidence)
    if target is None:
        return
    config = read_kubeconfigs(filter(Path.is_file, target.files), required=False)
    servers = [cluster.server for cluster in config.clusters.values()] or [target.server]
    for pattern in given.contexts:
        if pattern not in patterns and not any(fits(pattern, [*config.contexts], server) for server in servers):
            summary = f'[contexts."{pattern}"] matches no context or server of this kubeconfig'
            fix = "Unless it is for another kubeconfig, compare it with: oc config get-contexts"
            yield Finding(SETTINGS_UNUSED, Severity.WARNING, "settings", summary, fix=fix)


def terminal() -> Iterator[Finding]:
    def warning(id: FindingId, summary: str, fix: str) -> Finding:
        return Finding(id, Severity.WARNING, "terminal", summary, fix=fix)

    if not has_terminal():
        fix = "The commands work without one. For the app, or to type a password, log in with: ssh -t"
        yield warning(NO_TERMINAL, "There is no terminal", fix)
        return
    name, (columns, rows) = os.environ.get("TERM", ""), os.get_terminal_size(sys.stderr.fileno())
    yield Finding(TERMINAL_FOUND, Severity.INFO, "terminal", f"{name or 'TERM unset'}, {columns}x{rows}")
    if name in ("", "dumb", "unknown"):
        summary = f"TERM is {name or 'not set'}, and the app needs a terminal that moves its cursor"
        yield warning(TERMINAL_DUMB, summary, "If yours does: export TERM=xterm-256color")
    if columns < _COLUMNS or rows < _ROWS:
        summary = f"The terminal is {columns}x{rows}, and the app is laid out for {_COLUMNS}x{_ROWS} or more"
        yield warning(TERMINAL_SMALL, summary, "Widen the window, or zoom the tmux pane (Ctrl-B z).")
    if not speaks_utf8():
        fix = "If the terminal shows UTF-8: export LANG=en_US.UTF-8"
        yield warning(TERMINAL_ASCII, "The locale is not UTF-8, so the app draws with ASCII", fix)


def state() -> Iterator[Finding]:
    folder = state_folder()
    nearest = next(one for one in (folder, *folder.parents) if os.path.lexists(one))
    fix = "Fix that, or point XDG_STATE_HOME at a writable folder with free space."
    if not (os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()):
        summary = f"Runs cannot be recorded, as {nearest} is not a folder that you may write to"
        yield Finding(STATE_UNWRITABLE, Severity.ERROR, "state", summary, fix=fix)
    elif (free := shutil.disk_usage(nearest).free) < _MIN_FREE_BYTES:
        yield Finding(STATE_FULL, Severity.WARNING, "state", f"Only {size(free)} is free in {nearest}", fix=fix)
    else:
        yield Finding(STATE_OK, Severity.INFO, "state", f"Runs are kept in {folder}")
