"""OpenShift 4's ClusterOperators, MachineConfigPools and ClusterVersion."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.ids import UPGRADE_IN_PROGRESS
from shiftwright.diagnosis.operators import OperatorState, failing_conditions, is_upgrading, operator_state
from shiftwright.diagnosis.pods.workloads import is_older
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.ids import OPERATOR_SILENT
from shiftwright.model.needs import watch
from shiftwright.model.objects import annotations_of, condition, dig, holds, labels_of, name_of, since
from shiftwright.model.selectors import selects
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote

OPERATOR_RETRYING = declare(
    "operator-retrying",
    "A ClusterOperator that is `Progressing` with a reason that names an error, as when it refuses its "
    "configuration. A warning for the first 30 seconds.",
)
OPERATOR_UNAVAILABLE = declare("operator-unavailable", "A ClusterOperator reports `Available=False`.")
OPERATOR_DEGRADED = declare("operator-degraded", "A ClusterOperator reports `Degraded=True`.")
POOL_DEGRADED = declare("pool-degraded", "A MachineConfigPool is degraded, so its nodes get no new configuration.")
VERSION_FAILING = declare("version-failing", "The ClusterVersion reports `Failing=True`.")

_RETRY_GRACE = timedelta(seconds=30)  # a passing error, such as a conflict, is over at the next try
_NODE_STATE = "machineconfiguration.openshift.io/"
# Many operators list these among their related objects.
_SHARED_NAMESPACES = ("openshift-config", "openshift-config-managed", "kube-system", "default", "openshift")
_WAITS_FOR = re.compile(r"[Cc]luster operators? ([a-z0-9, -]+?) (?:is|are|has|have) ")


@rule(Layer.OPERATORS, watch(resources.POOLS, "spec", "status"), needs.NODES)
def pools(cluster: Snapshot) -> Iterator[Finding]:
    for pool in cluster.all(resources.POOLS):
        kinds = [kind for kind in ("NodeDegraded", "RenderDegraded", "Degraded") if holds(pool, kind)]
        if kinds or dig(pool, "status", "degradedMachineCount"):
            name, said = name_of(pool), (*_said(pool, *kinds), *_degraded_members(cluster, pool))
            summary = f"MachineConfigPool {name} is degraded, so its nodes get no new configuration"
            finding = Finding(POOL_DEGRADED, Severity.ERROR, name, summary, said, f"oc describe mcp {quote(name)}")
            finding = replace(finding, about=Ref.of("MachineConfigPool", pool), since=_earliest(pool, kinds))
            yield replace(finding, breaks=(links.ANY_POOL,), caused_by=tuple(map(links.node_ready, _words(said))))


@rule(Layer.OPERATORS, needs.OPERATORS)
def operators(cluster: Snapshot) -> Iterator[Finding]:
    for operator in cluster.all(resources.CLUSTER_OPERATORS):
        name, health, kinds = name_of(operator), operator_state(operator), failing_conditions(operator)
        is_down = health is OperatorState.UNAVAILABLE
        if kinds:
            id, state = (OPERATOR_UNAVAILABLE, "is not available") if is_down else (OPERATOR_DEGRADED, "is degraded")
        elif health is OperatorState.UNKNOWN:
            id, state = OPERATOR_SILENT, "does not say whether it is available"
        else:
            yield from _retrying(cluster, operator)
            continue
        said = _said(operator, *kinds or ["Available"])
        severity, fix = Severity.ERROR if kinds else Severity.UNKNOWN, f"oc describe clusteroperator {quote(name)}"
        related = dig(operator, "status", "relatedObjects", default=[])
        homes = [f"openshift-{name}", *(one.get("name") for one in related if one.get("resource") == "namespaces")]
        homes = [home for home in homes if home not in _SHARED_NAMESPACES]
        its_pools = [links.ANY_POOL] if name == "machine-config" else []
        yield Finding(
            id,
            severity,
            name,
            f"ClusterOperator {name} {state}",
            said,
            fix,
            about=links.operator(name),
            since=_earliest(operator, kinds),
            breaks=(links.operator(name),),
            caused_by=(*map(links.managed_pods_of, homes), *its_pools, *map(links.node_ready, _words(said))),
            may_follow=tuple(map(links.pods_of, homes)),
        )


@rule(Layer.OPERATORS, needs.VERSIONS)
def cluster_version(cluster: Snapshot) -> Iterator[Finding]:
    for version in cluster.all(resources.CLUSTER_VERSIONS):
        about = Ref.of("ClusterVersion", version)
        if holds(version, "Failing"):
            summary, said = "The cluster cannot reach or keep its version", _said(version, "Failing")
            finding = Finding(VERSION_FAILING, Severity.ERROR, "clusterversion", summary, said, "oc adm upgrade")
            awaited = tuple(map(links.operator, _words(_WAITS_FOR.findall(" ".join(said)))))
            finding = replace(finding, about=about, since=since(version, "Failing"), caused_by=awaited)
            yield replace(finding, may_follow=tuple(map(links.operator, _words(said))))
        elif is_upgrading(version):
            summary, said = (
                "An upgrade is under way: nodes and operators restart in turn",
                _said(version, "Progressing"),
            )
            finding = Finding(UPGRADE_IN_PROGRESS, Severity.INFO, "clusterversion", summary, said)
            yield replace(finding, about=about, since=since(version, "Progressing"))


def _retrying(cluster: Snapshot, operator: Obj) -> Iterator[Finding]:
    """Find an operator that refuses its configuration, keeps the old one, and says so only under Progressing."""
    name, progress = name_of(operator), condition(operator, "Progressing")
    if operator_state(operator) is OperatorState.RETRYING:
        lasts = is_older(cluster, progress.get("lastTransitionTime"), _RETRY_GRACE)
        severity, said = Severity.ERROR if lasts else Severity.WARNING, _said(operator, "Progressing")
        summary = f"ClusterOperator {name} cannot apply its configuration, and keeps trying"
        fix = f"See whether the message names a setting that was changed: oc describe clusteroperator {quote(name)}"
        finding = Finding(OPERATOR_RETRYING, severity, name, summary, said, fix, about=links.operator(name))
        yield replace(finding, since=since(operator, "Progressing"), breaks=(links.operator(name),))


def _degraded_members(cluster: Snapshot, pool: Obj) -> Iterator[str]:
    nodes = cluster.attempt(cluster.all, "nodes")
    members = [] if isinstance(nodes, Unread) else nodes
    members = [node for node in members if selects(dig(pool, "spec", "nodeSelector"), labels_of(node))]
    for node in [one for one in members if annotations_of(one).get(f"{_NODE_STATE}state") == "Degraded"][:6]:
        yield f"{name_of(node)}: {annotations_of(node).get(f'{_NODE_STATE}reason') or 'degraded'}"[:600]


def _said(obj: Obj, *kinds: str) -> tuple[str, ...]:
    """The conditions of those types that the object has, each as a line."""
    entries = filter(None, (condition(obj, kind) for kind in kinds))
    lines = (
        f"{e['type']}={e.get('status')}: {e.get('message') or e.get('reason') or 'no reason given'}" for e in entries
    )
    return tuple(line[:1000] for line in lines)


def _earliest(obj: Obj, kinds: Iterable[str]) -> datetime | None:
    return min(filter(None, (since(obj, kind) for kind in kinds)), default=None)


def _words(lines: Iterable[str]) -> list[str]:
    """The words of a controller's message that could be the names of objects."""
    return list(dict.fromkeys(re.findall(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?", " ".join(lines))))
