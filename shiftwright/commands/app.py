"""`shiftwright`: the app."""

import asyncio
import os
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from shiftwright.cluster.api.login.kubeconfig import Target, same_server
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.commands.dispatch import crash
from shiftwright.commands.interpreter import (
    making_what_lasts,
    no_full_collections,
    shorten_thread_switches,
    shrink_tls_buffers,
)
from shiftwright.commands.outcome import Outcome, say
from shiftwright.commands.terminal import has_terminal
from shiftwright.model.finding import BadInput, Finding

if TYPE_CHECKING:
    from shiftwright.tui.app import First, Shiftwright

_NOWHERE = Options(kubeconfig=Path(os.devnull), read_only=True)


def main(call: Namespace, options: Options, banner: str | None = None, first: "First | None" = None) -> Outcome:
    """Run the app. `banner` stays under the header of every screen."""
    if not has_terminal():
        fix = "Start it in a terminal (over SSH: ssh -t). For scripts there are commands: shiftwright --help"
        raise BadInput("shiftwright", "The app needs a terminal, and standard input or standard error is not one", fix)
    with making_what_lasts():
        from shiftwright.screens.shell import Practise, SwitchContext

    shorten_thread_switches()
    no_full_collections()
    shrink_tls_buffers()
    app = asyncio.run(_run(call, options, banner, first))
    origin = app.session.target

    def switch(to: Target, refusal: Finding | None = None) -> "Shiftwright":
        """Run the app on another context, from the options as typed, so that no context's settings carry over."""
        inventory = options.inventory if origin and same_server(to.server, origin.server) else None
        there = replace(options, context=to.context, inventory=inventory)
        return asyncio.run(_run(call, there, banner, first, app, refusal))

    while isinstance(app.next_session, SwitchContext):
        here = app.session.target
        assert here
        try:
            app = switch(app.next_session.target)
        except BadInput as bad:
            app = switch(here, bad.finding)
    if isinstance(app.next_session, Practise):
        from shiftwright.commands import demo

        chosen = {"openshift": app.next_session.release, "serve": None, "incident": None}
        return demo.main(Namespace(**vars(call) | chosen), options)
    if app.crash:
        return Outcome([app.crash], is_failure=True)
    return Outcome(after="\n".join(map(_goes_on, filter(_is_running, sorted(app.followed)))), code=app.return_code or 0)


async def _run(
    call: Namespace,
    options: Options,
    banner: str | None,
    first: "First | None",
    before: "Shiftwright | None" = None,
    refusal: Finding | None = None,
) -> "Shiftwright":
    """Run the app and return it. `before` is the app that it follows, and `refusal` why the context is the same."""
    from shiftwright.tui import terminal
    from shiftwright.tui.app import Shiftwright

    terminal.end_with_the_terminal()
    terminal.accept_any_input()
    terminal.ask_the_terminal_for_its_size()
    is_utf8 = terminal.speaks_utf8() and sys.stderr.encoding.lower() == "utf-8"
    driver = terminal.AsciiDriver if call.ascii or not is_utf8 else terminal.WakingDriver
    async with Session(_NOWHERE if call.dump else options) as session:
        app = Shiftwright(session, banner, crash, first, driver_class=driver)
        if call.dump:
            from shiftwright.cluster.saved.opening import open_saved
            from shiftwright.cluster.saved.reader import SavedReader
            from shiftwright.screens.objects.age import CAPTURED

            say(f"Reading {call.dump}", sys.stderr)
            app.saved = SavedReader(session, call.dump, open_saved(call.dump, options))
            CAPTURED.set(app.saved.snapshot.now.timestamp())
        if before:
            app.theme, app.followed, app.refusal = before.theme, before.followed, refusal
            app.namespace = before.namespace if refusal else None
        else:
            app.namespace = call.namespace
        await app.run_async(mouse=False)
    return app


def _is_running(run: str) -> bool:
    from shiftwright.engine.journal.file import Journal

    return Journal(run).is_running


def _goes_on(run: str) -> str:
    return f"Run {run} goes on without the app. Start shiftwright again to watch it, or: shiftwright stop {run}"
