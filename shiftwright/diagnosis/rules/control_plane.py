"""One control-plane node behind many operators, and controllers that run nowhere."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.namespaces import pods_in, readable
from shiftwright.diagnosis.node_causes import stated_cause
from shiftwright.diagnosis.node_states import is_cordoned, update_state
from shiftwright.diagnosis.operator_failures import Failure, failures
from shiftwright.diagnosis.operator_messages import shortened, statements
from shiftwright.diagnosis.pods.workloads import about, listed
from shiftwright.diagnosis.static_pods import is_down, static_pods
from shiftwright.diagnosis.topology import is_master
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Impact, Ref, Remedy, Severity, declare
from shiftwright.model.objects import holds, moment, name_of, since
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote, some

MASTER_NOT_READY = declare(
    "master-not-ready", "Operators call a control-plane node not ready, and its Node is not among those that were read."
)
MASTER_CORDONED = declare("master-cordoned", "A control-plane node is cordoned, and an API server lacks its pod there.")
STATIC_POD_MISSING = declare(
    "static-pod-missing", "A static pod of the control plane, or its installer, does not start on one node."
)
CONTROLLER_DOWN = declare(
    "controller-down", "kube-controller-manager, cluster-policy-controller or kube-scheduler is ready on no master."
)

# The guard, missingstaticpod and installerstate controllers in library-go, pkg/operator/staticpod/controller
_NOT_STARTED = re.compile(
    r'(?:Missing operand on node |for revision: \d+ on node: "?|Pod "installer-[^"]+" on node ")([a-z0-9.-]*[a-z0-9])'
)
_CONTROLLERS = {
    "kube-controller-manager": "no pod is created or replaced",
    "cluster-policy-controller": "new namespaces get no UID range, and their pods are refused",
    "kube-scheduler": "no new pod gets a node",
}
_RESTART = timedelta(minutes=2)


@rule(Layer.CONTROL_PLANE, needs.OPERATORS, needs.VERSIONS, needs.NODES)
def masters(cluster: Snapshot) -> Iterator[Finding]:
    failing, nodes = failures(cluster), {name_of(node): node for node in readable(cluster, "nodes")}
    blamed: dict[str, list[tuple[Failure, str, str]]] = {}
    stuck: dict[str, dict[str, str]] = {}
    for failure in failing:
        for name, began, why in failure.masters_not_ready:
            blamed.setdefault(name, []).append((failure, began, why))
        if not (failure.is_tolerated(cluster) and failure.is_passing(cluster)):
            for said in statements(failure.operator, failure.kinds):
                for name in _NOT_STARTED.findall(said):
                    stuck.setdefault(name, {}).setdefault(failure.name, said)
    yield from (_not_ready(cluster, name, reports) for name, reports in blamed.items() if name not in nodes)
    yield from (_not_started(name, said) for name, said in stuck.items())
    if short := [one for one in failing if one.masters_short and one.name != "control-plane-machine-set"]:
        cordoned = (node for node in nodes.values() if is_master(node) and is_cordoned(node))
        yield from (_cordoned(node, short) for node in cordoned)


@rule(Layer.CONTROL_PLANE, needs.NODES, needs.PODS, namespaced=True)
def controllers(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    # An archive may hold only the pods that fail, so there has to be one for each master.
    wanted = sum(map(is_master, readable(cluster, "nodes")))
    for name, effect in _CONTROLLERS.items():
        pods = static_pods(pods_in(cluster, namespace).objects, name) if wanted else []
        if pods and len(pods) >= wanted and all(is_down(cluster, pod, name, _RESTART) for pod in pods):
            yield Finding(
                CONTROLLER_DOWN,
                Severity.ERROR,
                name,
                f"{name} is ready on no control-plane node, so {effect}",
                (listed(pods),),
                since=max(filter(None, (since(pod, "Ready") for pod in pods)), default=None),
                impact=Impact.CLUSTER,
                breaks=() if name == "kube-scheduler" else (links.CONTROLLER_MANAGER,),
                caused_by=tuple(about([pod]) for pod in pods),
                may_follow=(links.ETCD,),
            )


def _not_ready(cluster: Snapshot, name: str, reports: list[tuple[Failure, str, str]]) -> Finding:
    _, began, why = reports[0]
    is_tolerated = all(failure.is_tolerated(cluster) for failure, *_ in reports)
    is_passing = all(failure.is_passing(cluster) for failure, *_ in reports)
    return Finding(
        MASTER_NOT_READY,
        Severity.WARNING if is_tolerated else Severity.ERROR,
        name,
        f"Control-plane node {name} is NotReady: {stated_cause(why).words or 'no reason is given'}",
        (f"Reported by {some(failure.name for failure, *_ in reports)}. The Node itself was not seen.",),
        f"Bring this node back before you change another master. See whether its host runs: oc get node {quote(name)}",
        about=Ref("Node", name),
        since=moment(began),
        breaks=(links.node_ready(name),),
        caused_by=(links.node_dependency(name), *([links.UPGRADE] if is_passing else [])),
    )


def _not_started(name: str, said: dict[str, str]) -> Finding:
    """`said` has one statement for each operator. Their findings make this one an error."""
    first, *others = dict.fromkeys(map(shortened, said.values()))
    return Finding(
        STATIC_POD_MISSING,
        Severity.WARNING,
        name,
        f"Control-plane node {name} does not start the static pod of {some(said)}: {first}",
        tuple(others),
        f"The kubelet starts these, and its log says why not: oc adm node-logs {quote(name)} -u kubelet --tail=200",
        about=Ref("Node", name),
        breaks=tuple(map(links.operator_cause, said)),
        caused_by=(links.node_ready(name), links.kubelet(name), links.planned_reboot(name)),
        may_follow=(links.node_pressure(name), links.operator("network")),
    )


def _cordoned(node: Obj, short: list[Failure]) -> Finding:
    name = name_of(node)
    finding = Finding(
        MASTER_CORDONED,
        Severity.WARNING,
        name,
        f"Control-plane node {name} is cordoned, so {some(one.name for one in short)} cannot run a pod there",
        about=Ref("Node", name),
        breaks=(links.cordoned_master(name),),
        caused_by=() if holds(node, "Ready") else (links.node_ready(name),),
    )
    if update_state(node) in ("", "Done"):
        return finding.offering("If nobody is working on the node", Remedy.of("uncordon-node", node=name))
    update = (links.planned_reboot(name), links.node_config(name), Ref("MachineConfigPool", "master"))
    fix = "Leave it cordoned. The machine-config operator uncordons it when its update is done."
    return replace(finding, fix=fix, caused_by=(*finding.caused_by, *update))
