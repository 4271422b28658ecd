"""The table and its pane, on rows of their own."""

import asyncio
import random
import time

from textual.app import App

from shiftwright.model.finding import Finding, Severity
from shiftwright.screens.widgets.listing import Column, Listing, share
from shiftwright.screens.widgets.pane import Health, Pane
from shiftwright.screens.widgets.plain import plain
from tests.lab.pilot import Operator

THINGS = Listing(
    "thing",
    [Column("NAME", lambda row: row[0], least=10, keep_end=True), Column("STATE", lambda row: row[1])],
    order=lambda row: row[1] == "fine",
    is_unhealthy=lambda row: row[1] != "fine",
)


class OnePane(App):
    CSS = "Pane { border: round white; } Table { height: 1fr; } Prose { height: auto; } Entry { height: 1; }"
    AUTO_FOCUS = "Table"

    def compose(self):
        self.pane = Pane(THINGS)
        yield self.pane

    async def text(self, pilot):
        await asyncio.sleep(0.1)
        await pilot.pause()
        await pilot.pause()
        return "\n".join(strip.text for strip in self.screen._compositor.render_strips())


def things(number):
    return {name: (name, "fine") for name in (f"thing-{n:05}" for n in range(number))}


async def test_only_a_change_in_sight_draws_a_line():
    app, drawn = OnePane(), []
    async with app.run_test(size=(60, 12)) as pilot:
        table = app.pane.table
        table.replace(things(20_000))
        app.pane.report(Health(loaded=True))
        assert "20000 things · live" in await app.text(pilot)
        render_line = table.render_line
        table.render_line = lambda y: drawn.append(y) or render_line(y)
        table.put("thing-19000", ("renamed", "fine"))
        await app.text(pilot)
        assert drawn == []
        table.put("thing-00002", ("renamed", "fine"))
        assert "renamed" in await app.text(pilot)
        assert set(drawn) == {3}


async def test_the_cursor_stays_on_its_row_and_the_filter_follows_changes():
    app, chance = OnePane(), random.Random(7)
    async with app.run_test(size=(60, 12)) as pilot:
        table, rows = app.pane.table, things(200)
        table.replace(rows)
        await pilot.press("down", "down")
        for name in chance.choices(sorted(rows.keys() - {"thing-00002"}), k=500):
            rows[name] = chance.choice([None, (name, "fine"), (name, "broken")])
            table.put(name, rows[name])
        assert table.current == ("thing-00002", "fine")
        await pilot.press("slash", *"BROKEN 001", "enter")
        table.put("x-001", ("x-001", "broken"))
        broken = sum(bool(row) and row[1] == "broken" and "001" in row[0] for row in rows.values()) + 1
        assert f"{broken} match /BROKEN 001" in await app.text(pilot)
        await pilot.press("escape")
        assert "match" not in await app.text(pilot)


async def test_a_pane_without_its_source_never_looks_healthy():
    app, lost = OnePane(), Finding("lost", Severity.UNKNOWN, "api", "The api is away", fix="Call someone")
    async with app.run_test(size=(60, 12)) as pilot:
        app.pane.report(Health(failure=lost))
        text = await app.text(pilot)
        assert "stale" in text and "Next: Call someone" in text
        assert "0 things" not in text and "No things" not in text
        app.pane.table.replace(things(3))
        app.pane.report(Health(True, lost, time.time() - 600))
        assert "3 things · stale for 10m" in await app.text(pilot)


async def test_the_title_says_live_no_sooner_than_the_rows_show():
    app = OnePane()
    async with app.run_test(size=(60, 12)) as pilot:
        assert "Reading…" in await app.text(pilot)
        app.pane.table.replace(things(3))
        app.pane.report(Health(loaded=True))
        frame = Operator(pilot).screen
        assert "3 things · live" in frame and "thing-00002" in frame


def test_spare_columns_go_before_a_name_is_cut():
    columns = [Column("", str, least=10), Column("", str), Column("", str, spare=1), Column("", str, spare=2)]
    wanted = [30, 8, 5, 20]
    assert share(columns, wanted, 100) == wanted
    assert share(columns, wanted, 50) == [30, 8, 5, 0]
    assert share(columns, wanted, 40) == [23, 8, 5, 0]
    assert share(columns, wanted, 22) == [12, 8, 0, 0]


def test_outside_text_stays_text():
    assert plain("[/etc] [b]x\x1b[2J\u202e password=hunter2").plain == r"[/etc] [b]x\x1b[2J\u202e password=<redacted>"
