"""Going to another context, another namespace, or the practice cluster."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace

from rich.text import Text

from shiftwright.cluster.api.login.kubeconfig import load_target
from shiftwright.cluster.api.login.kubeconfig_file import read_kubeconfigs
from shiftwright.model.finding import BadInput, Problem
from shiftwright.screens.dialogs import Choice, shown
from shiftwright.screens.finder import Finder, Found
from shiftwright.screens.shell import Practise, Shell, SwitchContext
from shiftwright.screens.widgets.prose import Paragraph

_EVERYWHERE = "(all namespaces)"
_LISTING_SECONDS = 5


async def switch_context(shell: Shell) -> None:
    session, target = shell.session, shell.session.target
    assert target
    config = await asyncio.to_thread(read_kubeconfigs, target.files, required=False)
    choices = [
        Found(name, "this one" if name == target.context else f"{context.user} on {context.cluster}")
        for name, context in sorted(config.contexts.items(), key=lambda entry: (entry[0] != target.context, entry[0]))
    ]
    about = "The app starts again on that context, with its settings. The kubeconfig is not changed, and runs go on."
    if session.options.inventory:
        about += " The inventory stays with this cluster."
    chosen = await shown(shell, Finder("Switch context", about, choices))
    if chosen and chosen.name != target.context:
        other = await asyncio.to_thread(load_target, replace(session.options, context=chosen.name))
        shell.leave_for(SwitchContext(other))


async def switch_namespace(shell: Shell) -> None:
    await shell.load("cluster.live.watch")
    names: list[str] = []
    with suppress(Problem, TimeoutError):
        names = await asyncio.wait_for(shell.session.kube.visible_namespaces(), _LISTING_SECONDS)
    current = shell.namespace or _EVERYWHERE
    choices = [Found(name, "this one" if name == current else "") for name in (_EVERYWHERE, *names)]
    about = "The panes show this namespace only." + ("" if names else " The namespaces could not be listed: type one.")
    if chosen := await shown(shell, Finder("Switch namespace", about, choices, free=True)):
        if chosen.name != _EVERYWHERE and not re.fullmatch("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", chosen.name):
            fix = "A namespace's name has lower-case letters, digits and dashes."
            raise BadInput(chosen.name, f"No namespace can be called {chosen.name}", fix)
        shell.namespace = None if chosen.name == _EVERYWHERE else chosen.name


async def practise(shell: Shell) -> None:
    about = "It runs on this machine, needs no network, and has faults to find. Nothing of it is kept when you leave."
    releases = (4, 3)
    dialog = Choice("Open a practice cluster", [Paragraph(Text(about))], [f"OpenShift {one}" for one in releases])
    if (number := await shown(shell, dialog)) is not None:
        shell.leave_for(Practise(releases[number]))
