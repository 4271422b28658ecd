"""An `edit` changes what it names, and no other byte."""

from datetime import UTC, datetime

import pytest

from shiftwright.model.finding import Problem
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.files import HostFile, ReadFile
from shiftwright.workflows.runbooks.edits import edited
from shiftwright.workflows.runbooks.model import Edit
from shiftwright.workflows.runbooks.substitution import Substitution

LEVEL = {"flags": {"--loglevel": 4}}
EITHER = LEVEL | {"set": {"DEBUG_LOGLEVEL": 4}, "add": False}


def edit(text, how, **given):
    cluster = Snapshot(datetime.now(UTC))
    cluster.record(ReadFile("h", "/f"), HostFile("/f", text.encode("latin-1")))
    return edited(Edit(edit="/f", host="h", **how), "h", "/f", Substitution(given, cluster)).decode("latin-1")


@pytest.mark.parametrize(
    ("before", "how", "after"),
    [
        ("OPTIONS=--loglevel=2\n", LEVEL, "OPTIONS=--loglevel=4\n"),
        ('OPTIONS="--a --loglevel=0 --b"\r\n', LEVEL, 'OPTIONS="--a --loglevel=4 --b"\r\n'),
        ("OPTIONS='--loglevel 2 --b'\n", LEVEL, "OPTIONS='--loglevel 4 --b'\n"),
        ('# caf\xe9 --loglevel=1\nOPTIONS="--a"\n', LEVEL, '# caf\xe9 --loglevel=1\nOPTIONS="--a --loglevel=4"\n'),
        ("OPTIONS=--loglevel=1\nOPTIONS=--loglevel=2", LEVEL, "OPTIONS=--loglevel=1\nOPTIONS=--loglevel=4"),
        ("OPTIONS=\nA=1\n", LEVEL, "OPTIONS=--loglevel=4\nA=1\n"),
        ("A=1", LEVEL, "A=1\nOPTIONS=--loglevel=4\n"),
        ("OPTIONS=--loglevel=2\n", EITHER, "OPTIONS=--loglevel=4\n"),
        ("OPTIONS=\nDEBUG_LOGLEVEL=2\n", EITHER, "OPTIONS=\nDEBUG_LOGLEVEL=4\n"),
        ('A="4"\n', {"set": {"A": 4}}, 'A="4"\n'),
        ("#A=1\r\n", {"set": {"A": "x y"}}, '#A=1\r\nA="x y"\r\n'),
        ("a: 1\nb: 2\n", {"replace": {"b: 2": "b: 3"}}, "a: 1\nb: 3\n"),
        ("list: a\n", {"replace": {"list: a": "list: a b"}}, "list: a b\n"),
    ],
)
def test_an_edit_is_minimal_and_a_second_changes_nothing(before, how, after):
    assert edit(before, how) == after
    assert edit(after, how) == after


@pytest.mark.parametrize(
    ("before", "how", "told"),
    [
        ("A=1\n", EITHER, "sets none of"),
        ("x x", {"replace": {"x": "y"}}, "occurs 2 times"),
        ("z", {"replace": {"x": "y"}}, "occurs 0 times"),
        ("a: 1", {"replace": {"1": "${value}"}}, "cannot be a part"),
        ("OPTIONS=--a=1", {"flags": {"--a": "${value}"}}, "cannot be a part"),
    ],
)
def test_an_edit_that_does_not_fit_is_refused(before, how, told):
    with pytest.raises(Problem, match=told):
        edit(before, how, value="1 --b")


def test_a_value_that_a_shell_would_run_is_quoted():
    assert edit("A=1\n", {"set": {"A": "${value}"}}, value='"; `id` $(id)') == 'A="\\"; \\`id\\` \\$(id)"\n'
