import errno
import json
import os
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from shiftwright.engine.change import Preview
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.history import find_run, read_history
from shiftwright.engine.journal.records import Ended, Skipped, Started
from shiftwright.engine.journal.run_state import read_run
from shiftwright.engine.journal.secrecy import without_secrets
from shiftwright.engine.plan import Checked, Plan, PlannedStep
from shiftwright.engine.step import Step
from shiftwright.model import secret_values
from shiftwright.model.finding import BadInput, Finding, Problem, Ref, Remedy, Severity
from shiftwright.model.ids import NOT_FOUND
from shiftwright.model.secret_values import HIDDEN
from tests.engine.scenario import approved

SINCE = datetime(2024, 5, 1, 12, tzinfo=UTC)


def started_run():
    step = PlannedStep(Step(title="Wait"), None, Preview(), writes=False)
    journal = approved(None, Plan("scenario", "Scenario", {}, None, (), (step,), True, frozenset()))
    journal.append(Started(operator="ops@bastion", pid=1, lock="needless"))
    journal.append(Skipped(step=0))
    return journal


def test_a_torn_last_line_is_ignored_and_then_replaced():
    journal = started_run()
    with journal.path.open("ab") as file:
        file.write(b'{"event":"ended","status":"do')
    assert read_run(journal).status == "interrupted"
    journal.append(Ended(status="paused"))
    assert read_run(journal).status == "paused"


def test_a_run_has_one_runner_and_is_running_while_it_lives():
    journal = started_run()
    with journal.take_runner_lock():
        assert read_run(journal).status == "running"
        with pytest.raises(Problem, match="still running"):
            Journal(journal.run).take_runner_lock()
    assert read_run(journal).status == "interrupted"


def test_a_damaged_journal_names_its_line_and_hides_no_other():
    good, bad = started_run(), started_run()
    bad.path.write_bytes(bad.path.read_bytes().replace(b'"started"', b"\xff"))
    history = read_history()
    assert [state.run for state in history.runs] == [good.run]
    assert "Line 2" in history.unreadable[0].summary


def test_a_later_format_is_refused_by_name():
    journal = started_run()
    first = json.loads(journal.path.read_bytes().splitlines()[0])
    journal.path.write_text(json.dumps(first | {"format": 99}) + "\n", "utf-8")
    with pytest.raises(BadInput, match="format 99"):
        read_run(journal)


def test_a_full_disk_is_a_problem_with_a_next_step(monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    journal = started_run()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(Problem, match="No space left"):
        journal.append(Ended(status="done"))


@pytest.mark.parametrize("name", ["../runs", "", "nothing"])
def test_only_a_run_that_exists_is_found(name):
    started_run()
    with pytest.raises(BadInput, match="no run"):
        find_run(name)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.integers(0, 1000), st.integers(0, 20), st.binary(max_size=4) | st.sampled_from([b"7", b"null", b"\n"]))
def test_any_damage_gives_a_state_or_a_clear_error(at, cut, junk):
    journal = started_run()
    whole = journal.path.read_bytes()
    journal.path.write_bytes(whole[:at] + junk + whole[at + cut :])
    try:
        assert read_run(journal).status == "interrupted"
    except BadInput as bad:
        assert str(journal.path) in bad.finding.summary


def about_a_node(name):
    finding = Finding(NOT_FOUND, Severity.ERROR, name, f"{name} is gone", about=Ref("Node", name), since=SINCE)
    linked = replace(finding, breaks=(Ref("Node", name, part="Ready"),), caused_by=(Ref("Pod", "a", name),))
    return linked.offering("Repair it", Remedy.of("repair-units", "units", host=name))


def journalled(finding):
    """The finding as it is read back from a plan's line and from a runner's, and the journal's text."""
    check = Checked("It is there", (replace(finding, severity=Severity.WARNING),))
    journal = approved(None, Plan("scenario", "Scenario", {}, None, (check,), (), True, frozenset()))
    journal.append(without_secrets(Ended(status="failed", findings=(finding,))))
    state = read_run(Journal(journal.run))
    return [replace(state.approved.findings[0], severity=Severity.ERROR), *state.outcome], journal.path.read_text()


def test_a_finding_keeps_its_object_time_links_and_remedy():
    finding = about_a_node("worker-1")
    assert journalled(finding)[0] == [finding, finding]


def test_a_secret_input_is_hidden_in_a_findings_object_links_and_remedy(monkeypatch):
    monkeypatch.setattr(secret_values, "_known", {"hunter2-secret"})
    findings, text = journalled(about_a_node("hunter2-secret"))
    assert "hunter2" not in text
    assert [(one.about, one.since, one.remedy) for one in findings] == [(Ref("Node", HIDDEN), SINCE, None)] * 2
