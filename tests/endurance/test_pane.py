"""The monitor as a process in tmux, on a control plane without a watch cache, so that etcd's compaction shows."""

import asyncio
import os
import signal
from pathlib import Path

import pytest

from tests.endurance import outages, soak, watched_hosts
from tests.endurance.watched import watched
from tests.lab.command import SHIFTWRIGHT
from tests.lab.control_plane import ControlPlane, eventually
from tests.lab.tmux import Terminal


@pytest.mark.slow
async def test_after_a_real_410_and_after_suspension_it_shows_the_server_again(tmp_path):
    with ControlPlane(tmp_path / "plane", api_flags={"watch-cache": "false"}) as plane:
        async with watched(plane, tmp_path, "pods", "nodes", pods=6) as monitor:
            answers = []

            async def compact_first(request):
                if request.path == "/api/v1/pods" and "watch" in request.query:
                    monitor.relay.fault = None
                    await monitor.shop.change()
                    await monitor.admin.compact()
                    async with await monitor.relay.forward(request) as real:
                        answers.append(await real.content.readline())

            await monitor.until_it_shows_the_server()
            monitor.relay.fault = compact_first
            await asyncio.to_thread(eventually, lambda: answers)
            await monitor.until_it_shows_the_server()
            assert b'"code":410' in answers[0]

            async with outages.suspension(monitor):
                await monitor.shop.change()
                await monitor.shop.settle()
            await monitor.until_it_shows_the_server()


async def test_the_unit_pane_is_stale_while_sshd_is_away_and_then_shows_what_changed_meanwhile(tmp_path):
    async with watched_hosts.watched_hosts(tmp_path, 2) as monitor:
        churn = asyncio.create_task(monitor.churn(0.05))
        assert (await soak.suffer(monitor, watched_hosts.sshd_restart))["stale"] is not None
        churn.cancel()
        assert monitor.changes and {host.logins for host in monitor.played.hosts} == {2}


@pytest.mark.parametrize("stop", [signal.SIGSTOP, pytest.param(signal.SIGTSTP, marks=pytest.mark.slow)])
def test_after_suspension_it_draws_itself_again_and_gives_the_terminal_back(tmp_path, stop):
    script = 'before=$(stty -g); sh -c \'echo $$ >"$0"; exec "$@"\' "$@"; [ "$(stty -g)" = "$before" ] && echo restored'
    with Terminal(["sh", "-c", script, "sh", tmp_path / "pid", *SHIFTWRIGHT, "monitor"]) as terminal:
        terminal.wait_for("No cluster is configured")
        pid = int((tmp_path / "pid").read_text("utf-8"))
        for _ in range(2):
            os.kill(pid, stop)
            eventually(lambda: "T (stopped)" in Path(f"/proc/{pid}/status").read_text("utf-8"))
            terminal.tmux("send-keys", "-R")
            terminal.wait_for(without=["No cluster"])
            os.kill(pid, signal.SIGCONT)
            terminal.wait_for("No cluster is configured", "read-only", "quit")
        terminal.press("q")
        assert "restored" in terminal.wait_for("exit status")


@pytest.mark.parametrize("growing", [None, *soak.ALLOWED])
def test_the_soak_fails_on_growth_and_not_on_warming_up(growing):
    def sample(number):
        steady = dict.fromkeys(soak.ALLOWED, 50 if number >= 8 else 10)
        return steady | {"stale": 20} | ({growing: 50 + number} if growing else {})

    failed = [said for passed, said in soak.verdicts(list(map(sample, range(40))), 8) if not passed]
    assert [said.partition(":")[0] for said in failed] == ([growing] if growing else [])
