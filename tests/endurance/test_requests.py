"""A run meets each fault at each of its requests, on a real API server."""

import time

import pytest

from shiftwright.cluster.api import transport
from shiftwright.engine import retry
from shiftwright.engine.journal.state_folder import runs_in_progress
from tests.endurance import mishaps
from tests.endurance.trial import LOCK, Trial, is_write
from tests.lab.command import ids


@pytest.fixture
def hurry(monkeypatch):
    """The run gives up at once."""
    monkeypatch.setattr(transport, "_RETRY_BUDGET", 0)
    monkeypatch.setattr(retry, "OUTAGE_SECONDS", 0)
    monkeypatch.setattr(retry, "RELEASE_SECONDS", 0)


@pytest.fixture
def short_silence(monkeypatch, bridge):
    """Time limits are short while a fault is set. On a slow machine that only adds faults."""
    fetch = transport.Transport.fetch

    def short_fetch(self, request, subject, body=None, read_timeout=transport.SHORT_TIMEOUT):
        return fetch(self, request, subject, body, 1 if bridge.relay.fault else read_timeout)

    monkeypatch.setattr(transport.Transport, "fetch", short_fetch)


def is_of_the_runner(_):
    return bool(runs_in_progress())


def struck(trial, mishap, number, *, counting=is_write, lasts=False, options=()):
    """The answer of a run whose request with this number meets the mishap; None if it is done before that."""
    counted = -1

    async def fault(request):
        nonlocal counted
        is_next = counting(request)
        counted += is_next
        is_hit = counted >= number if lasts else is_next and counted == number
        return await mishap(trial, request) if is_hit else None

    trial.bridge.relay.fault = fault
    answer = trial.run(*options)
    trial.bridge.relay.fault = None
    trial.told_the_truth(answer)
    return None if counted < number and answer["status"] == "done" else answer


def everywhere(new_trial, mishap, way_out, **how):
    """How many requests were struck, each in a run of its own."""
    number = 0
    while answer := struck(trial := new_trial(), mishap, number, **how):
        way_out(trial, answer)
        number += 1
    return number


@pytest.mark.parametrize(
    ("mishap", "way_out"),
    [
        (mishaps.answer_lost, Trial.resume),
        pytest.param(mishaps.answer_cut, Trial.undo, marks=pytest.mark.slow),
        pytest.param(mishaps.error_before, Trial.resume, marks=pytest.mark.slow),
        pytest.param(mishaps.token_expired, Trial.undo, marks=pytest.mark.slow),
    ],
)
def test_a_fault_that_begins_at_a_write(new_trial, hurry, mishap, way_out):
    assert everywhere(new_trial, mishap, way_out, lasts=True) == 5


@pytest.mark.slow
@pytest.mark.parametrize(("lasts", "way_out"), [(True, Trial.resume), (False, Trial.undo)])
@pytest.mark.parametrize("mishap", mishaps.OF_ANY_REQUEST + mishaps.OF_A_WRITE)
def test_a_fault_at_each_request(new_trial, hurry, request, mishap, lasts, way_out):
    if mishap in (mishaps.silent_before, mishaps.silent_after):
        request.getfixturevalue("short_silence")
    counting, at_least = (is_write, 5) if mishap in mishaps.OF_A_WRITE else (is_of_the_runner, 19)
    assert everywhere(new_trial, mishap, way_out, counting=counting, lasts=lasts) >= at_least


def test_one_lost_answer_does_not_end_the_run(new_trial):
    def is_done(trial, answer):
        assert (answer["status"], trial.writes(), trial.lock()) == ("done", ["PATCH", "POST", "DELETE"], None), answer

    assert everywhere(new_trial, mishaps.answer_lost, is_done) == 5


def test_a_write_that_may_still_be_on_its_way_is_not_sent_again(new_trial):
    trial = new_trial()
    answer = struck(trial, mishaps.request_lost, 1)
    assert answer["status"] == "failed" and "may or may not have been applied" in str(answer["findings"])
    assert [request.method for request in trial.bridge.relay.requests].count("PATCH") == 1
    trial.resume(answer)


def test_a_rotated_token_is_taken_up(new_trial):
    assert struck(new_trial(), mishaps.token_rotated, 1, lasts=True)["status"] == "done"


def test_retry_after_is_honoured(new_trial):
    trial, times = new_trial(), []

    async def throttled_once(trial, request):
        if request.method == "PATCH":
            times.append(time.monotonic())
            return await mishaps.throttled(trial, request) if len(times) == 1 else None
        return None

    assert struck(trial, throttled_once, 0, lasts=True)["status"] == "done"
    assert times[1] - times[0] >= 1


def test_a_waived_lock_that_was_taken_after_all_is_freed(new_trial, hurry):
    trial = new_trial()
    answer = struck(trial, mishaps.answer_lost, 0, options=["--no-lock"])
    assert (answer["status"], trial.lock()) == ("done", None)


def test_a_refused_creation_never_claims_what_another_creates_later(new_trial, hurry):
    trial = new_trial()
    answer = struck(trial, mishaps.forbidden, 2)
    trial.bridge.send("POST", trial.maps, {"metadata": {"name": "added"}, "data": {"theirs": "1"}})
    assert "drift" in ids(trial.ask("resume", answer["run"]), "error")
    trial.ask("undo", answer["run"], "--yes", "--accept=drift")
    assert trial.contents()["added"] == {"theirs": "1"}


def test_freeing_a_left_lock_spares_that_of_a_later_run(new_trial, hurry):
    trial = new_trial()
    answer = struck(trial, mishaps.error_before, 4, lasts=True)
    assert answer["status"] == "done" and "lock-left" in ids(answer, "warning")
    trial.bridge.send("PATCH", LOCK, {"data": {"run": "later"}})
    assert trial.ask("resume", answer["run"])["status"] == "done"
    assert trial.lock()["data"]["run"] == "later"
