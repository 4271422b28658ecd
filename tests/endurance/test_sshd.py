"""sshd restarts in the middle of a step, on a host with real systemd and OpenSSH."""

import pytest

from tests.lab.command import ids, in_process

pytestmark = pytest.mark.slow

SETTINGS = "/etc/sysconfig/atomic-openshift-node"
RUNBOOK = """\
id: across-a-restart
inputs: {host: {}}
steps:
  - title: Edit
    do: {edit: /etc/sysconfig/atomic-openshift-node, host: "${host}", flags: {--loglevel: "5"}}
  - title: Count
    do: {run: [/usr/local/bin/count], host: "${host}"}
    undo: {run: [rm, /tmp/counted], host: "${host}"}
"""
RESTART = "systemctl restart ssh"
# A restart leaves the sessions. This also ends the one that the script runs in.
RESTART_AND_DROP = f"""\
{RESTART}
session=$$
until grep -q ^sshd /proc/$session/comm; do session=$(sed -n 's/^PPid:.//p' /proc/$session/status); done
kill $session
"""


@pytest.fixture
def ask(guest, capsys):
    return lambda *arguments: in_process(capsys, *arguments, "-i", guest.inventory(), "-F", guest.ssh_config)[1]


@pytest.fixture
def run(guest, ask, tmp_path):
    def with_scripts(after_counting="", after_moving=""):
        (path := tmp_path / "runbook.yaml").write_text(RUNBOOK, "utf-8")
        guest.write("/usr/local/bin/count", f"#!/bin/sh\necho once >>/tmp/counted\n{after_counting}", 0o755)
        if after_moving:
            guest.write("/usr/local/bin/mv", f'#!/bin/sh\n/bin/mv "$@"\nrm "$0"\n{after_moving}', 0o755)
        return ask("run", path, f"--set=host={guest.name}", "--yes")

    return with_scripts


def traces(guest):
    """Whether the edit shows, how many backups it left, and how often the command ran."""
    backups, counted = guest.run(f"ls {SETTINGS}.*~ | wc -l; cat /tmp/counted | wc -l").split()
    return b"--loglevel=5" in guest.read(SETTINGS), int(backups), int(counted)


def test_a_restart_that_leaves_the_session_does_not_disturb_the_run(guest, run):
    assert (run(RESTART, RESTART)["status"], traces(guest)) == ("done", (True, 1, 1))


def test_a_command_whose_answer_was_lost_is_not_run_again_unasked(guest, run, ask):
    stopped = run(after_counting=RESTART_AND_DROP)
    assert stopped["status"] == "failed", stopped["findings"]
    assert "needs-answer" in ids(ask("resume", stopped["run"]))
    assert ask("resume", stopped["run"], "--answer=finished")["status"] == "done"
    assert traces(guest) == (True, 1, 1)


def test_an_edit_whose_answer_was_lost_is_found_and_not_made_again(guest, run, ask):
    stopped = run(after_moving=RESTART_AND_DROP)
    assert (stopped["status"], traces(guest)) == ("failed", (True, 1, 0))
    assert (ask("resume", stopped["run"])["status"], traces(guest)) == ("done", (True, 1, 1))


@pytest.mark.parametrize("when", ["after_moving", "after_counting"])
def test_undo_takes_back_what_was_never_answered(guest, run, ask, when):
    before = guest.read(SETTINGS)
    stopped = run(**{when: RESTART_AND_DROP})
    assert (stopped["status"], ask("undo", stopped["run"], "--yes")["status"]) == ("failed", "done")
    assert (guest.read(SETTINGS), traces(guest)[2]) == (before, 0)
