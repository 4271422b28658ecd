"""Unknown and changed keys of a real sshd."""

import subprocess

import asyncssh
import pytest

from tests.cluster.ssh.reach import Typist, failing, session, whoami
from tests.lab.parts import part


@pytest.fixture
def known(tmp_path):
    return tmp_path / "known_hosts"


@pytest.fixture
def config(host, known, tmp_path):
    """As careless as configs come. The keys are checked all the same."""
    text = host.ssh_config.read_text().replace(str(host.known_hosts), str(known))
    (tmp_path / "ssh_config").write_text(f"StrictHostKeyChecking no\n{text}")
    return tmp_path / "ssh_config"


def other_key(kind="ssh-ed25519"):
    return asyncssh.generate_private_key(kind).export_public_key().decode()


def keygen(*arguments):
    return subprocess.run([part("ssh-keygen"), *arguments], check=True, capture_output=True, text=True).stdout


async def test_an_unknown_key_shows_its_fingerprint_and_is_kept_only_after_a_yes(host, config, known):
    fingerprint = keygen("-lf", host.known_hosts).split()[1]
    known.write_text("a line that is junk")
    for typist in (None, Typist("no")):
        async with session(config, typist=typist) as opened:
            with failing("host-key-unknown") as raised:
                await whoami(opened, host.name)
        assert fingerprint in raised.value.finding.summary
    assert known.read_text() == "a line that is junk"

    typist = Typist("yes")
    async with session(config, typist=typist) as opened:
        assert await whoami(opened, host.name) == "ops"
    assert fingerprint in typist.asked[0]
    strict = [part("ssh"), "-o", "StrictHostKeyChecking=yes", "-F", config, host.name, "true"]
    assert subprocess.run(strict, capture_output=True).returncode == 0


async def test_under_read_only_an_accepted_key_is_not_written(host, config, known):
    async with session(config, typist=Typist("yes"), read_only=True) as opened:
        await opened.hosts.connect(host.name, root=False)
    assert not known.exists()


@pytest.mark.parametrize(("kind", "hashed"), [("ssh-ed25519", True), ("ecdsa-sha2-nistp384", False)])
async def test_a_changed_key_is_refused_without_a_question(host, config, known, kind, hashed):
    known.write_text(f"[127.0.0.1]:{host.port} {other_key(kind)}")
    if hashed:
        keygen("-H", "-f", known)
    typist = Typist("yes")
    async with session(config, typist=typist) as opened:
        with failing("host-key-changed") as raised:
            await whoami(opened, host.name)
    assert not typist.asked
    assert f"ssh-keygen -R '[127.0.0.1]:{host.port}' -f {known}" in raised.value.finding.fix


async def test_a_hashed_entry_counts_and_another_ports_does_not(host, config, known):
    known.write_text(f"127.0.0.1 {other_key()}[127.0.0.1]:1 {other_key()}")
    async with session(config) as opened:
        with failing("host-key-unknown"):
            await whoami(opened, host.name)
    known.write_text(known.read_text() + host.known_hosts.read_text())
    keygen("-H", "-f", known)
    async with session(config) as opened:
        await opened.hosts.connect(host.name, root=False)


async def test_a_revoked_key_is_refused(host, config, known):
    known.write_text(f"{host.known_hosts.read_text()}@revoked {host.known_hosts.read_text()}")
    async with session(config, typist=Typist("yes")) as opened:
        with failing("host-key-changed"):
            await whoami(opened, host.name)


@pytest.mark.parametrize("nowhere", ["none", "/dev/null"])
async def test_no_setting_turns_the_check_off(host, config, nowhere):
    config.write_text(f"UserKnownHostsFile {nowhere}\n{config.read_text()}")
    async with session(config) as opened:
        with failing("host-key-unknown"):
            await whoami(opened, host.name)
