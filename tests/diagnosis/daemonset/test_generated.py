"""Seeded nodes and DaemonSets: the forecast, made before a DaemonSet exists, against the real controller and scheduler.

Two DaemonSets that compete for one node's room would be placed in no fixed order. So each has nodes
of its own, in a pool that its selector or affinity names; other pools' nodes must all be excluded.
"""

import random
from collections import Counter

import pytest

from shiftwright.diagnosis.daemonset import DaemonSet, Verdict, explain, forecast
from shiftwright.model.finding import Severity
from tests.diagnosis.daemonset import stage
from tests.lab.control_plane import ControlPlane

LABELS = {"zone": ["a", "b", "c"], "role": ["", "true"], "disks": ["1", "8", "12", "many"]}
TAINT_KEYS = [
    "dedicated",
    "gpu",
    *(f"node.kubernetes.io/{s}" for s in ("not-ready", "disk-pressure", "network-unavailable")),
]
EFFECTS = ["NoSchedule", "NoExecute", "PreferNoSchedule"]
AMOUNTS = {"cpu": ["100m", "0.5", "1", "1500m"], "memory": ["256Mi", "1G", "1Gi", "2e9"], "example.com/gpu": ["1"]}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
BATCH, NODES_IN_POOL = 30, 5


class Dice(random.Random):
    def maybe(self, chance):
        return self.random() < chance

    def several(self, make, *counts):
        return [make() for _ in range(self.choice(counts))]

    def some_of(self, choices, chance):
        return {key: self.choice(values) for key, values in choices.items() if self.maybe(chance)}

    def node(self, pool, number):
        name, cordoned = f"{pool}-{number}", self.maybe(0.15)
        taints = {(self.choice(TAINT_KEYS), self.choice(EFFECTS)) for _ in range(self.choice([0, 0, 1, 2]))}
        taints = [{"key": key, "effect": effect, "value": self.choice(["", "x"])} for key, effect in sorted(taints)]
        room = {"cpu": self.choice(["1", "2", "4"]), "memory": self.choice(["1Gi", "3Gi", "8Gi"])}
        room |= {"pods": self.choice(["2", "110", "110"]), "example.com/gpu": self.choice(["0", "1", "2"])}
        labels = self.some_of(LABELS, 0.8) | {"pool": pool, "kubernetes.io/hostname": name}
        return {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": labels},
            "spec": {"taints": taints, "unschedulable": cordoned},
            "status": {"capacity": room, "allocatable": room},
        }

    def toleration(self):
        how = self.choice([{"operator": "Exists"}, {"operator": "Equal", "value": "x"}, {}])
        what = {"operator": "Exists"} if self.maybe(0.2) else {"key": self.choice(TAINT_KEYS), **how}
        return what | self.some_of({"effect": EFFECTS}, 0.5)

    def expression(self):
        key, operator = self.choice(list(LABELS)), self.choice(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"])
        if operator in ("Gt", "Lt"):
            return {"key": "disks", "operator": operator, "values": [self.choice(["1", "8", "10"])]}
        values = self.sample(LABELS[key], self.choice([1, 2])) if operator.endswith("In") else []
        return {"key": key, "operator": operator, "values": values}

    def container(self, name, on_host):
        resources = {
            self.choice(["requests", "limits"]): self.some_of({key: AMOUNTS[key] for key in ("cpu", "memory")}, 0.4)
        }
        if self.maybe(0.1):
            resources["limits"] = resources.get("limits", {}) | {"example.com/gpu": "1"}
        port = {"containerPort": self.choice([80, 81]), "protocol": self.choice(["TCP", "TCP", "UDP"])}
        if not on_host and self.maybe(0.8):
            port |= {"hostPort": port["containerPort"]} | self.some_of({"hostIP": ["127.0.0.1", "127.0.0.2"]}, 0.4)
        ports = [port] if name in ("main", "first") and self.maybe(0.6) else []
        return {"name": name, "image": "x", "resources": resources, "ports": ports}

    def workload(self):
        on_host = self.maybe(0.25)
        inits = [
            self.container(name, on_host) | self.some_of({"restartPolicy": ["Always"]}, 0.5)
            for name in ("first", "second")
            if self.maybe(0.25)
        ]
        containers = [self.container(name, on_host) for name in ("main", "extra")[: self.choice([1, 1, 2])]]
        return {"hostNetwork": on_host, "initContainers": inits, "containers": containers}

    def tenant(self, pool, number):
        where = {"nodeName": f"{pool}-{self.randrange(NODES_IN_POOL)}", "tolerations": [{"operator": "Exists"}]}
        labels = {"tenant": pool} if self.maybe(0.5) else {}
        return stage.pod("default", f"{pool}-tenant-{number}", labels, **where, **self.workload())

    def daemonset(self, pool):
        spec = self.workload() | {"tolerations": self.several(self.toleration, 0, 1, 2, 3), "affinity": {}}
        spec["nodeSelector"] = self.some_of(LABELS, 0.1)
        own = {"key": "pool", "operator": "In", "values": [pool]}
        terms = self.several(lambda: {"matchExpressions": [own, *self.several(self.expression, 1, 1, 2)]}, 0, 0, 1, 2)
        if terms:
            spec["affinity"]["nodeAffinity"] = {REQUIRED: {"nodeSelectorTerms": terms}}
        else:
            spec["nodeSelector"]["pool"] = pool
        for kind in ("podAffinity", "podAntiAffinity"):
            if self.maybe(0.12):
                term = {"topologyKey": self.choice(["zone", "kubernetes.io/hostname"])}
                spec["affinity"][kind] = {REQUIRED: [term | {"labelSelector": {"matchLabels": {"tenant": pool}}}]}
        return stage.daemonset("default", pool, **spec)


def compare(folder, seed):
    """The disagreements among one batch of DaemonSets, and how often each verdict and cause came up in their pools."""
    dice, pools = Dice(seed), [f"pool{number}" for number in range(BATCH)]
    nodes = [dice.node(pool, number) for pool in pools for number in range(NODES_IN_POOL)]
    evictable_pods = [dice.tenant(pool, number) for pool in pools for number in range(5)]
    daemonsets = {pool: dice.daemonset(pool) for pool in pools}

    def foresee(cluster):
        cluster.want("nodes", "pods")
        return {pool: forecast(cluster, DaemonSet(each)) for pool, each in daemonsets.items()}

    with ControlPlane(folder) as plane:
        stage.prepare(plane, [*nodes, *evictable_pods])
        foreseen = stage.evaluate(plane, foresee)
        outcomes = stage.launch(plane, list(daemonsets.values()))
        explained = stage.evaluate(plane, lambda cluster: {pool: explain(cluster, "default", pool) for pool in pools})
    wrong, seen = [], Counter()
    for pool, report in foreseen.items():
        said = report.desired, *(set(report.nodes_that_are(v)) for v in (Verdict.PLACED, Verdict.BLOCKED))
        is_unknown = any(finding.severity is Severity.UNKNOWN for finding in report.findings)
        if (
            said != outcomes[f"default/{pool}"]
            or is_unknown
            or explained[pool].as_json()["nodes"] != report.as_json()["nodes"]
        ):
            wrong.append((seed, pool, said, outcomes[f"default/{pool}"]))
        for name, node in report.nodes.items():
            seen.update([node.verdict.value, *node.causes] if name.startswith(f"{pool}-") else [])
    return wrong, seen


@pytest.mark.parametrize(
    "seeds",
    [pytest.param([0], id="30", marks=pytest.mark.slow), pytest.param(range(1, 11), id="300", marks=pytest.mark.long)],
)
def test_the_real_controller_and_scheduler_do_as_forecast(tmp_path, seeds):
    batches = [compare(tmp_path / str(seed), seed) for seed in seeds]
    seen = sum((counts for _, counts in batches), Counter())
    print(dict(seen))
    assert [each for wrong, _ in batches for each in wrong] == []
    assert seen.keys() >= {
        "placed",
        "node-selector",
        "node-affinity",
        "taint",
        "resources",
        "host-port",
        "pod-affinity",
    }
