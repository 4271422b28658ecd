from dataclasses import replace

import pytest

from shiftwright.diagnosis.triage import Linked
from shiftwright.model.finding import Ref, Severity
from shiftwright.screens.findings.timeline import MOST_ENTRIES, Timeline

NODE = Linked("node-not-ready", Severity.ERROR, "a", "Node a is NotReady", about=Ref("Node", "a"))
PODS = Linked("stranded", Severity.ERROR, "shop/web", "2 pods are on it", about=Ref("Deployment", "web", "shop"))
UNIT = Linked("unit-failed", Severity.ERROR, "a/kubelet", "The kubelet failed", about=Ref("Unit", "a/kubelet"))


def changes(*looks):
    """Each look is a list of findings, with the names of what could not be read among them."""
    timeline = Timeline()
    for now, look in enumerate(looks):
        gaps = frozenset(one for one in look if isinstance(one, str))
        timeline.note([one for one in look if not isinstance(one, str)], gaps, now, is_settled=True)
    return [(entry.time, entry.change, entry.finding.subject) for entry in timeline.entries]


def test_an_error_from_before_the_start_is_not_new_but_recovers():
    assert changes([NODE], [NODE], []) == [(2, "recovered", "a")]


def test_consequences_come_and_go_with_their_cause():
    looks = [], [replace(NODE, consequences=(PODS,))], [NODE], []
    assert changes(*looks) == [(1, "broke", "a"), (3, "recovered", "a")]


def test_an_error_that_gets_a_cause_has_not_recovered():
    assert changes([NODE], [replace(UNIT, consequences=(NODE,))]) == [(1, "broke", "a/kubelet")]


@pytest.mark.parametrize("later", [replace(NODE, id="node-pressure"), replace(NODE, severity=Severity.WARNING)])
def test_an_error_that_changes_has_neither_recovered_nor_broken_again(later):
    assert changes([NODE], [later], [NODE]) == []


def test_what_became_unreadable_has_not_recovered():
    assert changes([NODE], ["nodes"], ["nodes"], [NODE]) == [(1, "unknown", "a")]
    assert changes([NODE], ["nodes"], []) == [(1, "unknown", "a"), (2, "recovered", "a")]


def test_what_was_never_readable_holds_no_recovery_back():
    assert changes([NODE, "secrets"], ["secrets"]) == [(1, "recovered", "a")]


def test_nothing_recovers_while_the_api_is_lost():
    timeline = Timeline()
    timeline.note([NODE], frozenset(), 0, is_settled=True)
    for now in (1, 2):
        timeline.note_contact(UNIT, now)
        timeline.note([], frozenset(), now, is_settled=True)
    timeline.note_contact(None, 3)
    assert [entry.change for entry in timeline.entries] == ["API lost", "API back"]


def test_only_the_newest_entries_are_kept():
    kept = changes(*[[], [NODE]] * MOST_ENTRIES)
    assert (len(kept), kept[-1]) == (MOST_ENTRIES, (2 * MOST_ENTRIES - 1, "broke", "a"))
