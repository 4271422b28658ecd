"""The verdict, where the cursor starts, and the ways from a finding, on the practice cluster."""

import asyncio
from dataclasses import replace
from functools import partial

import pytest

from shiftwright.demo.practice import practising
from shiftwright.diagnosis import overview
from shiftwright.diagnosis.overview import Member, Overview
from shiftwright.diagnosis.triage import Triage
from shiftwright.model.finding import Finding, Severity
from shiftwright.screens.findings.evidence import keys_for
from shiftwright.screens.findings.situation import Situation, _Follower
from shiftwright.screens.monitor.page import Monitor
from shiftwright.screens.widgets.large import large
from shiftwright.screens.widgets.pane import Health
from shiftwright.screens.widgets.plain import GOOD
from shiftwright.screens.widgets.verdict import verdict_strip
from tests.lab.pilot import operating

CALM = Overview(Triage(()), {"nodes": (Member("a", "Ready"),)}, None, None, None, frozenset())
AWAY = Finding("api-unreachable", Severity.UNKNOWN, "api", "The API server is unreachable")


@pytest.fixture(scope="module")
def drill(tmp_path_factory):
    with practising(tmp_path_factory.mktemp("practice"), incident="crash-loop") as started:
        yield started


@pytest.mark.parametrize(
    ("situation", "said", "is_green"),
    [
        (Situation(CALM), "NO ERRORS nodes 1/1", True),
        (Situation(), "CHECKING", False),
        (Situation(health=Health(failure=AWAY)), "UNKNOWN The API server is unreachable", False),
        (Situation(CALM, Health(True, AWAY)), "STALE The API server is unreachable", False),
        (Situation(CALM, Health(True, scope="API stale"), True, True), "INCOMPLETE API stale", False),
        (Situation(replace(CALM, members={"alerts": None})), "NO ERRORS alerts unknown", False),
        (Situation(replace(CALM, triage=Triage((AWAY,)), members={})), "1 UNKNOWN", False),
    ],
)
def test_the_verdict_is_green_only_for_what_was_read_and_is_current(situation, said, is_green):
    *letters, line = verdict_strip(situation, 160, wall_height=48)
    assert line.plain.split() == said.split()
    assert any(GOOD in str(span.style) for one in (*letters, line) for span in one.spans) == is_green


def test_every_verdict_can_be_written_large():
    assert all(large(words, GOOD, 200) for words in ("1234567890 ERRORS", "2 WARNINGS", "2 UNKNOWNS"))


async def test_an_early_enter_starts_nothing_and_the_cursor_then_stays(drill, monkeypatch):
    may_look, run = asyncio.Event(), _Follower.run

    async def late(follower):
        await may_look.wait()
        await run(follower)

    monkeypatch.setattr(_Follower, "run", late)
    async with operating(kubeconfig=drill.kubeconfig) as operator:
        await operator.sees("CHECKING", "Diagnose a DaemonSet", without=["Enter start"])
        await operator.press("enter")
        may_look.set()
        await operator.sees("1 ERROR", "crash loop", "Enter start", without=["Enter fix", "[Inputs]"])


async def test_from_a_finding_to_its_evidence_object_and_log_and_back(drill, monkeypatch):
    followers, run = [], _Follower.run
    monkeypatch.setattr(_Follower, "run", lambda follower: (followers.append(follower), run(follower))[1])
    async with operating(kubeconfig=drill.kubeconfig) as operator:
        await operator.sees("Enter fix")
        for key, *texts in (
            ("i", "Revision 2"),
            ("end", "It leads to:"),
            ("o", "Deployment shop/checkout", "related"),
            ("escape", "It leads to:"),
            ("1", "rollout-stalled"),
            ("escape", "It leads to:"),
            ("l", "log of", "PAYMENT_GATEWAY_URL"),
            ("escape", "It leads to:"),
            ("enter", "[Checks]"),
        ):
            await operator.press(key)
            await operator.sees("1 ERROR", *texts, seconds=20)
    assert len(followers) == 1


async def test_the_workflows_give_way_to_a_next_step_that_would_be_cut(drill):
    async with operating(kubeconfig=drill.kubeconfig) as operator:
        await operator.sees("Enter fix", "--set revision=1", "Workflows", without=["Export projects"], seconds=20)
        await operator.press("w")
        await operator.sees("Enter start", "Export projects", seconds=20)


@pytest.mark.parametrize(("fix", "is_told"), [("Read: oc logs web", True), ("Raise its limit.", False), (None, False)])
def test_the_keys_that_stand_for_oc_are_named_only_where_the_next_step_uses_it(fix, is_told):
    assert bool(list(keys_for(replace(AWAY, fix=fix), "o"))) == is_told


async def test_a_monitor_without_findings_runs_no_rule(drill, monkeypatch):
    monkeypatch.delattr(overview, "triage")
    first = partial(Monitor, ["pods"], rings=False)
    async with operating((80, 23), first, kubeconfig=drill.kubeconfig, read_only=True) as operator:
        await operator.sees("pods · live", without=["CHECKING", "UNKNOWN", "timeline"])
        assert operator.app.situation is None
