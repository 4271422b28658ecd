"""What the two workflows make of a cluster, before anything is written."""

import itertools
from copy import deepcopy

import pytest

from shiftwright.diagnosis.machines.survey import machine_findings
from shiftwright.engine.condition import Written
from shiftwright.engine.conditions.machines import MachinesReady
from shiftwright.model.platform import Flavour, Platform, ServedAs, WhichPlatform
from shiftwright.model.snapshot import findings_of
from shiftwright.workflows import add_node, infra_machineset
from tests.diagnosis.machines.samples import (
    INFRA,
    NOW,
    PROVIDERS,
    daemonset,
    event,
    gcp_set,
    infrastructure,
    machine,
    provider_spec,
    provisioned,
    request,
    snapshot,
    told,
    worker_set,
)
from tests.diagnosis.upgrade.objects import pool
from tests.lab.machine_api import node

ROLE = "machine.openshift.io/cluster-api-machine-role"


def check(*objects, workflow=infra_machineset.WORKFLOW, **answers):
    given, cluster = workflow.inputs.from_text(answers), snapshot(*objects)
    return [finding for one in workflow.checks for finding in findings_of(one, given, cluster)]


def ids(findings, severity):
    return {finding.id for finding in findings if finding.severity == severity}


def clones(*objects, **answers):
    given = infra_machineset.WORKFLOW.inputs.from_text(answers)
    return [step.do.manifest for step in infra_machineset.plan(given, snapshot(*objects)) if step.do]


def names(manifests):
    return [manifest["metadata"]["name"] for manifest in manifests]


def aws_set(letter, **options):
    return worker_set("aws", swap={"us-east-2a": f"us-east-2{letter}"}, **options)


def options(workflow, name, *objects, **answers):
    (field,) = (field for field in workflow.inputs.form() if field.name == name)
    return [(option.value, option.chosen) for option in field.pick.options(snapshot(*objects), answers)]


@pytest.mark.parametrize(
    ("provider", "name"),
    [
        ("aws", "demo-a4x9q-infra-us-east-2a"),
        ("azure", "demo-z8m3d-infra-centralus1"),
        ("baremetal", "demo-m3t5l-infra-0"),
        ("ibmcloud", "demo-b6j8f-infra-1"),
        ("nutanix", "demo-n9c4h-infra"),
        ("openstack", "demo-s2n7w-infra-az0"),
    ],
)
def test_only_the_provider_spec_still_says_worker(provider, name):
    (manifest,) = clones(worker_set(provider))
    assert manifest["metadata"]["name"] == name
    del manifest["spec"]["template"]["spec"]["providerSpec"]
    assert "worker" not in str(manifest)


def test_the_default_is_three_zones_those_that_work_first():
    workers = [aws_set("a", replicas=0), aws_set("b"), aws_set("c", ready=0), aws_set("d"), aws_set("e")]
    assert [name[-2:] for name in names(clones(*workers))] == ["2b", "2d", "2e"]
    assert [chosen for _, chosen in options(infra_machineset.WORKFLOW, "zones", *workers)] == [0, 1, 0, 1, 1]


@pytest.mark.parametrize(("selected", "errors"), [("gpu", {"pool-overlap"}), ("storage", set())])
def test_a_label_of_the_source_must_not_put_the_new_nodes_in_a_second_pool(selected, errors):
    source = worker_set()
    source["spec"]["template"]["spec"]["metadata"] = {"labels": {"node-role.kubernetes.io/gpu": ""}}
    findings = check(source, pool(), pool(name=selected), pool="true", source=source["metadata"]["name"])
    assert ids(findings, "error") == errors and "inherits-marks" in ids(findings, "warning")


def test_a_set_whose_selector_would_also_take_the_new_machines_is_named():
    source = worker_set()
    assert not {"selector-overlap", "inherits-marks"} & ids(check(source), "warning")
    del source["spec"]["selector"]["matchLabels"]["machine.openshift.io/cluster-api-machineset"]
    assert "selector-overlap" in ids(check(source), "warning")


def test_of_two_sets_in_a_zone_the_plain_one_is_cloned():
    spot = worker_set("aws", swap={"-worker-us": "-a-spot-us"}, spotMarketOptions={}, instanceType="g5.xlarge")
    (manifest,) = clones(spot, plain := aws_set("a", replicas=0))
    assert provider_spec(manifest) == provider_spec(plain)
    assert "source-unproven" in ids(check(spot, plain), "warning")
    assert {"inherits-spot", "inherits-gpu"} <= ids(check(spot, plain, source=spot["metadata"]["name"]), "warning")


@pytest.mark.parametrize(
    ("provider", "typed", "zone"), [("gcp", "us-east1-d", "us-east1-d"), ("azure", "centralus-3", "3")]
)
def test_gcp_and_azure_change_only_the_zone(provider, typed, zone):
    worker = worker_set(provider)
    (manifest,) = clones(worker, zones=typed)
    assert provider_spec(manifest) == provider_spec(worker) | {"zone": zone}
    findings = check(worker, zones=typed)
    assert (ids(findings, "error"), "zone-unverified" in ids(findings, "warning")) == (set(), True)
    labelled = node("there", {"topology.kubernetes.io/zone": typed})
    assert "zone-unverified" not in ids(check(worker, labelled, zones=typed), "warning")


@pytest.mark.parametrize(
    ("worker", "zone", "cause", "words"),
    [
        (worker_set("aws"), "us-east-2b", "zone-no-source", "subnet"),
        (worker_set("ibmcloud"), "eu-de-2", "zone-no-source", "subnet"),
        (worker_set("openstack"), "az1", "zone-no-source", "rootVolume"),
        (worker_set("aws"), "us-west-1a", "zone-unknown", "us-east-2a"),
        (worker_set("gcp"), "us-central1-a", "zone-unknown", "us-east1-d"),
        (worker_set("azure"), "7", "zone-unknown", "1, 2, 3"),
        (worker_set("azure", zone=""), "1", "zone-unknown", "has no zones"),
        (worker_set("baremetal"), "a", "zone-unknown", "has no zones"),
    ],
)
def test_a_zone_that_cannot_be_had_blocks_and_says_why(worker, zone, cause, words):
    (error,) = (finding for finding in check(worker, zones=zone) if finding.severity == "error")
    assert (error.id, words in error.summary) == (cause, True)


def test_a_broken_set_in_a_zone_does_not_make_the_zone_real():
    workers = [gcp_set("a", ready=0), gcp_set("b")]
    assert names(clones(*workers)) == ["demo-g7k2p-infra-b"]
    assert ids(check(*workers, zones="us-east1-a"), "error") == {"zone-unknown"}
    scaled = check(*workers, workflow=add_node.WORKFLOW, machineset="demo-g7k2p-worker-a")
    assert ids(scaled, "error") == {"zone-unknown"}


def test_a_region_without_zones_gets_one_set_and_a_warning():
    assert names(clones(worker := worker_set("azure", zone=""))) == ["demo-z8m3d-infra"]
    assert "few-infra-nodes" in ids(check(worker), "warning")
    assert "few-infra-nodes" not in ids(check(worker, replicas="3"), "warning")


def test_vsphere_zones_are_the_declared_failure_domains():
    workers = [worker_set("vsphere"), worker_set("vsphere", swap={"cluster1": "cluster10", "worker-0": "worker-1"})]
    domains = [
        {"name": name, "server": "vcenter.example.com", "topology": {"datacenter": "dc1", "computeCluster": path}}
        for name, path in (("east", "/dc1/host/cluster1"), ("west", "/dc1/host/cluster10"))
    ]
    spec = {"platformSpec": {"vsphere": {"failureDomains": domains}}}
    declared = {"kind": "Infrastructure", "metadata": {"name": "cluster"}, "spec": spec}
    assert names(clones(*workers)) == ["demo-v5r6t-infra-0", "demo-v5r6t-infra-1"]
    (manifest,) = clones(*workers, declared, zones="west")
    assert provider_spec(manifest) == provider_spec(workers[1])
    assert ids(check(*workers, declared, zones="north"), "error") == {"zone-unknown"}


def test_a_source_is_carried_to_other_zones_only_where_nothing_else_changes():
    workers = [gcp_set("b"), gcp_set("c", machineType="n2-highmem-8")]
    carried = clones(*workers, source="demo-g7k2p-worker-c")
    assert [(provider_spec(m)["zone"][-1], provider_spec(m)["machineType"]) for m in carried] == [
        (letter, "n2-highmem-8") for letter in "cb"
    ]
    workers, source = [aws_set("a"), aws_set("b")], "demo-a4x9q-worker-us-east-2b"
    assert names(clones(*workers, source=source)) == ["demo-a4x9q-infra-us-east-2b"]
    assert ids(check(*workers, source=source, zones="us-east-2a"), "error") == {"zone-no-source"}


@pytest.mark.parametrize(
    ("provider", "size", "change"),
    [
        ("gcp", "e2-big", {"machineType": "e2-big"}),
        ("aws", "r6i.2xlarge", {"instanceType": "r6i.2xlarge"}),
        ("azure", "Standard_E8s_v5", {"vmSize": "Standard_E8s_v5"}),
        ("openstack", "m1.huge", {"flavor": "m1.huge"}),
        ("ibmcloud", "mx2-8x64", {"profile": "mx2-8x64"}),
        ("vsphere", "6x32", {"numCPUs": 6, "numCoresPerSocket": 6, "memoryMiB": 32768}),
        ("nutanix", "8x32", {"vcpuSockets": 8, "memorySize": "32Gi"}),
    ],
)
def test_the_size_is_each_providers_own(provider, size, change):
    (manifest,) = clones(worker := worker_set(provider), instance_type=size)
    assert provider_spec(manifest) == provider_spec(worker) | change


@pytest.mark.parametrize("provider", ["vsphere", "baremetal"])
def test_a_named_size_blocks_where_there_are_none(provider):
    assert ids(check(worker_set(provider), instance_type="large"), "error") == {"instance-type"}


def test_an_infra_set_is_never_cloned_doubled_or_passed_off_as_what_was_asked():
    worker = gcp_set("b")
    (existing,) = clones(worker)
    existing["metadata"]["name"] = "made-by-hand"
    assert clones(worker, existing) == []
    assert (
        ids(check(existing), "error") == ids(check(worker, existing, source="made-by-hand"), "error") == {"no-source"}
    )
    for wish in ({"replicas": "2"}, {"instance_type": "e2-big"}, {"taint": "false"}):
        assert ids(check(worker, existing, **wish), "error") == {"infra-exists"}


def test_a_selector_that_holds_the_role_changes_with_the_labels():
    worker = gcp_set("b")
    worker["spec"]["selector"]["matchExpressions"] = [{"key": ROLE, "operator": "In", "values": ["worker"]}]
    worker["spec"]["template"]["metadata"]["creationTimestamp"] = None
    (manifest,) = clones(worker, taint="false")
    assert manifest["spec"]["selector"]["matchLabels"][ROLE] == "infra"
    assert [*manifest["spec"]["selector"], *manifest["spec"]["template"]["metadata"]] == ["matchLabels", "labels"]
    assert "taints" not in manifest["spec"]["template"]["spec"]


def test_long_names_are_shortened_and_stay_distinct():
    workers = [worker_set("openstack", availabilityZone=f"{'Long_Zone ' * 6}{number}") for number in (1, 2)]
    assert [len(name) for name in set(names(clones(*workers)))] == [57, 57]
    assert "name-too-long" in ids(check(*workers), "warning")


def test_the_daemonsets_that_the_taint_keeps_off_are_named():
    daemons = [
        daemonset("openshift-dns", "dns-default"),
        daemonset("openshift-logging", "collector"),
        daemonset("openshift-ingress-canary", "canary", [{"key": INFRA, "operator": "Exists"}]),
        daemonset("gpu", "driver", selector={"gpu": "true"}),
    ]
    off = {f.subject: told(f) for f in check(gcp_set("b"), *daemons) if f.id == "daemonset-kept-off"}
    assert off.keys() == {"openshift-dns/dns-default", "openshift-logging/collector"}
    assert "are not collected" in off["openshift-logging/collector"]


def test_bare_metal_needs_a_free_host():
    def host(**spec):
        metadata = {"name": "h", "namespace": "openshift-machine-api"}
        return {
            "kind": "BareMetalHost",
            "metadata": metadata,
            "spec": spec,
            "status": {"provisioning": {"state": "available"}},
        }

    assert "no-free-host" in ids(check(worker_set("baremetal"), host(consumerRef={"name": "m"})), "warning")
    assert "no-free-host" not in ids(check(worker_set("baremetal"), host()), "warning")


@pytest.mark.parametrize(
    ("release", "platform", "words"),
    [
        ("4.20.2", "None", "oc adm node-image create"),
        ("4.20.2", "AWS", "coreos-installer"),
        ("4.12.0", "None", "worker-user-data-managed"),
        ("4.3.0", "None", "coreos.inst.ignition_url"),
    ],
)
def test_how_to_boot_a_host_follows_the_release(release, platform, words):
    status = {"platformStatus": {"type": platform}, "apiServerInternalURI": "https://api-int.c.example.com:6443"}
    cluster = snapshot({"kind": "Infrastructure", "metadata": {"name": "cluster"}, "status": status}, release=release)
    boot = next(add_node.plan(add_node.WORKFLOW.inputs.from_text({"host": "w1"}), cluster))
    assert words in boot.note
    assert "https://api-int.c.example.com:22623" in boot.note


def test_the_pickers_offer_hosts_that_ask_but_vouch_for_no_address():
    asking = [request("serving", "w1", "w1", "10.0.0.7"), request("client", "w2", username="mallory")]
    assert options(add_node.WORKFLOW, "host", *asking) == [("w1", False)]
    assert options(add_node.WORKFLOW, "addresses", *asking, host="w1") == [("10.0.0.7", False)]


def test_localhost_is_neither_offered_nor_added():
    asking = request("client", "localhost.localdomain")
    assert options(add_node.WORKFLOW, "host", asking) == []
    assert ids(check(asking, workflow=add_node.WORKFLOW, host="localhost.localdomain"), "error") == {"host-name"}
    (other,) = (f for f in check(asking, workflow=add_node.WORKFLOW, host="w1") if f.id == "csr-mismatch")
    assert "Do not approve" in other.fix


WEBHOOK = {
    "kind": "ValidatingWebhookConfiguration",
    "metadata": {"name": "machine-api"},
    "webhooks": [{"name": "validation.machineset.machine.openshift.io"}],
}
PRIVATE = {"kind": "DNS", "metadata": {"name": "cluster"}, "spec": {}}
CONFIDENTIAL = {"confidentialCompute": "Enabled", "onHostMaintenance": "Terminate", "machineType": "n2d-standard-4"}
REFUSED = {
    "16 to 65536": worker_set(disks=[{"sizeGb": 8}]),
    "pd-extreme": worker_set(disks=[{"type": "pd-extreme"}]),
    "one account": worker_set(serviceAccounts=[{"email": "a@example.com"}]),
    "a subnetwork": worker_set(networkInterfaces=[{"network": "n"}]),
    "with GPUs needs": worker_set(machineType="a2-highgpu-1g", onHostMaintenance="Migrate"),
    "GPUs of its own": worker_set(machineType="a2-highgpu-1g", gpus=[{"type": "nvidia-tesla-t4"}]),
    "confidentialCompute needs onHostMaintenance": worker_set(**CONFIDENTIAL | {"onHostMaintenance": "Migrate"}),
    "ami.id is required": worker_set("aws", ami={"arn": "a"}),
    "given together": worker_set("azure", subnet=""),
    "diskSizeGB": worker_set("azure", osDisk={}),
    "publicIP": worker_set("azure", publicIP=True),
    "/dc1/vm/": worker_set("vsphere", workspace={"server": "s", "datacenter": "dc1", "folder": "f"}),
    "networkName": worker_set("vsphere", network={"devices": [{}]}),
    "subnets is required": worker_set("nutanix", subnets=[]),
}


@pytest.mark.parametrize(("words", "worker"), REFUSED.items(), ids=REFUSED)
def test_a_set_that_the_webhook_would_refuse_blocks_both_plans(words, worker):
    scaling = {"workflow": add_node.WORKFLOW, "machineset": worker["metadata"]["name"]}
    for findings in (check(worker, WEBHOOK, PRIVATE), check(worker, WEBHOOK, PRIVATE, **scaling)):
        (error,) = (finding for finding in findings if finding.severity == "error")
        assert (error.id, words in told(error), error.waivable) == ("machineset-refused", True, True)
    assert ids(check(worker, PRIVATE), "error") == set(), "no webhook is in place"


@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_ordinary_set_passes_the_webhook(provider):
    assert ids(check(worker_set(provider), WEBHOOK, PRIVATE), "error") == set()


def test_the_webhook_judges_the_clone_with_its_new_size():
    worker = worker_set(**CONFIDENTIAL)
    assert ids(check(worker, WEBHOOK, instance_type="n2d-highmem-4"), "error") == set()
    assert ids(check(worker, WEBHOOK, instance_type="e2-highmem-4"), "error") == {"machineset-refused"}


@pytest.mark.parametrize(("age", "causes"), [(0, ["machineset-short"]), (30, [])])
def test_a_wait_reports_only_the_refusals_since_its_own_write(age, causes):
    name = "demo-g7k2p-worker-b"
    cluster = snapshot(gcp_set("b"), event(name, "ReconcileError", "exceeded quota", age))
    seen = MachinesReady(machines_ready=name, count=1).observe(cluster, Written(NOW))
    assert (seen.met, [finding.id for finding in seen.findings]) == (False, causes)


def test_a_hosted_cluster_is_sent_to_its_node_pools():
    objects = infrastructure("External"), node("w1", {"hypershift.openshift.io/nodePool": "blue"})
    cluster = snapshot(*objects)
    cluster.record(ServedAs("machines.machine.openshift.io"), None)
    (info,) = machine_findings(cluster)
    for text in (add_node.why_not_applicable(cluster), infra_machineset.why_not_applicable(cluster), info.summary):
        assert "NodePools (blue)" in text
    for age, severity in ((1, "info"), (9, "warning")):
        (pending,) = machine_findings(snapshot(*objects, request("client", "w2", age=age)))
        assert (pending.severity, "nodepools" in pending.fix) == (severity, True)


def test_microshift_gets_no_further_node():
    cluster = snapshot(node("edge"))
    cluster.record(WhichPlatform(), Platform(Flavour.MICROSHIFT))
    (info,) = machine_findings(cluster)
    for text in (add_node.why_not_applicable(cluster), infra_machineset.why_not_applicable(cluster), info.summary):
        assert "MicroShift, which runs on one host" in text


@pytest.mark.parametrize("topology", ["SingleReplica", "HighlyAvailable", "HighlyAvailableArbiter", "DualReplica"])
def test_a_cluster_of_masters_may_grow_but_no_master_is_to_become_an_infra_node(topology):
    objects = infrastructure(topology), node("m0", {"node-role.kubernetes.io/master": ""})
    cluster = snapshot(*objects)
    assert add_node.why_not_applicable(cluster) is None
    assert [(f.id, f.severity) for f in machine_findings(cluster)] == [("machines-ready", "info")]
    assert "Add a host with add-node, and make that" in infra_machineset.why_not_applicable(cluster)
    assert infra_machineset.why_not_applicable(snapshot(*objects, gcp_set("b", replicas=0))) is None


def test_an_infrastructure_that_cannot_be_read_changes_no_answer():
    cluster = snapshot(gcp_set("b", replicas=0), without=["Infrastructure"])
    assert add_node.why_not_applicable(cluster) is infra_machineset.why_not_applicable(cluster) is None
    assert [finding.severity for finding in machine_findings(cluster)] == ["info"]


@pytest.mark.slow
@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_provider_spec_may_hold_anything(provider):
    """No schema guards it, and one odd set must not keep the others from being judged."""
    worker = worker_set(provider)
    for key, odd in itertools.product(provider_spec(worker), (None, 7, "text", [7, {"a": []}], {"name": [7]})):
        broken = deepcopy(worker) | {"metadata": worker["metadata"] | {"name": "odd"}, "status": {}}
        provider_spec(broken)[key] = odd
        stuck = [machine(broken, status=provisioned()), machine(broken, "m2")]
        assert {"m1", "m2"} <= {finding.subject for finding in machine_findings(snapshot(worker, broken, *stuck))}
        assert check(worker, broken, source="odd", instance_type="8x32")
