"""With a state folder shared by a group, the next person on call takes a run over."""

import os
import stat
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.lab.command import ids, in_process

RUNBOOK = "id: handover\nsteps:\n  - title: Call the network team\n"
TEAM, DAY, NIGHT, STRANGER = 61000, 61001, 61002, 61003

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be several users")


@pytest.fixture
def bastion(monkeypatch):
    with TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "handover.yaml").write_text(RUNBOOK, "utf-8")
        (folder / "hosts").write_text("[OSEv3:children]\nnodes\n[nodes]\nnode1.example.com\n", "utf-8")
        (folder / "state").mkdir()
        os.chown(folder / "state", 0, TEAM)
        (folder / "state").chmod(0o2770)
        monkeypatch.setenv("HOME", name)
        monkeypatch.setenv("XDG_CONFIG_HOME", name)
        yield folder


@contextmanager
def being(user, group, monkeypatch):
    monkeypatch.setenv("SUDO_USER", f"user{user}")
    os.setegid(group)
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)


def test_a_colleague_takes_a_run_over_and_a_stranger_cannot_read_it(bastion, capsys, monkeypatch):
    start = ("run", bastion / "handover.yaml", "-i", bastion / "hosts", "--yes")
    # Once as root, who can read the interpreter's files, so that everything is imported.
    private = in_process(capsys, *start)[1]["run"]
    in_process(capsys, "resume", private, "--answer=yes")
    in_process(capsys, "report", private)
    journal = Path(os.environ["XDG_STATE_HOME"], "shiftwright/runs", private, "journal.jsonl")
    assert stat.S_IMODE(journal.stat().st_mode) == 0o600

    monkeypatch.setenv("XDG_STATE_HOME", str(bastion / "state"))
    with being(DAY, TEAM, monkeypatch):
        run = in_process(capsys, *start)[1]["run"]
    with being(STRANGER, STRANGER, monkeypatch):
        assert in_process(capsys, "report", run)[0] == 2
    with being(NIGHT, TEAM, monkeypatch):
        assert ids(in_process(capsys, "resume", run, "--answer=yes")[1], "error") == {"locked"}
        assert in_process(capsys, "resume", run, "--take-over")[1]["status"] == "paused"
        assert in_process(capsys, "resume", run, "--answer=yes", "--take-over")[1]["status"] == "done"
        report = in_process(capsys, "report", run)[1]["report"]
    assert f"user{DAY}" in report and "took the run over" in report
