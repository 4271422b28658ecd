"""What repair-units and restart-services would do, and when they refuse."""

import json
from dataclasses import replace

import pytest

from shiftwright.model.address import Address
from shiftwright.model.finding import BadInput
from shiftwright.model.platform import Flavour, Platform, WhichPlatform
from shiftwright.probes.health import Reply
from shiftwright.workflows.repair_units import WORKFLOW as REPAIR
from shiftwright.workflows.restart_services import WORKFLOW as RESTART
from tests.diagnosis.units.recorded import (
    API,
    CONTROLLERS,
    DOCKER,
    ETCD,
    MASTER,
    NODE,
    NODE_CONFIG,
    NOW,
    USAGE,
    etcd,
    master,
    node,
    pod_master,
)


def blocks(recorded, workflow, **answers):
    return {id for id, finding in recorded.checks(workflow, **answers).items() if finding.severity == "error"}


def restarts(recorded, **answers):
    return [title.removeprefix("Restart ") for title in recorded.titles(RESTART, **answers) if "Restart " in title]


def trio(**changed):
    return {"m1": master(), "m2": master(), "m3": master()} | changed


def test_nothing_is_down_so_nothing_is_done(hosts):
    assert hosts(m1=master(), n1=node()).titles(REPAIR, host="all") == []


def test_units_start_in_order(hosts):
    box = master()
    for name in box.units:
        box.stop(name)
    order = [ETCD, API, CONTROLLERS, DOCKER, NODE]
    assert hosts(m1=box).titles(REPAIR, host="m1") == [f"Start {name} on m1" for name in order]
    assert hosts(m1=box).titles(REPAIR, host="m1", units="node") == [f"Start {name} on m1" for name in order[3:]]


def test_all_of_etcd_starts_before_any_member_is_awaited(hosts):
    steps = hosts(**trio(m1=master().stop(ETCD), m2=master().stop(ETCD))).steps(REPAIR, host="masters")
    assert [(step.title, len(step.until)) for step in steps] == [
        (f"Start {ETCD} on m1", 0),
        (f"Start {ETCD} on m2", 0),
        ("Wait for etcd", 2),
        ("Wait for what depends on them", 6),
    ]


def test_a_cause_on_another_host_blocks_and_names_it(hosts):
    recorded = hosts(m1=master().stop(ETCD), n1=node().fail(NODE, "dial tcp 10.0.0.1:8443: i/o timeout"))
    recorded.boxes["m1"].stop(API)
    finding = recorded.checks(REPAIR, host="n1")["unit-dependency-down"]
    assert finding.severity == "error" and finding.fix.endswith("--set host=m1,n1")
    assert not blocks(recorded, REPAIR, host="m1,n1")


def test_evidence_is_saved_before_the_edit(hosts):
    titles = hosts(n1=node("--master=x").fail(NODE, "unknown flag: --config", *USAGE)).titles(REPAIR, host="n1")
    assert [title.split()[0] for title in titles] == ["Save", "Take", "Start"]


def test_enabling_is_offered_and_done_only_when_asked(hosts):
    recorded = hosts(n1=node().change(NODE, file_state="disabled"))
    assert "--set enable=true" in recorded.checks(REPAIR, host="n1")["unit-disabled"].fix
    assert recorded.titles(REPAIR, host="n1") == []
    assert recorded.titles(REPAIR, host="n1", enable="true") == [f"Enable {NODE} on n1"]


@pytest.mark.parametrize("workflow", [REPAIR, RESTART])
def test_wrong_names(hosts, workflow):
    recorded = hosts(node1=node(), node2=None)
    assert "Did you mean" in recorded.checks(workflow, host="nodes1")["not-found"].fix
    assert "has no hosts" in recorded.checks(workflow, host="masters")["not-found"].summary
    assert blocks(recorded, workflow, host="node1", units="dokcer") == {"not-found"}
    assert blocks(recorded, workflow, host="nodes") == {"host-unreachable"}
    assert recorded.checks(workflow, host="node2")["host-unreachable"].severity == "unknown"
    for answers in ({"host": ","}, {"host": "node1", "units": "a;reboot"}, {"host": "node1", "units": "--all"}):
        with pytest.raises(BadInput):
            workflow.inputs.from_text(answers)


@pytest.mark.parametrize("workflow", [REPAIR, RESTART])
def test_no_check_passes_for_a_host_that_was_not_reached(hosts, workflow):
    recorded = hosts(node1=node(), node2=None)
    for check in workflow.checks:
        alone = replace(workflow, checks=[check])
        assert {finding.severity for finding in recorded.checks(alone, host="node2").values()} == {"unknown"}
        assert any("node2" in finding.summary for finding in recorded.checks(alone, host="nodes").values())
        assert not recorded.checks(alone, host="node1")


def test_a_restart_goes_host_by_host_and_leaves_etcd_and_docker_alone(hosts):
    recorded = hosts(n1=node(), m1=master(), m2=master())
    on_masters = [f"{name} on {host}" for host in ("m1", "m2") for name in (API, CONTROLLERS, NODE)]
    assert restarts(recorded, host="n1,masters") == [*on_masters, f"{NODE} on n1"]
    assert not blocks(recorded, RESTART, host="all")


def test_the_active_controllers_restart_last(hosts):
    lease = json.dumps({"holderIdentity": "master-m1-10.0.0.1-abcdefgh", "renewTime": NOW.isoformat()})
    lock = {"metadata": {"name": "x", "annotations": {"control-plane.alpha.kubernetes.io/leader": lease}}}
    recorded = hosts(answers={Address("configmaps", "kube-system", "openshift-master-controllers"): [lock]}, **trio())
    assert restarts(recorded, host="masters", units="controllers") == [f"{CONTROLLERS} on m{n}" for n in (2, 3, 1)]


@pytest.mark.parametrize(("winners", "order"), [(["m2"], (1, 3, 2)), (["m1", "m2"], (1, 2, 3))])
def test_without_a_lease_only_one_journal_may_claim_the_active_controllers(hosts, winners, order):
    boxes = trio()
    for name in winners:
        boxes[name].won_lease = True
    assert restarts(hosts(**boxes), host="masters", units="controllers") == [f"{CONTROLLERS} on m{n}" for n in order]


@pytest.mark.parametrize("workflow", [REPAIR, RESTART])
@pytest.mark.parametrize("name", ["n1.example.com", "n1", "ip-10-0-0-5.ec2.internal"])
def test_a_host_goes_by_its_short_name_and_by_its_nodes(hosts, workflow, name):
    addresses = [{"type": "ExternalDNS", "address": "n1.example.com"}]
    nodes = [{"metadata": {"name": "ip-10-0-0-5.ec2.internal"}, "status": {"addresses": addresses}}]
    boxes = {"n1.example.com": node().stop(NODE), "n2.example.com": node().stop(NODE)}
    [title] = hosts(answers={Address("nodes"): nodes}, **boxes).titles(workflow, host=name)
    assert title.endswith(f"{NODE} on n1.example.com")


def test_etcd_is_not_started_where_it_is_only_installed(hosts):
    recorded = hosts(e1=etcd(), n1=etcd(node()).stop(ETCD, file_state="disabled"))
    assert restarts(recorded, host="all", units="etcd") == [f"{ETCD} on e1"]
    assert blocks(recorded, RESTART, host="e1") == {"not-applicable"}


def test_quorum(hosts):
    unwell = master()
    unwell.reply = Reply(False, "does not answer")
    assert not blocks(hosts(**trio()), RESTART, host="masters", units="etcd")
    for boxes in (trio(m3=master().stop(ETCD)), trio(m3=None), trio(m3=unwell), {"m1": master(), "m2": master()}):
        finding = hosts(**boxes).checks(RESTART, host="m1", units="etcd")["etcd-quorum"]
        assert finding.severity == "error" and finding.waivable
    assert not blocks(hosts(**trio(m3=master().stop(ETCD))), RESTART, host="m3", units="etcd")


def test_the_peers_are_looked_at_again_before_each_member(hosts):
    first = hosts(**trio()).steps(RESTART, host="masters", units="etcd")[0]
    assert first.do is None and [condition.host for condition in first.until] == ["m2", "m3"]


def test_the_last_api_server(hosts):
    assert blocks(hosts(m1=master(MASTER)), RESTART, host="m1") == {"last-api-server"}
    assert blocks(hosts(**trio(m2=master().stop(API), m3=None)), RESTART, host="m1") == {"last-api-server"}
    assert not blocks(hosts(m1=master()), RESTART, host="m1", units="controllers,node")


@pytest.mark.parametrize(
    "box", [pod_master(), master().change(API, part_of=(DOCKER,)).change(ETCD, requires=(DOCKER,))]
)
def test_docker_takes_a_containerized_control_plane_with_it(hosts, box):
    assert blocks(hosts(m1=box), RESTART, host="m1", units="docker") == {"etcd-quorum", "last-api-server", "no-drain"}


def test_static_pods_restart_before_the_node(hosts):
    assert restarts(hosts("3.11", m1=pod_master()), host="m1") == [
        "the api pod on m1",
        "the controllers pod on m1",
        f"{NODE} on m1",
    ]


def test_docker_restarts_between_a_drain_and_an_uncordon(hosts):
    nodes = [{"metadata": {"name": "n1"}}, {"metadata": {"name": "n2"}, "spec": {"unschedulable": True}}]
    answers = {Address("nodes"): nodes, WhichPlatform(): Platform(Flavour.OPENSHIFT3)}
    answers |= {Address("pods", fields=f"spec.nodeName={name}"): [] for name in ("n1", "n2")}
    titles = hosts(answers=answers, n1=node(), n2=node()).titles(RESTART, host="all", units="docker")
    assert [title.split()[0] for title in titles] == [
        "Cordon",
        "Drain",
        "Restart",
        "Uncordon",
        "Cordon",
        "Drain",
        "Restart",
    ]


def test_a_unit_that_could_not_start_again_is_left_running(hosts):
    box = node()
    del box.files[NODE_CONFIG]
    assert blocks(hosts(n1=box), RESTART, host="n1") == {"unit-config-missing"}


def test_pacemakers_master_is_left_to_it(hosts):
    box = master(MASTER).add("pacemaker.service", "/usr/sbin/pacemakerd")
    assert not hosts(m1=box).checks(RESTART, host="m1")["managed-elsewhere"].waivable
    assert blocks(hosts(m1=box.fail(MASTER)), REPAIR, host="m1") == {"managed-elsewhere"}
