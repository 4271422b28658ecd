"""A framed table of something live. Its title says whether the rows are current."""

import time
from dataclasses import dataclass
from typing import ClassVar, Generic, Literal

from rich.text import Text
from textual import events, getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region
from textual.widget import Widget
from textual.widgets import Input

from shiftwright.model.finding import Finding, Ref
from shiftwright.screens.shell import OpenObject, Shell
from shiftwright.screens.widgets.entry import Entry
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.listing import Listing, Row
from shiftwright.screens.widgets.plain import ACCENT, BAD, GOOD, QUIET, STRONG, UNSURE, WARN, one_line
from shiftwright.screens.widgets.prose import Prose
from shiftwright.screens.widgets.table import Table
from shiftwright.text import count, span

_AGE_SECONDS = 8


@dataclass(frozen=True)
class Health:
    """The state of a pane's source."""

    loaded: bool = False  # whether the rows have been whole at some time
    failure: Finding | None = None  # why they are not current
    as_of: float | None = None  # after a failure: when they last were, by time.time()
    scope: str = ""  # as in "only namespace shop"


class Pane(Widget, Generic[Row]):
    """Feed `table` with rows and `report` the source's health. Enter on a row posts `Table.Chosen`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "keep_filter", "keep the filter", priority=True),
        Binding("slash", "filter", "filter"),
        Binding("escape", "clear_filter", "clear the filter"),
        Binding("l", "open('log')", "log", tooltip="the log of the marked object's pod"),
        Binding("y", "open('yaml')", "yaml", tooltip="the marked object as YAML"),
        Binding("a", "open('actions')", "actions", tooltip="the workflows that apply to the marked object"),
    ]

    shell = getters.app(Shell)

    def __init__(self, listing: Listing[Row], *, id: str | None = None) -> None:
        super().__init__(id=id, classes="frame")
        self.table = Table(listing)
        self.table.marks_rows_out_of_sight = False
        self.health = Health()
        self._notice = Prose(focusable=False, classes="notice")
        self._filter = Entry("filter: words to look for")
        self._notice.display = self._filter.display = False
        self._title, self._subtitle = Text(), ""
        self._shows_age = self._has_marked = False

    def compose(self) -> ComposeResult:
        yield self._notice
        yield self.table
        yield self._filter

    def on_mount(self) -> None:
        self._clock = self.set_interval(1, self._retitle, pause=True)
        self.watch(self._filter, "value", self._apply_filter, init=False)
        self._show_health()

    def report(self, health: Health) -> None:
        if health != self.health:
            self.health = health
            if hasattr(self, "_clock"):
                self._show_health()

    def last_contact(self) -> float | None:
        """When the source last proved the rows to be current, by time.time()."""
        return None

    def show_age(self) -> None:
        """Show the last contact in the title. Unlike a count of seconds, a time stays true on a frozen screen."""
        self._shows_age = True
        self.set_interval(_AGE_SECONDS, self._retitle)

    def title_start(self) -> str:
        """The title's first words."""
        rows, noun = len(self.table.rows), self.table.listing.noun
        plural = self.table.listing.plural or f"{noun}s"
        return count(rows, noun, plural) if self.health.loaded or rows else plural

    def object_of(self, row: Row) -> Ref | None:
        """The object that a row is about."""
        return None

    @property
    def marked(self) -> Ref | None:
        return None if (row := self.table.current) is None else self.object_of(row)

    def action_open(self, view: Literal["page", "yaml", "log", "actions"]) -> None:
        if about := self.marked:
            self.post_message(OpenObject(about, view))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "open":
            return self.marked is not None
        if action == "keep_filter":
            return self.screen.focused is self._filter
        return action != "clear_filter" or self._filter.display or bool(self._filter.value)

    def action_filter(self) -> None:
        self._filter.display = True
        self.screen.set_focus(self._filter)

    def filter_by(self, words: str) -> None:
        self._filter.value = words

    def action_clear_filter(self) -> None:
        self._filter.value = ""
        self.screen.set_focus(self.table)
        self.refresh_bindings()

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()

    def action_keep_filter(self) -> None:
        self.screen.set_focus(self.table)

    def on_descendant_blur(self, event: events.DescendantBlur) -> None:
        if event.widget is self._filter and self.screen.focused is not self._filter:
            self._filter.display = False

    def on_table_changed(self) -> None:
        if self._has_marked != (self.marked is not None):
            self._has_marked = not self._has_marked
            self.refresh_bindings()
        self._retitle()

    def _apply_filter(self, text: str) -> None:
        """Filter in the same frame as the key. Input.Changed would come a frame later."""
        self.table.filter(text)
        self._retitle()

    def _show_health(self) -> None:
        health, table = self.health, self.table
        self._notice.display = health.failure is not None
        self._notice.show(render_finding(health.failure) if health.failure else ())
        table.is_faded = health.failure is not None
        none = table.listing.when_empty or f"No {table.listing.noun}s."
        table.when_empty = "" if health.failure else none if health.loaded else "Reading…"
        table.paint()  # in the same frame as the title that calls the rows live or stale
        if health.failure and health.as_of:
            self._clock.resume()
        else:
            self._clock.pause()
        self._retitle()

    def _retitle(self) -> None:
        health, table = self.health, self.table
        parts = [Text(self.title_start(), STRONG)]
        is_saved = isinstance(self.app, Shell) and self.app.saved is not None
        if is_saved and (health.failure or health.loaded):
            parts.append(Text("unknown", f"{STRONG} {UNSURE}") if health.failure else Text("saved", WARN))
        elif health.failure and health.loaded:
            age = f" for {span(time.time() - health.as_of)}" if health.as_of else ""
            parts.append(Text(f"stale{age}", f"{STRONG} {BAD}"))
        elif health.failure:
            parts.append(Text("stale: never read", f"{STRONG} {UNSURE}"))
        else:
            parts.append(Text("live", GOOD) if health.loaded else Text("loading"))
        if health.scope:
            parts.append(one_line(health.scope, WARN))
        if words := self._filter.value.strip():
            parts.append(one_line(f"{table.matching} match /{words}"))
        if table.unhealthy:
            parts.append(Text(f"{len(table.unhealthy)} unhealthy", WARN))
        if table.sorted_by:
            parts.append(Text(f"by {table.sorted_by}", ACCENT))
        if self._shows_age and health.loaded and not health.failure and (contact := self.last_contact()):
            parts.append(Text(time.strftime("as of %H:%M:%S", time.localtime(contact)), QUIET))
        has_bottom = bool(self.styles.border_bottom[0])
        self._set_subtitle(table.out_of_sight if has_bottom else "")
        if table.out_of_sight and not has_bottom and table.shows_rows:  # with no row in sight, the count says it all
            parts.append(Text(table.out_of_sight, ACCENT))
        if (title := Text(" · ").join(parts)) != self._title:
            # Setting border_title would send the whole pane to the terminal again, where this sends the title.
            cells, corner = max(title.cell_len, self._title.cell_len) + 4, self.content_offset
            self._title, self._border_title = title, Content.from_rich_text(title)
            self.refresh(Region(-corner.x, -corner.y, min(cells, self.outer_size.width), 1))

    def _set_subtitle(self, text: str) -> None:
        if text != self._subtitle:
            self._subtitle, self._border_subtitle = text, Content(text) if text else None
            (width, height), corner = self.outer_size, self.content_offset
            self.refresh(Region(-corner.x, height - 1 - corner.y, width, 1))
