"""The offline bundle, on a bastion that has nothing: no network, no Python, no compiler and no root."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from bundle.binaries import unmet_needs
from shiftwright import __version__
from tests.lab.installed import IMPORT_EVERYTHING, diagnoses_and_fixes_the_practice_cluster
from tests.lab.parts import LAB, lacks, part
from tests.lab.tmux import Terminal

ROOT = Path(__file__).resolve().parents[1]
NAME = f"shiftwright-{__version__}-offline"
NOBODY = 65534
TOOLS = "sh env tar gzip sha256sum readlink dirname mkdir cp mv rm ln"
HOLD_AN_EMPTY_NETWORK = """
import fcntl, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
print(*(name for _, name in socket.if_nameindex()), flush=True)
sys.stdin.read()
"""


class Bastion:
    def __init__(self, home, holder):
        self.home, self.installed = home, home / "my tools"
        self.python = self.installed / "lib/shiftwright/python/bin/python"
        nsenter = [shutil.which("nsenter"), f"--net=/proc/{holder}/ns/net", f"--setuid={NOBODY}", f"--setgid={NOBODY}"]
        self.enter = [*nsenter, shutil.which("env"), f"PATH={home / 'path'}"]

    def run(self, *command, **variables):
        env = {"HOME": str(self.home), **variables}
        return subprocess.run([*self.enter, *command], capture_output=True, text=True, cwd=self.home, env=env)


@pytest.fixture(scope="module")
def bastion():
    if os.geteuid():
        lacks("root, to become another user in another network,", "sudo make test-slow")
    hold = ["unshare", "--net", sys.executable, "-c", HOLD_AN_EMPTY_NETWORK]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder,
    ):
        assert "eth0" not in holder.stdout.readline()
        assert Path(f"/proc/{holder.pid}/net/route").read_text().splitlines()[1:] == []
        home = Path(folder)
        subprocess.run([sys.executable, "-m", "bundle", home], check=True, cwd=ROOT)
        os.chown(home, NOBODY, NOBODY)
        (home / "path").mkdir()
        for tool in TOOLS.split():
            (home / "path" / tool).symlink_to(shutil.which(tool))
        bastion = Bastion(home, holder.pid)
        for command in (
            ("sha256sum", "--check", f"{NAME}.tar.gz.sha256"),
            ("tar", "xzf", f"{NAME}.tar.gz"),
            (f"{NAME}/install", "my tools"),
        ):
            done = bastion.run(*command)
            assert done.returncode == 0, done.stdout + done.stderr
        yield bastion


def test_a_binary_that_needs_a_newer_glibc_or_another_library_is_noticed(tmp_path):
    shutil.copy(shutil.which("ls"), tmp_path / "today")
    shutil.copy(part("tmux"), tmp_path / "linked")
    unmet = "\n".join(unmet_needs(tmp_path))
    assert "today needs GLIBC_2." in unmet and "linked needs libevent" in unmet and "GLIBC_2.14" not in unmet


@pytest.mark.slow
def test_it_diagnoses_and_fixes_the_practice_cluster(bastion):
    assert bastion.python.stat().st_uid == NOBODY
    diagnoses_and_fixes_the_practice_cluster([*bastion.enter, bastion.installed / "bin/shiftwright"], bastion.home)


@pytest.mark.slow
def test_its_app_reaches_the_hosts_and_the_api(bastion):
    """Its Python is newer than the tests' may be, and Textual starts tasks differently from 3.12."""
    demo = [*bastion.enter, f"HOME={bastion.home}", bastion.installed / "bin/shiftwright", "demo", "--openshift=3"]
    with Terminal(demo, size=(160, 48), env={"TMPDIR": str(bastion.home)}) as terminal:
        terminal.wait_for("Unknown flag --master", "is NotReady", without=["connecting"], seconds=60)
        terminal.walk(("q", "exit status 0"))


@pytest.mark.slow
def test_every_module_loads_on_the_glibc_of_rhel_7(bastion):
    [loader] = LAB.glob("oldest/*/sysroot/lib64/ld-2.17.so")
    every_binary = (
        "import ctypes, os, pathlib, sys; print(os.confstr('CS_GNU_LIBC_VERSION'))\n"
        "for path in pathlib.Path(sys.executable).parents[1].rglob('*.so'): ctypes.CDLL(path)\n"
    )
    # A copy names that loader as its own. Given the program as an argument, the loader leaves its `stdout` null.
    copy, usual = Path(shutil.copy(bastion.python, bastion.python.with_name("old"))), b"/lib64/ld-linux-x86-64.so.2"
    copy.write_bytes(copy.read_bytes().replace(usual, loader.name.encode().ljust(len(usual), b"\0"), 1))
    shutil.copy(bastion.python.with_suffix("._pth"), copy.with_suffix("._pth"))
    on_rhel7 = {"cwd": loader.parent, "env": {"LD_LIBRARY_PATH": str(loader.parent)}}
    printed = subprocess.check_output([copy, "-B", "-c", every_binary + IMPORT_EVERYTHING], text=True, **on_rhel7)
    assert printed.startswith("glibc 2.17\n") and "handshake.py" in printed


@pytest.mark.slow
def test_it_trusts_the_systems_certificate_authorities(bastion):
    count = "from shiftwright.cluster.api.login.tls import *\n"
    count += "print(len(tls_context(b'', b'', verify=True).get_ca_certs()))"
    assert int(bastion.run(bastion.python, "-c", count).stdout) > 0


@pytest.mark.slow
def test_its_environment_and_ansibles_stay_apart(bastion):
    ansible, seen = bastion.home / "path/ansible-playbook", bastion.home / "seen"
    ansible.write_text(f"#!/bin/sh\nenv > {seen}; echo ansible-playbook 2.9.27\n")
    ansible.chmod(0o755)
    (bastion.home / "hosts").write_text("[nodes]\n127.0.0.1\n")
    (bastion.home / "yaml.py").write_text("raise SystemExit('a module of Python 2')")
    theirs = {"PYTHONPATH": str(bastion.home), "PYTHONHOME": "/usr", "LD_LIBRARY_PATH": "/opt/rh", "LANG": "C.UTF-8"}
    done = bastion.run(bastion.installed / "bin/shiftwright", "doctor", "-i", "hosts", "-F", os.devnull, **theirs)
    assert "is Ansible 2.9.27" in done.stdout, done.stdout + done.stderr
    got = dict(line.split("=", 1) for line in seen.read_text().splitlines() if not line.startswith("ANSIBLE_"))
    assert got.keys() <= {*theirs, "HOME", "PATH", "PWD", "SHLVL", "_"}
    assert got["PYTHONPATH"] == theirs["PYTHONPATH"] and not any("my tools" in value for value in got.values())
    as_a_runner = bastion.run(bastion.python, "-P", "-m", "shiftwright", "workflows", **theirs)
    assert as_a_runner.returncode == 0, as_a_runner.stderr


@pytest.mark.slow
def test_it_holds_the_hash_of_every_file_and_the_licence_of_every_part(bastion):
    unpacked = bastion.home / NAME
    hashed = {line.split("  ", 1)[1] for line in (unpacked / "SHA256SUMS").read_text().splitlines()}
    assert {str(path.relative_to(unpacked)) for path in unpacked.rglob("*") if path.is_file()} - hashed == {
        "SHA256SUMS"
    }
    licensed = {folder.name for folder in (unpacked / "licences").iterdir() if any(folder.iterdir())}
    wheels = {info.name.partition("-")[0].lower().replace("_", "-") for info in unpacked.glob("*/*/*/*/*.dist-info")}
    assert "asyncssh" in wheels and licensed >= {*wheels, "python", "openssl"}
    assert "EPL-2.0" in (unpacked / "NOTICES").read_text()


@pytest.mark.slow
def test_install_replaces_only_an_idle_installation_with_an_intact_bundle(bastion):
    def refusal(folder):
        done = bastion.run(f"{NAME}/install", folder)
        assert done.returncode == 1
        return done.stderr

    assert "cannot write" in refusal(bastion.home / "path")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*bastion.enter, bastion.python, "-uc", "print(); open(0).read()"], **pipes) as running:
        running.stdout.readline()
        assert "is running" in refusal("my tools")
    notices = bastion.home / NAME / "NOTICES"
    intact = notices.read_bytes()
    notices.write_bytes(intact[:-1])
    assert "damaged" in refusal("my tools")
    notices.write_bytes(intact)
    assert bastion.run(f"{NAME}/install", "my tools").returncode == 0
    assert bastion.run(bastion.installed / "bin/oc-shiftwright", "--version").stdout == f"shiftwright {__version__}\n"
