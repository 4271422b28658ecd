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

from shiftwright.cluster.failures import Conflict, NotFound
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.address import Access, Address, Obj
from shiftwright.diagnosis.finding import Finding, Problem, Severity
from shiftwright.diagnosis.objects import dig, moment
from shiftwright.diagnosis.snapshot import Snapshot, Unread
from shiftwright.text import span

LOCK = Address("configmaps", "kube-system", "shiftwright-lock")
LOCKED = "locked"  # waiving it is --take-over
NO_LOCK = "no-lock"  # waiving it is --no-lock
_HEARTBEAT_SECONDS = 20
SILENT_SECONDS = 3 * _HEARTBEAT_SECONDS  # after this long without a heartbeat, the runner has probably died


def operator_name() -> str:
    """Who is at work, as colleagues know them: through sudo, the person rather than root."""
    try:
        user = os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        user = f"uid {os.getuid()}"
    return f"{user}@{socket.gethostname()}"


def lock_is_free(cluster: Snapshot, heir_of: str | None) -> Iterator[Finding]:
    """The check before a run. The lock that the run `heir_of` left behind is not in the way."""
    rights = [Access("create", LOCK.collection), Access("update", LOCK), Access("delete", LOCK)]
    cluster.want(LOCK, *rights)
    try:
        if (lock := cluster.get(LOCK)) and not _is_ours(lock, heir_of):
            yield _held(lock, cluster.now)
        elif denied := [access for access in rights if not cluster.read(access)]:
            yield _unavailable(f"You may not {denied[0]}")
    except Unread as unread:
        yield _unavailable(unread.finding.summary)


class ClusterLock:
    def __init__(self, session: Session, run: str, workflow: str) -> None:
        self._kube = session.kube
        self._run = run
        self._data = {"holder": operator_name(), "run": run, "workflow": workflow, "pid": str(os.getpid())}
        self._turn = asyncio.Lock()

    async def take(self, *, heir_of: str | None, take_over: bool) -> None:
        """Raises a Problem with the id LOCKED or NO_LOCK. The caller has made sure that no runner of ours lives."""
        while True:
            try:
                if not (found := await self._kube.read(LOCK)):
                    await self._kube.create(LOCK, self._manifest())
                    return
                if not (take_over or _is_ours(found[0], self._run) or _is_ours(found[0], heir_of)):
                    break
                await self._kube.replace(LOCK, self._manifest(found[0]))
                return
            except Conflict:
                take_over = False  # another racer won: the operator did not agree to take it from them
            except Problem as problem:
                raise Problem(_unavailable(problem.finding.summary)) from problem
        raise Problem(_held(found[0], datetime.now(UTC)))

    async def confirm(self) -> None:
        """Raises unless the lock is still this run's."""
        await self._own()

    async def keep_alive(self) -> None:
        """Renew the heartbeat until cancelled. A lost lock is noticed by `confirm`, before the next write."""
        while True:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            with suppress(Problem):
                async with self._turn:
                    await self._kube.replace(LOCK, self._manifest(await self._own()))

    async def release(self) -> list[Finding]:
        try:
            async with self._turn:
                metadata = (await self._own())["metadata"]
                await self._kube.delete(LOCK, uid=metadata["uid"], resource_version=metadata["resourceVersion"])
        except (NotFound, Conflict):
            pass
        except Problem as problem:
            if problem.finding.id != "lock-lost":
                summary = f"The cluster lock could not be freed: {problem.finding.summary}"
                fix = "Resuming or undoing this run takes it again; another run needs --take-over."
                return [Finding("lock-left", Severity.WARNING, str(LOCK), summary, fix=fix)]
        return []

    async def _own(self) -> Obj:
        found = await self._kube.read(LOCK)
        if found and all(dig(found[0], "data", key) == value for key, value in self._data.items()):
            return found[0]
        how = f"{dig(found[0], 'data', 'holder')} has taken over" if found else "Someone has removed"
        fix = "Agree with them who goes on. Nothing was written after the lock was lost."
        raise Problem(Finding("lock-lost", Severity.ERROR, str(LOCK), f"{how} the cluster lock", fix=fix))

    def _manifest(self, replacing: Obj | None = None) -> Obj:
        metadata = {"name": LOCK.name, "namespace": LOCK.namespace}
        if replacing:
            metadata["resourceVersion"] = replacing["metadata"]["resourceVersion"]
        data = self._data | {"heartbeat": datetime.now(UTC).isoformat(timespec="seconds")}
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def _is_ours(lock: Obj, run: str | None) -> bool:
    return run is not None and dig(lock, "data", "run") == run and dig(lock, "data", "holder") == operator_name()


def _held(lock: Obj, now: datetime) -> Finding:
    holder, run, workflow = (dig(lock, "data", key, default="?") for key in ("holder", "run", "workflow"))
    beat = moment(dig(lock, "data", "heartbeat"))
    silent = (now - beat).total_seconds() if beat else None
    evidence = "It shows no heartbeat." if silent is None else f"Its last heartbeat was {span(silent)} ago."
    if silent is None or silent > SILENT_SECONDS:
        evidence += " Its runner has probably died."
    fix = f"Wait for that run, or have them resume or undo it (shiftwright resume {run}). To push it aside: --take-over"
    summary = f"{holder} holds the cluster lock, for run {run} ({workflow})"
    return Finding(LOCKED, Severity.ERROR, str(LOCK), summary, (evidence,), fix, waivable=True)


def _unavailable(why: str) -> Finding:
    fix = "Make sure that nobody else is changing the cluster, then go on without the lock: --no-lock"
    return Finding(NO_LOCK, Severity.ERROR, str(LOCK), "The cluster lock cannot be taken", (why,), fix, waivable=True)
