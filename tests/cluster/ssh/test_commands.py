"""Commands as root through real sudo, and what is left on the host afterwards."""

import asyncio
from contextlib import aclosing

import pytest

from shiftwright.probes.files import ReadFile
from shiftwright.probes.journal import FollowSystemd, Journal
from shiftwright.probes.probe import Feed
from tests.cluster.ssh.reach import Typist, as_user, failing, session, until, whoami
from tests.lab.guest import PASSWORD

HOSTILE = [
    "$(touch /tmp/owned)",
    "`touch /tmp/owned`",
    "'; touch /tmp/owned; '",
    '"\\',
    "a\nb",
    "",
    "*",
    "-n",
    "~",
    "é",
]
EVERY_BYTE = bytes(range(256)) * 300


class Quiet(Feed):
    """Like systemd 219's journalctl, it does not notice that nobody reads it any more."""

    def argv(self):
        return ("sh", "-c", "echo here; exec sleep 86399")

    def parse(self, line):
        return line


@pytest.mark.parametrize(
    "user", ["asked", "tty", *(pytest.param(one, marks=pytest.mark.slow) for one in ("ops", "ttyasked"))]
)
async def test_words_input_output_and_status_pass_through_sudo_unchanged(host, user):
    typist = Typist(PASSWORD)
    script = 'id -un; printf "<%s>" "$@"; cat; echo complaint >&2; exit 3'
    async with as_user(host, user, typist) as opened:
        output = await opened.hosts.run(host.name, ["sh", "-c", script, "sh", *HOSTILE], stdin=EVERY_BYTE)
        async with aclosing(opened.hosts.follow(FollowSystemd(host.name))) as entries:
            assert (await anext(entries)).from_systemd
        quiet = opened.hosts.follow(Quiet(host.name))
        assert await anext(quiet) == b"here"
        # As when the bastion dies: nothing is closed in good order.
        (await opened.hosts._remote(host.name).link.connection()).abort()
        with failing("host-unreachable"):
            await anext(quiet)
    assert output.stdout == b"root\n" + "".join(f"<{word}>" for word in HOSTILE).encode() + EVERY_BYTE
    assert (output.stderr, output.status) == (b"complaint\n", 3)
    assert len(typist.asked) == user.endswith("asked")
    await until(lambda: not host.run(f"pgrep -x 'journalctl|sleep|cat|sudo'; pgrep -u {user}; ls /tmp/owned; true"))


@pytest.mark.slow
@pytest.mark.parametrize("user", ["asked", "ttyasked"])
async def test_a_password_that_sudo_refused_is_not_tried_again(host, user):
    async with as_user(host, user, Typist("mistyped", "mistyped")) as opened:
        for _ in range(2):
            with failing("sudo-refused") as raised:
                await whoami(opened, host.name, root=True)
            assert "mistyped" not in repr(raised.value.finding)
        assert await whoami(opened, host.name) == user
    log = host.run("journalctl -t sudo -o cat").splitlines()
    assert sum("authentication failure" in line and f" user={user}" in line for line in log) == 1


async def test_the_inventorys_password_is_not_fed_to_a_command_when_sudo_does_not_ask(host):
    inventory = host.inventory()
    inventory.write_text(inventory.read_text().replace("ansible_become=true", "ansible_become_pass=unneeded"))
    async with session(host.ssh_config, inventory) as opened:
        assert (await opened.hosts.run(host.name, ["cat"], stdin=b"content")).stdout == b"content"


@pytest.mark.slow
async def test_what_a_user_may_not_read_is_unknown_and_not_empty(host):
    async with as_user(host, "plain") as opened:
        for probe in (Journal(host.name, "systemd-journald.service"), ReadFile(host.name, "/root/.profile")):
            with failing("sudo-refused"):
                await opened.hosts.probe(probe)
    async with as_user(host, "reader") as opened:
        assert await opened.hosts.probe(Journal(host.name, "systemd-journald.service"))


@pytest.mark.slow
async def test_more_commands_at_once_than_sshd_has_sessions(host):
    async with as_user(host, "root") as opened:
        outputs = await asyncio.gather(*(opened.hosts.run(host.name, ["echo", str(n)]) for n in range(14)))
    assert [int(output.text) for output in outputs] == list(range(14))


@pytest.mark.slow
async def test_a_command_that_overruns_is_stopped_on_the_host(host):
    async with as_user(host, "root") as opened:
        with failing("host-timeout"):
            await opened.hosts.run(host.name, ["sleep", "86398"], timeout=1)
    assert not host.run("pgrep -x sleep; true")


@pytest.mark.slow
async def test_a_command_outlives_a_lost_connection_and_is_not_repeated(host):
    script = "echo began >>/tmp/progress; until test -e /tmp/go; do sleep 0.3; done; echo ended >>/tmp/progress"
    async with as_user(host, "ops") as opened:
        running = asyncio.create_task(opened.hosts.run(host.name, ["sh", "-c", script]))
        await asyncio.to_thread(host.run, "until test -e /tmp/progress; do sleep 0.3; done; pkill -9 -u ops -x sshd")
        with failing("host-unreachable") as raised:
            await running
        assert raised.value.finding.severity == "unknown"
        await opened.hosts.run(host.name, ["touch", "/tmp/go"])
    await until(lambda: host.read("/tmp/progress") == b"began\nended\n")
