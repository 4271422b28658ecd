"""Values that are built from the parser's events, and lists from which items are left out."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from shiftwright.model.plain_yaml import MAX_DEPTH, load_documents, without_items_lacking

TEXTS = st.sampled_from(["Failed", "Pulled", "", "yes", "1", "a\n- b\n- Failed\n", "'", '"', "é " * 50])
LEAVES = TEXTS | st.sampled_from([None, True, 7, 1.5])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner), max_leaves=8)


def loaded(text):
    return [document for _, document in load_documents(text, appended=True)]


def failed(text):
    return [item for document in loaded(text) for item in document["items"] if item["reason"] == "Failed"]


@given(st.lists(st.fixed_dictionaries({"reason": TEXTS, "more": VALUES}), max_size=5), st.sampled_from([None, *"|>'"]))
def test_the_values_are_the_library_s(items, style):
    plain, styled = (yaml.safe_dump({"items": items}, default_style=one) for one in (None, style))
    assert loaded(plain) == [{"items": items}]
    assert failed(without_items_lacking("Failed", styled)) == failed(styled)


def test_aliases_and_merges():
    text = "a: &a {x: 1, y: &y two}\nb: {x: 0, <<: [*a, {y: 3, z: 4}], w: *y}\nc: [*a, {<<: *a, y: 5}]\n"
    assert loaded(text) == [yaml.safe_load(text)]


def test_the_deepest_nesting():
    assert loaded("[" * MAX_DEPTH + "]" * MAX_DEPTH)
    with pytest.raises(yaml.YAMLError, match="nested deeper"):
        loaded("[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1))


def listed(middle):
    return f"items:\n- reason: First\n{middle}\n- reason: Last\nkind: List\n"


@pytest.mark.skipif(not yaml.__with_libyaml__, reason="only libyaml checks a text without building its values")
def test_items_without_the_word_are_left_out():
    text = listed("- reason: Pulled\n  count: 1\n- reason: Failed")
    assert without_items_lacking("Failed", text) == "items:\n- reason: Failed\n- reason: Last\nkind: List\n"


@pytest.mark.parametrize(
    "middle",
    [
        '- reason: "F\\x61iled"',
        '- reason: "Fai\\\n    led"',
        "- {reason: Pulled, other: &r Failed}\n- reason: *r",
        "- {reason: Pulled, other: &n 1}\n- {reason: Failed, count: *n}",
        "- reason: Failed\n  message: 'one\n- two\n- three'",
        "- reason: Pulled\nkind: List\n---\nitems:\n- reason: Failed",
    ],
)
def test_an_item_with_the_word_keeps_its_value(middle):
    assert failed(without_items_lacking("Failed", listed(middle))) == failed(listed(middle)) != []


def test_damage_in_an_item_without_the_word_is_not_left_out():
    with pytest.raises(yaml.YAMLError):
        loaded(without_items_lacking("Failed", listed("- reason: Pulled\n    message: a: b")))
