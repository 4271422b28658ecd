"""What reaches the terminal, piece by piece, adds up to the screen."""

import asyncio
import random

import pyte
import pytest
from textual.app import App
from textual.containers import Container, VerticalScroll
from textual.widgets import Static

from shiftwright.screens.dialogs import Dialog
from shiftwright.screens.page import Page

SIZE = 40, 16


class Box(Static):
    def on_resize(self):
        self.update(f"{self.id} has {self.size.height} lines", layout=False)


class Boxes:
    def compose(self):
        yield Container(Box(id="unseen"))
        yield from (Box(id=name) for name in "abc")
        yield VerticalScroll(*(Static(f"line {number}") for number in range(30)))


class BoxesOnPage(Boxes, Page):
    pass


class BoxesInDialog(Boxes, Dialog):
    def __init__(self):
        super().__init__("", ())


class Emulated(App):
    CSS = "Screen { background: black; } Box { height: 2; } Container { display: none; }"

    def __init__(self):
        super().__init__()
        self.terminal = pyte.Screen(*SIZE)
        self._stream = pyte.Stream(self.terminal)

    def _display(self, screen, update):
        if update is not None and not self._batch_count:
            self._stream.feed(update.render_segments(self.console).replace("\n", "\r\n"))

    async def until_drawn(self, pilot):
        """Both what the terminal shows and the sizes that the boxes were told of are right."""
        for _ in range(100):
            await pilot.pause()
            whole = [strip.text for strip in self.screen._compositor.render_strips()]
            told = [f"{box.id} has {box.size.height} lines" for box in self.screen.query(Box) if box.size.height]
            if self.terminal.display == whole and all(text in "".join(whole) for text in told):
                return
        raise AssertionError("\n".join(map("|".join, zip(self.terminal.display, whole, strict=True))))


@pytest.mark.parametrize("screen", [BoxesOnPage, BoxesInDialog])
async def test_a_new_layout_is_drawn_even_if_a_place_was_read_before_it(screen):
    async with (app := Emulated()).run_test(size=SIZE) as pilot:
        await app.push_screen(screen())
        await app.until_drawn(pilot)
        app.screen.query_one("#unseen").refresh()
        await pilot.pause(0.2)
        app.screen.query_one("#a").display = False
        assert app.screen.query_one("#b").region.y == 0  # Textual has arranged the widgets, and not yet drawn them
        await app.until_drawn(pilot)


async def test_no_order_of_changes_leaves_old_text_on_the_terminal():
    chance = random.Random(3)
    async with (app := Emulated()).run_test(size=SIZE) as pilot:
        await app.push_screen(BoxesOnPage())
        unseen, *boxes = app.screen.query(Box)
        scrolled = app.screen.query_one(VerticalScroll)
        steps = (
            unseen.refresh,
            lambda: setattr(chance.choice(boxes).styles, "height", chance.randint(1, 3)),
            lambda: setattr(chance.choice(boxes), "display", chance.random() < 0.7),
            lambda: chance.choice([unseen, *boxes]).size,
            lambda: scrolled.scroll_to(y=chance.randrange(3), animate=False, immediate=True),
        )
        for _ in range(40):
            for step in chance.choices(steps, k=8):
                step()
                await asyncio.sleep(chance.choice((0, 0, 0, 0.02)))
            await app.until_drawn(pilot)
