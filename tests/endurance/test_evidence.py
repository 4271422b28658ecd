"""Damaged alerts, logs and Insights archives, through the parsers and on through the rules that read them."""

import json
from functools import partial
from importlib import import_module

import pytest

from shiftwright.cluster.saved.opening import load_dump
from shiftwright.diagnosis.extensions.firing import counts
from shiftwright.diagnosis.log_lines import deciding_line, reports_error
from shiftwright.diagnosis.overview import overview
from shiftwright.diagnosis.triage.run import RULE_FAILED
from shiftwright.model.alerts import LONGEST_TEXT, firing_in
from shiftwright.model.snapshot import Unread
from shiftwright.model.sources import ContainerLog, FiringAlerts, NodeLog
from shiftwright.screens.objects.alert_pane import _row
from tests.builders import LONG_AGO, node
from tests.cluster.saved.test_must_gather import insights, report, write
from tests.diagnosis.test_log_lines import LOGS
from tests.endurance.damage import damaged, no_hang, reshaped
from tests.lab.cases import CASES, Objects
from tests.lab.command import ids, in_process

__all__ = ["insights"]

for subject in ("callers", "containers", "drains", "etcd", "jobs", "network_policies", "nodes", "target_ports"):
    import_module(f"tests.diagnosis.rules.test_{subject}")

ALERT = {
    "labels": {"alertname": "KubePodCrashLooping", "severity": "critical", "namespace": "shop", "pod": "web"},
    "annotations": {"summary": "It crashes.", "description": "password=x", "runbook_url": "https://runbooks.example"},
}
FIRING = ALERT | {"state": "firing", "activeAt": LONG_AGO}
ANSWERS = {
    "Thanos": {"status": "success", "data": {"alerts": [FIRING]}},
    "rules": {"status": "success", "data": {"groups": [{"rules": [{"alerts": [FIRING]}, {"type": "recording"}]}]}},
    "Alertmanager": [ALERT | {"startsAt": LONG_AGO, "status": {"state": "active"}}],
}


def is_log(given):
    return isinstance(given, tuple) and isinstance(given[0], ContainerLog | NodeLog)


def examine(objects):
    """No rule fails, and what they find can be given as JSON."""
    findings = overview(Objects(objects)).triage.findings
    assert RULE_FAILED not in {one.id for one in findings}, findings
    json.dumps([one.as_json() for one in findings])


@pytest.mark.parametrize("answer", ANSWERS.values(), ids=ANSWERS)
def test_alerts(fuzz, effort, answer):
    def read(content):
        try:
            firing = firing_in(json.loads(content))
        except (ValueError, RecursionError):
            return
        if firing is not None:
            examine([node("a"), (FiringAlerts(), firing)])
            assert all(_row(one).name for one in firing if counts(one, None))

    fuzz(read, json.dumps(answer).encode(), times=60, stretches=4)
    for data in map(partial(reshaped, answer), range(40 * effort)):
        with no_hang(data):
            read(json.dumps(data))


@pytest.mark.parametrize(
    "answer",
    [
        {"data": {"alerts": "<html>"}},
        {"data": {"alerts": [FIRING, None]}},
        {"data": {"alerts": [FIRING | {"state": 2}]}},
        {"data": {"alerts": [FIRING | {"labels": []}]}},
        {"data": {"groups": []}},
        {"data": {"groups": [{"rules": {"alerts": [FIRING]}}]}},
        {"status": "error", "data": {"alerts": []}},
        [{"error": "unauthorized"}],
    ],
)
def test_an_answer_that_may_hide_an_alert_is_no_list_of_alerts(answer):
    assert firing_in(answer) is None


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00+05:00", "9999-12-31T23:59:59-05:00"])
def test_a_time_at_the_end_of_the_calendar(time):
    examine([node("a"), (FiringAlerts(), firing_in([ALERT | {"startsAt": time}]))])


def test_the_texts_of_an_alert_are_cut():
    [alert] = firing_in([ALERT | {"annotations": {"summary": "x" * 2**20}}])
    assert len(alert["annotations"]["summary"]) == LONGEST_TEXT


@pytest.mark.parametrize("log", LOGS.values(), ids=range(len(LOGS)))
def test_the_deciding_line(fuzz, log):
    def read(content):
        lines = content.decode("utf-8", "replace").splitlines()[-200:]
        assert len(deciding_line(lines) or "") < 1000
        return list(map(reports_error, lines))

    fuzz(read, log.encode(), times=60, stretches=3)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if any(map(is_log, case.make()))])
def test_a_log_that_a_rule_reads(fuzz, name):
    objects = CASES[name].objects()
    source, lines = log = next(filter(is_log, objects))
    objects.remove(log)

    def read(content):
        examine([*objects, (source, content.decode("utf-8", "replace").splitlines()[-200:])])

    fuzz(read, "\n".join(lines).encode() or b"\n", times=10, stretches=1)


def test_machines_whose_files_were_taken_out_of_an_insights_archive_are_unknown(insights):
    reports = [{"name": "clusterconfig/machines", "records_count": 6}]
    write(insights / "insights-operator/gathers.json", {"status_reports": reports})
    with pytest.raises(Unread, match="not in the archive"):
        load_dump(insights).all("machines.machine.openshift.io")


def test_an_insights_archive(effort, insights, capsys):
    report(insights, nodes=None, machines=["forbidden"])
    (insights / "config/alerts.json").write_text(json.dumps(ANSWERS["Alertmanager"]), "utf-8")
    files = sorted(insights.rglob("*.json"))
    for seed in range(24 * effort):
        file = files[seed % len(files)]
        whole = file.read_bytes()
        file.write_bytes(json.dumps(reshaped(json.loads(whole), seed)).encode() if seed % 4 else damaged(whole, seed))
        with no_hang((file.name, file.read_bytes())):
            code, answer = in_process(capsys, "diagnose", "--from", insights)
            assert code and "internal-error" not in ids(answer), answer["findings"][0]
        file.write_bytes(whole)
