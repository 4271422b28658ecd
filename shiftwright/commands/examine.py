"""Running a rule for `diagnose`: on saved objects, or on the cluster and its hosts."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from shiftwright.cluster.options import Options
from shiftwright.diagnosis.snapshot import Snapshot

T = TypeVar("T")


async def examine(call: Namespace, options: Options, rule: Callable[[Snapshot], T]) -> T:
    if call.dump:
        from shiftwright.cluster.dumps import load_dump

        return rule(load_dump(call.dump))

    from shiftwright.cluster.reader import Reader
    from shiftwright.cluster.session import Session
    from shiftwright.commands.terminal import terminal_answers

    async with Session(replace(options, read_only=True), terminal_answers()) as session:
        return await Reader(session).evaluate(rule)
