"""`shiftwright`: the app."""

import asyncio
import sys
from argparse import Namespace

from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.commands.dispatch import crash
from shiftwright.commands.outcome import Outcome
from shiftwright.commands.terminal import has_terminal
from shiftwright.diagnosis.finding import BadInput


def main(call: Namespace, options: Options, banner: str | None = None) -> Outcome:
    """`banner` stays under the header of every screen."""
    if not has_terminal():
        fix = "Start it in a terminal (over SSH: ssh -t). For scripts there are commands: shiftwright --help"
        raise BadInput("shiftwright", "The app needs a terminal, and standard input or standard error is not one", fix)
    return asyncio.run(_run(options, call.ascii, banner))


async def _run(options: Options, ascii_only: bool, banner: str | None) -> Outcome:
    from shiftwright.tui.app import Shiftwright
    from shiftwright.tui.terminal import AsciiDriver, accept_any_input, speaks_utf8

    accept_any_input()
    is_utf8 = speaks_utf8() and sys.stderr.encoding.lower() == "utf-8"
    async with Session(options) as session:
        app = Shiftwright(session, banner, crash, driver_class=AsciiDriver if ascii_only or not is_utf8 else None)
        await app.run_async(mouse=False)
    if app.crash:
        return Outcome([app.crash], is_failure=True)
    return Outcome(after="\n".join(map(_goes_on, filter(_is_running, sorted(app.followed)))), code=app.return_code or 0)


def _is_running(run: str) -> bool:
    from shiftwright.engine.journal import Journal

    return Journal(run).is_running


def _goes_on(run: str) -> str:
    return f"Run {run} goes on without the app. Start shiftwright again to watch it, or: shiftwright stop {run}"
