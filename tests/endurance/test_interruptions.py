"""A run whose API server restarts, whose rights are taken, whose process is suspended, or whose disk is full."""

import asyncio
import itertools
import json
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from shiftwright.engine import retry
from shiftwright.engine.journal.file import Journal
from tests.endurance.trial import AFTER, LOCK, Trial
from tests.lab.command import SHIFTWRIGHT, ids, in_process
from tests.lab.control_plane import eventually

BINDINGS = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"


def once_at(trial, method, happen):
    """Let something happen when the plan's write with this method is on its way."""

    async def fault(request):
        if request.method == method and trial.maps in request.path:
            trial.bridge.relay.fault = None
            return await happen(request)
        return None

    trial.bridge.relay.fault = fault


@pytest.mark.slow
@pytest.mark.parametrize("is_in_time", [True, False])
def test_the_api_server_restarts_just_after_a_write(api, new_trial, monkeypatch, is_in_time):
    trial, restarts = new_trial(), []
    monkeypatch.setattr(retry, "OUTAGE_SECONDS", 300 * is_in_time)
    monkeypatch.setattr(retry, "RELEASE_SECONDS", 0)

    async def crash(request):
        (await trial.bridge.relay.forward(request)).close()
        api.stop("kube-apiserver")
        if is_in_time:
            restarts.append(asyncio.create_task(asyncio.to_thread(api.start_api_server)))
        trial.bridge.relay.fault = while_unready
        trial.bridge.relay.cut()

    async def while_unready(request):
        """As a load balancer does."""
        if not (restarts and restarts[0].done()):
            request.transport.abort()
            await asyncio.Event().wait()

    once_at(trial, "POST", lambda request: asyncio.shield(crash(request)))
    answer = trial.run("--timeout=300")
    if not is_in_time:
        api.start_api_server()
    trial.bridge.relay.fault = None
    assert (answer["status"], "lock-left" in ids(answer)) == (("done", False) if is_in_time else ("failed", True))
    trial.told_the_truth(answer)
    assert trial.ask("resume", answer["run"])["status"] == "done"
    assert (trial.contents(), trial.lock()) == (AFTER, None)
    assert sum(write.startswith(f"create {trial.maps}") for write in api.writes()) == 1


@pytest.mark.parametrize("way_out", [Trial.resume, pytest.param(Trial.undo, marks=pytest.mark.slow)])
def test_rights_are_taken_away_between_two_writes(api, bridge, new_trial, way_out):
    trial = new_trial()
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"}
    binding = {"metadata": {"name": "tenant"}, "roleRef": role, "subjects": [{"kind": "User", "name": "tenant"}]}

    def until_tenant_may(said):
        eventually(lambda: api.kubectl("auth", "can-i", "*", "*", "--as=tenant", check=False).stdout.startswith(said))

    async def take_rights(_):
        await bridge.admin.send("DELETE", f"{BINDINGS}/tenant")
        await asyncio.to_thread(until_tenant_may, "no")

    bridge.send("POST", BINDINGS, binding, tolerating=[409])
    until_tenant_may("yes")
    trial.log_in("tenant")
    once_at(trial, "POST", take_rights)
    answer = trial.run()
    assert answer["status"] == "failed" and "tenant may not create" in str(answer["findings"])
    trial.told_the_truth(answer)
    bridge.send("POST", BINDINGS, binding)
    until_tenant_may("yes")
    way_out(trial, answer)


@pytest.mark.parametrize("is_taken_over", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_suspended_runner_goes_on_only_if_the_lock_is_still_its_own(bridge, new_trial, capsys, is_taken_over):
    trial = new_trial()

    async def suspend(_):
        runner.send_signal(signal.SIGSTOP)

    once_at(trial, "PATCH", suspend)
    command = [*SHIFTWRIGHT, *trial.command, "--json", "--kubeconfig", trial.kubeconfig]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as runner:
        try:
            eventually(trial.writes)
            [listed] = in_process(capsys, "runs")[1]["runs"]
            assert listed["status"] == "running"
            assert "still-running" in ids(trial.ask("resume", listed["run"]))
            bridge.loop.call_soon_threadsafe(bridge.relay.cut)
            if is_taken_over:
                bridge.send("PATCH", LOCK, {"data": {"holder": "ops@bastion-2", "run": "theirs"}})
        finally:
            runner.send_signal(signal.SIGCONT)
        answer = json.load(runner.stdout)
    if is_taken_over:
        assert (ids(answer, "error"), trial.writes()) == ({"lock-lost"}, ["PATCH"])
        bridge.send("DELETE", LOCK)
    else:
        assert answer["status"] == "done"
    trial.resume(answer)


@pytest.fixture
def small_disk(tmp_path):
    """A file system of 1 MB. It is mounted only for a child process, and reached through that one's root."""
    script = 'mount -t tmpfs -o size=1m tmpfs "$1" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", tmp_path / "state"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this kernel lets no user mount a file system of their own")
        yield Path(f"/proc/{holder.pid}/root{tmp_path}/state")


def fill_before(line, filler):
    """A `Journal.append` before whose call with this number the disk fills up, so that ten bytes of the line fit."""
    append, lines = Journal.append, itertools.count()

    def filling_append(journal, record):
        if next(lines) == line:
            if journal.path.exists():  # space comes in pages, and JSON may end in blanks
                whole = journal.path.read_bytes()
                journal.path.write_bytes(whole[:-1] + b" " * ((-10 - len(whole)) % os.sysconf("SC_PAGESIZE")) + b"\n")
            with suppress(OSError):
                filler.write_bytes(bytes(2**20))
        append(journal, record)

    return filling_append


@pytest.mark.parametrize(
    ("way_out", "lines"),
    [
        (Trial.resume, [0, 1, 3, 11]),
        pytest.param(Trial.resume, range(12), marks=pytest.mark.slow),
        pytest.param(Trial.undo, range(12), marks=pytest.mark.slow),
    ],
)
def test_the_disk_fills_up_at_a_line_of_the_journal(new_trial, small_disk, monkeypatch, way_out, lines):
    for line in lines:
        trial, filler = new_trial(small_disk / str(line)), small_disk / "filler"
        with monkeypatch.context() as patched:
            patched.setattr(Journal, "append", fill_before(line, filler))
            answer = trial.run()
        assert ids(answer, "error") == {"journal-unwritable"} and "No space left" in str(answer["findings"]), line
        assert (trial.lock(), bool(answer["run"])) == (None, line > 0)
        trial.told_the_truth(answer)
        if answer["run"]:
            sent = len(trial.writes())
            assert sent == sum(record.event == "intent" for record in Journal(answer["run"]).records())
            assert trial.ask("resume", answer["run"])["status"] != "done"
            assert (len(trial.writes()), trial.lock()) == (sent, None)
        filler.unlink()
        way_out(trial, answer)
