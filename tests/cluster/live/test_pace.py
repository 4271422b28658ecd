"""Which changes make the rules run again at once."""

import asyncio

import pytest

from shiftwright.cluster.live import pace
from shiftwright.cluster.live.pace import Pace, may_be_a_fault
from tests.builders import LONG_AGO, crashing, node, pod, running, service, unschedulable, waiting, workload

READY, STARTING = pod("web", running()), pod("web", waiting("ContainerCreating"))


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
        (pod("web", crashing()), pod("web", crashing("OOMKilled"))),
        (workload("Deployment", "web", {"replicas": 1}), workload("Deployment", "web", {"replicas": 2})),
    ],
)
def test_what_a_cluster_does_all_day(old, new):
    assert not may_be_a_fault(old, new)


async def test_faults_end_a_long_pause_but_only_so_often(monkeypatch):
    async def is_hurried(**change):
        paced.begin_round()
        paced.note_change(**change)
        pause = asyncio.create_task(paced.pause(work=5))
        for _ in range(10):
            await asyncio.sleep(0)
        return not pause.cancel()

    monkeypatch.setattr(pace, "LEAST_PAUSE", 0)
    paced = Pace()
    assert not await is_hurried()
    assert [await is_hurried(may_be_a_fault=True) for _ in range(8)] == [True] * 6 + [False] * 2
