"""Opening the view that an `OpenObject` or `OpenList` message asks for."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

from shiftwright.model.finding import Problem, Ref
from shiftwright.model.kinds import kind_called
from shiftwright.screens.dialogs import Notice
from shiftwright.screens.objects.details import Details
from shiftwright.screens.objects.findings_of import FindingsOf
from shiftwright.screens.objects.list_page import ListPage, pane_kind_of
from shiftwright.screens.objects.log_page import LogPage
from shiftwright.screens.objects.reading import NOT_IN_THE_API, find_kind, read_object, title_of
from shiftwright.screens.objects.relations import host_of_node
from shiftwright.screens.objects.yaml_page import YamlPage
from shiftwright.screens.page import Page
from shiftwright.screens.panes import findings, pane_kinds
from shiftwright.screens.shell import OpenList, OpenObject, Shell
from shiftwright.screens.widgets.plain import plain
from shiftwright.screens.widgets.prose import Paragraph


async def open_object(shell: Shell, request: OpenObject) -> None:
    ref = replace(request.about, part="")
    if ref.kind not in (*NOT_IN_THE_API, "Alert"):
        ref = (await find_kind(shell, ref.kind)).ref(ref.name, ref.namespace)
    if request.view == "actions":
        await shell.load("screens.objects.actions")
        from shiftwright.screens.objects.actions import offer_actions

        await offer_actions(shell, ref)
    elif isinstance(page := await _page(shell, ref, request.view), Page):
        await shell.push_screen(page)
    else:
        await shell.push_screen(Notice(title_of(ref), [Paragraph(plain(page))]))


async def open_list(shell: Shell, request: OpenList) -> None:
    """Show the list; or, if the words are NAMESPACE/NAME or the whole name of one object, that object."""
    if request.name in pane_kinds() and kind_called(request.name) is None:
        kind_of_pane = pane_kinds()[request.name]
        is_shared = (
            kind_of_pane is findings.PANE and shell.situation is not None
        )  # a second pane would restart the rules
        pane = FindingsOf(list) if is_shared else kind_of_pane.make(shell.namespace)
        await shell.push_screen(ListPage(pane, request.words))
        return
    kind = await find_kind(shell, request.name)
    namespace, _, name = request.words.rpartition("/")
    ref = kind.ref(name, namespace or shell.namespace)
    if re.fullmatch(r"[\w.:-]+", name) and (ref.namespace or not kind.namespaced):
        with suppress(Problem):  # the list says why
            if await read_object(shell, ref):
                await shell.push_screen(Details(ref))
                return
    await shell.push_screen(ListPage(pane_kind_of(kind).make(namespace or shell.namespace), name))


async def _page(shell: Shell, ref: Ref, view: str) -> Page | str:
    """The page, or why there is none."""
    if view == "yaml":
        return "It is no object of the API, so it has no YAML." if ref.kind in NOT_IN_THE_API else YamlPage(ref)
    if view == "log" and ref.kind == "Node":
        host = ref.name if shell.saved else await shell.reader.evaluate(partial(host_of_node, node=ref.name))
        ref = Ref("Unit", f"{host}/kubelet.service")
    if ref.kind == "Unit" and shell.saved:  # only its journal can have been saved
        return LogPage(ref)
    if ref.kind == "Unit":
        await shell.load("screens.units.page")
        from shiftwright.screens.units.page import UnitPage

        return UnitPage(ref, on_log=view == "log")
    if view == "log" and ref.kind in ("Host", "Webhook"):
        return f"It has no log of its own.{' Each unit on its page has a journal.' if ref.kind == 'Host' else ''}"
    return LogPage(ref) if view == "log" else Details(ref)
