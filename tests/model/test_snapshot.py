from datetime import UTC, datetime, timedelta

import pytest

from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Missing, Snapshot, Unread


def pod(namespace, name, node=None, **labels):
    return {"metadata": {"namespace": namespace, "name": name, "labels": labels}, "spec": {"nodeName": node}}


@pytest.fixture
def cluster():
    snapshot = Snapshot(datetime(2026, 1, 1, tzinfo=UTC))
    snapshot.record(Address("pods"), [pod("a", "web", "n1", app="web"), pod("a", "db"), pod("b", "api", app="api")])
    return snapshot


@pytest.mark.parametrize(
    ("address", "names"),
    [
        ("pods", ["web", "db", "api"]),
        ("a/pods/*", ["web", "db"]),
        ("a/pods/db", ["db"]),
        ("b/pods/db", []),
        ("pods?labels=app", ["web", "api"]),
        ("pods?labels=app!=web", ["db", "api"]),
        ("pods?labels=app+in+(web,api),!tier", ["web", "api"]),
        ("a/pods/*?fields=spec.nodeName=", ["db"]),
        ("pods?fields=spec.nodeName!=", ["web"]),
    ],
)
def test_a_wider_list_answers_a_narrower_address(cluster, address, names):
    assert [name_of(obj) for obj in cluster.all(address)] == names
    assert str(Address.parse(address)) == address
    assert not cluster.wanted


def test_what_was_not_collected_or_was_forbidden_is_never_empty(cluster):
    cluster.record_failure(Address("nodes"), Finding("forbidden", Severity.ERROR, "nodes", "no"))
    for address, why in (("nodes", "forbidden"), ("a/events/*", "not-collected")):
        with pytest.raises(Unread) as unread:
            cluster.all(address)
        assert (unread.value.finding.id, unread.value.finding.severity) == (why, Severity.UNKNOWN)
    assert cluster.wanted == {Address("events", "a")}


def test_an_assumption_shows_in_its_view_alone(cluster):
    view = cluster.assuming("a/pods/db", None).assuming("a/pods/new", pod("a", "new", app="web"))
    assert [name_of(obj) for obj in view.all("a/pods/*?labels=app=web")] == ["web", "new"]
    assert [name_of(obj) for obj in cluster.all("a/pods/*")] == ["web", "db"]
    with pytest.raises(Missing):
        view.one("a/pods/db")


@pytest.mark.parametrize(
    ("minutes", "nodes", "run_again"),
    [(0, [], []), (5, [], ["by_age", "outer"]), (0, [{"metadata": {"name": "a"}}], ["by_age", "outer", "timeless"])],
)
def test_a_result_is_reused_while_its_answers_are_equal_and_expires_only_if_it_read_the_time(minutes, nodes, run_again):
    def timeless(cluster):
        runs.append("timeless")
        return cluster.all("nodes")

    def by_age(cluster):
        runs.append("by_age")
        return cluster.all("nodes"), cluster.now

    def outer(cluster):
        runs.append("outer")
        return cluster.once(by_age)

    earlier, began = None, datetime(2026, 1, 1, tzinfo=UTC)
    for now, answer in ((began, []), (began + timedelta(minutes=minutes), nodes)):
        cluster, runs = Snapshot(now, live=True), []
        cluster.record(Address("nodes"), answer)
        if earlier:
            cluster.reuse(earlier, timedelta(minutes=1))
        for rule in (by_age, outer, timeless):
            cluster.once(rule)
        earlier = cluster
    assert runs == run_again
