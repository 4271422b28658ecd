"""`shiftwright demo`: the unchanged app on a practice cluster, or that cluster alone."""

import os
import shlex
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from shiftwright.cluster.options import Options
from shiftwright.commands.outcome import Outcome, say
from shiftwright.demo.practice import Practice, practising
from shiftwright.diagnosis.finding import BadInput
from shiftwright.engine.history import read_history
from shiftwright.engine.journal import Journal

BANNER = "PRACTICE: nothing here is real, and all of it is forgotten when you leave"
ENDINGS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
_PATIENCE = 15  # seconds


class _Ended(BaseException):
    """A signal, as an exception that lets everything be put away."""


def main(call: Namespace, options: Options) -> Outcome:
    for ending in ENDINGS:
        signal.signal(ending, _end)
    try:
        return _serve(call.serve, call.openshift) if call.serve else _practise(call, options)
    except _Ended:
        return Outcome()


def _end(*_: object) -> None:
    for ending in ENDINGS:
        signal.signal(ending, signal.SIG_IGN)
    raise _Ended


def _serve(folder: Path, release: int) -> Outcome:
    ready = folder / "ready"
    with ExitStack() as stack:
        try:
            ready.unlink(missing_ok=True)
            practice = stack.enter_context(practising(folder, release))
            stack.callback(ready.unlink, missing_ok=True)
            ready.touch()
        except OSError as error:
            summary = f"Cannot serve the practice cluster from {folder}: {error.strerror}"
            raise BadInput(str(folder), summary, "Name a folder that you may write to.") from error
        files = shlex.join(Options(practice.kubeconfig, None, practice.inventory, practice.ssh_config).arguments())
        say(f"Serving a practice OpenShift {release} cluster until Ctrl-C. Try:\n  shiftwright {files}", sys.stderr)
        while True:
            time.sleep(1)


def _practise(call: Namespace, options: Options) -> Outcome:
    from shiftwright.commands import app

    with (
        TemporaryDirectory(prefix="shiftwright-practice-") as folder,
        practising(Path(folder), call.openshift) as practice,
        _apart_from_real_work(practice),
    ):
        # OpenShift 4 has no inventory: its hosts are its Nodes, also those that the practice adds.
        inventory = practice.inventory if call.openshift == 3 else None
        given = Options(practice.kubeconfig, None, inventory, practice.ssh_config, True, options.read_only)
        return app.main(call, given, banner=BANNER)


@contextmanager
def _apart_from_real_work(practice: Practice) -> Iterator[None]:
    """Runners inherit this environment. It is never put back, as the process ends with the practice."""
    os.environ.pop("SSH_AUTH_SOCK", None)
    os.environ["XDG_STATE_HOME"] = str(practice.folder / "state")
    os.environ["KUBECONFIG"] = str(practice.kubeconfig)
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1"
    try:
        yield
    finally:
        _stop_runners()


def _stop_runners() -> None:
    journals = [Journal(state.run) for state in read_history().runs if state.status == "running"]
    for journal in journals:
        journal.ask_to_stop()
    deadline = time.monotonic() + _PATIENCE
    while any(journal.is_running for journal in journals) and time.monotonic() < deadline:
        time.sleep(0.1)
