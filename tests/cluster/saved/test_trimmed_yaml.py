"""What is left out of a saved list, and that the rest keeps its values."""

import pytest
import yaml

from shiftwright.cluster.saved.trimmed_yaml import load_trimmed
from shiftwright.model.plain_yaml import load_documents

FIELDS = "    managedFields:\n    - manager: kubelet\n      fieldsV1: {}\n    name: a"
needs_libyaml = pytest.mark.skipif(not yaml.__with_libyaml__, reason="only libyaml checks syntax alone")


def listed(middle):
    return f"items:\n- reason: First\n{middle}\n- reason: Last\nkind: List\n"


def failed(documents):
    return [item for _, document in documents for item in document["items"] if item["reason"] == "Failed"]


@needs_libyaml
def test_items_without_the_word_are_left_out():
    [(_, document)] = load_trimmed(listed("- reason: Pulled\n  count: 1\n- reason: Failed"), "Failed")
    assert document == {"items": [{"reason": "Failed"}, {"reason": "Last"}], "kind": "List"}


@needs_libyaml
def test_managed_fields_are_left_out_and_lines_keep_their_numbers():
    text = listed(f"- reason: Failed\n  metadata:\n{FIELDS}")
    found = load_trimmed(text * 2)
    assert [line for line, _ in found] == [1, text.count("\n") + 1]
    assert "kubelet" not in str(found) and found[1][1]["items"][1]["metadata"]["name"] == "a"


@pytest.mark.parametrize(
    "middle",
    [
        '- reason: "F\\x61iled"',
        '- reason: "Fai\\\n    led"',
        "- {reason: Pulled, other: &r Failed}\n- reason: *r",
        "- {reason: Pulled, other: &n 1}\n- {reason: Failed, count: *n}",
        "- reason: Failed\n  message: 'one\n- two\n- three'",
        "- reason: Pulled\nkind: List\n---\nitems:\n- reason: Failed",
        f"- reason: Failed\n  data:\n{FIELDS}",
        f"- reason: Failed\n  message: |\n{FIELDS}",
        f"- reason: Failed\n  message: 'a\n{FIELDS}'",
        "- reason: Failed\n  metadata:\n    managedFields:\n    - 'a\n    name: b'\n    name: a",
        "- reason: &r Failed\n  metadata:\n    managedFields:\n    - &r b\n    name: *r",
    ],
)
def test_an_item_with_the_word_keeps_its_value(middle):
    assert failed(load_trimmed(listed(middle), "Failed")) == failed(load_documents(listed(middle))) != []


@pytest.mark.parametrize("middle", ["- a: b: c", f"- reason: Failed\n  metadata:\n{FIELDS.replace('{}', 'a: b')}"])
def test_damage_is_not_left_out(middle):
    with pytest.raises(yaml.YAMLError):
        load_trimmed(listed(middle), "Failed")
