"""A small workflow with one of each API change, and a runner that is killed at a chosen journal line."""

import asyncio
import os
import signal
import sys
from pathlib import Path

from shiftwright.cluster.answers import Answers
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.engine.changes.api import Create, Delete, Patch
from shiftwright.engine.conditions.objects import Gone
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.run_state import read_run
from shiftwright.engine.planner import PlanOptions, make_plan
from shiftwright.engine.run.launch import approve
from shiftwright.engine.run.runner import Runner, RunOptions
from shiftwright.engine.run.undo import plan_undo
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow


class Nothing(Inputs):
    """Takes no input."""


def workflow(*steps, **parts):
    return Workflow("scenario", "Scenario", Nothing, lambda given, cluster: steps, **parts)


def config_map(namespace, name, **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace}, "data": data}


def three_changes(namespace):
    settings, added, old = (f"{namespace}/configmaps/{name}" for name in ("settings", "added", "old"))
    merge = {"metadata": {"annotations": {"example.com/selector": ""}}, "data": {"level": "4", "legacy": None}}
    return workflow(
        Step(title="Patch", do=Patch(patch=settings, merge=merge)),
        Step(title="Create", do=Create(create=added, manifest=config_map(namespace, "added", a="1"))),
        Step(title="Delete", do=Delete(delete=old), until=[Gone(gone=old)]),
    )


async def plan(kubeconfig, flow, accept=(), read_only=False):
    async with Session(Options(kubeconfig, read_only=read_only)) as session:
        return await make_plan(session, flow, Nothing(), PlanOptions(frozenset(accept)))


async def undo_plan(kubeconfig, flow, journal, accept=()):
    async with Session(Options(kubeconfig)) as session:
        return await plan_undo(session, journal, lambda _: flow, PlanOptions(frozenset(accept)))


def approved(kubeconfig, planned):
    assert not planned.blocked, planned.findings
    journal, claim = approve(Session(Options(kubeconfig)), planned)
    claim.close()
    return journal


async def resume(kubeconfig, journal, flow=None, answers=None, on_record=lambda *_: None, **leave):
    with journal.take_runner_lock():
        async with Session(Options(kubeconfig), Answers(answers)) as session:
            await Runner(session, journal, lambda _: flow or workflow(), RunOptions(**leave), on_record).run()
    return read_run(journal)


async def apply(kubeconfig, planned, flow=None, **leave):
    journal = approved(kubeconfig, planned)
    return journal, await resume(kubeconfig, journal, flow, **leave)


def die_at(moment):
    """Moments alternate: just before a line is appended, and just after."""
    append, passed = Journal.append, iter(range(1000))

    def dying_append(journal, record):
        if next(passed) == moment:
            os.kill(os.getpid(), signal.SIGKILL)
        append(journal, record)
        if next(passed) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    Journal.append = dying_append


if __name__ == "__main__":
    die_at(int(sys.argv[3]))
    asyncio.run(resume(Path(sys.argv[1]), Journal(sys.argv[2])))
