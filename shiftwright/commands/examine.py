"""Running a rule for `diagnose`: on saved objects, or on the cluster and its hosts. It saves what was read."""

import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from shiftwright.cluster.options import Options
from shiftwright.commands.interpreter import making_what_lasts
from shiftwright.commands.outcome import say
from shiftwright.diagnosis.hosts import SshToNodes
from shiftwright.inventory.model import TheInventory
from shiftwright.model.finding import BadInput, Problem
from shiftwright.model.platform import WhichPlatform
from shiftwright.model.snapshot import Snapshot

T = TypeVar("T")


async def examine(call: Namespace, options: Options, rule: Callable[[Snapshot], T]) -> T:
    check_destination(call, options)
    with making_what_lasts():
        return await _examine(call, options, rule)


async def _examine(call: Namespace, options: Options, rule: Callable[[Snapshot], T]) -> T:
    if call.dump:
        from shiftwright.cluster.saved.opening import evaluate_saved, open_saved, skipped_files

        cluster = open_saved(call.dump, options)
        call.remarks = skipped_files(cluster)
    else:
        cluster = Snapshot(datetime.now(UTC), live=True)

    def asking(cluster: Snapshot) -> T:
        if call.save:
            cluster.want(TheInventory(), SshToNodes(), WhichPlatform())
        return rule(cluster)

    try:
        result = evaluate_saved(asking, cluster, call.dump) if call.dump else await _live(options, asking, cluster)
    except BadInput:
        raise
    except Problem:
        save(cluster, call.save)
        raise
    save(cluster, call.save)
    return result


def check_destination(call: Namespace, options: Options) -> None:
    """Before the work, rather than after it."""
    if not (path := call.save):
        return
    inputs = [one for one in (call.dump, options.kubeconfig, options.inventory, options.ssh_config) if one]
    if not path.parent.is_dir():
        raise BadInput(str(path), f"The folder {path.parent} does not exist", "Make it, or name another for --save.")
    if path.exists() and (not path.is_file() or any(one.exists() and path.samefile(one) for one in inputs)):
        summary = f"{path} is {'one of the inputs' if path.is_file() else 'not a plain file'}"
        raise BadInput(str(path), summary, "Name a file for --save, such as snapshot.json.")


def save(cluster: Snapshot, path: Path | None) -> None:
    if path:
        from shiftwright.cluster.saved.snapshot_file import save_snapshot

        save_snapshot(cluster, path)
        say(f"Saved a redacted snapshot to {path}", sys.stderr)


async def _live(options: Options, rule: Callable[[Snapshot], T], cluster: Snapshot) -> T:
    from shiftwright.cluster.reader import Reader
    from shiftwright.cluster.session import Session
    from shiftwright.commands.terminal import terminal_answers

    async with Session(replace(options, read_only=True), terminal_answers()) as session:
        return await Reader(session, bounded=True).evaluate(rule, cluster)
