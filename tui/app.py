"""The app: wiring between the screens, and nothing else."""

import asyncio
import gc
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib.resources import files
from typing import Any

from rich.text import Text
from textual import events, on
from textual.binding import Binding
from textual.filter import LineFilter
from textual.screen import Screen
from textual.widget import Widget

from shiftwright.cluster.session import Session
from shiftwright.cluster.settings import chosen_theme
from shiftwright.model.finding import Finding, Problem
from shiftwright.screens.dialogs import Notice, ask
from shiftwright.screens.shell import Open, OpenList, OpenObject, Shell, Tell
from shiftwright.screens.widgets.entry import Entry
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.prose import Paragraph
from shiftwright.tui.palette import has_light_background, palette

_IDENTITY_SECONDS = 10
_COLLECTION_SECONDS, _NO_KEY_SECONDS = 120, 3
_NO_CLUSTER = "A workflow needs the cluster itself. Start shiftwright there, without --from."
_DARK, _LIGHT = "ansi-dark", "ansi-light"
_STYLES = ("base", "home", "objects", "wizard", "monitor")

First = Callable[[], Screen[Any]]
"""Makes the first screen, where that is not the home screen."""


class Shiftwright(Shell, inherit_bindings=False):
    CSS = "".join(files("shiftwright.assets").joinpath(f"styles/{name}.tcss").read_text("utf-8") for name in _STYLES)
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (34, "-tall")]  # noqa: RUF012
    BINDINGS = [Binding("ctrl+q", "quit", show=False, priority=True)]  # noqa: RUF012

    def __init__(
        self,
        session: Session,
        banner: str | None,
        describe_crash: Callable[[BaseException], Finding],
        first: First | None = None,
        **settings: Any,
    ) -> None:
        # Without ansi_color, Textual meets NO_COLOR with shades of grey, and draws the default colours black on black.
        super().__init__(session, banner, describe_crash, ansi_color=True, **settings)
        self._first = first
        theme = chosen_theme()
        self.theme = _LIGHT if theme == "light" or (theme is None and has_light_background()) else _DARK
        self.animation_level = "none"
        self.crash: Finding | None = None
        self.refusal: Finding | None = None  # why the context that was asked for could not be opened
        session.answers.prompt = partial(ask, self)

    def get_default_screen(self) -> Screen[Any]:
        if self._first:
            return self._first()
        from shiftwright.screens.home import Home

        return Home()

    def get_line_filters(self) -> Sequence[LineFilter]:
        is_light = self.theme == _LIGHT and not self.no_color
        has_256_colours = self.console.color_system in ("256", "truecolor") and not self.no_color
        return [palette(light=is_light, has_256_colours=has_256_colours), *super().get_line_filters()]

    def action_switch_theme(self) -> None:
        self.theme = _DARK if self.theme == _LIGHT else _LIGHT
        for screen in self.screen_stack:
            for widget in screen.walk_children(Widget, with_self=True):
                widget.refresh()

    def on_load(self) -> None:
        """From Python 3.12, Textual has a new task run at once. The watches count on it starting later, as on 3.11."""
        asyncio.get_running_loop().set_task_factory(None)

    def on_ready(self) -> None:
        self.work(self, self._identify, group="identity")
        self.set_interval(_COLLECTION_SECONDS, self._collect_garbage)
        if self.refusal:
            self.push_screen(Notice("The context was not switched", render_finding(self.refusal)))

    def _collect_garbage(self) -> None:
        """A full collection takes 0.1 s with 20,000 pods, so it is made only here, while nobody types."""
        if time.monotonic() - self.watches.turns.last_key > _NO_KEY_SECONDS:
            gc.collect()

    async def on_event(self, event: events.Event) -> None:
        """Act on each key before looking at the next.

        Textual passes keys through the widgets' queues, where those of a paste or a slow link overtake each other:
        of `/quay`, the letters would miss the filter that the slash opens.
        """
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.watches.turns.last_key = time.monotonic()
            while self.screen.is_running and not self.screen.is_mounted:
                await asyncio.sleep(0.01)
            if isinstance(entry := self.focused, Entry) and entry.check_consume_key(event.key, event.character):
                entry.replace(event.character or "", *entry.selection)
            elif bound := self.active_bindings.get(event.key):
                await self.run_action(bound.binding.action, bound.node)
            return  # passed on, a key that means nothing now would act on whatever opens next
        await super().on_event(event)

    @on(Open)
    def _open(self, request: Open) -> None:
        if isinstance(request, OpenObject | OpenList):
            self.work(self, partial(self._look_at, request), group="navigation")
            return
        if self.saved:
            self.push_screen(Notice("These are saved objects", [Paragraph(Text(_NO_CLUSTER))]))
            return

        async def go() -> None:
            await self.catalogue()
            await self.load("screens.routes")
            from shiftwright.screens.routes import open_screen

            await open_screen(self, request)

        self.work(self, go, group="navigation")

    async def _look_at(self, request: OpenObject | OpenList) -> None:
        await self.load("cluster.live.watch", "cluster.reader", "screens.objects.opening")
        from shiftwright.screens.objects.opening import open_list, open_object

        await (open_object(self, request) if isinstance(request, OpenObject) else open_list(self, request))

    def on_tell(self, message: Tell) -> None:
        self.push_screen(Notice("That did not work", render_finding(message.finding)))

    async def _identify(self) -> None:
        """Keep the header's user and version current. The server is asked again only when the login changes."""
        if self.saved:
            with suppress(Problem):
                self.version = str(await self.saved.evaluate(lambda cluster: cluster.platform))
            return
        if self.session.target is None:
            from shiftwright.inventory.release import inventory_release

            release = inventory_release(self.session.inventory) if self.session.inventory else None
            self.version = release and f"OpenShift {release[0]}.{release[1]}"
            return
        await self.load("cluster.live.watch")
        while True:
            with suppress(Problem):
                self.version = self.version or str(await self.session.kube.platform())
            with suppress(Problem):
                self.user = await self.session.kube.whoami()
            await asyncio.sleep(_IDENTITY_SECONDS)

    def _handle_exception(self, error: Exception) -> None:
        """Keep our own report of a crash. Textual's prints local variables, which can hold tokens."""
        self.crash = self.crash or self.describe_crash(error)
        super()._handle_exception(error)

    def _print_error_renderables(self) -> None:
        self._exit_renderables.clear()
