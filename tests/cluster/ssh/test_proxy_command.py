"""A ProxyCommand carries the connection, has its complaints reported, and does not outlive the connection."""

import os

import pytest

from shiftwright.cluster.ssh import login
from shiftwright.model.finding import Problem
from shiftwright.probes.systemd import UnitFiles
from tests.cluster.ssh.reach import session
from tests.lab.played_hosts import PlayedHost, PlayedHosts


@pytest.fixture
async def through(tmp_path):
    """Makes a session whose one host is reached by a bash script, which is given the host's port."""
    async with PlayedHosts(tmp_path, [PlayedHost("node1")]) as played:

        def make(script):
            (tmp_path / "proxy").write_text(f"echo $$ >{tmp_path}/pid\n{script}\n", "utf-8")
            settings = f"ProxyCommand bash {tmp_path}/proxy %p\n{played.ssh_config.read_text('utf-8')}"
            (tmp_path / "proxied").write_text(settings + "ConnectTimeout 3\n" * ("sleep" in script), "utf-8")
            return session(tmp_path / "proxied")

        yield make
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text("utf-8")), 0)


async def test_one_that_chatters_still_carries_the_connection(through):
    async with through("echo Welcome >&2; exec 3<>/dev/tcp/127.0.0.1/$1; cat <&3 & echo Hello >&2; cat >&3") as opened:
        assert await opened.hosts.probe(UnitFiles("node1"))


@pytest.mark.parametrize("then", ["exit 1", "sleep 600"])
async def test_one_that_fails_or_hangs_is_quoted(through, monkeypatch, then):
    monkeypatch.setattr(login, "_PAUSES_AFTER_DROP", ())
    async with through(f"echo The gateway is closed >&2; {then}") as opened:
        with pytest.raises(Problem) as raised:
            await opened.hosts.probe(UnitFiles("node1"))
    assert "ProxyCommand: The gateway is closed" in raised.value.finding.evidence
