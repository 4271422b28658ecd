"""Watches and runs on a real API server whose etcd is frozen, or is restored from a backup."""

import asyncio
import os
import shutil
import signal
import time

import pytest

from shiftwright.cluster.api import etcd_check
from shiftwright.cluster.live import reflector
from shiftwright.cluster.live.watch import Phase
from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.step import Step
from tests.cluster.live.test_watch import add_nodes, names, until, watching
from tests.engine.scenario import apply, config_map, plan, resume, three_changes, workflow
from tests.lab.control_plane import ControlPlane
from tests.lab.kubeconfigs import cluster_of, one_login
from tests.lab.relay import Relay


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    """Its etcd tells the API server of each new version, as OpenShift 4's does."""
    flags = {"experimental-watch-progress-notify-interval": "1s"}
    with ControlPlane(tmp_path_factory.mktemp("etcd"), controllers=False, etcd_flags=flags) as made:
        add_nodes(made, "kept")
        yield made


@pytest.fixture
async def watched(plane, tmp_path, monkeypatch):
    monkeypatch.setattr(reflector, "WATCH_SECONDS", 4)
    async with (
        Relay(plane) as relay,
        watching(one_login(tmp_path / "kubeconfig", cluster_of(plane, server=relay.server))) as watch,
    ):
        await until(lambda: watch.state.phase is Phase.LIVE)
        yield relay, watch


@pytest.mark.slow
async def test_a_cache_without_etcd_behind_it_is_stale(plane, watched, monkeypatch):
    monkeypatch.setattr(etcd_check, "STILL_SECONDS", 5)
    relay, watch = watched
    version = relay.requests[-1].query["resourceVersion"]
    await until(lambda: relay.requests[-1].query.get("resourceVersion", version) != version)
    etcd = plane.processes["etcd"].pid
    os.kill(etcd, signal.SIGSTOP)
    try:
        await until(lambda: watch.state.phase is Phase.STALE)
        assert "cannot reach etcd" in watch.state.finding.summary and names(watch) == {"kept"}
    finally:
        os.kill(etcd, signal.SIGCONT)
    await until(lambda: watch.state.phase is Phase.LIVE)
    await asyncio.to_thread(plane.kubectl, "cordon", "kept")
    await until(lambda: "SchedulingDisabled" in watch.rows["", "kept"].status)


def back_up(plane, backup):
    etcd = plane.processes["etcd"].pid
    os.kill(etcd, signal.SIGSTOP)
    shutil.copytree(plane.folder / "etcd", backup)
    os.kill(etcd, signal.SIGCONT)


def restore(plane, backup):
    for program in ("kube-apiserver", "etcd"):
        plane.stop(program)
    shutil.rmtree(plane.folder / "etcd")
    shutil.copytree(backup, plane.folder / "etcd")
    plane.start_etcd()
    plane.start_api_server()


@pytest.mark.parametrize("is_suspended", [False, pytest.param(True, marks=pytest.mark.slow)])
async def test_a_restore_that_is_seen_as_one_break_or_none_leaves_no_ghost(plane, watched, tmp_path, is_suspended):
    relay, watch = watched
    back_up(plane, tmp_path / "backup")
    await asyncio.to_thread(add_nodes, plane, "ghost")
    await until(lambda: "ghost" in names(watch))
    if is_suspended:
        restored = asyncio.Event()

        async def between_two_watches(_):
            relay.fault = None
            time.sleep(reflector.WATCH_SECONDS + reflector.GRACE_SECONDS)
            restore(plane, tmp_path / "backup")
            restored.set()

        relay.fault = between_two_watches
        await until(restored.is_set)
    else:
        restore(plane, tmp_path / "backup")  # it holds up the loop, so no second try fails
    await until(lambda: watch.state.phase is Phase.LIVE and names(watch) == {"kept"})


async def test_a_run_that_is_resumed_after_a_restore_names_each_write_that_is_lost(plane, tmp_path):
    plane.create(config_map("default", "settings", level="2"), config_map("default", "old"))
    back_up(plane, tmp_path / "backup")
    flow = workflow(*three_changes("default").plan(None, None), Step(title="Ask", do=Ask(ask="Go?")))
    journal, state = await apply(plane.kubeconfig(), await plan(plane.kubeconfig(), flow))
    restore(plane, tmp_path / "backup")
    state = await resume(plane.kubeconfig(), journal, answers={state.question.key: "yes"})
    assert state.status == "failed"
    assert state.question.prompt.splitlines()[1:] == [
        "- 'Patch' was done, but default/configmaps/settings no longer shows it"
        ". Its last writer is the field manager kubectl-create",
        "- 'Create' was done, but default/configmaps/added is gone",
        "- 'Delete' was done, but default/configmaps/old is back",
    ]
