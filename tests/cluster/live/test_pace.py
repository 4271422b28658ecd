"""Which changes make the rules run again at once."""

import asyncio

import pytest

from shiftwright.cluster.live import pace
from shiftwright.cluster.live.pace import Pace, may_be_a_fault
from tests.builders import LONG_AGO, api_object, crashing, node, pod, running, service, unschedulable, waiting, workload

READY, STARTING = pod("web", running()), pod("web", waiting("ContainerCreating"))
BETWEEN_TWO_WAITS = {"containerStatuses": [{"restartCount": 8, "state": {"running": {}}}]}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (READY, pod("web", crashing())),
        (READY, pod("web", running(ready=False))),
        (STARTING, pod("web", waiting("ErrImagePull"))),
        (None, pod("web", unschedulable())),
        (node("a"), node("a", ready=False)),
        (service(), service(selector={"app": "other"})),
        (service(), None),
    ],
)
def test_what_may_be_a_fault(old, new):
    assert may_be_a_fault(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (None, STARTING),
        (STARTING, READY),
        (READY, pod("web", running(ready=False), metadata={"deletionTimestamp": LONG_AGO})),
        (READY, pod("web", {"phase": "Succeeded"})),
        (READY, None),
        (pod("web", BETWEEN_TWO_WAITS), pod("web", crashing())),
        (None, api_object("batch/v1", "Job", "report", "shop")),
        (workload("Deployment", "web", {"replicas": 1}), workload("Deployment", "web", {"replicas": 2})),
    ],
)
def test_what_a_cluster_does_all_day(old, new):
    assert not may_be_a_fault(old, new)


async def test_only_an_urgent_change_ends_a_long_pause(monkeypatch):
    async def is_hurried(is_urgent):
        paced.begin_round()
        paced.note_change(is_urgent=is_urgent)
        pause = asyncio.create_task(paced.pause(work=0.001))
        await asyncio.sleep(0.01)
        for _ in range(10):
            await asyncio.sleep(0)
        return not pause.cancel()

    monkeypatch.setattr(pace, "_PAUSE_PER_WORK", 10_000)
    monkeypatch.setattr(pace, "LEAST_PAUSE", 0)
    paced = Pace()
    assert [await is_hurried(one) for one in (True, False)] == [True, False]
