"""What the practice cluster does by itself, as kubectl sees it."""

import subprocess

import pytest

from shiftwright.demo.objects import condition_of
from tests.demo.kubectl import Kubectl, holds
from tests.lab.control_plane import eventually

pytestmark = pytest.mark.slow

MACHINES = ("-n", "openshift-machine-api")
SET_LABEL = "machine.openshift.io/cluster-api-machineset"
INFRA = "node-role.kubernetes.io/infra"
MASTER = "prac-x7k2p-master-0"


def new_set(kubectl, name, **provider):
    spec = kubectl.get("machineset", "prac-x7k2p-worker-b", *MACHINES)["spec"]
    spec["selector"]["matchLabels"][SET_LABEL] = spec["template"]["metadata"]["labels"][SET_LABEL] = name
    spec["template"]["spec"] |= {
        "metadata": {"labels": {INFRA: ""}},
        "taints": [{"key": INFRA, "effect": "NoSchedule"}],
    }
    spec["template"]["spec"]["providerSpec"]["value"] |= provider
    kind = {"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet"}
    kubectl.create(kind | {"metadata": {"name": name, "namespace": MACHINES[1]}, "spec": spec})


def machines_in(kubectl, name, phase):
    def all_there():
        machines = kubectl.get("machines", *MACHINES, "-l", f"{SET_LABEL}={name}")
        return all(machine.get("status", {}).get("phase") == phase for machine in machines) and machines

    return eventually(all_there, f"the machines of {name} to be {phase}")


def test_kubectl_prints_the_usual_columns(kubectl):
    def row(*arguments):
        return kubectl("get", *arguments, "--no-headers").split()

    assert row("no", MASTER) == [MASTER, "Ready,SchedulingDisabled", "control-plane,master", "v1.33.5", "19d"]
    assert row("ds", "apiserver", "-n", "kube-service-catalog")[1:7] == [*"00000", "openshift-infra=apiserver"]
    assert row("po", "orders-db-0", "-n", "shop") == ["orders-db-0", "1/1", "Running", "0", "5d"]
    assert row("machines", MASTER, *MACHINES, "-o", "wide")[1:] == [
        *("Running", "n2-standard-4", "us-east1", "us-east1-b", "19d", MASTER)
    ]


@pytest.mark.parametrize("release", ["practice", "practice3"])
def test_at_the_start_pods_on_sound_nodes_are_ready_and_the_only_warnings_are_refused_pods(request, release):
    kubectl = Kubectl(request.getfixturevalue(release).kubeconfig)
    elsewhere = "--field-selector=spec.nodeName!=node2.practice.example"
    assert all(holds(pod, "Ready") for pod in kubectl.get("pods", "-A", elsewhere))
    assert {e["reason"] for e in kubectl.get("events", "-A", "--field-selector=type=Warning")} == {"FailedCreate"}


def test_the_commands_that_kubectl_sends_as_protobuf(kubectl):
    assert kubectl("auth", "can-i", "delete", "nodes") == "yes\n"
    assert "trainee" in kubectl("auth", "whoami")
    kubectl("create", "namespace", "new")
    kubectl("create", "serviceaccount", "scanner", "-n", "security-scan")
    eventually(lambda: all(nodes := kubectl.ready_on("security-scan")) and len(nodes) == 7)
    eventually(lambda: kubectl.names("serviceaccounts", "-n", "new") == ["default"])


def test_a_log_has_a_tail_and_follows(kubectl):
    assert len(kubectl("logs", "-n", "shop", "orders-db-0", "--tail=3").splitlines()) == 3
    command = [*kubectl.command, "logs", "-n", "shop", "orders-db-0", "--tail=0", "--follow"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as following:
        line = following.stdout.readline()
        following.kill()
    assert "checkpoint" in line


@pytest.mark.parametrize(
    "arguments",
    [
        ("delete", "ns", "shop", "--dry-run=server"),
        ("patch", "ns", "shop", "--type=json", "-p", '[{"op": "remove", "path": "/metadata/annotations"}]'),
        ("create", "configmap", "one", "-n", "shop"),
        ("get", "--raw", "/api/v1/namespaces/shop/pods/orders-db-0/exec"),
    ],
)
def test_what_is_not_played_fails_loudly_and_changes_nothing(kubectl, arguments):
    before = kubectl.get("ns", "shop")
    with pytest.raises(AssertionError, match="the practice cluster does not play"):
        kubectl(*arguments)
    assert kubectl.get("ns", "shop") == before


def test_a_malformed_object_gets_an_event_and_stops_nothing_else(kubectl):
    kubectl.create({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "empty", "namespace": "shop"}})
    kubectl("scale", "-n", "shop", "deployment/checkout", "--replicas=0")
    eventually(lambda: not kubectl.get("pods", "-n", "shop", "-l", "app=checkout"))
    assert kubectl.get("events", "-n", "shop", "--field-selector=involvedObject.name=empty,reason=FailedPractice")


@pytest.mark.parametrize(
    ("target", "fix", "undo"),
    [
        (
            ("ns", "kube-service-catalog"),
            {"metadata": {"annotations": {"openshift.io/node-selector": ""}}},
            {"metadata": {"annotations": None}},
        ),
        (
            ("scheduler", "cluster"),
            {"spec": {"defaultNodeSelector": None}},
            {"spec": {"defaultNodeSelector": "node-role.kubernetes.io/worker="}},
        ),
        (
            ("node", MASTER),
            {"metadata": {"labels": {"node-role.kubernetes.io/worker": ""}}},
            {"metadata": {"labels": {"node-role.kubernetes.io/worker": None}}},
        ),
    ],
)
def test_any_true_fix_brings_the_catalog_pods_and_its_undo_takes_them(kubectl, target, fix, undo):
    def change(patch):
        kubectl.merge(*target, patch=patch)
        if target[0] == "ns":  # the controller does not watch namespaces
            kubectl("annotate", "ds", "--all", "-n", target[1], "--overwrite", f"synced={patch is fix}")

    change(fix)
    eventually(lambda: kubectl.ready_on("kube-service-catalog") == [MASTER, MASTER])
    change(undo)
    eventually(lambda: not kubectl.ready_on("kube-service-catalog"))


def test_a_new_set_gives_a_ready_node_with_its_label_and_taint_and_takes_it_away_again(kubectl):
    new_set(kubectl, "infra")
    (machine,) = machines_in(kubectl, "infra", "Running")
    name = machine["status"]["nodeRef"]["name"]
    eventually(lambda: kubectl.get("machineset", "infra", *MACHINES)["status"].get("readyReplicas") == 1)
    node = kubectl.get("node", name)
    assert (node["metadata"]["labels"][INFRA], node["spec"]["taints"]) == ("", machine["spec"]["taints"])
    assert sum(holds(request, "Approved") for request in kubectl.get("csr")) == 2
    kubectl("delete", "machineset", "infra", *MACHINES)
    eventually(lambda: name not in kubectl.names("nodes") + kubectl.names("machines", *MACHINES))
    eventually(lambda: not kubectl.get("pods", "-A", f"--field-selector=spec.nodeName={name}"))


def test_the_quiet_ways_in_which_a_machine_never_joins(kubectl):
    new_set(kubectl, "no-zone", zone="us-east1-a")
    new_set(kubectl, "no-firewall", tags=["prac-x7k2p-infra"])
    new_set(kubectl, "sound")
    machines_in(kubectl, "sound", "Running")
    machines_in(kubectl, "no-firewall", "Provisioned")
    (lost,) = machines_in(kubectl, "no-zone", "Failed")
    assert "errorMessage" not in lost["status"]
    assert condition_of(lost, "InstanceExists")["message"].endswith("us-east1-a: Zone does not exist")
    assert not kubectl.get("events", *MACHINES, f"--field-selector=involvedObject.name={lost['metadata']['name']}")
    assert len(kubectl.names("nodes", "-l", INFRA)) == 1


def test_scaling_down_takes_the_marked_machine(kubectl):
    name = "prac-x7k2p-worker-c"
    (old,) = kubectl.names("machines", *MACHINES, "-l", f"{SET_LABEL}={name}")
    kubectl("scale", "machineset", name, *MACHINES, "--replicas=2")
    eventually(lambda: kubectl.get("machineset", name, *MACHINES)["status"].get("readyReplicas") == 2)
    (added,) = set(kubectl.names("machines", *MACHINES, "-l", f"{SET_LABEL}={name}")) - {old}
    kubectl("annotate", "machine", added, *MACHINES, "machine.openshift.io/delete-machine=true")
    kubectl("scale", "machineset", name, *MACHINES, "--replicas=1")
    eventually(lambda: kubectl.names("machines", *MACHINES, "-l", f"{SET_LABEL}={name}") == [old])


def test_a_registry_sent_to_no_node_keeps_an_old_pod_and_can_come_back(kubectl):
    def pods():
        return kubectl.ready_on("openshift-image-registry", "-l", "docker-registry=default")

    kubectl.merge("configs.imageregistry.operator.openshift.io/cluster", patch={"spec": {"nodeSelector": {INFRA: ""}}})
    eventually(lambda: sorted(map(bool, pods())) == [False, False, True])
    assert holds(kubectl.get("co", "image-registry"), "Progressing")
    kubectl.merge("configs.imageregistry.operator.openshift.io/cluster", patch={"spec": {"nodeSelector": None}})
    eventually(lambda: not holds(kubectl.get("co", "image-registry"), "Progressing"))
    assert len(set(filter(None, pods()))) == 2


def test_monitoring_refuses_a_key_of_another_release(kubectl):
    config = ("cm", "cluster-monitoring-config", "-n", "openshift-monitoring")
    kubectl.merge(*config, patch={"data": {"config.yaml": "grafana: {}"}})
    eventually(lambda: holds(kubectl.get("co", "monitoring"), "Degraded"))


def test_openshift_3_has_the_old_groups_and_does_not_page(practice3):
    kubectl = Kubectl(practice3.kubeconfig)
    assert "apps/v1" not in kubectl("api-versions").split()
    assert kubectl.get("ds", "apiserver", "-n", "kube-service-catalog")["apiVersion"] == "extensions/v1beta1"
    assert kubectl("get", "--raw", "/api/v1/nodes?limit=1").count("kubeletVersion") == 4
    assert '"trainee"' in kubectl("get", "--raw", "/oapi/v1/users/~")
