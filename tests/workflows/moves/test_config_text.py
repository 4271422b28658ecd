"""Editing monitoring's config.yaml."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from shiftwright.diagnosis.placement.monitoring import settings_in
from shiftwright.diagnosis.placement.yaml_edit import Uneditable, with_settings

PLACED = {"nodeSelector": {"infra": ""}}
KEPT = {"key": "gpu", "operator": "Exists"}
ADDED = {"key": "infra", "operator": "Exists"}


def test_only_the_placement_changes_and_every_comment_stays():
    before = """\
--- # managed by hand
enableUserWorkload:   yes
one:
    retention: '15d'  # audit
    nodeSelector:
        disk: ssd  # fast disks
    # for the GPU nodes
    tolerations:
      - {key: gpu, operator: Exists}

# alerts
two:
    note: |
        # not a comment
    # logLevel: debug

# the end
"""
    after = """\
--- # managed by hand
enableUserWorkload:   yes
one:
    retention: '15d'  # audit
    # fast disks
    nodeSelector:
      infra: ""
    # for the GPU nodes
    tolerations:
      - {key: gpu, operator: Exists}
      - key: infra
        operator: Exists

# alerts
two:
    note: |
        # not a comment
    # logLevel: debug
    nodeSelector:
      infra: ""

# the end
three:
  nodeSelector:
    infra: ""
"""
    settings = {"one": PLACED | {"tolerations": [KEPT, ADDED]}, "two": PLACED, "three": PLACED}
    assert with_settings(before, settings) == after
    assert with_settings(before.replace("\n", "\r\n"), settings) == after.replace("\n", "\r\n")
    assert with_settings(after, settings) == after


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\n",
        "# only a comment",
        "---\n",
        "--- # a comment\n",
        "{}",
        "null\n",
        "\ufeff",
        "\ufeffone:\n",
        "one:",
        "one: ~ # a comment\nother: 1",
        "one: {}\n...\n",
        "  one:\n    a: 1\n  other: 1\n",
        '{"one": {"a": 1}, "other": true}',
        "one: {a: 1, # a comment\n  nodeSelector: {x: y}}\n",
        "one:\n  nodeSelector:\n  a: 1\n",
        "one:\n  nodeSelector: {}\n  a: >\n    folded\n\n",
        '"one":\n  "nodeSelector":\n    infra:\n',
        "one:\n  a: 1\nother: |\n  no line end",
        "one:\n  nodeSelector: &s\n    x: z\nother:\n  nodeSelector: *s\n",
        "other:\n  nodeSelector: &s {x: z}\none:\n  nodeSelector: *s # a comment\n",
        "one: &all\n  a: 1\nother: *all\n",
        "one: &all\n  a: 1\nother:\n  <<: *all\n  b: 2\n",
        "other: &all\n  a: 1\none: *all\n",
        "other: &all\n  nodeSelector: {x: z}\none:\n  <<: *all\n  b: 2\n",
        "one:\n  nodeSelector:\n    x: &value z\nother: *value\n",
        "one:\n  tolerations: &t\n  - &gpu {key: gpu, operator: Exists}\nother: [*t, *gpu]\n",
        "one:\n  tolerations:\n  - # a comment - with a dash\n    key: gpu\n    operator: Exists\n",
    ],
)
def test_other_layouts_and_shared_anchors_come_out_right(text):
    before, fields = yaml.safe_load(text) or {}, PLACED | {"tolerations": [KEPT, ADDED]}
    edited = with_settings(text, {"one": fields})
    after = yaml.safe_load(edited)
    assert after == before | {"one": (before.get("one") or {}) | fields}
    assert list(after)[: len(before)] == list(before)
    assert edited.count("a comment") == text.count("a comment")


@pytest.mark.parametrize(
    ("written", "rewritten"),
    [
        ("12:30", '"12:30"'),
        ("2024-01-01T10:00:00Z", '"2024-01-01T10:00:00Z"'),
        ("y", "true"),
        ("N", "false"),
        ("1e3", "1000.0"),
        ("010", "8"),
        ("0o17", "15"),
    ],
)
def test_a_rewritten_flow_section_means_the_same_to_the_operator(written, rewritten):
    assert f"  at: {rewritten}\n" in with_settings(f"one: {{at: {written}}}\n", {"one": PLACED}).replace("'", '"')


@pytest.mark.parametrize(("line", "end"), [("a: 1", "---\n"), ("a: 1", "--- # end\n"), ("a:\t1\t# audit", "")])
def test_a_trailing_document_marker_and_tabs_between_tokens_are_kept(line, end):
    edited = with_settings(f"one:\n  {line}\n{end}", {"one": PLACED})
    assert edited == f'one:\n  {line}\n  nodeSelector:\n    infra: ""\n{end}'


@pytest.mark.parametrize("value", ["y", "n", "true", "on", "1e3", "010", "4.10", "null"])
def test_a_label_value_stays_text_for_the_operators_parser_too(value):
    line = with_settings("", {"one": {"nodeSelector": {"key": value}}}).splitlines()[-1]
    assert line.strip().replace("'", '"') == f'key: "{value}"'


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a: 1\nb: [\n", "line 3: not valid YAML"),
        ("a:\n\tb: 1\n", "line 2: not valid YAML"),
        ("a: *nowhere\n", "line 1: not valid YAML"),
        ("a: &a [*a]\n", "not valid YAML"),
        ("a: \x00\n", "not valid YAML"),
        ("a: 1\n---\nb: 1\n", "line 2: a second YAML document"),
        ("a: 1\nb: 1\na: 2\n", r"line 3: the key a is there twice \(first on line 1\)"),
        ("a:\n  b: 1\n  b: 1\n", "line 3: the key b is there twice"),
        ("- a\n", "not a mapping"),
        ("prometheusK8s: true\n", "prometheusK8s is not a mapping"),
        ("prometheusK8s:\n  nodeSelector: infra\n", "nodeSelector is not a mapping"),
        ("prometheusK8s:\n  tolerations: {key: a}\n", "tolerations is not a list"),
    ],
)
def test_what_cannot_be_edited_safely_is_refused_with_the_place(text, reason):
    with pytest.raises(Uneditable, match=reason):
        settings_in(text)


words = st.sampled_from(["a", "nodeSelector", "tolerations", "#", "x: y", "", "two\nlines\n", "é"])
values = st.recursive(
    words | st.none(), lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2)
)


@pytest.mark.slow
@given(
    st.dictionaries(st.sampled_from(["one", "two", "other"]), st.dictionaries(words, values, max_size=3)),
    st.sampled_from([False, None, True]),
    st.integers(2, 6),
)
def test_any_document_keeps_its_other_settings(data, flow, indent):
    text = yaml.safe_dump(data, default_flow_style=flow, indent=indent)
    fields = PLACED | {"tolerations": [ADDED]}
    wanted = data | {key: data.get(key, {}) | fields for key in ("one", "two")}
    assert yaml.safe_load(with_settings(text, {"one": fields, "two": fields})) == wanted
