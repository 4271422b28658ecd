"""Every rule's cases give the same findings live, from a snapshot, and in the findings pane."""

import asyncio
import pkgutil
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest

from shiftwright.cluster import reader
from shiftwright.cluster.live import shared_alerts
from shiftwright.cluster.live.live_reader import LiveReader
from shiftwright.cluster.live.shared_watches import Watches
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.cluster.sources import KINDS
from shiftwright.diagnosis.triage import run, triage
from shiftwright.diagnosis.triage.rule import all_rules
from shiftwright.model.sources import FiringAlerts
from tests.builders import api_object
from tests.demo.conftest import practice3
from tests.lab.cases import CASES, Objects
from tests.lab.command import in_process
from tests.lab.stored import define_kinds, stored

__all__ = ["practice3"]

for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
    if module.name != "test_every_way":
        import_module(f"tests.diagnosis.rules.{module.name}")

WITHOUT_API_OBJECTS = {"hosts", "inventory", "namespace_exists"}


@pytest.fixture(scope="module")
def server(api):
    version = api_object("config.openshift.io/v1", "ClusterVersion", "version")
    define_kinds(api, [version, *(obj for case in CASES.values() for obj in case.objects())])
    return api


async def in_the_pane(options):
    async with Session(options) as session:
        live, shown = LiveReader(session, Watches(session), on_loss=lambda: None), asyncio.Queue()
        keeping = asyncio.create_task(live.keep(triage, shown.put_nowait))
        try:
            while True:
                await asyncio.wait([keeping, seen := asyncio.create_task(shown.get())], return_when="FIRST_COMPLETED")
                assert not keeping.done(), keeping.exception()
                if not live.connecting:
                    return [finding.as_json() for finding in seen.result().findings]
        finally:
            keeping.cancel()
            await asyncio.gather(keeping, return_exceptions=True)
            live.close()


async def answer_from(answers, session, source):
    return answers.get(source, [])


def every_way(capsys, folder, options, *flags):
    live = in_process(capsys, "diagnose", "--kubeconfig", options.kubeconfig, *flags)[1]["findings"]
    in_process(capsys, "diagnose", "--kubeconfig", options.kubeconfig, *flags, "--save", folder / "saved.json")
    assert in_process(capsys, "diagnose", "--from", folder / "saved.json")[1]["findings"] == live
    assert asyncio.run(in_the_pane(options)) == live
    return live


@pytest.mark.parametrize("name", CASES)
def test_a_case(server, name, capsys, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MOST_PASSES", 10)  # a rule that needs more reads in a loop
    given = CASES[name].objects()
    answers = dict(pair for pair in given if isinstance(pair, tuple))
    for kind in {type(source) for source in answers}:  # no kubelet or Prometheus runs here
        monkeypatch.setitem(KINDS, kind, replace(KINDS[kind], fetch=partial(answer_from, answers)))
    if FiringAlerts() in answers:  # the panes share one read of them
        monkeypatch.setattr(shared_alerts, "firing_alerts", lambda kube: answer_from(answers, kube, FiringAlerts()))
    with stored(server, [obj for obj in given if isinstance(obj, dict)]):
        CASES[name].check(every_way(capsys, tmp_path, Options(server.kubeconfig(), read_only=True)))


def test_hosts_and_an_inventory(practice3, capsys, tmp_path):
    options = Options(practice3.kubeconfig, inventory=practice3.inventory, ssh_config=practice3.ssh_config)
    findings = every_way(capsys, tmp_path, options, "-i", practice3.inventory, "-F", practice3.ssh_config)
    assert "unit-bad-flag" in [finding["id"] for finding in findings]


def test_every_rule_has_a_case_in_which_it_finds_something():
    clusters = [Objects(case.objects()) for case in CASES.values()]

    def is_tried(rule):
        found = (one for cluster in clusters for one in run.findings_of_rule(cluster, rule, None))
        return any(one.severity in ("error", "warning") for one in found)

    assert {rule.name for rule in all_rules() if not is_tried(rule)} <= WITHOUT_API_OBJECTS
