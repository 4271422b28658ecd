import os
import sys

import pytest

from shiftwright.cluster.ansible.environment import ansible_environment
from shiftwright.cluster.ansible.inventory_file import replace_file
from shiftwright.cluster.ansible.playbook import Attempt
from shiftwright.cluster.gate import Gate, Refused
from tests.lab.control_plane import eventually


def test_nothing_of_a_bundle_reaches_the_playbook(tmp_path, monkeypatch):
    bundle = tmp_path / "bundle"
    monkeypatch.setattr(sys, "prefix", str(bundle))
    for name in ("PYTHONHOME", "PYTHONPATH", "VIRTUAL_ENV", "SSL_CERT_FILE"):
        monkeypatch.setenv(name, str(bundle))
    monkeypatch.setenv("PATH", f"{bundle}/bin:/usr/bin:/bin")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{bundle}/lib:/opt/rh/lib")
    attempt = Attempt(tmp_path / "log")
    with attempt.log.open("ab") as log:
        attempt.start(Gate(read_only=False), ["env"], tmp_path, {}, log)
    eventually(lambda: attempt.status == 0)
    printed = attempt.log.read_text()
    assert str(bundle) not in printed and "LD_LIBRARY_PATH=/opt/rh/lib\n" in printed


def test_the_systems_own_python_takes_nothing_off_the_path(monkeypatch):
    monkeypatch.setattr(sys, "prefix", "/usr")
    assert ansible_environment()["PATH"] == os.environ["PATH"]


def test_an_edit_keeps_the_link_and_the_mode_and_read_only_refuses_it(tmp_path):
    real, link = tmp_path / "real", tmp_path / "hosts"
    real.write_bytes(b"old")
    real.chmod(0o640)
    link.symlink_to(real)
    with pytest.raises(Refused):
        replace_file(Gate(), link, b"new", in_folder=False)
    backup = replace_file(Gate(read_only=False), link, b"new", in_folder=False)
    assert (link.is_symlink(), real.read_bytes(), backup.read_bytes()) == (True, b"new", b"old")
    assert {path.stat().st_mode & 0o777 for path in (real, backup)} == {0o640}
