"""The unit pane and the page of a unit, in the app."""

import asyncio

import pytest

from shiftwright.demo.practice import practising
from shiftwright.probes.certificates import ReadCertificates
from shiftwright.probes.files import ReadFile
from shiftwright.probes.journal import FollowJournal, FollowSystemd, Journal
from shiftwright.probes.systemd import ShowUnits, UnitFiles
from shiftwright.probes.vitals import ReadVitals
from tests.lab.guest import NODE
from tests.lab.pilot import operating
from tests.lab.played_hosts import HA_MASTER, PlayedHost, PlayedHosts
from tests.lab.tmux import unwrapped

UNIT = "atomic-openshift-node.service"
LOOPING = {"ActiveState": "activating", "SubState": "auto-restart", "ActiveEnterTimestampMonotonic": 0}


def watching(played, **options):
    return operating((120, 40), inventory=played.inventory, ssh_config=played.ssh_config, **options)


async def test_a_crash_loop_of_systemd_219_brings_its_host_to_the_top(tmp_path):
    master, node = PlayedHost("master1", HA_MASTER), PlayedHost("node1")
    async with PlayedHosts(tmp_path, [master, node]) as played, watching(played) as operator:
        await operator.sees("2 hosts · live", "1 ERROR", without=["connecting"])
        await operator.press("u")  # otherwise the findings get most of the lines
        words = (await operator.sees("x repair")).partition("2 hosts")[2].split()
        order = [words.index(name) for name in ("master1", "etcd", "atomic-openshift-master-api", "docker", "node1")]
        assert order == sorted(order)

        node.change(UNIT, Result="exit-code", **LOOPING)
        screen = await operator.sees("atomic-openshift-node crash loop", "1 unhealthy", "2 ERRORS")
        pane = screen.partition("2 hosts")[2]
        assert pane.index("node1") < pane.index("master1") and "activating" not in pane
        node.change(UNIT)
        await operator.sees("2 hosts · live", without=["unhealthy"])


async def test_the_active_controllers_are_told_without_an_api(tmp_path):
    masters = [PlayedHost(f"master{number}", HA_MASTER) for number in (1, 2)]
    masters[1].replies["won-lease"] = "1\n"
    async with PlayedHosts(tmp_path, masters) as played, watching(played) as operator:
        await operator.sees("2 hosts · live")
        await operator.press("u")
        screen = unwrapped(await operator.sees("controllers leader", "controllers standby"))
    assert "master2" in screen[screen.index("standby") : screen.index("leader")]


async def test_a_disabled_unit_is_marked_and_x_offers_to_enable_it(tmp_path):
    node = PlayedHost("node1", ["atomic-openshift-node"])
    node.change(UNIT, UnitFileState="disabled")
    async with PlayedHosts(tmp_path, [node]) as played, watching(played) as operator:
        await operator.sees("1 host · live")
        await operator.press("u")
        await operator.sees("- disabled")
        await operator.press("down", "x")
        await operator.sees("[Checks]", f"units={UNIT}", "enable=true")


async def test_the_wizard_says_why_it_has_no_units_to_offer(tmp_path):
    node = PlayedHost("node1")
    async with PlayedHosts(tmp_path, [node]) as played:
        played.stop_sshd(node)
        async with watching(played) as operator:
            await operator.sees("node1 unreachable")
            await operator.press("u", "x")
            await operator.sees("[Checks]")
            await operator.press("escape")
            await operator.sees("[Inputs]", "[x]")
            await operator.press("tab")
            await operator.sees("> units", "Cannot reach node1", without=["nothing to choose"])


async def test_an_unknown_key_is_put_to_the_operator_while_other_hosts_are_shown(tmp_path):
    async with PlayedHosts(tmp_path, [PlayedHost("stranger"), PlayedHost("known")]) as played:
        played.known_hosts.write_text(played.known_hosts.read_text().splitlines()[1])
        async with watching(played) as operator:
            await operator.sees("unknown host key", played.host_key.get_fingerprint())
            await operator.press("escape")
            await operator.sees("2 hosts", "Workflows")
            await operator.press("u")
            await operator.sees("stranger unknown key", "docker active", "1 stale")
    assert played.hosts[0].logins == 0


async def test_under_read_only_no_key_sends_more_than_a_probe(tmp_path):
    node = PlayedHost("node1", ["atomic-openshift-node"])
    node.change(UNIT, Result="exit-code", UnitFileState="disabled", **LOOPING)
    async with PlayedHosts(tmp_path, [node]) as played, watching(played, read_only=True) as operator:
        await operator.sees("crash loop", without=["x repair"])
        await operator.press("u", "down", "x", "R", "enter")
        await operator.sees(f"{UNIT} on node1", "ERROR", "journal · following", "news")
        await operator.press("x", "y", "enter")
        await operator.sees(f"{UNIT} on node1", without=["[Checks]"])
    probes = [UnitFiles(""), ShowUnits("", (UNIT,)), Journal("", UNIT), Journal("", UNIT, 1)]
    allowed = [
        probe.argv()
        for probe in (*probes, ReadVitals(""), ReadCertificates(""), FollowSystemd(""), FollowJournal("", UNIT))
    ]
    reading = ReadFile("", "/").argv()[:-2]
    assert [argv for argv in map(tuple, node.commands) if argv not in allowed and argv[:-2] != reading] == []


async def test_one_hosts_sshd_restarts_and_what_happened_meanwhile_is_shown(tmp_path):
    away = PlayedHost("away", ["atomic-openshift-node"])
    async with PlayedHosts(tmp_path, [away, PlayedHost("stays")]) as played, watching(played) as operator:
        await operator.sees("2 hosts · live", without=["connecting"])
        await operator.press("u")
        played.stop_sshd(away)
        await operator.sees("live · 1 stale", "away unreachable", "atomic-openshift-node stale", "docker active")
        away.change(UNIT, ActiveState="failed", SubState="failed")
        await played.start_sshd(away)
        await operator.sees("atomic-openshift-node failed", without=["unreachable", "1 stale"])


@pytest.mark.slow
async def test_while_sshd_is_away_the_pane_is_stale_and_then_it_catches_up_by_itself(guest):
    guest.start(*NODE)
    async with operating((120, 40), inventory=guest.inventory(), ssh_config=guest.ssh_config) as operator:
        await operator.sees("1 host · live")
        await operator.press("u")
        await operator.sees("atomic-openshift-node active")
        try:
            # Stopping sshd leaves its sessions, and the test's own is root's.
            await asyncio.to_thread(guest.run, "systemctl stop ssh; pkill -u ops -x sshd")
            await operator.sees("1 host · stale for", "Cannot reach", without=["· live"])
            await asyncio.to_thread(guest.run, f"systemctl stop {UNIT}")
        finally:
            await asyncio.to_thread(guest.run, "systemctl start ssh")
        await operator.sees("1 host · live", "atomic-openshift-node stopped", "docker active", without=["stale"])


@pytest.mark.slow
async def test_the_page_of_a_unit_follows_its_state_and_journal_across_a_frozen_host(guest):
    guest.start(*NODE)
    async with operating((120, 40), inventory=guest.inventory(), ssh_config=guest.ssh_config) as operator:
        await operator.sees("atomic-openshift-node active")
        await operator.press("u", "down", "down", "down", "enter")
        command = "start node --config=/etc/origin/node/node-config.yaml --loglevel=2"
        await operator.sees(command, "/etc/sysconfig/atomic-openshift-node", "docker.service", "running as: openshift")
        guest.freeze()
        try:
            await operator.sees(f"stale · {UNIT}")
        finally:
            guest.thaw()
        await asyncio.to_thread(guest.run, f"systemctl stop {UNIT}")
        await operator.sees("stopped: inactive", "journal · following", "systemd: Stopped", without=["stale"])


async def test_hosts_keep_their_rows_beside_the_pods_and_a_host_has_a_page(tmp_path):
    with practising(tmp_path / "practice", 3) as practice:
        files = {name: getattr(practice, name) for name in ("kubeconfig", "inventory", "ssh_config")}
        async with operating((120, 40), **files) as operator:
            await operator.sees("2 ERRORS", "Enter fix", "pods · live", "dnsmasq", without=["READY"], seconds=20)
            await operator.press("u")
            await operator.pilot.resize_terminal(80, 24)
            await operator.sees("4 hosts", "x repair", without=["pods · live"], seconds=20)
            await operator.press("enter")
            await operator.sees("Host node2", "Unknown flag --master", "its node", "docker.service", seconds=20)
