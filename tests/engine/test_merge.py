from hypothesis import given
from hypothesis import strategies as st

from shiftwright.engine.changes.merge_patch import is_exactly, merged, reverse, shows, touched, towards

KEYS = st.sampled_from("abc")
LEAVES = st.sampled_from(["", "x", 0, 2, ["l"], [{"k": "v"}]])


def maps(leaves):
    return st.dictionaries(KEYS, st.recursive(leaves, lambda inner: st.dictionaries(KEYS, inner), max_leaves=6))


@given(maps(LEAVES), maps(LEAVES | st.none()))
def test_a_patch_shows_once_applied_and_its_reverse_restores_the_object(obj, patch):
    after = merged(obj, patch)
    assert shows(touched(after, patch), patch)
    assert merged(after, reverse(patch, touched(obj, patch), after)) == obj


@given(maps(LEAVES), maps(LEAVES))
def test_towards_gives_exactly_what_is_wanted(current, wanted):
    assert merged(current, towards(current, wanted)) == wanted


def test_an_empty_label_is_a_value_but_an_empty_field_of_a_list_item_is_dropped_by_the_server():
    assert not shows({"annotations": {}}, {"annotations": {"openshift.io/node-selector": ""}})
    assert shows({"tolerations": [{"key": "a", "operator": "Equal"}]}, {"tolerations": [{"key": "a", "value": ""}]})
    assert not shows({"tolerations": [{"key": "a"}]}, {"tolerations": [{"key": "a"}, {"key": "b"}]})


def test_a_list_item_with_more_in_it_is_not_yet_what_the_patch_wants():
    narrow, wide = {"key": "a", "effect": "NoSchedule"}, {"key": "a"}
    assert not is_exactly({"tolerations": [narrow]}, {"tolerations": [wide]})
