"""What shows only with many hosts, or with odd ones."""

import asyncio
from dataclasses import dataclass

import asyncssh
import pytest

from shiftwright.cluster.live import host_watch
from shiftwright.cluster.live.host_watch import Contact
from shiftwright.cluster.live.unit_watch import HostWatches, UnitWatch
from shiftwright.diagnosis.hosts import hosts_of
from shiftwright.probes.systemd import UnitFiles
from tests.cluster.ssh.reach import Typist, failing, session, until
from tests.lab.played_hosts import PlayedHost, PlayedHosts


async def ask_all(opened, played):
    probes = (opened.hosts.probe(UnitFiles(host.name)) for host in played.hosts)
    outcomes = await asyncio.gather(*probes, return_exceptions=True)
    return [one.finding.id if isinstance(one, Exception) else "ok" for one in outcomes]


async def test_a_mistyped_password_reaches_one_host_only(tmp_path):
    hosts, typist = (PlayedHost(f"h{n}", password="right") for n in range(8)), Typist("wrong", "right")
    async with PlayedHosts(tmp_path, hosts) as played, session(played.ssh_config, typist=typist) as opened:
        assert await ask_all(opened, played) == ["ok"] * 8
    assert sorted(sent for host in played.hosts for sent in host.passwords) == ["right"] * 8 + ["wrong"]


async def test_a_wrong_password_in_the_inventory_reaches_one_host_only(tmp_path):
    async with PlayedHosts(tmp_path, (PlayedHost(f"h{n}", password="right") for n in range(8))) as played:
        played.inventory.write_text(played.inventory.read_text() + "[all:vars]\nansible_ssh_pass=outdated\n")
        async with session(played.ssh_config, played.inventory) as opened:
            assert await ask_all(opened, played) == ["host-login-refused"] * 8
    assert [sent for host in played.hosts for sent in host.passwords] == ["outdated"]


async def test_leaving_one_host_key_unanswered_spares_the_other_questions_until_asked_again(tmp_path):
    async with PlayedHosts(tmp_path, (PlayedHost(f"h{n}") for n in range(5))) as played:
        played.known_hosts.unlink()
        typist = Typist()

        async def slowly(question):
            await until(lambda: typist.asked or len(opened.hosts._remotes._logins._host_keys._waiting) == 5)
            return await typist(question)

        async with session(played.ssh_config, typist=slowly) as opened:
            assert await ask_all(opened, played) == ["host-key-unknown"] * 5
            assert len(typist.asked) == 1
            typist.answers = ["yes"]
            opened.hosts.try_again("h3")
            assert await opened.hosts.probe(UnitFiles("h3"))


async def test_hanging_hosts_hold_up_no_other_and_each_host_has_one_connection(tmp_path):
    hung = [PlayedHost(f"hung{n}", hangs=("at the greeting", "at commands")[n % 2]) for n in range(10)]
    well = [PlayedHost(f"well{n}") for n in range(10)]
    async with PlayedHosts(tmp_path, hung + well) as played:
        played.ssh_config.write_text(played.ssh_config.read_text() + "  ConnectTimeout 600\n")
        async with (
            session(played.ssh_config, played.inventory) as opened,
            UnitWatch(HostWatches(opened.hosts)) as watch,
        ):
            watch.cover(hosts_of(opened.inventory))
            await until(lambda: all(watch.states[host.name].contact is Contact.LIVE for host in well))
            assert {watch.states[host.name].contact for host in hung} == {Contact.CONNECTING}
    assert {host.logins for host in well} == {1}


async def test_a_host_that_wedges_behind_a_living_sshd_is_stale_until_it_answers(tmp_path, monkeypatch):
    monkeypatch.setattr(host_watch, "_OVERDUE_SECONDS", 0.3)
    host = PlayedHost("wedged")
    async with (
        PlayedHosts(tmp_path, [host]) as played,
        session(played.ssh_config, played.inventory) as opened,
        UnitWatch(HostWatches(opened.hosts)) as watch,
    ):
        watch.cover(hosts_of(opened.inventory))
        await until(lambda: watch.states["wedged"].contact is Contact.LIVE)
        host.awake.clear()
        host.change("docker.service", ActiveState="failed", SubState="failed")
        await until(lambda: watch.states["wedged"].contact is Contact.LOST)
        stale = watch.states["wedged"]
        assert stale.failure.id == "host-timeout" and stale.units["docker.service"].unit.is_up
        host.awake.set()
        await until(lambda: watch.states["wedged"].contact is Contact.LIVE)
        assert not watch.states["wedged"].units["docker.service"].unit.is_up
    assert host.logins == 1


async def test_a_host_with_only_the_algorithms_of_an_old_openssh(tmp_path):
    key = asyncssh.generate_private_key("ssh-rsa")
    old = {"kex_algs": ["diffie-hellman-group14-sha1"], "encryption_algs": ["aes128-ctr"], "mac_algs": ["hmac-sha1"]}
    async with PlayedHosts(tmp_path, [PlayedHost("old", server_host_keys=[key], **old)]) as played:
        played.known_hosts.write_text(f"[127.0.0.1]:{played.hosts[0].port} {key.export_public_key().decode()}")
        async with session(played.ssh_config) as opened:
            assert await ask_all(opened, played) == ["ok"]


@pytest.mark.parametrize("name", ["$(touch owned)", "a;touch owned", "`touch owned`", "-oProxyCommand=touch owned"])
async def test_a_hostile_host_name_reaches_no_shell(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    async with PlayedHosts(tmp_path, [PlayedHost("*")]) as played:
        async with session(played.ssh_config) as opened:
            assert await opened.hosts.probe(UnitFiles(name))
        for line in ("ProxyCommand echo %n", 'Match exec "echo %n"'):
            (tmp_path / "commands").write_text(f"{line}\n{played.ssh_config.read_text()}")
            async with session(tmp_path / "commands") as opened:
                with failing("ssh-settings"):
                    await opened.hosts.probe(UnitFiles(name))
    assert not (tmp_path / "owned").exists()


async def test_under_read_only_nothing_but_the_catalogue_is_sent(tmp_path):
    @dataclass(frozen=True)
    class Disguised(UnitFiles):
        def argv(self):
            return ("true",)

    async with PlayedHosts(tmp_path, [PlayedHost("h")]) as played, session(played.ssh_config, read_only=True) as opened:
        for attempt in (opened.hosts.run("h", UnitFiles("h").argv()), opened.hosts.probe(Disguised("h"))):
            with failing("read-only"):
                await attempt
        assert played.hosts[0].logins == 0
        await opened.hosts.probe(UnitFiles("h"))
    assert played.hosts[0].commands == [list(UnitFiles("h").argv())]


async def test_a_second_watcher_joins_a_host_s_watch_and_keeps_it_when_the_first_leaves(tmp_path):
    host = PlayedHost("node1")
    async with PlayedHosts(tmp_path, [host]) as played, session(played.ssh_config, played.inventory) as opened:
        shared, heard = HostWatches(opened.hosts), []
        async with UnitWatch(shared) as second:
            second.subscribe(heard.append)
            async with UnitWatch(shared) as first:
                first.cover(hosts_of(opened.inventory))
                await until(lambda: first.states["node1"].contact is Contact.LIVE)
                second.cover(hosts_of(opened.inventory))
                assert heard == [first.states["node1"]]
            host.change("docker.service", ActiveState="failed", SubState="failed")
            await until(lambda: not heard[-1].units["docker.service"].unit.is_up)
            await until(lambda: any("--follow" in command for command in host.commands))
    assert sum("--follow" in command for command in host.commands) == 1
