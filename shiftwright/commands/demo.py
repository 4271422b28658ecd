"""`shiftwright demo`: the unchanged app on a practice cluster, or that cluster alone."""

import os
import shlex
import signal
import sys
import time
from argparse import Namespace
from contextlib import ExitStack, suppress
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory

from shiftwright.cluster.options import Options
from shiftwright.cluster.settings import chosen_theme
from shiftwright.cluster.settings_file import ELSEWHERE, VERSION
from shiftwright.commands import app
from shiftwright.commands.outcome import Outcome, say, table
from shiftwright.demo.incidents import incidents
from shiftwright.demo.practice import Practice, practising
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.history import read_history
from shiftwright.model.finding import BadInput

BANNER = "PRACTICE: nothing here is real, and all of it is forgotten when you leave"
_ENDINGS = (signal.SIGTERM, signal.SIGHUP)
_WAIT_SECONDS = 15  # seconds


def main(call: Namespace, options: Options) -> Outcome:
    if call.incident == "list":
        return _list(call.openshift)
    release = _release(call.incident, call.openshift)
    return _serve(call.serve, release, call.incident) if call.serve else _practise(call, release, options.read_only)


def _list(release: int | None) -> Outcome:
    listed = [one for one in incidents().values() if release in (None, one.release)]
    rows = [{"name": one.name, "openshift": one.release, "page": one.page} for one in listed]
    text = table(("INCIDENT", "OPENSHIFT", "PAGE"), ((one.name, str(one.release), one.page) for one in listed))
    return Outcome(data={"incidents": rows}, before=text, after="Start one with: shiftwright demo --incident NAME")


def _release(name: str | None, asked: int | None) -> int:
    if name is None:
        return asked or 4
    if not (incident := incidents().get(name)):
        near = "".join(f"Did you mean {one}? " for one in get_close_matches(name, incidents(), 1))
        raise BadInput(
            "--incident", f"There is no incident {name!r}", f"{near}List them with: shiftwright demo --incident list"
        )
    if asked not in (None, incident.release):
        summary = f"The incident {name} is staged on OpenShift {incident.release}, not on {asked}"
        raise BadInput("--openshift", summary, "Leave out --openshift.")
    return incident.release


def _serve(folder: Path, release: int, incident: str | None) -> Outcome:
    for ending in _ENDINGS:
        if signal.getsignal(ending) is not signal.SIG_IGN:  # as under nohup
            signal.signal(ending, signal.default_int_handler)
    ready = folder / "ready"
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        try:
            ready.unlink(missing_ok=True)
            practice = stack.enter_context(practising(folder, release, incident=incident))
            files = shlex.join(_leading_to(practice).arguments())
            say(f"Serving a practice OpenShift {release} cluster until Ctrl-C. Try:\n  shiftwright {files}", sys.stderr)
            if incident:
                say(f"The page: {incidents()[incident].page}", sys.stderr)
            stack.callback(ready.unlink, missing_ok=True)
            ready.touch()
        except OSError as error:
            summary = f"Cannot serve the practice cluster from {folder}: {error.strerror}"
            raise BadInput(str(folder), summary, "Name a folder that you may write to.") from error
        while True:
            time.sleep(1)
    return Outcome()


def _practise(call: Namespace, release: int, read_only: bool) -> Outcome:
    with ExitStack() as stack:
        _close_before_dying(stack)
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="shiftwright-practice-")))
        practice = stack.enter_context(practising(folder, release, incident=call.incident))
        _keep_apart_from_real_work(practice)
        stack.callback(_stop_runners)
        options = replace(_leading_to(practice), read_only=read_only)
        if release == 4:  # its hosts are its Nodes, also those that the practice adds
            options = replace(options, inventory=None, ssh_nodes=True)
        banner = f"PRACTICE: {incidents()[call.incident].page}" if call.incident else BANNER
        # What the app says on leaving is about runs that go on, and here none does.
        return replace(app.main(call, options, banner=banner), after="")


def _leading_to(practice: Practice) -> Options:
    return Options(kubeconfig=practice.kubeconfig, inventory=practice.inventory, ssh_config=practice.ssh_config)


def _close_before_dying(stack: ExitStack) -> None:
    """Clean up when a signal ends the process.

    An app that outlives its terminal hangs, so the signal still kills, only a moment later.
    """

    def close_and_die(number: int, _: object) -> None:
        for ending in _ENDINGS:
            signal.signal(ending, signal.SIG_IGN)
        try:
            stack.close()
        finally:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    for ending in _ENDINGS:
        signal.signal(ending, close_and_die)


def _keep_apart_from_real_work(practice: Practice) -> None:
    """Point the environment at the practice cluster.

    Runners inherit this environment. It is never put back, as the process ends with the practice.
    """
    os.environ.pop("SSH_AUTH_SOCK", None)
    os.environ["XDG_STATE_HOME"] = str(practice.folder / "state")
    theme, settings = chosen_theme(), practice.folder / "settings.toml"
    settings.write_text(f"version = {VERSION}\n" + (f'theme = "{theme}"\n' if theme else ""), "utf-8")
    os.environ[ELSEWHERE] = str(settings)
    os.environ["KUBECONFIG"] = str(practice.kubeconfig)
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1"


def _stop_runners() -> None:
    journals = [Journal(state.run) for state in read_history().runs if state.status == "running"]
    for journal in journals:
        journal.ask_to_stop()
    deadline = time.monotonic() + _WAIT_SECONDS
    while any(journal.is_running for journal in journals) and time.monotonic() < deadline:
        time.sleep(0.1)
