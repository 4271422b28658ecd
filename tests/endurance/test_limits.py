"""Past its limit, each input is refused by a process that may not take the memory to read it."""

import json
import os
import resource
import subprocess
from pathlib import Path

import pytest

from shiftwright.cluster.settings_file import config_folder
from shiftwright.engine.condition import Observation
from shiftwright.engine.conditions.objects import Gone
from shiftwright.engine.journal import file as journals
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.history import read_history
from shiftwright.engine.journal.records import Observed
from shiftwright.engine.journal.run_state import read_run
from shiftwright.engine.run import step_runner
from shiftwright.engine.step import Step
from shiftwright.model.finding import Problem
from tests.cluster.saved.test_must_gather import write
from tests.engine.scenario import apply, plan, workflow
from tests.engine.test_journal import started_run
from tests.lab.command import SHIFTWRIGHT
from tests.lab.control_plane import free_port
from tests.lab.kubeconfigs import one_login

CAP = 2**30
READERS = {
    "inventory": lambda big: ("diagnose", "inventory", "-i", big),
    "kubeconfig": lambda big: ("diagnose", "--kubeconfig", big),
    "saved objects": lambda big: ("diagnose", "--from", big),
    "Insights archive": lambda big: ("diagnose", "--from", as_insights(big)),
    "runbook": lambda big: ("workflows", "--check", big),
    "saved plan": lambda big: ("apply", big),
    "ssh_config": lambda big: ("diagnose", "hosts", "-i", one_host(big), "-F", big),
    "known_hosts": lambda big: ("diagnose", "hosts", "-i", one_host(big), "-F", knowing(big)),
    "settings": lambda big: moved(big, config_folder() / "settings.toml", "diagnose", "--kubeconfig", one_cluster(big)),
    "journal": lambda big: moved(big, Journal("big").path, "report", "big"),
}


def one_host(beside):
    path = beside.with_name("inventory")
    path.write_text(f"[nodes]\nnode1 ansible_host=127.0.0.1 ansible_port={free_port()}\n", "utf-8")
    return path


def one_cluster(beside):
    return one_login(beside.with_name("kubeconfig"), {"server": f"https://127.0.0.1:{free_port()}"})


def as_insights(big):
    config = big.with_name("insights") / "config"
    write(config / "version.json", {"metadata": {"name": "version"}})
    write(config / "node/a.json", {"metadata": {"name": "a"}})
    big.rename(config / "alerts.json")
    return config.parent


def knowing(known_hosts):
    path = known_hosts.with_name("ssh_config")
    path.write_text(f'UserKnownHostsFile "{known_hosts}"\n', "utf-8")
    return path


def moved(big, to, *arguments):
    to.parent.mkdir(parents=True)
    big.rename(to)
    return arguments


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    env = os.environ | {"MALLOC_ARENA_MAX": "2"}  # each arena counts as 64 MB of address space
    done = subprocess.run([*SHIFTWRIGHT, *arguments, "--json"], capture_output=True, preexec_fn=cap, env=env)
    assert done.returncode in (1, 2, 3), done
    findings = json.loads(done.stdout)["findings"]
    assert "internal-error" not in str(findings), findings
    return " ".join(finding["summary"] for finding in findings)


@pytest.mark.slow
@pytest.mark.parametrize("kind", READERS)
def test_a_file_of_eight_gigabytes_is_refused_with_the_limit(tmp_path, kind):
    with (big := tmp_path / "big.yaml").open("wb") as sparse:
        sparse.truncate(8 * CAP)
    said = capped(*READERS[kind](big))
    assert any(unit in said for unit in (" KiB", " MB", " MiB")), said


@pytest.mark.slow
@pytest.mark.parametrize("kind", READERS)
def test_a_file_without_an_end_is_refused(tmp_path, kind):
    (endless := tmp_path / "endless.yaml").symlink_to(Path("/dev/zero"))
    assert capped(*READERS[kind](endless))


def test_a_journal_takes_no_line_that_it_could_not_read_back(monkeypatch):
    journal = started_run()
    monkeypatch.setattr(journals, "MAX_BYTES", journal.path.stat().st_size + 1000)
    with pytest.raises(Problem, match="over the limit"):
        journal.append(Observed(event="waiting", step=0, text="x" * 1000))
    with pytest.raises(Problem, match="over the limit"):
        journal.store("x" * journals.MAX_BYTES, private=True)
    assert read_run(journal).status == "interrupted"


def test_a_journal_that_is_a_pipe_does_not_hang_the_history():
    good, bad = started_run(), started_run()
    bad.path.unlink()
    os.mkfifo(bad.path)
    history = read_history()
    assert ([one.run for one in history.runs], [one.subject for one in history.unreadable]) == ([good.run], [bad.run])


async def test_a_long_wait_stops_filling_the_journal_and_still_ends(monkeypatch):
    looks = iter(range(300))

    async def no_rest(self, seconds):
        pass

    monkeypatch.setattr(journals, "LONG_BYTES", 5000)
    monkeypatch.setattr(step_runner.StepRunner, "sleep", no_rest)
    monkeypatch.setattr(Gone, "observe", lambda *_: Observation((look := next(looks)) == 299, f"look {look}"))
    journal, state = await apply(None, await plan(None, workflow(Step(title="Wait", until=[Gone(gone="nodes/a")]))))
    assert (state.status, state.steps[0].observed.text) == ("done", "look 299")
    assert journal.path.stat().st_size < 5500
