"""`shiftwright monitor --status-line`: whatever is known when time is up.

A thread does everything that could hang, from imports and the kubeconfig on. The main thread only keeps the time.
"""

import gc
import os
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Coroutine
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from shiftwright.cluster.options import Options
from shiftwright.commands.dispatch import crash
from shiftwright.commands.outcome import Outcome, emit
from shiftwright.commands.status_text import Status
from shiftwright.model.finding import BAD_INPUT, Finding, Problem

if TYPE_CHECKING:
    from shiftwright.cluster.session import Session

_READING_SECONDS, _CLOSING_SECONDS = 1.5, 0.15  # from the start of the process, which has 2 in all


def print_and_exit(call: Namespace, options: Options) -> NoReturn:
    gc.disable()  # in so short a process, collecting only costs time
    status, deadline = Status(), time.monotonic() - _seconds_since_start() + _READING_SECONDS
    status.expect("pod")
    reader = threading.Thread(target=read, args=(status, options, call.namespace, deadline), daemon=True)
    reader.start()
    reader.join(deadline + _CLOSING_SECONDS - time.monotonic())
    known = status.copy()
    findings, line = known.findings, str(known)
    code = 2 if not known.counts and any(finding.id == BAD_INPUT for finding in findings) else None
    # An orderly exit would wait for any thread that hangs in a name lookup.
    os._exit(emit(Outcome(findings, {"line": line}, before=line, told=findings, code=code), as_json=call.json))


def read(status: Status, options: Options, namespace: str | None, deadline: float) -> None:
    """Fill in the status until the deadline, by time.monotonic()."""
    import asyncio

    from shiftwright.cluster.session import Session

    async def within_time() -> None:
        async with Session(options) as session:
            reads = [asyncio.create_task(begin()) for begin in _reads(status, session, namespace)]
            await asyncio.wait(reads, timeout=deadline - time.monotonic())
            for unfinished in reads:
                unfinished.cancel()  # which ends a credential plugin or a ProxyCommand that hangs
            await asyncio.wait(reads)

    try:
        asyncio.run(within_time())
    except Exception as error:
        status.unread["pod", ""] = _finding_of(error)


def _seconds_since_start() -> float:
    """The time spent on a core or waiting for one. The process's age would include a shell's work before exec."""
    try:
        return sum(map(int, Path("/proc/self/schedstat").read_bytes().split()[:2])) / 1e9 or time.process_time()
    except (OSError, ValueError):
        return time.process_time()


def _reads(
    status: Status, session: "Session", namespace: str | None
) -> list[Callable[[], Coroutine[None, None, None]]]:
    from shiftwright.cluster import status_counts
    from shiftwright.diagnosis.hosts import hosts_of

    hosts = hosts_of(session.inventory) if session.inventory and not (namespace and session.target) else []
    counters = {("unit", host.name): partial(status_counts.units, session, host) for host in hosts}
    if session.target or not hosts:
        kube = session.kube
        status.place = f"{namespace}@{kube.target.cluster}" if namespace else kube.target.cluster
        whole = {
            ("node", ""): partial(status_counts.nodes, kube),
            ("operator", ""): partial(status_counts.operators, kube),
        }
        counters = {("pod", ""): partial(status_counts.pods, kube, namespace)} | ({} if namespace else whole) | counters
    elif session.options.inventory:
        status.place = session.options.inventory.name

    async def count(noun: str, host: str) -> None:
        try:
            status.note(noun, host, *await counters[noun, host]())
        except Exception as error:
            status.unread[noun, host] = _finding_of(error)

    for noun, host in counters:
        status.expect(noun, host)
    if ("pod", "") not in counters:
        status.unread.pop(("pod", ""), None)
    return [*(partial(count, *what) for what in counters), partial(_read_lock, status, session)]


async def _read_lock(status: Status, session: "Session") -> None:
    from shiftwright.cluster.status_counts import rows_at
    from shiftwright.engine.journal.state_folder import has_ended_here
    from shiftwright.engine.lock import lock_address
    from shiftwright.engine.lock_row import LOCKS

    with suppress(Problem):  # the line never says that there is no run
        for lock in await rows_at(session.kube, lock_address(session.options), LOCKS):
            if lock.is_alive(datetime.now(UTC)) and not has_ended_here(lock.run):
                status.lock = lock.workflow, lock.holder.partition("@")[0]


def _finding_of(error: Exception) -> Finding:
    return error.finding if isinstance(error, Problem) else crash(error)
