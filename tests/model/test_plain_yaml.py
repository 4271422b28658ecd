"""Values that are built from the parser's events."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from shiftwright.model.plain_yaml import MAX_DEPTH, is_valid, load_documents

TEXTS = st.sampled_from(["Failed", "Pulled", "", "yes", "1", "a\n- b\n- Failed\n", "'", '"', "é " * 50])
LEAVES = TEXTS | st.sampled_from([None, True, 7, 1.5])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner), max_leaves=8)


def loaded(text):
    return [document for _, document in load_documents(text, appended=True)]


@given(VALUES)
def test_the_values_are_the_library_s(value):
    assert loaded(yaml.safe_dump(value)) == [value]


def test_aliases_and_merges():
    text = "a: &a {x: 1, y: &y two}\nb: {x: 0, <<: [*a, {y: 3, z: 4}], w: *y}\nc: [*a, {<<: *a, y: 5}]\n"
    assert loaded(text) == [yaml.safe_load(text)]


def test_the_deepest_nesting():
    assert loaded("[" * MAX_DEPTH + "]" * MAX_DEPTH)
    with pytest.raises(yaml.YAMLError, match="nested deeper"):
        loaded("[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1))


def test_the_syntax_of_deep_nesting_is_not_checked():
    assert not is_valid("[" * 2000 + "]" * 2000)
