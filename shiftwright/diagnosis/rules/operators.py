"""OpenShift 4's ClusterOperators."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.conditions import words_of
from shiftwright.diagnosis.namespaces import readable
from shiftwright.diagnosis.node_states import is_cordoned, is_updating
from shiftwright.diagnosis.operator_advice import advice_for
from shiftwright.diagnosis.operator_failures import DEGRADED, Failure, failures, is_installing
from shiftwright.diagnosis.operator_links import homes_of, named_causes, possible_causes, route_errors, services_used
from shiftwright.diagnosis.operator_messages import shortened, statements
from shiftwright.diagnosis.operators import OperatorState, failing_conditions, operator_state
from shiftwright.diagnosis.topology import is_master
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model import resources
from shiftwright.model.finding import Finding, Impact, Ref, Severity, declare
from shiftwright.model.ids import OPERATOR_SILENT
from shiftwright.model.objects import holds, name_of, since
from shiftwright.model.snapshot import Snapshot

OPERATOR_RETRYING = declare(
    "operator-retrying",
    "A ClusterOperator that is `Progressing` with a reason that names an error, as when it refuses its "
    "configuration. A warning for the first 30 seconds.",
)
OPERATOR_UNAVAILABLE = declare("operator-unavailable", "A ClusterOperator reports `Available=False`.")
OPERATOR_DEGRADED = declare("operator-degraded", "A ClusterOperator reports `Degraded=True`.")

_STATES = {
    OperatorState.UNAVAILABLE: (OPERATOR_UNAVAILABLE, "is not available"),
    OperatorState.DEGRADED: (OPERATOR_DEGRADED, "is degraded"),
    OperatorState.RETRYING: (OPERATOR_RETRYING, "cannot apply its configuration, and keeps trying"),
    OperatorState.UNKNOWN: (OPERATOR_SILENT, "does not say whether it is available"),
}
_IMPACTS = dict.fromkeys(("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"), Impact.CLUSTER)
_IMPACTS |= dict.fromkeys(("ingress", "authentication"), Impact.ROUTES)
_RETRY_GRACE = timedelta(seconds=30)  # a passing error, such as a conflict, is over at the next try
_MOST_STATEMENTS = 4
_ON_EVERY_NODE = re.compile(r"(?i)daemonset|DriverNodeService|unavailable nodes|Not all desired DNS pods")
_ITS_STATIC_PODS = re.compile(r"StaticPod|GuardController|NodeInstaller")


@rule(Layer.OPERATORS, needs.OPERATORS, needs.VERSIONS, needs.NODES)
def operators(cluster: Snapshot) -> Iterator[Finding]:
    for operator in cluster.all(resources.CLUSTER_OPERATORS):
        if (state := operator_state(operator)) in _STATES:
            # One that refuses its configuration keeps the old one, and says so only under Progressing.
            kinds = failing_conditions(operator) or ["Progressing" if state is OperatorState.RETRYING else "Available"]
            failure = Failure(operator, tuple(kinds))
            yield _linked(cluster, failure, state, _finding(cluster, failure, state))


def _finding(cluster: Snapshot, failure: Failure, state: OperatorState) -> Finding:
    (id, words), name, began = _STATES[state], failure.name, failure.began
    said = statements(failure.operator, failure.kinds)
    short = list(dict.fromkeys(map(shortened, said[: 2 * _MOST_STATEMENTS])))
    is_brief = state is OperatorState.RETRYING and not (began and cluster.now - began > _RETRY_GRACE)
    severity = Severity.WARNING if is_brief or failure.is_tolerated(cluster) else Severity.ERROR
    return Finding(
        id,
        Severity.UNKNOWN if state is OperatorState.UNKNOWN else severity,
        name,
        ": ".join([f"ClusterOperator {name} {words}", *short[:1]]),
        tuple(f"It also says: {one}" for one in short[1:_MOST_STATEMENTS]),
        advice_for(name, said[0] if said else ""),
        about=links.operator(name),
        since=began,
    )


def _linked(cluster: Snapshot, failure: Failure, state: OperatorState, finding: Finding) -> Finding:
    name, text, is_down = failure.name, failure.text, state is OperatorState.UNAVAILABLE
    nodes = readable(cluster, "nodes")
    lost = [links.node_ready(name_of(node)) for node in nodes if not holds(node, "Ready")]
    breaks = [links.operator(name), *route_errors(text)]
    if is_down or (name == "ingress" and "Canary route checks" in text):
        breaks.append(links.operator_down(name))
    if name == "kube-controller-manager" and (is_down or _ITS_STATIC_PODS.search(text)):
        breaks.append(links.CONTROLLER_MANAGER)
    causes = [
        links.operator_cause(name),
        *named_causes(failure.operator, text),
        *map(links.managed_pods_of, homes_of(failure.operator)),
        *_nodes_behind(cluster, failure),
        *services_used(name, text),
    ]
    if failure.is_passing(cluster) or (failure.began is None and is_installing(cluster)):
        causes += [links.UPGRADE, *(links.planned_reboot(name_of(node)) for node in nodes if is_updating(node))]
    return replace(
        finding,
        impact=_IMPACTS.get(name) if is_down and not lost else None,  # a lost node may be its cause, and stays first
        breaks=tuple(breaks),
        caused_by=tuple(causes),
        may_follow=(*possible_causes(failure.operator), *lost[:3]),
    )


def _nodes_behind(cluster: Snapshot, failure: Failure) -> Iterator[Ref]:
    """The nodes that the message names, and those that certainly lack the pods of which it is short."""
    nodes, began = readable(cluster, "nodes"), failure.began
    later = {name_of(one) for one in nodes if began and (at := since(one, "Ready")) and at - began > DEGRADED}
    # A planned reboot must not turn an old failure into information.
    rebooting = later & {name_of(node) for node in nodes if is_updating(node)}
    yield from (links.node_ready(word) for word in words_of([failure.text]) if word not in rebooting)
    lost = [node for node in nodes if not holds(node, "Ready") and name_of(node) not in later]
    if _ON_EVERY_NODE.search(failure.text):
        yield from (links.node_ready(name_of(node)) for node in sorted(lost, key=is_updating))
    if failure.masters_short:
        blamed = [node for other in failures(cluster) for node, *_ in other.masters_not_ready if node not in later]
        cordoned = [name_of(node) for node in nodes if is_master(node) and is_cordoned(node)]
        down = [*(name_of(node) for node in lost if is_master(node)), *blamed]
        if len({*down, *cordoned}) >= failure.masters_short:
            yield from (*map(links.node_ready, down), *map(links.cordoned_master, cordoned))
