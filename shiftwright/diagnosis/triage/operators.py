"""OpenShift 4's ClusterOperators, MachineConfigPools and ClusterVersion."""

import re
from collections.abc import Iterator
from datetime import timedelta

from shiftwright.diagnosis.ids import UPGRADE_IN_PROGRESS
from shiftwright.diagnosis.operators import OperatorState, failing_conditions, is_upgrading, operator_state
from shiftwright.diagnosis.triage.linking import Broken, Lead, Mark
from shiftwright.diagnosis.triage.workloads import is_older
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import annotations_of, condition, dig, holds, labels_of, name_of
from shiftwright.model.selectors import selects
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote

OPERATOR_RETRYING = declare(
    "operator-retrying",
    "A ClusterOperator that is `Progressing` with a reason that names an error, as when it refuses its "
    "configuration. A warning for the first 30 seconds.",
)
POOL_DEGRADED = declare("pool-degraded", "TODO")
VERSION_FAILING = declare("version-failing", "TODO")

OPERATORS = resources.CLUSTER_OPERATORS
POOLS = resources.POOLS
VERSIONS = resources.CLUSTER_VERSIONS

_RETRY_PATIENCE = timedelta(seconds=30)  # a passing error, such as a conflict, is over at the next try
_NODE_STATE = "machineconfiguration.openshift.io/"
# Many operators list these among their related objects.
_EVERYONES = ("openshift-config", "openshift-config-managed", "kube-system", "default", "openshift")


def operator_leads(cluster: Snapshot) -> Iterator[Lead]:
    for operator in cluster.all(OPERATORS):
        name, health, kinds = name_of(operator), operator_state(operator), failing_conditions(operator)
        is_down = health is OperatorState.UNAVAILABLE
        if kinds:
            id, state = (
                ("operator-unavailable", "is not available") if is_down else ("operator-degraded", "is degraded")
            )
        elif health is OperatorState.UNKNOWN:
            id, state = "operator-silent", "does not say whether it is available"
        else:
            yield from _retrying(cluster, operator)
            continue
        said = _said(operator, *kinds or ["Available"] * bool(condition(operator, "Available")))
        severity, fix = Severity.ERROR if kinds else Severity.UNKNOWN, f"oc describe clusteroperator {quote(name)}"
        finding = Finding(id, severity, name, f"ClusterOperator {name} {state}", said, fix)
        related = dig(operator, "status", "relatedObjects", default=[])
        homes = [f"openshift-{name}", *(one.get("name") for one in related if one.get("resource") == "namespaces")]
        suspects = [(Broken.NAMESPACE, home) for home in homes if home not in _EVERYONES]
        suspects += [(Broken.POOLS, "")] * (name == "machine-config")
        yield Lead(finding, ((Broken.OPERATOR, name),), (*suspects, *_named(Broken.NODE, said)))


def _retrying(cluster: Snapshot, operator: Obj) -> Iterator[Lead]:
    """An operator may refuse its configuration, keep the old one, and say so only under Progressing."""
    name, progress = name_of(operator), condition(operator, "Progressing")
    if operator_state(operator) is OperatorState.RETRYING:
        lasts = is_older(cluster, progress.get("lastTransitionTime"), _RETRY_PATIENCE)
        severity, said = Severity.ERROR if lasts else Severity.WARNING, _said(operator, "Progressing")
        summary = f"ClusterOperator {name} cannot apply its configuration, and keeps trying"
        fix = f"See whether the message names a setting that was changed: oc describe clusteroperator {quote(name)}"
        yield Lead(Finding(OPERATOR_RETRYING, severity, name, summary, said, fix), ((Broken.OPERATOR, name),))


def pool_leads(cluster: Snapshot) -> Iterator[Lead]:
    for pool in cluster.all(POOLS):
        kinds = [kind for kind in ("NodeDegraded", "RenderDegraded", "Degraded") if holds(pool, kind)]
        if kinds or dig(pool, "status", "degradedMachineCount"):
            name, said = name_of(pool), (*_said(pool, *kinds), *_degraded_members(cluster, pool))
            summary = f"MachineConfigPool {name} is degraded, so its nodes get no new configuration"
            finding = Finding(POOL_DEGRADED, Severity.ERROR, name, summary, said, f"oc describe mcp {quote(name)}")
            yield Lead(finding, ((Broken.POOLS, ""),), _named(Broken.NODE, said))


def version_leads(cluster: Snapshot) -> Iterator[Lead]:
    for version in cluster.all(VERSIONS):
        if holds(version, "Failing"):
            summary, said = "The cluster cannot reach or keep its version", _said(version, "Failing")
            finding = Finding(VERSION_FAILING, Severity.ERROR, "clusterversion", summary, said, "oc adm upgrade")
            yield Lead(finding, blames=_named(Broken.OPERATOR, said))
        elif is_upgrading(version):
            summary, said = (
                "An upgrade is under way: nodes and operators restart in turn",
                _said(version, "Progressing") if holds(version, "Progressing") else (),
            )
            yield Lead(Finding(UPGRADE_IN_PROGRESS, Severity.INFO, "clusterversion", summary, said))


def _degraded_members(cluster: Snapshot, pool: Obj) -> Iterator[str]:
    nodes = cluster.attempt(cluster.all, "nodes")
    members = [] if isinstance(nodes, Unread) else nodes
    members = [node for node in members if selects(dig(pool, "spec", "nodeSelector"), labels_of(node))]
    for node in [one for one in members if annotations_of(one).get(f"{_NODE_STATE}state") == "Degraded"][:6]:
        yield f"{name_of(node)}: {annotations_of(node).get(f'{_NODE_STATE}reason') or 'degraded'}"[:600]


def _said(obj: Obj, *kinds: str) -> tuple[str, ...]:
    entries = (condition(obj, kind) for kind in kinds)
    return tuple(
        f"{entry['type']}={entry.get('status')}: {entry.get('message') or entry.get('reason') or 'no reason given'}"[
            :1000
        ]
        for entry in entries
    )


def _named(kind: Broken, lines: tuple[str, ...]) -> tuple[Mark, ...]:
    """Any word of a message may be the name of something that is broken."""
    words = re.findall(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?", " ".join(lines))
    return tuple((kind, word) for word in dict.fromkeys(words))
