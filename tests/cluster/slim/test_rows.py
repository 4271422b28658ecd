"""Rows say what `kubectl get` says of the same objects."""

import random

import msgspec
import pytest

from shiftwright.cluster.slim.pods import PodParts, slim_pod
from shiftwright.cluster.slim.requests import REQUESTS
from shiftwright.cluster.slim.rows import EVENTS, NODES, PODS
from shiftwright.cluster.slim.shape import Shape
from shiftwright.model.address import Address
from tests.builders import condition, node
from tests.lab.kubeconfigs import connected

STATES = [
    {},
    {"running": {}},
    {"running": {}},
    {"waiting": {}},
    {"waiting": {"reason": "PodInitializing"}},
    {"waiting": {"reason": "CrashLoopBackOff"}},
    {"terminated": {"exitCode": 0, "reason": "Completed"}},
    {"terminated": {"exitCode": 0, "reason": "Completed"}},
    {"terminated": {"exitCode": 137, "reason": "OOMKilled"}},
    {"terminated": {"exitCode": 2}},
    {"terminated": {"exitCode": 1, "signal": 9}},
]


def row_of(shape, obj):
    return shape.row(msgspec.json.decode(msgspec.json.encode({"metadata": {"name": "a"}} | obj), type=shape.slim))


def random_pod(name, chance):
    def statuses(containers):
        return [
            container
            | {"imageID": "", "state": chance.choice(STATES), "restartCount": chance.randrange(3)}
            | {"ready": chance.random() < 0.7, "started": chance.random() < 0.7}
            for container in containers
        ]

    mains = [{"name": f"main-{n}", "image": "a"} for n in range(chance.randint(1, 3))]
    inits = [{"name": f"init-{n}", "image": "a"} for n in range(chance.choice([0, 0, 1, 2]))]
    conditions = [{"type": kind, "status": chance.choice(["True", "False"])} for kind in ("Ready", "Initialized")]
    if chance.random() < 0.1:
        conditions.append({"type": "PodScheduled", "status": "False", "reason": "SchedulingGated"})
    status = {
        "phase": chance.choice(["Pending", "Running", "Running", "Succeeded", "Failed"]),
        "reason": chance.choice(["", "", "", "Evicted", "NodeLost"]),
        "conditions": conditions,
    }
    if chance.random() < 0.85:
        status |= {"containerStatuses": statuses(mains), "initContainerStatuses": statuses(inits)}
    inits = [container | chance.choice([{}, {"restartPolicy": "Always"}]) for container in inits]
    metadata = {"name": name, "finalizers": ["example.com/keep"]}
    return {"metadata": metadata, "spec": {"containers": mains, "initContainers": inits}}, status


async def test_pods_agree_with_kubectl(api):
    chance = random.Random(7)
    api.kubectl("create", "serviceaccount", "default")
    async with connected(api.kubeconfig()) as kube:
        for number in range(300):
            address = Address("pods", "default", f"pod-{number}")
            pod, status = random_pod(address.name, chance)
            await kube.create(address, pod)
            await kube.patch(address, {"status": status}, "status")
            if chance.random() < 0.15:
                await kube.delete(address)
        pods = await kube.read(Address("pods", "default"))
    rows, slim = [row_of(PODS, pod) for pod in pods], [row_of(Shape("pods", PodParts, slim_pod), pod) for pod in pods]
    assert list(PODS.from_objects(slim)) == rows
    assert list(REQUESTS.from_objects(slim)) == [row_of(REQUESTS, pod) for pod in pods]
    printed = [line.split()[:4] for line in api.kubectl("get", "pods", "--no-headers").stdout.splitlines()]
    assert [[row.name, f"{row.ready}/{row.total}", row.status, str(row.restarts)] for row in rows] == printed
    assert len({row.status for row in rows}) > 15


@pytest.mark.parametrize(
    ("phase", "ready", "pod_ready", "unhealthy"),
    [
        ("Running", True, "True", False),
        ("Running", False, "False", True),
        ("Running", True, "False", True),  # its node is gone, and the containers' word is old
        ("Succeeded", False, "False", False),
        ("Pending", False, "False", True),
    ],
)
def test_which_pods_are_unhealthy(phase, ready, pod_ready, unhealthy):
    status = {
        "phase": phase,
        "conditions": [{"type": "Ready", "status": pod_ready}],
        "containerStatuses": [{"ready": ready, "state": {"running": {}}}],
    }
    assert row_of(PODS, {"spec": {"containers": [{}]}, "status": status}).unhealthy is unhealthy


def test_nodes_agree_with_kubectl(api):
    roles = [
        {},
        {"node-role.kubernetes.io/worker": "", "node-role.kubernetes.io/infra": ""},
        {"kubernetes.io/role": "a"},
    ]
    api.create(
        *(
            node(
                f"node-{number}",
                labels=roles[number % 3],
                unschedulable=number < 2,
                taints=[{"key": "a", "value": "b", "effect": "NoSchedule"}],
                status={"conditions": [condition("Ready", ready)] if ready else []},
            )
            for number, ready in enumerate(["True", "False", "Unknown", None])
        )
    )
    rows = [row_of(NODES, one) for one in api.get("nodes")["items"]]
    printed = [line.split()[:3] for line in api.kubectl("get", "nodes", "--no-headers").stdout.splitlines()]
    assert [[row.name, row.status, ",".join(row.roles) or "<none>"] for row in rows] == printed
    assert [row.unhealthy for row in rows] == [False, True, True, True]
    assert rows[0].taints == ("a=b:NoSchedule",)


def test_an_event_has_its_newest_time_in_either_style():
    about = {"involvedObject": {"kind": "Pod", "name": "a"}, "type": "Warning"}
    old = {"firstTimestamp": "1970-01-01T00:00:01Z", "lastTimestamp": "1970-01-01T00:01:00Z", "count": 4}
    series = {"count": 4, "lastObservedTime": "1970-01-01T00:01:00.000000Z"}
    new = {"lastTimestamp": None, "eventTime": "1970-01-01T00:00:01.000000Z", "series": series}
    row = row_of(EVENTS, about | old)
    assert row == row_of(EVENTS, about | new)
    assert (row.time, row.count, row.object, row.unhealthy) == (60, 4, "pod/a", True)


@pytest.mark.parametrize(("namespace", "unhealthy"), [("openshift-etcd", False), ("shop", True)])
def test_a_failed_installer_of_a_static_pod_is_not_unhealthy(namespace, unhealthy):
    pod = {"metadata": {"name": "installer-5-a", "namespace": namespace}, "status": {"phase": "Failed"}}
    assert row_of(PODS, pod).unhealthy is unhealthy
