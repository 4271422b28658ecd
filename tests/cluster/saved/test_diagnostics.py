"""Logs, alerts and etcd's status in must-gathers and Insights archives."""

import gzip
import shutil

import pytest

from shiftwright.cluster.saved.opening import load_dump
from shiftwright.cluster.saved.snapshot_file import save_snapshot
from shiftwright.diagnosis.triage import triage
from shiftwright.model.snapshot import Unread
from shiftwright.model.sources import ContainerLog, EtcdInfo, FiringAlerts, NodeLog
from tests.cluster.saved.test_must_gather import inspect, thing, write

LOG = ContainerLog("openshift-dns", "one", "dns", previous=True)
LOG_FILE = "namespaces/openshift-dns/pods/one/dns/dns/logs/previous.log"


@pytest.fixture
def root(tmp_path):
    inspect(tmp_path / "gather", "openshift-dns")
    return tmp_path / "gather"


@pytest.fixture(params=["folder", "gztar", "zip"])
def opened(request, root):
    def load():
        packed = request.param != "folder" and shutil.make_archive(root.parent / "packed", request.param, root)
        return load_dump(root.parent / packed if packed else root)

    return load


def alert(name, **more):
    return {"labels": {"alertname": name}, **more}


def names(cluster):
    return [one["labels"]["alertname"] for one in cluster.read(FiringAlerts())]


def test_only_the_end_of_a_log_is_kept_and_a_snapshot_has_no_secret(root, opened, tmp_path):
    write(root / LOG_FILE, "".join(f"2026-01-01T00:00:00.5Z line {n} password=hunter2\n" for n in range(50_000)))
    cluster = opened()
    assert cluster.read(LOG) == [f"line {n} password=hunter2" for n in range(49_800, 50_000)]
    assert isinstance(cluster.attempt(cluster.read, ContainerLog("openshift-dns", "one", "dns")), Unread)
    save_snapshot(cluster, tmp_path / "saved.json")
    assert load_dump(tmp_path / "saved.json").read(LOG)[-1] == "line 49999 password=<redacted>"


def test_an_empty_log_was_read(root, opened):
    write(root / LOG_FILE, "")
    assert opened().read(LOG) == []


@pytest.mark.parametrize("first", ["", "cut short\n"])
def test_a_log_that_oc_had_to_ask_for_again_is_what_it_got_then(root, opened, first):
    second = root / LOG_FILE.replace(".log", ".insecure.log")
    write(root / LOG_FILE, first)
    write(second, "2026-01-01T00:00:00.5Z panic: no database\n")
    assert opened().read(LOG) == ["panic: no database"]
    write(second, "")
    with pytest.raises(Unread):
        opened().read(LOG)


def test_each_node_gets_its_own_lines_of_a_journal(root, opened):
    lines = ["Mar 10 08:00:00.1 cp-1 crio[1]: last words", *["Mar 10 08:00:01.1 cp-10.lab crio[1]: busy"] * 9000]
    write(root / "host_service_logs/masters/crio_service.log", "\n".join(lines))
    for node, content in (("w", gzip.compress(b"-- Logs begin --\nstarted\n")), ("cut", gzip.compress(b"a")[:-9])):
        (root / "nodes" / node).mkdir(parents=True)
        (root / f"nodes/{node}/{node}_logs_kubelet.gz").write_bytes(content)
    cluster = opened()
    assert cluster.read(NodeLog("cp-1.lab", "crio.service")) == lines[:1]
    assert cluster.read(NodeLog("cp-10", "crio.service")) == lines[-200:]
    assert cluster.read(NodeLog("w", "kubelet.service")) == ["started"]
    assert isinstance(cluster.attempt(cluster.read, NodeLog("cut", "kubelet.service")), Unread)


def test_a_log_that_is_a_link_is_not_followed(root, tmp_path):
    write(tmp_path / "private", "error: private")
    (root / LOG_FILE).parent.mkdir(parents=True)
    (root / LOG_FILE).symlink_to(tmp_path / "private")
    with pytest.raises(Unread):
        load_dump(root).read(LOG)


@pytest.mark.parametrize("file", ["monitoring/prometheus/rules.json", "monitoring/alerts.json"])
def test_alerts_and_etcds_status(root, opened, file):
    rules = [{"alerts": [alert("Hot", state="firing"), alert("Warm", state="pending")]}, {"type": "recording"}]
    write(root / file, {"data": {"groups": [{"rules": rules}]}})
    write(root / "etcd_info/alarm_list.json", {"alarms": []})
    write(root / "etcd_info/member_list.json", "Error: context deadline exceeded")
    cluster = opened()
    assert (names(cluster), cluster.read(EtcdInfo())) == (["Hot"], {"alarm_list": {"alarms": []}})


@pytest.mark.parametrize("content", ["", '{"status": "success", "data": {"groups": [{"ru', "error: no such pod"])
def test_a_damaged_file_of_alerts_is_named_and_is_not_an_empty_list(root, content):
    assert not any("rules.json" in line for line in triage(load_dump(root)).skipped)
    write(root / "monitoring/prometheus/rules.json", content)
    seen = triage(load_dump(root))
    assert "alerts (rules.json is empty or damaged)" in seen.skipped and "alerts" not in seen.areas


def test_an_insights_archive_gives_its_logs_and_the_alerts_that_are_not_silenced(tmp_path):
    write(tmp_path / "config/id", "id")
    write(tmp_path / "config/node/a.json", thing("v1", "Node", "a"))
    write(tmp_path / "config/alerts.json", [alert("Hot"), alert("Hushed", status={"state": "suppressed"})])
    write(tmp_path / "config/pod/openshift-dns/logs/one/dns_previous.log", "panic: no\n")
    cluster = load_dump(tmp_path)
    assert (names(cluster), cluster.read(LOG)) == (["Hot"], ["panic: no"])
