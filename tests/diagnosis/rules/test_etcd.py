import json

from shiftwright.diagnosis.triage import triage
from shiftwright.model.sources import ContainerLog, EtcdInfo
from tests.builders import ago, alarms, condition, crashing, operator, running
from tests.diagnosis.rules.control_plane import STATE, degraded, lately, nodes, static_pod
from tests.lab.cases import Objects, case

GIB = 2**30
TIMED_OUT = degraded("kube-apiserver", "RevisionControllerDegraded: etcdserver: request timed out")
MEMBERS = {"members": [{"name": f"m{n}", "clientURLs": [f"https://127.0.0.{n + 1}:2379"]} for n in range(3)]}


def reporting(message, *more):
    return operator("etcd", condition("Available", True, f"EtcdMembersAvailable: {message}"), *more)


ONE_DOWN = "2 of 3 members are available, m1 is unhealthy"


def pods(m1=None):
    return [static_pod("etcd", "m0"), static_pod("etcd", "m1", m1), static_pod("etcd", "m2")]


def logging(times, minutes=2, **fields):
    line = json.dumps({"level": "warn", "ts": ago(minutes=minutes), **fields}, separators=(",", ":"))
    return [*nodes(), *pods(), (ContainerLog("openshift-etcd", "etcd-m1", "etcd"), [line] * times)]


def sized(length, used, **info):
    status = [{"Endpoint": "https://127.0.0.1:2379", "Status": {"dbSize": length, "dbSizeInUse": used}}]
    return [*nodes(), (EtcdInfo(), {"member_list": MEMBERS, "endpoint_status": status, **info})]


def health(*errors, scheme="https"):
    endpoints = (f"{scheme}://127.0.0.{n + 1}:2379" for n in range(3))
    return [{"endpoint": at, "health": not error, "error": error} for at, error in zip(endpoints, errors, strict=True)]


@case("etcd-member-down", says=["member m1 is down: 2 of 3 are left", "Do not reboot"])
def test_a_member_is_down_before_the_operator_is_degraded():
    return [*nodes(), reporting(ONE_DOWN)]


@case(("crash-loop", ["etcd-member-down"]))
def test_a_members_pod_crashes():
    return [*nodes(), *pods(crashing()), reporting("3 members are available")]


@case()
def test_a_member_that_restarts():
    restarting = running(ready=False)
    restarting["conditions"] = [lately(condition("Ready", False), seconds=40)]
    return [*nodes(), *pods(restarting), reporting("3 members are available")]


def test_a_member_that_a_new_revision_restarts_is_no_alarm():
    cluster = Objects([*nodes(), reporting(ONE_DOWN, lately(condition("Progressing", True), minutes=3))])
    assert [(one.id, one.severity) for one in triage(cluster).findings] == [("etcd-member-down", "info")]


def test_a_planned_reboot_does_not_hide_a_second_member():
    rebooting = {"conditions": [lately(condition("Ready", "Unknown"), minutes=1)]}
    objects = nodes(status=rebooting, unschedulable=True, metadata={"annotations": {STATE: "Working"}})
    cluster = Objects([*objects, reporting("1 of 3 members are available, m1 is unhealthy, m2 is unhealthy")])
    assert alarms(one.as_json() for one in triage(cluster).findings)[0] == ("etcd-quorum-lost", "error")


@case("etcd-quorum-lost", says=["needs 2 of 3 members. Down: m1, m2", "Remove no member"])
def test_etcdctl_reaches_one_member():
    return sized(GIB, GIB, endpoint_health=health("", "context deadline exceeded", "context deadline exceeded"))


@case()
def test_the_sockets_of_openshift_4_8_are_no_members():
    return sized(GIB, GIB, endpoint_health=health("", "", "") + health(*["deadline exceeded"] * 3, scheme="unixs"))


@case("etcd-no-space", says=["NOSPACE", "m0 has 8.0 GiB", "alarm disarm"])
def test_an_alarm_is_one_finding_although_every_member_reports_it():
    unhealthy = health(*["Active Alarm(s): NOSPACE "] * 3)
    return sized(8 * GIB, GIB, alarm_list={"alarms": [{"memberID": 1, "alarm": 1}]}, endpoint_health=unhealthy)


@case("etcd-corrupt", says=["Do not disarm"])
def test_corrupt_data():
    return sized(GIB, GIB, alarm_list={"alarms": [{"memberID": 1, "alarm": 2}]})


@case("etcd-low-space", says=["etcdctl defrag"])
def test_a_database_that_is_mostly_free_pages():
    return sized(7 * GIB, 2 * GIB)


@case("etcd-low-space", never=["etcdctl defrag"])
def test_a_database_that_is_full_of_objects():
    return sized(7 * GIB, 7 * GIB)


@case(("etcd-no-space", ["operator-degraded"]))
def test_an_operator_was_refused_a_write():
    return [*nodes(), degraded("dns", "failed to update: etcdserver: mvcc: database space exceeded")]


@case(("etcd-slow-disk", ["operator-degraded"]), says=["too slow on m1", "62.5 s"])
def test_a_slow_disk():
    return [*logging(3, msg="slow fdatasync", took="1m2.5s"), TIMED_OUT]


@case(("etcd-slow-disk", ["operator-degraded"]), says=["1.8 s"])
def test_a_slow_disk_before_etcd_3_5():
    line = f"{ago(minutes=1)[:19].replace('T', ' ')}.1 W | wal: sync duration of 1.83s, expected less than 1s"
    return [*nodes(), *pods(), (ContainerLog("openshift-etcd", "etcd-m0", "etcd"), [line] * 3), TIMED_OUT]


@case("operator-degraded")
def test_a_disk_that_was_slow_hours_ago():
    return [*logging(9, minutes=300, msg="slow fdatasync", took="2s"), TIMED_OUT]


@case()
def test_no_log_is_read_while_nothing_points_at_etcd():
    return logging(9, msg="slow fdatasync", took="2s")


@case("operator-degraded")
def test_requests_of_under_a_second_are_usual():
    return [*logging(50, msg="apply request took too long", took="312.5ms"), TIMED_OUT]


@case(("etcd-slow", ["operator-degraded"]))
def test_slow_requests_do_not_prove_a_slow_disk():
    return [*logging(10, msg="apply request took too long", took="3.1s"), TIMED_OUT]


@case("operator-degraded", "etcd-clock-drift")
def test_clocks_that_differ():
    return [*logging(3, msg="prober found high clock drift", **{"clock-drift": "41.2s"}), TIMED_OUT]
