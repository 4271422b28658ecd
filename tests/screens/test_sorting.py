"""A table's order, its marks for rows out of sight, and its marked row."""

import random

import pytest
from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from shiftwright.screens.widgets.listing import Column, share
from shiftwright.screens.widgets.plain import BAD, MARKED
from shiftwright.screens.widgets.sorting import rank
from shiftwright.screens.widgets.table import _fit
from shiftwright.tui import palette
from tests.screens.test_table import OnePane, things


@pytest.mark.parametrize(
    "ordered",
    [
        ["2", "9", "10", "100"],
        ["9%", "80%", "100%"],
        ["<2m", "2m", "59m", "3h", "2d"],
        ["900Mi", "1.5Gi", "16Gi"],
        ["web", "web-2", "web-10", "Worker"],
    ],
)
def test_cells_sort_by_value_and_empty_ones_last(ordered):
    column, cells = Column("", str), ["", *sorted(ordered)]
    assert sorted(cells, key=lambda cell: rank(column, cell, False)) == [*ordered, ""]
    assert sorted(cells, key=lambda cell: rank(column, cell, True)) == [*reversed(ordered), ""]


async def test_a_sorted_table_places_each_change_and_returns_to_unhealthy_first():
    app, chance, rows = OnePane(), random.Random(3), things(40)
    async with app.run_test(size=(60, 50)) as pilot:

        async def shown():
            return [line.strip("│").split() for line in (await app.text(pilot)).splitlines() if "thing-" in line]

        app.pane.table.replace(rows)
        await pilot.press(">", ">", "<")
        for name in chance.choices(sorted(rows), k=200):
            rows[name] = chance.choice([None, (name, "fine"), (name, "broken"), (name, "lost")])
            app.pane.table.put(name, rows[name])
        left = [list(row) for row in rows.values() if row]
        assert await shown() == sorted(left, key=lambda row: row[1], reverse=True)
        assert (await app.text(pilot)).count("STATE↓") == 2  # the heading and the title
        await pilot.press(">")
        assert await shown() == sorted(left, key=lambda row: row[1] == "fine")


async def test_rows_out_of_sight_are_counted_in_the_frame_or_else_in_the_title():
    app = OnePane()
    async with app.run_test(size=(70, 13)) as pilot:
        app.pane.table.replace(things(100))
        assert "↓ 90 more" in (await app.text(pilot)).splitlines()[-1]
        await pilot.press(*["down"] * 12)
        assert "↑ 3 more  ↓ 87 more" in await app.text(pilot)
        app.pane.styles.border_bottom = ("none", "white")
        assert "↑ 3 more  ↓ 86 more" in (await app.text(pilot)).splitlines()[0]
        await pilot.press("slash", *"0009", "enter")
        assert "more" not in await app.text(pilot)


def test_a_message_takes_only_the_width_that_the_other_columns_leave():
    columns = [Column("", str, least=10), Column("", str, spare=2), Column("", str, least=20, rest=True)]
    assert share(columns, [30, 8, 300], 100) == [30, 8, 58]
    assert share(columns, [30, 8, 300], 40) == [18, 0, 20]


@pytest.mark.parametrize(
    ("name", "cut_start", "shown"),
    [
        ("ip-10-0-12-74.ec2.internal", True, "ip-10-0-12-74… "),
        ("ip-10-0-128-174.ec2.internal", True, "ip-10-0-128-174"),
        ("ci-ln-7f2k1-worker-a-x7k2p.c.project.internal", True, "…worker-a-x7k2p"),
        ("openshift-monitoring", False, "…monitoring    "),
        ("router-default-5c8d7f-bdj8r", False, "router-de…bdj8r"),
    ],
)
def test_what_many_names_share_is_cut_first(name, cut_start, shown):
    assert _fit(name, 15, False, not cut_start, cut_start) == shown


@pytest.mark.parametrize("light", [False, True])
def test_the_marked_row_keeps_its_tones_and_is_reversed_where_there_are_few_colours(light):
    def drawn(tone, has_256_colours):
        segments = [Segment("x", Style.parse(f"{tone} {MARKED}"))]
        return palette.palette(light=light, has_256_colours=has_256_colours).apply(segments, None)[0].style

    bad, ordinary = drawn(BAD, True), drawn("", True)
    assert bad.color != ordinary.color and bad.bgcolor == ordinary.bgcolor and not bad.reverse
    assert drawn(BAD, False).reverse


@pytest.mark.parametrize("name", ["LIGHT", "MARKED_IN_LIGHT", "MARKED_IN_DARK"])
def test_each_colour_has_the_contrast_that_wcag_asks_of_text(name):
    def luminance(number):
        parts = Color.from_ansi(number).get_truecolor().normalized
        red, green, blue = (p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    colours = getattr(palette, name)
    for number in (colours.text, colours.quiet, *(n for tone, n in colours.tones.items() if tone != "bright_black")):
        darker, lighter = sorted(map(luminance, (number, colours.background)))
        assert lighter / darker >= 4.5, number
