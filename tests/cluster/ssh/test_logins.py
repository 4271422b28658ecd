"""Getting in to a real sshd in each way that the operator's own ssh does."""

import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.cluster.ssh.reach import Typist, failing, session, whoami
from tests.lab.control_plane import eventually, free_port
from tests.lab.guest import PASSWORD
from tests.lab.parts import part


def keygen(*arguments):
    subprocess.run([part("ssh-keygen"), "-q", *map(str, arguments)], check=True, capture_output=True)


@pytest.fixture
def settings(host, tmp_path):
    """Writes an ssh_config that knows the guest as `target`, with neither a key nor more than these lines."""

    def write(*lines, known_hosts=host.known_hosts):
        usual = ["Host *", "HostName 127.0.0.1", f"Port {host.port}", "User ops", "ConnectTimeout 120"]
        path = tmp_path / "ssh_config"
        path.write_text("\n".join([*lines, *usual, f"UserKnownHostsFile {known_hosts}", ""]))
        return path

    return write


async def test_the_users_own_config_is_read_with_its_includes_and_missing_files(host, tmp_path):
    folder = Path.home() / ".ssh"
    (folder / "conf.d").mkdir(parents=True)
    (folder / "config").write_text("Include conf.d/*\nHost *\n  User nobody\n  RequestTTY force\n")
    (folder / "conf.d/a").write_text("Match originalhost node?.example.com\n  User plain\n  IdentityFile ~/.ssh/gone\n")
    (folder / "conf.d/b").write_text(host.ssh_config.read_text())
    async with session(None) as opened:
        assert (await opened.hosts.run(host.name, ["id", "-un"], root=False)).stdout == b"plain\n"


@pytest.mark.slow
async def test_an_agent_signs(host, settings, monkeypatch):
    with tempfile.TemporaryDirectory() as short:
        socket = Path(short, "agent")
        with subprocess.Popen([part("ssh-agent"), "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
            try:
                eventually(socket.exists)
                monkeypatch.setenv("SSH_AUTH_SOCK", str(socket))
                subprocess.run([part("ssh-add"), "-q", host.key], check=True)
                async with session(settings()) as opened:
                    assert await whoami(opened, "target") == "ops"
            finally:
                agent.terminate()


@pytest.mark.slow
async def test_a_passphrase_is_asked_for_until_it_fits_and_then_kept(host, settings, tmp_path):
    key = tmp_path / "locked"
    key.write_bytes(host.key.read_bytes())
    key.chmod(0o600)
    keygen("-p", "-a", 1, "-N", "open sesame", "-f", key)
    config, typist = settings(f"IdentityFile {key}", "PasswordAuthentication no"), Typist("wrong", "open sesame")
    async with session(config, typist=typist) as opened:
        assert [await whoami(opened, name) for name in ("target", "second")] == ["ops", "ops"]
    assert len(typist.asked) == 2
    async with session(config) as opened:
        with failing("ssh-key-locked"):
            await whoami(opened, "target")


@pytest.mark.slow
async def test_certificates_vouch_for_the_user_and_for_the_host(host, settings, tmp_path):
    authority, key, host_key = tmp_path / "ca", tmp_path / "id", tmp_path / "host.pub"
    for path in (authority, key):
        keygen("-t", "ecdsa", "-N", "", "-f", path)
    host_key.write_text(host.known_hosts.read_text().split(" ", 1)[1])
    keygen("-s", authority, "-I", "user", "-n", "ops", f"{key}.pub")
    keygen("-s", authority, "-I", "host", "-h", "-n", "certified", host_key)
    public = Path(f"{authority}.pub").read_text()
    host.write("/etc/ssh/host-cert.pub", tmp_path / "host-cert.pub")
    host.write("/etc/ssh/ca.pub", public)
    lines = "HostKey /etc/ssh/ssh_host_ed25519_key\nHostCertificate /etc/ssh/host-cert.pub\n"
    host.write("/etc/ssh/sshd_config.d/ca.conf", f"{lines}TrustedUserCAKeys /etc/ssh/ca.pub\n")
    host.run("systemctl restart ssh")
    (tmp_path / "known").write_text(f"@cert-authority * {public}")
    aliases = ("Host target", "HostKeyAlias certified", "Host other", "HostKeyAlias not-in-the-certificate")
    async with session(settings(f"IdentityFile {key}", *aliases, known_hosts=tmp_path / "known")) as opened:
        assert await whoami(opened, "target") == "ops"
        with failing("host-key-unknown"):
            await whoami(opened, "other")


async def test_hosts_behind_a_jump_host_share_one_connection_to_it(host, settings, tmp_path):
    key = host.known_hosts.read_text().split(" ", 1)[1]
    (tmp_path / "known").write_text(f"{host.known_hosts.read_text()}10.0.2.15 {key}")
    inner = ("Host inner*", "HostName 10.0.2.15", "Port 22", "ProxyJump reader@gate")
    unknown = ("Host inner-stranger", "HostKeyAlias stranger")
    config = settings(f"IdentityFile {host.key}", *unknown, *inner, known_hosts=tmp_path / "known")
    async with session(config) as opened:
        for name in ("inner1", "inner2"):
            assert (await opened.hosts.run(name, ["printenv", "SSH_CLIENT"], root=False)).text.startswith("10.0.2.15 ")
        assert host.run("pgrep -c -u reader sshd") == "1\n"
        with failing("host-key-unknown"):
            await whoami(opened, "inner-stranger")

    (tmp_path / "known").write_text(f"10.0.2.15 {key}")
    async with session(config) as opened:
        with failing("host-key-unknown") as raised:
            await whoami(opened, "inner1")
    assert raised.value.finding.subject == "gate"


@pytest.mark.slow
async def test_the_inventory_can_name_the_port_the_key_and_a_proxy_command(host, tmp_path):
    (tmp_path / "ssh_config").write_text(f"UserKnownHostsFile {host.known_hosts}\nConnectTimeout 120\n")
    proxy = f"-o ProxyCommand='{part('ssh')} -F {host.ssh_config} -W 127.0.0.1:22 {host.name}'"
    login = f"ansible_host=127.0.0.1 ansible_port={host.port} ansible_ssh_private_key_file={host.key}"
    (tmp_path / "hosts").write_text(f'[nodes]\nfar {login} ansible_user=plain ansible_ssh_common_args="{proxy}"\n')
    async with session(tmp_path / "ssh_config", tmp_path / "hosts") as opened:
        output = await opened.hosts.run("far", ["sh", "-c", "echo $USER $SSH_CLIENT"], root=False)
    assert output.text.startswith("plain 127.0.0.1 ")


@pytest.mark.slow
async def test_a_refused_password_is_never_sent_again(host, settings):
    typist = Typist("mistyped", PASSWORD, "mistyped")
    async with session(settings("User asked"), typist=typist) as opened:
        assert [await whoami(opened, name) for name in ("target", "second")] == ["asked", "asked"]
    assert len(typist.asked) == 2 and "refused by target" in typist.asked[1]
    eventually(lambda: host.run("journalctl -u ssh -o cat").count("Accepted password for asked") == 2)
    assert host.run("journalctl -u ssh -o cat").count("Failed password for asked") == 1


async def test_a_closed_port_and_a_wrong_user_are_named(host, settings):
    lines = (f"IdentityFile {host.key}", "BatchMode yes", "Host closed", f"Port {free_port()}", "Host stranger")
    async with session(settings(*lines, "User nosuch")) as opened:
        with failing("host-unreachable") as raised:
            await whoami(opened, "closed")
        assert "Connection refused" in raised.value.finding.summary
        with failing("host-login-refused") as raised:
            await whoami(opened, "stranger")
        assert "nosuch" in raised.value.finding.summary
