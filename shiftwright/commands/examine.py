"""Running a rule for `diagnose`: on saved objects, or on the cluster and its hosts."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from shiftwright.cluster.options import Options
from shiftwright.diagnosis.finding import BadInput
from shiftwright.diagnosis.snapshot import Snapshot

T = TypeVar("T")


async def examine(call: Namespace, options: Options, rule: Callable[[Snapshot], T]) -> T:
    if call.dump:
        from shiftwright.cluster.dumps import load_dump

        saved = load_dump(call.dump)
        try:
            return rule(saved)
        except (TypeError, KeyError, AttributeError, ValueError) as error:
            summary = f"The objects in {call.dump} are not as an API server writes them"
            fix = "Save them again with `oc get -o yaml`, and leave the file unedited."
            raise BadInput(str(call.dump), summary, fix, [f"{type(error).__name__}: {error}"]) from error

    from shiftwright.cluster.reader import Reader
    from shiftwright.cluster.session import Session
    from shiftwright.commands.terminal import terminal_answers

    async with Session(replace(options, read_only=True), terminal_answers()) as session:
        return await Reader(session).evaluate(rule)
