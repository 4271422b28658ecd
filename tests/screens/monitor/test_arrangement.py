from hypothesis import given
from hypothesis import strategies as st

from shiftwright.screens.monitor.arrangement import arrange, with_all_rows
from shiftwright.screens.panes import NAMES

ENDLESS = float("inf")


@given(st.data(), st.integers(10, 400), st.integers(1, 120), st.booleans())
def test_panes_fill_the_screen_without_overlap_and_keep_their_titles(data, width, height, zoomed):
    chosen = data.draw(st.sets(st.sampled_from(NAMES), min_size=1))
    wanted = {name: data.draw(st.integers(3, 200) | st.just(ENDLESS)) for name in NAMES if name in chosen}
    focus = data.draw(st.sampled_from(list(wanted)))
    places = arrange(wanted, focus, width, height, zoomed=zoomed)
    for y in range(height):
        edges = [x for p in places.values() if p.y <= y < p.y + p.height for x in (p.x, p.x + p.width)]
        assert edges == sorted(edges) and (edges[0], edges[-1]) == (0, width)
    assert max(place.y + place.height for place in places.values()) == height
    assert places[focus].height >= 1
    assert height < len(wanted) or all(place.height >= 1 for place in places.values())


def test_a_short_list_leaves_its_room_to_the_pods():
    places = arrange({"findings": 4, "nodes": 6, "pods": ENDLESS}, "findings", 80, 40, zoomed=False)
    assert [place.height for place in places.values()] == [4, 6, 30]


def test_a_wall_screen_puts_panes_side_by_side():
    places = arrange(dict.fromkeys(NAMES, ENDLESS), "pods", 240, 60, zoomed=False)
    assert places["nodes"].y == places["units"].y and places["pods"].y == places["events"].y


def test_healthy_rows_are_left_out_only_where_the_empty_lines_would_not_hold_them():
    wanted = {"findings": 6, "nodes": 3, "pods": 6, "events": 4}
    places = arrange(wanted, "findings", 80, 24, zoomed=False)
    assert with_all_rows(places, wanted, {"nodes": 50, "pods": 11}) == wanted | {"pods": 11}
    assert with_all_rows(places, wanted, {"nodes": 6, "pods": 11}) == wanted | {"nodes": 6}
