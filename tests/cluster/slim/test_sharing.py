"""Decoding that shares equal parts."""

import json

from hypothesis import given
from hypothesis import strategies as st

from shiftwright.cluster.slim.sharing import shared

LEAVES = st.sampled_from([None, True, False, 0, 1, 1.0, "", "1", "{", "[]", "é"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from("abc"), inner))


@given(VALUES, st.sampled_from([None, 2]))
def test_the_values_are_the_library_s(value, indent):
    assert repr(shared(json.dumps(value, indent=indent).encode())) == repr(value)


def test_equal_parts_of_different_objects_are_one():
    one, other = (shared(b'{"name":"%s","ports":[{"port":80}]}' % name) for name in (b"a", b"b"))
    assert one["ports"] is other["ports"]
