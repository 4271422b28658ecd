"""The main screens as text. After a change that is meant, write them anew with SHIFTWRIGHT_NEW_SNAPSHOTS=1."""

import asyncio
import os
import re
import time
from functools import partial
from pathlib import Path

import pytest

from shiftwright.demo.practice import practising
from shiftwright.screens.monitor.page import Monitor
from tests.demo.kubectl import Kubectl
from tests.lab.pilot import operating

FOLDER = Path(__file__).parent / "snapshots"
_VARYING = (
    r"\d\d:\d\d:\d\d",
    r"[A-Z][a-z]{2} \d\d \d\d:\d\d",
    r"(?<= )<?\d+[smhd](?= )",
    r"(?<=[a-z0-9…]-)(?!write)[a-z0-9]{5}(?= )",
)


def normalised(screen):
    """Times, ages and the generated ends of names become as many `#`. The pod table is left empty."""
    screen = re.sub(r"(?m)^│ (NAMESPACE|openshift-).*", "│", screen)
    masked = re.sub("|".join(_VARYING), lambda found: "#" * len(found[0]), screen)
    return "".join(f"{line.rstrip()}\n" for line in masked.splitlines())


async def matches(operator, name):
    file = FOLDER / f"{name}.txt"
    if os.environ.get("SHIFTWRIGHT_NEW_SNAPSHOTS"):
        await asyncio.sleep(3)
        file.write_text(normalised(operator.screen), "utf-8")
    wanted, deadline = file.read_text("utf-8"), time.monotonic() + 30
    while normalised(operator.screen) != wanted and time.monotonic() < deadline:
        await asyncio.sleep(0.1)
    assert normalised(operator.screen) == wanted


@pytest.fixture
def drill(tmp_path, incident):
    with practising(tmp_path / "practice", seconds_per_beat=0.05, incident=incident) as started:
        yield started


def repair(drill):
    Kubectl(drill.kubeconfig)(
        "patch", "service", "storefront", "-n", "shop", "-p", '{"spec":{"selector":{"app":"storefront"}}}'
    )


@pytest.mark.parametrize("incident", ["route-503"])
async def test_home_on_a_quiet_day(drill):
    repair(drill)
    async with operating((80, 24), kubeconfig=drill.kubeconfig) as operator:
        await operator.sees("NO ERRORS", "Enter start")
        await matches(operator, "home-calm")


@pytest.mark.parametrize("incident", ["stuck-upgrade"])
async def test_home_in_an_outage(drill):
    async with operating((80, 24), kubeconfig=drill.kubeconfig) as operator:
        await operator.sees("4.20.2 → 4.20.3", "Enter fix", "Back up", without=["Add a master"])
        await matches(operator, "home-outage")


@pytest.mark.parametrize("incident", ["paused-pool"])
async def test_the_wall(drill):
    async with operating(
        (160, 48), partial(Monitor, [], rings=False), kubeconfig=drill.kubeconfig, read_only=True
    ) as operator:
        await operator.sees("1 ERROR", "pool master", without=["loading"])
        await matches(operator, "wall")
