"""One rule cannot hurt the others, or the cluster."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import pytest

from shiftwright.cluster import sources
from shiftwright.cluster.live import live_reader
from shiftwright.cluster.live.shared_watches import Watches
from shiftwright.cluster.options import Options
from shiftwright.cluster.reader import MOST_PASSES, Reader
from shiftwright.cluster.saved.opening import load_dump
from shiftwright.cluster.saved.snapshot_file import save_snapshot
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.triage import needs, run, triage
from shiftwright.diagnosis.triage.linking import linked
from shiftwright.diagnosis.triage.rule import Layer, all_rules, rule
from shiftwright.model.address import Address, Source
from shiftwright.model.finding import Finding, Ref, Severity
from shiftwright.model.needs import read
from shiftwright.model.snapshot import Snapshot, Unread
from tests.builders import account, api_object, crashing, namespace, node, pod, put, route, running
from tests.lab.cases import Objects
from tests.lab.kubeconfigs import cluster_of, one_login
from tests.lab.openshift import set_status
from tests.lab.pilot import operating
from tests.lab.relay import Relay, status
from tests.lab.stored import define_kinds, stored

SERVICES = [f"s{number}" for number in range(200)]


@pytest.fixture
def add_rule(monkeypatch):
    def add(check, *declared, **options):
        monkeypatch.setattr(run, "all_rules", lambda: (rule(Layer.HOSTS, *declared, **options)(check), *all_rules()))

    return add


def test_a_rule_that_fails_is_one_unknown_finding_without_values(add_rule):
    def careless(cluster):
        yield Finding("early", Severity.WARNING, "x", "Found before it failed")
        raise KeyError("hunter2")

    add_rule(careless)
    findings = triage(Objects([node("a", ready=False)])).findings
    assert [(one.id, one.severity) for one in findings] == [
        ("node-not-ready", "error"),
        ("rule-failed", "unknown"),
        ("early", "warning"),
    ]
    assert (
        "careless" in findings[1].summary and "KeyError" in findings[1].evidence[0] and "hunter2" not in str(findings)
    )


def test_the_area_of_a_rule_that_fails_does_not_count_as_examined(add_rule):
    add_rule(lambda cluster: {}["status"], optional="Leases")
    seen = triage(Objects([node("a")]))
    assert [one.id for one in seen.findings] == ["rule-failed"] and "Leases" not in seen.areas


def test_an_optional_area_that_cannot_be_read_is_not_examined(add_rule):
    add_rule(lambda cluster: cluster.read(Alerts()), optional="alerts")
    seen = triage(Objects([node("a")]))
    assert seen.findings == () and "alerts (they could not be read)" in seen.skipped


@pytest.mark.parametrize(
    ("look", "fault"),
    [
        (lambda cluster: cluster.all("nodes")[0]["status"].get("images"), "status.images of nodes"),
        (lambda cluster: cluster.all("services"), "reads services"),
        (lambda cluster: cluster.all("configmaps")[0].get("data"), "data of configmaps"),
    ],
)
def test_a_read_that_is_not_declared_fails_in_tests(add_rule, only_declared_reads, look, fault):
    add_rule(lambda cluster: [] if look(cluster) else (), needs.NODES, read("configmaps"))
    triage(Objects([node("a"), api_object("v1", "ConfigMap", "gates", "shop", data={"a": "b"})]))
    assert [one for one in only_declared_reads if fault in one]
    only_declared_reads.clear()


def test_a_possible_link_neither_nests_nor_raises_a_severity():
    suspect = Finding("slow", Severity.WARNING, "a", "The disk is slow", breaks=(Ref("Node", "a"),))
    effect = Finding("down", Severity.ERROR, "b", "It is down", may_follow=(Ref("Node", "a"),))
    first, second = linked([suspect, effect])
    assert (first.evidence, second.severity, second.consequences) == (
        ("May be related: The disk is slow",),
        "warning",
        (),
    )
    (top,) = linked([suspect, replace(effect, caused_by=effect.may_follow)])
    assert (top.id, top.severity, top.consequences[0].evidence) == ("slow", "error", ())


def each_endpoints(cluster):
    return [cluster.get(Address("endpoints", "many", name)) is not None for name in SERVICES]


@pytest.fixture
def many(api):
    with stored(api, [namespace("many"), *(api_object("v1", "Endpoints", name, "many") for name in SERVICES[::2])]):
        yield api


async def test_many_reads_by_name_become_one_list(many):
    before = len(many.audit())
    async with Session(Options(many.kubeconfig())) as session:
        assert await Reader(session, bounded=True).evaluate(each_endpoints) == [True, False] * 100
    verbs = [one["verb"] for one in many.audit()[before:] if "/endpoints" in one["requestURI"]]
    assert verbs == ["get", "get", "get", "list"]


async def test_where_the_list_is_refused_the_passes_end(many):
    many.kubectl("create", "clusterrole", "get-endpoints", "--verb=get", "--resource=endpoints")
    many.kubectl("create", "clusterrolebinding", "get-endpoints", "--clusterrole=get-endpoints", "--user=viewer")
    before = len(many.audit())
    async with Session(Options(many.kubeconfig("viewer"))) as session:
        with pytest.raises(Unread) as stopped:
            await Reader(session, bounded=True).evaluate(each_endpoints)
    assert stopped.value.finding.id == "too-many-reads"
    assert 30 < sum("/endpoints" in one["requestURI"] for one in many.audit()[before:]) <= MOST_PASSES


async def test_the_pane_runs_again_only_the_rules_whose_sources_changed(api, add_rule, monkeypatch):
    runs = []

    def on_nodes(cluster):
        runs.append(len(cluster.all("nodes")))
        return ()

    add_rule(on_nodes, needs.NODES)
    monkeypatch.setattr(live_reader, "_RESULT_LIFE", timedelta(hours=1))
    put(api, namespace("shop"), account("shop"), node("a"), pod("web-0", running(), of="web", nodeName="a"))
    async with operating(kubeconfig=api.kubeconfig()) as operator:
        await operator.sees("Nothing wrong was found")
        await asyncio.to_thread(set_status, api, "pod", "web-0", crashing(), "shop")
        await operator.sees("crash loop")
        assert runs == [1]
        await asyncio.to_thread(api.create, node("b", ready=False))
        await operator.sees("Node b is NotReady")
        assert runs == [1, 2]


async def test_an_api_that_fails_does_not_hide_the_other_findings(api, tmp_path):
    """As that of Routes does while openshift-apiserver is down."""

    async def without_routes(request):
        return status(503, "service unavailable") if request.path.endswith("/routes") else None

    define_kinds(api, [route()])
    put(api, namespace("yard"), account("yard"), node("c"), pod("db", crashing(), namespace="yard", nodeName="c"))
    async with Relay(api) as relay, AsyncExitStack() as stack:
        relay.fault = without_routes
        options = Options(one_login(tmp_path / "kubeconfig", cluster_of(api, server=relay.server)), read_only=True)
        session, seen = await stack.enter_async_context(Session(options)), asyncio.Queue()
        reader = live_reader.LiveReader(session, Watches(session), on_loss=lambda: None)
        stack.callback(reader.close)
        stack.callback(asyncio.create_task(reader.keep(triage, seen.put_nowait)).cancel)
        found = await seen.get()
        assert reader.lost is None and {"crash-loop", "request-failed"} <= {one.id for one in found.findings}
        assert "Routes" not in found.areas


@dataclass(frozen=True)
class Alerts(Source[list[dict[str, str]]]):
    pass


@pytest.mark.parametrize("redact", [sources.redact_texts, None])
async def test_a_source_is_one_registration_and_is_saved_only_with_a_redactor(monkeypatch, tmp_path, redact):
    async def fetch(session, source):
        return [{"summary": "It logs in with password=hunter2"}]

    monkeypatch.setitem(sources.KINDS, Alerts, sources.SourceKind(fetch, redact, from_api=False))
    cluster = Snapshot(datetime.now(UTC), live=True)
    async with Session(Options()) as session:
        assert "hunter2" in str(await Reader(session).evaluate(lambda cluster: cluster.read(Alerts()), cluster))
    save_snapshot(cluster, tmp_path / "saved.json")
    saved = cluster.attempt(load_dump(tmp_path / "saved.json").read, Alerts())
    assert "hunter2" not in (tmp_path / "saved.json").read_text()
    assert saved[0]["summary"].startswith("It logs in") if redact else saved.finding.id == "not-collected"
