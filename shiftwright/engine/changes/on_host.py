"""What the changes on a host have in common: the guard against the wrong cluster, and the SSH login."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from shiftwright.cluster.answers import NeedsAnswer
from shiftwright.cluster.ssh.lookups import HowToReach, LogIn
from shiftwright.diagnosis.hosts import inventory_fits_cluster
from shiftwright.engine.change import StepContext
from shiftwright.engine.value import Json
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.redaction import redact, redact_text
from shiftwright.model.snapshot import Snapshot, Unread

INVENTORY_UNCONFIRMED = declare(
    "inventory-unconfirmed", "The Nodes cannot be read, so nothing confirms that the inventory belongs to this cluster."
)


def ssh_state_of(cluster: Snapshot, host: str) -> Json:
    """The part of a change's state from which its `ssh` command is printed."""
    command = cluster.read(HowToReach(host))
    return {"ssh": [redact_text(word) for word in command.words], "is_root": command.is_root}


def ssh_command(state: Json, argv: Sequence[str], *, root: bool, terminal: bool = False) -> str:
    """The `ssh` command to print. ssh hands its words to the host's shell, so they are quoted twice."""
    remote = [*(["sudo"] if root and not state["is_root"] else []), *redact(argv)]
    words = remote if all(shlex.quote(word) == word for word in remote) else [shlex.join(remote)]
    program, *options = state["ssh"]
    return shlex.join([program, *(["-t"] if terminal else []), *options, *words])


def host_checks(cluster: Snapshot, host: str, *, root: bool) -> Iterator[Finding]:
    if isinstance(login := cluster.attempt(cluster.read, LogIn(host, root)), Unread):
        yield login.finding
    if not cluster.read(HowToReach(host)).has_api:
        return
    try:
        yield from inventory_fits_cluster(cluster)
    except Unread as unread:  # with the API down is just when hosts have to be repaired
        summary = "The cluster's Nodes cannot be read, so nothing confirms that the inventory is this cluster's"
        fix = "Check the host names in the plan."
        yield Finding(INVENTORY_UNCONFIRMED, Severity.WARNING, "inventory", summary, (unread.finding.summary,), fix)


async def log_in(run: StepContext, host: str, *, root: bool) -> None:
    """Log in to the host.

    A failure up to here is an error rather than an unknown, since the change has certainly not been made.
    """
    try:
        await run.session.hosts.connect(host, root=root)
    except NeedsAnswer:
        raise
    except Problem as problem:
        raise Problem(replace(problem.finding, severity=Severity.ERROR)) from None
