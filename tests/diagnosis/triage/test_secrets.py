"""Planted secrets reach no screen, JSON, snapshot, journal, report or script. This is the practice cluster."""

import json
import os
from pathlib import Path

import pytest
import yaml

from shiftwright.cli import main
from shiftwright.demo import practice as demo
from shiftwright.demo.scenario import load_scenario
from tests.demo.kubectl import Kubectl
from tests.diagnosis.triage.planted import ENV, IN_INVENTORY, IN_SYSCONFIG, PLANTED, encoded, leaks, unpacked
from tests.lab.pilot import operating

HOST, SYSCONFIG = "node2.practice.example", "/etc/sysconfig/atomic-openshift-node"
DAEMONSET = "kube-service-catalog/apiserver"


def plant(value):
    """In every sysconfig file of a node, and in every container."""
    if isinstance(value, dict):
        if SYSCONFIG in value and IN_SYSCONFIG not in value[SYSCONFIG]:
            value[SYSCONFIG] = value[SYSCONFIG].replace("IMAGES=", f"{IN_SYSCONFIG}IMAGES=")
        if "image" in value:
            value |= {"env": ENV, "args": [f"--password={PLANTED}"]}
        value = list(value.values())
    for inner in value if isinstance(value, list | tuple) else ():
        plant(inner)


@pytest.fixture
def practice(tmp_path, monkeypatch):
    scenario = load_scenario(3)
    plant([scenario.hosts, *(chapter.objects for chapter in scenario.chapters)])
    assert PLANTED in str(scenario.hosts) and PLANTED in str(scenario.chapters)
    monkeypatch.setattr(demo, "load_scenario", lambda _: scenario)
    with demo.practising(tmp_path / "practice", 3, 0.02) as started:
        started.inventory.write_text(f"{started.inventory.read_text()}\n{IN_INVENTORY}")
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "front", "namespace": "shop"}}
        Kubectl(started.kubeconfig).create(
            secret | {"type": "kubernetes.io/tls", "data": {"tls.key": encoded(PLANTED)}}
        )
        yield started


def token_of(practice):
    return yaml.safe_load(practice.kubeconfig.read_text())["users"][0]["user"]["token"]


def test_commands_and_their_files(practice, capsys, tmp_path):
    options = ["--kubeconfig", practice.kubeconfig, "-i", practice.inventory, "-F", practice.ssh_config]
    shown = {}

    def run(*arguments):
        main(list(map(str, (*options, *arguments))))
        printed = capsys.readouterr()
        shown[" ".join(map(str, arguments))] = printed.out + printed.err
        return printed.out

    assert "unit-bad-flag" in run("diagnose", "--json", "--save", tmp_path / "snapshot.json")
    run("diagnose", "inventory", "--json")
    run("run", "diagnose-daemonset", "--set", f"daemonset={DAEMONSET}", "--plan", "--json")
    repair = ("run", "repair-units", "--set", f"host={HOST}", "--script", tmp_path / "plan.sh")
    answer = json.loads(run(*repair, "--yes", "--json"))
    assert answer["status"] == "done", answer
    run("report", answer["run"])
    (journal,) = Path(os.environ["XDG_STATE_HOME"], "shiftwright/runs", answer["run"]).glob("*.jsonl")
    shown |= {path.name: path.read_text() for path in (journal, tmp_path / "plan.sh")}
    shown["snapshot"] = unpacked(tmp_path / "snapshot.json")
    assert "--loglevel=4" in shown["plan.sh"] and leaks(shown, token_of(practice)) == []


async def test_screens(practice):
    files = {"kubeconfig": practice.kubeconfig, "inventory": practice.inventory, "ssh_config": practice.ssh_config}
    async with operating((160, 48), **files) as operator:
        shown = {"home": await operator.sees("Unknown flag --master", without=["connecting"])}
        for keys, *texts in (
            ("f i", "It leads to"),
            ("escape p", "9 pods"),
            ("enter", "ledger", "event"),
            ("escape f enter", "[Checks]", f"host={HOST}"),
        ):
            await operator.press(*keys.split())
            shown[keys] = await operator.sees(*texts)
        shown["checks"] = await operator.sees("is ready")
        await operator.press("enter")
        shown["plan"] = await operator.sees("[Plan]", '+OPTIONS="--loglevel=4"')
    assert leaks(shown, token_of(practice)) == []
