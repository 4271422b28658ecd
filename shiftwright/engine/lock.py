"""One run at a time on a cluster.

The lock is a ConfigMap, since OpenShift 3 has no Lease: create it to take it, compare and swap to take it over.
"""

import asyncio
import getpass
import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from shiftwright.cluster.api.failures import Conflict, NotFound, Unreachable
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.engine import retry
from shiftwright.model.address import Access, Address, Obj
from shiftwright.model.finding import Finding, Problem, Ref, Severity, declare
from shiftwright.model.objects import dig, moment
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote, span

LOCK_LOST = declare("lock-lost", "Someone took over or removed the cluster lock during the run.")
LOCKED = declare(
    "locked", "Another run holds the lock, or the run belongs to another operator. `--take-over` waives it."
)
NO_LOCK = declare(
    "no-lock",
    "The cluster lock cannot be taken: the API is down, or a permission or its namespace is missing. `--no-lock` "
    "waives it.",
)
LOCK_LEFT = declare("lock-left", "A run could not free the cluster lock.")

_HEARTBEAT_SECONDS = 20
SILENT_SECONDS = 3 * _HEARTBEAT_SECONDS  # after this long without a heartbeat, the runner has probably died


def lock_address(options: Options) -> Address:
    return Address("configmaps", options.lock_namespace or "kube-system", "shiftwright-lock")


def operator_name() -> str:
    """The operator as USER@HOST. Under sudo it is the person, not root."""
    try:
        user = os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        user = f"uid {os.getuid()}"
    return f"{user}@{socket.gethostname()}"


def lock_is_free(cluster: Snapshot, at: Address, inherits_from: str | None) -> Iterator[Finding]:
    """Check that the lock can be taken. The lock that the run `inherits_from` left behind is not in the way."""
    permissions = [Access("create", at.collection), Access("update", at), Access("delete", at)]
    cluster.want(at, *permissions)
    try:
        if (lock := cluster.get(at)) and not _is_ours(lock, inherits_from):
            yield _held(at, lock, cluster.local_now)
        elif denied := [access for access in permissions if not cluster.read(access)]:
            yield _unavailable(at, f"You may not {denied[0]}")
    except Unread as unread:
        yield _unavailable(at, unread.finding.summary)


class ClusterLock:
    def __init__(self, session: Session, run: str, workflow: str) -> None:
        self._kube = session.kube
        self._at = lock_address(session.options)
        self._run = run
        self._data = {"holder": operator_name(), "run": run, "workflow": workflow, "pid": str(os.getpid())}
        self._turn = asyncio.Lock()
        self.is_held = False
        self.may_be_held = False  # also when the answer to taking it was lost

    async def take(self, *, inherits_from: str | None, take_over: bool) -> None:
        """Take the lock.

        Raises a Problem with the id LOCKED or NO_LOCK. The caller has made sure that no runner of ours lives.
        """
        try:
            try:
                other_lock = await self._take(inherits_from, take_over)
            except Unreachable:
                if not self.may_be_held:
                    raise
                other_lock = await retry.with_retries(lambda: self._take(inherits_from, False), retry.OUTAGE_SECONDS)
        except Problem as problem:
            raise Problem(_unavailable(self._at, problem.finding.summary)) from problem
        if other_lock:
            raise Problem(_held(self._at, other_lock, datetime.now(UTC)))
        self.is_held = self.may_be_held = True

    async def confirm(self) -> None:
        """Raises unless the lock is still this run's."""
        await self._own()

    async def keep_alive(self) -> None:
        """Renew the heartbeat until cancelled. A lost lock is noticed by `confirm`, before the next write."""
        while True:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            with suppress(Problem):
                async with self._turn:
                    await self._kube.replace(self._at, self._manifest(await self._own()))

    async def release(self) -> list[Finding]:
        """Free the lock if it names this run, whichever of its runners took it."""
        try:
            async with self._turn:
                await retry.with_retries(self._delete, retry.RELEASE_SECONDS)
        except Problem as problem:
            summary = f"The cluster lock could not be freed: {problem.finding.summary}"
            fix = f"Resuming or undoing this run frees it: shiftwright resume {self._run}"
            return [Finding(LOCK_LEFT, Severity.WARNING, str(self._at), summary, fix=fix)]
        return []

    async def _take(self, inherits_from: str | None, take_over: bool) -> Obj | None:
        """Try to take the lock. Returns the lock if another run keeps it."""
        while True:
            found = next(iter(await self._kube.read(self._at)), None)
            if found and not (take_over or _is_ours(found, self._run) or _is_ours(found, inherits_from)):
                return found
            try:
                await (self._kube.replace if found else self._kube.create)(self._at, self._manifest(found))
            except Conflict:
                take_over = False  # another racer won: the operator did not agree to take it from them
            except Unreachable:
                self.may_be_held = True
                raise
            else:
                return None

    async def _delete(self) -> None:
        # A heartbeat whose answer was lost may land between the read and the deletion.
        for passing in ((NotFound, Conflict), (NotFound,)):
            if not (found := await self._kube.read(self._at)) or not _is_ours(found[0], self._run):
                return
            metadata = found[0]["metadata"]
            with suppress(*passing):
                await self._kube.delete(self._at, uid=metadata["uid"], resource_version=metadata["resourceVersion"])
                return

    async def _own(self) -> Obj:
        found = await self._kube.read(self._at)
        if found and all(dig(found[0], "data", key) == value for key, value in self._data.items()):
            return found[0]
        how = f"{dig(found[0], 'data', 'holder')} has taken over" if found else "Someone has removed"
        fix = "Agree with them who goes on. Nothing was written after the lock was lost."
        raise Problem(Finding(LOCK_LOST, Severity.ERROR, str(self._at), f"{how} the cluster lock", fix=fix))

    def _manifest(self, replacing: Obj | None = None) -> Obj:
        metadata = {"name": self._at.name, "namespace": self._at.namespace}
        if replacing:
            metadata["resourceVersion"] = replacing["metadata"]["resourceVersion"]
        data = self._data | {"heartbeat": datetime.now(UTC).isoformat(timespec="seconds")}
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def _is_ours(lock: Obj, run: str | None) -> bool:
    return run is not None and dig(lock, "data", "run") == run and dig(lock, "data", "holder") == operator_name()


def _held(at: Address, lock: Obj, now: datetime) -> Finding:
    holder, run, workflow = (dig(lock, "data", key, default="?") for key in ("holder", "run", "workflow"))
    beat = moment(dig(lock, "data", "heartbeat"))
    silent = (now - beat).total_seconds() if beat else None
    evidence = "It shows no heartbeat." if silent is None else f"Its last heartbeat was {span(silent)} ago."
    if silent is None or silent > SILENT_SECONDS:
        evidence += " Its runner has probably died."
    resume = f"shiftwright resume {quote(run)}"
    fix = f"Wait for that run, or have them resume or undo it ({resume}). To take the lock from it: --take-over"
    about = Ref.of("ConfigMap", lock)
    summary = f"{holder} holds the cluster lock, for run {run} ({workflow})"
    return Finding(LOCKED, Severity.ERROR, str(at), summary, (evidence,), fix, waivable=True, about=about)


def _unavailable(at: Address, why: str) -> Finding:
    fix = "Make sure that nobody else is changing the cluster, then go on without the lock: --no-lock"
    return Finding(NO_LOCK, Severity.ERROR, str(at), "The cluster lock cannot be taken", (why,), fix, waivable=True)
