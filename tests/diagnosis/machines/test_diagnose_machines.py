"""Every state that a Machine can be stuck in, and the public reports of them."""

import shlex

import pytest

from shiftwright.diagnosis.machines.survey import machine_findings
from shiftwright.diagnosis.rules.machines import machines
from shiftwright.model.platform import Flavour, Platform, ServedAs, WhichPlatform
from tests.diagnosis.machines.samples import (
    INFRA,
    ago,
    budget,
    daemonset,
    event,
    machine,
    pod,
    provisioned,
    request,
    running,
    snapshot,
    told,
    worker_set,
)
from tests.lab.machine_api import node

GCP, AWS, AZURE, VSPHERE, METAL = (worker_set(p, replicas=0) for p in ("gcp", "aws", "azure", "vsphere", "baremetal"))


def diagnose(*objects, like=GCP, **options):
    """The findings for these objects, beside a Machine that works."""
    good = machine(like, "good", age=9000, status=running("good"))
    return machine_findings(snapshot(good, node("good"), *objects, **options))


def test_a_machine_that_the_cloud_cannot_find_is_not_to_be_deleted_while_its_node_is_ready():
    lost = machine(AWS, status=running() | {"phase": "Failed", "errorMessage": "can't find created instance"})
    [finding] = diagnose(lost, node("m1"))
    assert finding.fix.startswith("Do not delete") and finding.evidence[0] == "Its Node m1 is still Ready."


def verdicts(findings):
    return [(finding.id, finding.severity.value) for finding in findings]


def with_condition(kind, state, reason, message="", **status):
    return status | {"conditions": [{"type": kind, "status": state, "reason": reason, "message": message}]}


def lookup(message, **status):
    return with_condition("InstanceExists", "Unknown", "ErrorCheckingProvider", message, **status)


def failed(message):
    return {"phase": "Failed", "errorReason": "InvalidConfiguration", "errorMessage": message}


def deleting(status=None, minutes=30, **spec):
    """While its drain fails, a real Machine shows no condition that is False."""
    fine = [{"type": kind, "status": "True"} for kind in ("Drainable", "InstanceExists", "Terminable")]
    made = machine(GCP, age=900, status=running() | {"phase": "Deleting", "conditions": fine} | (status or {}))
    made["metadata"]["deletionTimestamp"] = ago(minutes)
    made["spec"].update(spec)
    return made


def unlabelled():
    made = machine(GCP, age=0)
    made["metadata"]["labels"] = {}
    return made


RETRIED = {"conditions": [{"reason": "MachineCreationFailed", "message": "InsufficientInstanceCapacity"}]}
NO_HOST = {"errorReason": "InsufficientResources", "errorMessage": "No available BareMetalHost found"}
HOOKS = {"preDrain": [{"name": "backup", "owner": "velero"}]}
STUCK = {
    "no status": ([machine(GCP)], "machine-no-status", "machine-controller"),
    "no cluster label": ([unlabelled()], "machine-invalid", "cluster-api-cluster"),
    "invalid": ([machine(GCP), event("m1", "FailedValidate", "value must be set")], "machine-invalid", "must be set"),
    "no zone, 4.7": ([machine(GCP, age=0, zone="us-east1-a")], "zone-unknown", "us-east1-b, us-east1-c, us-east1-d"),
    "no zone, 4.10": (
        [machine(GCP, zone="us-east1-a", status=lookup("unable to verify project/zone exists"))],
        "zone-unknown",
        "unable to verify",
    ),
    "no zone, 4.13": (
        [machine(GCP, region="new1", zone="new1-a", status=lookup("new1-a: Zone does not exist", phase="Failed"))],
        "zone-unknown",
        "new1-a",
    ),
    "wrong project": (
        [machine(GCP, projectID="typo", status=lookup("unable to verify project/zone exists: typo/us-east1-b"))],
        "machine-lookup-failed",
        "project",
    ),
    "capacity": (
        [machine(AWS, status={"phase": "Provisioning", "providerStatus": RETRIED})],
        "machine-create-failing",
        "InsufficientInstanceCapacity",
    ),
    "throttled": (
        [machine(AWS, status={"phase": "Provisioning"}), event("m1", "FailedCreate", "RequestLimitExceeded")],
        "machine-create-failing",
        "RequestLimitExceeded",
    ),
    "endless provisioning": (
        [machine(GCP, status={"phase": "Provisioning"})],
        "machine-create-failing",
        "activity log",
    ),
    "no host": ([machine(METAL, status={"phase": "Provisioning"} | NO_HOST)], "no-free-host", "BareMetalHost"),
    "quota": ([machine(AWS, status=failed("error launching instance: VcpuLimitExceeded"))], "machine-quota", "Vcpu"),
    "refused": ([machine(AWS, status=failed("no subnet IDs were found"))], "machine-failed", "Failed is final"),
    "removed": (
        [machine(AWS, status=running() | {"phase": "Failed", "errorMessage": "can't find created instance"})],
        "machine-instance-gone",
        "oc delete machine m1",
    ),
    "too late": (
        [machine(GCP, age=200, status=provisioned()), request("client", "m1")],
        "csr-mismatch",
        "more than 2 hours",
    ),
    "approver down": ([machine(GCP, status=provisioned()), request("client", "m1", age=9)], "csr-pending", "approver"),
    "never registers": (
        [machine(GCP, status=provisioned()), request("client", "m1", state="Approved")],
        "machine-no-node",
        "Approved",
    ),
    "not linked": ([machine(GCP, status=provisioned()), node("m1")], "machine-no-node", "not linked"),
    "serving address": (
        [machine(GCP, status=running()), node("m1"), request("serving", "m1", "M1", "10.0.0.7", "10.9.9.9")],
        "csr-mismatch",
        "It names 10.9.9.9;",
    ),
    "node gone": ([machine(GCP, status=running())], "machine-no-node", "does not exist"),
    "not ready": (
        [machine(GCP, status=running()), node("m1", ready=False)],
        "machine-node-not-ready",
        "network plugin",
    ),
    "hook": (
        [deleting(with_condition("Drainable", "False", "HookPresent"), lifecycleHooks=HOOKS)],
        "machine-deleting",
        "velero",
    ),
    "invalid set": (
        [worker_set(replicas=2), event("demo-g7k2p-worker-b", "ReconcileError", "failed validation")],
        "machineset-short",
        "failed validation",
    ),
    "idle set": ([worker_set(replicas=2)], "machineset-short", "machineset-controller"),
}


@pytest.mark.parametrize(("objects", "cause", "words"), STUCK.values(), ids=STUCK)
def test_a_stuck_machine_has_one_cause(objects, cause, words):
    findings = diagnose(*objects)
    assert verdicts(findings) == [(cause, "error")]
    assert words in told(findings[0])


@pytest.mark.parametrize("status", [{"phase": "Provisioning"}, provisioned()])
def test_a_young_machine_with_requeue_events_is_no_fault(status):
    events = (event("m1", reason, "requeue in: 20s") for reason in ("FailedCreate", "FailedUpdate"))
    extra_tag = ["demo-g7k2p-worker", "infra"]
    assert verdicts(diagnose(machine(GCP, age=3, status=status, tags=extra_tag), *events)) == [
        ("machine-starting", "info")
    ]


def test_superseded_requests_and_renewals_are_no_fault():
    renewal = request("client", "good", username="system:node:good", groups=["system:nodes", "system:authenticated"])
    serving = [request("serving", "good", "good", age=50), request("serving", "good", "good", state="Approved")]
    assert verdicts(diagnose(renewal, *serving, deleting({}, minutes=1))) == [("machine-deleting", "info")]


def test_an_old_set_that_may_just_have_been_scaled_up_is_never_healthy():
    def in_a_monitor(*objects):
        return verdicts(machines.check(snapshot(*objects)))

    scaled = worker_set(replicas=2)
    assert in_a_monitor(scaled) == [("machineset-short", "error")]
    scaled["metadata"]["generation"] += 1
    assert in_a_monitor(scaled) == [("machineset-short", "unknown")]
    assert verdicts(diagnose(scaled)) == [("machineset-short", "error")]
    refusal = event("demo-g7k2p-worker-b", "ReconcileError", "failed validation", 30)
    assert in_a_monitor(scaled, refusal) == [("machineset-short", "error")]


@pytest.mark.parametrize(("minutes", "severity"), [(0, "warning"), (5, "error")])
def test_a_set_has_time_to_replace_a_deleted_machine(minutes, severity):
    assert ("machineset-short", severity) in verdicts(diagnose(worker_set(replicas=2), deleting(minutes=minutes)))


def test_an_operator_that_is_down_is_the_cause_of_a_silent_machine():
    status = with_condition("Available", "False", "", "deployment is not ready")
    operator = {"kind": "ClusterOperator", "metadata": {"name": "machine-api"}, "status": status}
    findings = diagnose(operator, machine(GCP, age=0))
    assert verdicts(findings) == [("machine-api-down", "error"), ("machine-no-status", "error")]


@pytest.mark.parametrize("kind", ["Machine", "MachineSet", "Node", "CertificateSigningRequest"])
def test_what_was_not_read_is_never_healthy(kind):
    assert verdicts(diagnose(without=[kind])) == [("not-collected", "unknown")]


def test_a_cluster_without_the_machine_api_says_so():
    cluster = snapshot(request("client", "metal1"))
    cluster.record(ServedAs("machines.machine.openshift.io"), None)
    assert verdicts(machine_findings(cluster)) == [("csr-pending", "warning"), ("no-machine-api", "info")]
    cluster.record(WhichPlatform(), Platform(Flavour.KUBERNETES))
    assert verdicts(machine_findings(cluster)) == [("no-machine-api", "info")]


def test_saved_objects_that_nothing_dates_do_not_pass_for_young():
    cluster = snapshot(machine(GCP, age=0, status=provisioned()))
    cluster.live = False
    assert verdicts(machine_findings(cluster)) == [("machine-starting", "warning")]


def test_report_3_azure_template_with_another_location_and_a_zone_that_it_lacks():
    refusal = event("m1", "FailedCreate", 'InvalidConfiguration: Code="InvalidAvailabilityZone"')
    (finding,) = diagnose(machine(AZURE, location="westus", status={"phase": "Failed"}), refusal, like=AZURE)
    assert finding.id == "zone-unknown"
    assert "Its region is westus; that of good, which works, is centralus" in told(finding)


def test_report_4_a_taint_keeps_the_machine_config_daemon_off():
    tainted = node("infra1", {INFRA: ""}, [{"key": "infra", "value": "reserved", "effect": "NoExecute"}])
    early, today = (
        daemonset("openshift-machine-config-operator", "machine-config-daemon", [toleration])
        for toleration in ({"key": "node-role.kubernetes.io/master", "operator": "Exists"}, {"operator": "Exists"})
    )
    (finding,) = diagnose(tainted, early)
    assert "infra=reserved:NoExecute" in finding.summary
    assert "no system updates" in told(finding)
    assert verdicts(diagnose(tainted, today)) == [("machines-ready", "info")]


def test_report_5_dns_pods_landed_before_the_taint():
    tainted = node("infra1", {INFRA: ""}, [{"key": INFRA, "effect": "NoSchedule"}])
    (finding,) = diagnose(tainted, daemonset("openshift-dns", "dns-default", numberMisscheduled=1))
    assert finding.id == "daemonset-misscheduled"
    assert "repeat the master toleration" in finding.fix


def test_report_6_an_old_boot_image():
    (finding,) = diagnose(machine(AWS, status=provisioned(), ami={"id": "ami-old"}), like=AWS)
    assert finding.id == "machine-boot-image"
    assert "ami-old" in told(finding)
    assert "ami-0123456789abcdef0" in told(finding)


def test_reports_6_and_7_what_the_api_cannot_show_is_named_as_a_suspect():
    (finding,) = diagnose(machine(AWS, status=provisioned()), like=AWS)
    assert finding.id == "machine-no-csr"
    assert "boot image is too old" in told(finding)
    assert "ssh core@10.0.0.7 sudo journalctl -u machine-config-daemon-firstboot" in finding.fix


def test_report_8_dhcp_gave_another_hostname():
    findings = diagnose(machine(VSPHERE, status=provisioned()), request("client", "dhcp-17", age=20), like=VSPHERE)
    assert set(verdicts(findings)) == {("csr-mismatch", "error")}
    assert all(word in told(findings[0]) for word in ("dhcp-17", "m1", "DHCP"))


@pytest.mark.parametrize("age", [1, 60])
def test_report_9_network_tags_match_no_firewall_rule(age):
    findings = diagnose(machine(GCP, age=age, status=provisioned(), tags=["demo-g7k2p-infra"]))
    assert verdicts(findings) == [("machine-firewall", "error")]
    assert "network tags lack demo-g7k2p-worker" in findings[0].summary


REQUEUED = event("m1", "DrainRequeued", 'Node drain requeued: error when evicting pods/"db-0" -n "default"')
REPLACING_ONE = budget(healthy=2, wanted=2, expected=3)
ROOMY = budget(healthy=2, expected=2)
SHORT = {"healthy": 0, "wanted": 1}
DRAINS = {
    "a budget that never allows": ([deleting(minutes=1), pod("m1"), budget()], "error", "waiting will not help"),
    "a budget that waits for a new pod": ([deleting(minutes=1), pod("m1"), REPLACING_ONE], "warning", "default/db "),
    "the new pod never comes": ([deleting(), pod("m1"), REPLACING_ONE], "error", "default/db "),
    "two budgets on one pod": (
        [deleting(minutes=1), pod("m1"), ROOMY, ROOMY | {"metadata": {"namespace": "default", "name": "all"}}],
        "error",
        "more than one PodDisruptionBudget",
    ),
    "an unhealthy pod": ([deleting(minutes=1), pod("m1", ready=False), budget(**SHORT)], "warning", "default/db "),
    "an unhealthy pod that may go": (
        [deleting(minutes=1), pod("m1", ready=False), budget(**SHORT, unhealthyPodEvictionPolicy="AlwaysAllow")],
        "info",
        "being drained",
    ),
    "a budget with room": ([deleting(minutes=1), pod("m1"), ROOMY], "info", "being drained"),
    "a budget of another node": ([deleting(minutes=1), pod("good"), budget()], "info", "being drained"),
    "a long grace period": ([deleting(), pod("m1", deletionTimestamp=ago(-30)), budget()], "info", "grace period"),
    "a pod that never stops": ([deleting(), pod("m1", deletionTimestamp=ago(20))], "error", "DrainRequeued"),
}


@pytest.mark.parametrize(("objects", "severity", "words"), DRAINS.values(), ids=DRAINS)
def test_a_drain_is_explained_by_the_budgets_and_pods_of_its_node(objects, severity, words):
    findings = diagnose(*objects, REQUEUED)
    assert verdicts(findings) == [("machine-deleting", severity)]
    assert words in told(findings[0])


def test_a_requeued_drain_is_reported_when_the_budgets_cannot_be_read():
    findings = diagnose(deleting(minutes=1), pod("m1"), REQUEUED, without=["PodDisruptionBudget"])
    assert verdicts(findings) == [("machine-deleting", "warning")]
    assert all(words in told(findings[0]) for words in ("db-0", "is not known"))


BROKEN = {
    "instance gone": {"status": running() | failed("can't find created instance")},
    "failed": {"status": failed("no subnet IDs were found")},
    "node gone": {"status": running()},
    "no zone": {"zone": "us-east1-a"},
    "firewall": {"status": provisioned(), "tags": ["other"]},
    "boot image": {"status": provisioned(), "disks": [{"image": "old"}]},
}


@pytest.mark.parametrize("how", BROKEN.values(), ids=BROKEN)
@pytest.mark.parametrize("role", ["master", "worker"])
def test_a_machine_that_no_set_would_replace_is_never_to_be_deleted(role, how):
    alone = machine(GCP, **how)
    labels = alone["metadata"]["labels"]
    del labels["machine.openshift.io/cluster-api-machineset"]
    labels["machine.openshift.io/cluster-api-machine-role"] = role
    (finding,) = diagnose(alone)
    assert ("oc delete" in finding.fix, "etcd" in finding.fix) == (False, role == "master")


def test_advice_to_delete_a_machine_says_what_is_lost():
    (booted,), (never_made,) = (diagnose(machine(GCP, **BROKEN[how])) for how in ("firewall", "failed"))
    assert "the data on its disks" in booted.fix
    assert "no instance to lose" in never_made.fix


def test_the_hook_of_a_control_plane_machine_is_left_to_etcd():
    hooks = {"preDrain": [{"name": "EtcdQuorumOperator", "owner": "clusteroperator/etcd"}]}
    master = deleting(with_condition("Drainable", "False", "HookPresent"), lifecycleHooks=hooks)
    master["metadata"]["labels"] = {"machine.openshift.io/cluster-api-machine-role": "master"}
    (finding,) = diagnose(master, pod("m1"), budget())
    assert "Do not remove the hook" in finding.fix


@pytest.mark.parametrize(
    ("message", "advice"),
    [
        ('error getting user data secret: Secret "worker-user-data" not found', "Create the Secret worker-user-data"),
        ("InsufficientInstanceCapacity", "another size or zone"),
        ("UnauthorizedOperation", "Correct what the message names"),
    ],
)
def test_the_advice_on_a_refused_instance_follows_the_refusal(message, advice):
    (finding,) = diagnose(machine(AWS, status={"phase": "Provisioning"}), event("m1", "FailedCreate", message))
    assert advice in finding.fix


@pytest.mark.parametrize("silent", [[], [machine(GCP, status=provisioned())]], ids=["no machine", "silent machine"])
@pytest.mark.parametrize("name", ["localhost", "localhost.localdomain"])
def test_a_host_without_a_hostname_is_to_be_named_and_not_added(name, silent):
    findings = diagnose(request("client", name, age=20), *silent)
    assert "reverse DNS (PTR)" in " ".join(map(told, findings))
    assert "add-node" not in " ".join(map(told, findings))


@pytest.mark.parametrize("name", ["w1", "localhost-2", "w1; echo hello", "w1 --set labels=a=b"])
def test_the_name_that_a_request_claims_is_one_word_of_the_advised_command(name):
    (finding,) = diagnose(request("client", name))
    words = shlex.split(finding.fix.partition("shiftwright ")[2])
    assert words == ["run", "add-node", "--set", f"host={name}", "--set", "addresses=ADDRESSES"]


@pytest.mark.parametrize(("name", "words"), [("w1; echo hello", ["w1; echo hello"]), ("-f", ["--", "-f"])])
def test_the_name_of_a_request_is_one_argument_of_the_advised_command(name, words):
    odd = request("client", "w1", username="mallory")
    odd["metadata"]["name"] = name
    (finding,) = diagnose(odd)
    assert shlex.split(finding.fix.partition("certificate deny ")[2]) == words


@pytest.mark.parametrize(
    ("kind", "listed", "asked", "cause"),
    [
        ("Hostname", "10.0.0.8", "10.0.0.8", "csr-mismatch"),
        ("InternalIP", "fd00:0:0:0:0:0:0:8", "fd00::8", "csr-mismatch"),
        ("InternalIP", "fd00::8", "fd00::8", "csr-pending"),
        ("ExternalDNS", "M1.Example.com.", "m1.example.com", "csr-pending"),
    ],
)
def test_the_approver_compares_ip_addresses_by_type_and_as_text(kind, listed, asked, cause):
    status = running()
    status["addresses"].append({"type": kind, "address": listed})
    (finding,) = diagnose(machine(GCP, status=status), node("m1"), request("serving", "m1", "m1", asked))
    assert finding.id == cause


@pytest.mark.parametrize(("groups", "severity"), [(["system:nodes"], "error"), (["system:nodes", "x"], "warning")])
def test_a_request_that_the_signer_refused_is_reported_until_a_later_one_comes(groups, severity):
    unsigned = request("serving", "good", "good", organizations=groups, state="Approved", age=9)
    failure = {"type": "Failed", "status": "True", "reason": "SignerValidationFailure", "message": "it is invalid"}
    unsigned["status"]["conditions"].append(failure)
    findings = diagnose(unsigned)
    assert (verdicts(findings), "it is invalid" in findings[0].summary) == ([("csr-failed", severity)], True)
    later = request("serving", "good", "good", state="Approved")
    assert verdicts(diagnose(unsigned, later)) == [("machines-ready", "info")]


@pytest.mark.parametrize(("more_nodes", "is_stopped"), [(0, True), (1, False)])
def test_the_approvers_limit_counts_the_nodes_where_they_outnumber_the_machines(more_nodes, is_stopped):
    flood = [request("serving", "good", "good")] * 102
    (finding,) = diagnose(*flood, *(node(f"metal{number}") for number in range(more_nodes)))
    assert ("The approver stops" in told(finding)) == is_stopped
