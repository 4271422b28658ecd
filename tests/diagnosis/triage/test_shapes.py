"""A healthy cluster is quiet, however its control plane is laid out."""

import pytest

from shiftwright.diagnosis.triage import triage
from shiftwright.model.platform import Flavour, Platform, WhichPlatform
from tests.builders import ago, node, operator, pod, running, said, tree
from tests.diagnosis.triage.test_causes import Whole, found

WORKER = {"node-role.kubernetes.io/worker": ""}
ALL_ROLES = WORKER | {"node-role.kubernetes.io/master": "", "node-role.kubernetes.io/control-plane": ""}


def infrastructure(mode):
    status = {"controlPlaneTopology": mode, "platformStatus": {"type": "None"}}
    return {"kind": "Infrastructure", "metadata": {"name": "cluster"}, "status": status}


def pool(name, size):
    status = {"machineCount": size, "degradedMachineCount": 0, "conditions": [said("Updated", True)]}
    return {"kind": "MachineConfigPool", "metadata": {"name": name}, "spec": {}, "status": status}


SHAPES = {
    "single-node": [infrastructure("SingleReplica"), node("a", labels=ALL_ROLES), pool("master", 1), pool("worker", 0)],
    "hosted": [infrastructure("External"), node("a", labels=WORKER), operator("kube-apiserver")],
    "MicroShift": [node("a", labels=ALL_ROLES)],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_what_a_shape_lacks_is_no_finding(shape):
    cluster = Whole([*SHAPES[shape], pod("router", running(), namespace="openshift-ingress", nodeName="a")])
    cluster.record(WhichPlatform(), Platform(Flavour.MICROSHIFT if shape == "MicroShift" else Flavour.OPENSHIFT4))
    assert triage(cluster).findings == ()


@pytest.mark.parametrize(
    ("ended", "expected"),
    [
        ({"exitCode": 137, "reason": "ContainerStatusUnknown"}, []),
        ({"exitCode": 1, "reason": "Error"}, ["crash-loop"]),
    ],
)
def test_a_container_that_starts_after_its_nodes_third_reboot_is_in_no_crash_loop(ended, expected):
    """A single node is not drained, so each reboot counts as a restart."""
    ended = ended | {"finishedAt": ago(seconds=30) if expected else None}
    status = running() | {"conditions": [said("Ready", False) | {"lastTransitionTime": ago(seconds=30)}]}
    status["containerStatuses"][0] |= {"ready": False, "restartCount": 3, "lastState": {"terminated": ended}}
    assert tree(found(node("a"), pod("web", status, nodeName="a"))) == expected
