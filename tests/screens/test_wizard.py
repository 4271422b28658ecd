"""The wizard's pages, with a workflow made up to have every kind of input and verdict."""

import shutil
from types import SimpleNamespace
from typing import Annotated

import pytest
from pydantic import Field

from shiftwright.engine.inputs import Inputs, Option, Pick
from shiftwright.engine.journal.history import read_history
from shiftwright.engine.planner import PlanOptions, make_plan
from shiftwright.engine.run.launch import approve
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow
from shiftwright.model.finding import Finding, Severity
from shiftwright.screens.shell import OpenRun, OpenWorkflow
from shiftwright.workflows import catalogue
from tests.lab.pilot import operating

ZONES = {"east": ["east-b", "east-c"], "west": ["west-a", "west-b"]}


def zones_of(cluster, answers):
    return [Option(zone, chosen=zone.endswith("b")) for zone in ZONES[answers["region"]]]


class Settle(Inputs):
    """Settle somewhere."""

    region: Annotated[str, Pick(lambda *_: map(Option, ZONES))] = Field(description="Which region")
    zones: Annotated[tuple[str, ...], Pick(zones_of)] = Field((), description="Which zones")
    size: int = Field(1, description="How many")
    taint: bool = Field(True, description="Whether to taint")


def risks(given, cluster):
    """Nothing is lost."""
    yield Finding("given", Severity.INFO, "you", f"{given.region} {list(given.zones)} {given.size} {given.taint}")
    if given.size > 5:
        yield Finding("big", Severity.ERROR, "size", "[/size] is large", ("\x1b[31mproof",), "Shrink", waivable=True)
    if given.size > 50:
        yield Finding("huge", Severity.ERROR, "size", "Nothing is that large")


SETTLE = Workflow("settle", "Settle", Settle, lambda *_: [Step(title="Look [around]")], checks=[risks])
ELSEWHERE = Workflow("elsewhere", "Elsewhere", Settle, tuple, why_not_applicable=lambda _: "It needs OpenShift 9")


@pytest.fixture(autouse=True)
def made_up(monkeypatch):
    monkeypatch.setattr(catalogue, "read_catalogue", lambda: catalogue.Catalogue([SETTLE, ELSEWHERE], []))


async def test_pickers_follow_earlier_answers_and_back_keeps_them():
    async with operating() as operator:
        await operator.sees("Settle", without=["Elsewhere"])
        await operator.press("enter")
        await operator.sees("east", "west")
        await operator.press("ctrl+p")
        await operator.sees("part of a name", "Elsewhere")
        await operator.press("escape")
        await operator.sees("east", "west")
        await operator.press("x", "enter")
        await operator.sees("No choice matches what you typed")
        await operator.press("backspace", "w", "tab")
        await operator.sees("[ ]  west-a", "[x]  west-b")
        await operator.press("down", "space", "enter")
        await operator.sees("Tick at least one")
        await operator.press("up", "space", "tab", "x")
        await operator.sees("'x' is not a whole number")
        await operator.press("enter", "backspace", "3", "tab")
        await operator.sees("Whether to taint")
        await operator.press("down", "enter")
        await operator.sees("west ['west-a'] 3 False")
        await operator.press("b", "shift+tab", "shift+tab")
        await operator.sees("[x]  west-a", "[ ]  west-b")
        await operator.press("escape")
        await operator.sees("Which region", "east")
        await operator.press("up", "enter")
        await operator.sees("[x]  east-b", without=["west"])
        await operator.press("enter")
        await operator.sees("east [] 3 False")


async def test_defaults_show_the_values_that_follow_from_the_answers_and_enter_takes_them_all():
    async with operating() as operator:
        operator.app.post_message(OpenWorkflow("settle", {"region": "west"}))
        await operator.sees("[Checks]", "west [] 1 True")
        await operator.press("escape")
        await operator.sees("> region west", "zones west-b (default)", "size 1 (default)")
        await operator.press("up", "enter")
        await operator.sees("[Checks]", "east [] 1 True")
        await operator.press("escape")
        await operator.sees("zones east-b (default)")


async def test_a_blocker_needs_an_explicit_waiver_and_enter_alone_applies_nothing():
    async with operating() as operator:
        operator.app.post_message(OpenWorkflow("settle", {"region": "west", "size": "9"}))
        await operator.sees("With region=west  size=9")
        await operator.sees("Blocked by 1 finding", "BLOCK    [/size] is large", r"\x1b[31mproof", "Next: Shrink")
        await operator.press("enter", "enter", "y")
        await operator.sees("Look [around]", "This plan is blocked")
        await operator.press("b", "w", "enter")
        await operator.sees("Blocked by 1 finding")
        await operator.press("w", "y")
        await operator.sees("is ready", "Waived: [/size] is large")
        await operator.press("enter", "enter")
        await operator.sees("Apply this to", "> No <", "Waived     big")
        await operator.press("enter")
        await operator.sees("[Plan]")
        assert read_history().runs == []


async def test_answers_that_came_with_the_request_are_asked_for_only_if_they_will_not_do():
    async with operating() as operator:
        operator.app.post_message(OpenWorkflow("settle", {"region": "west", "size": "many"}))
        await operator.sees("[Inputs]", "How many", "'many' is not a whole number")


async def test_no_waiver_is_offered_that_would_not_help():
    async with operating() as operator:
        operator.app.post_message(OpenWorkflow("settle", {"region": "west", "size": "99"}))
        await operator.sees("Blocked by 2 findings", "once the other blockers are fixed", without=["w waive"])


async def test_a_run_that_a_full_disk_ended_says_so(monkeypatch):
    async with operating() as operator:
        session = operator.app.session
        journal, claim = approve(session, await make_plan(session, SETTLE, Settle(region="west"), PlanOptions()))
        claim.close()
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        operator.app.post_message(OpenRun(journal.run))
        await operator.sees("Interrupted", "is full", "Free space there")


async def test_a_fault_in_a_workflow_is_shown_and_the_app_lives_on(monkeypatch):
    monkeypatch.delitem(ZONES, "west")
    monkeypatch.setitem(ZONES, "west", None)
    async with operating() as operator:
        operator.app.post_message(OpenWorkflow("settle"))
        await operator.sees("Which region", "east")
        await operator.press("w", "tab")
        while "itself failed: TypeError" not in operator.screen:
            await operator.pilot.pause(0.1)
        await operator.press(*"north", "tab")
        await operator.sees("How many", "north")
