"""OpenShift 4's ClusterOperators."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.conditions import earliest, said_by, words_of
from shiftwright.diagnosis.operators import OperatorState, failing_conditions, operator_state
from shiftwright.diagnosis.pods.workloads import is_older
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.ids import OPERATOR_SILENT
from shiftwright.model.objects import condition, dig, name_of, since
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote

OPERATOR_RETRYING = declare(
    "operator-retrying",
    "A ClusterOperator that is `Progressing` with a reason that names an error, as when it refuses its "
    "configuration. A warning for the first 30 seconds.",
)
OPERATOR_UNAVAILABLE = declare("operator-unavailable", "A ClusterOperator reports `Available=False`.")
OPERATOR_DEGRADED = declare("operator-degraded", "A ClusterOperator reports `Degraded=True`.")

_DIP = timedelta(minutes=5)
_RETRY_GRACE = timedelta(seconds=30)  # a passing error, such as a conflict, is over at the next try
# Many operators list these among their related objects.
_SHARED_NAMESPACES = ("openshift-config", "openshift-config-managed", "kube-system", "default", "openshift")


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
        said = said_by(operator, *kinds or ["Available"])
        severity, fix = Severity.ERROR if kinds else Severity.UNKNOWN, f"oc describe clusteroperator {quote(name)}"
        related = dig(operator, "status", "relatedObjects", default=[])
        homes = [f"openshift-{name}", *(one.get("name") for one in related if one.get("resource") == "namespaces")]
        homes = [home for home in homes if home not in _SHARED_NAMESPACES]
        its_pools = [links.ANY_POOL] if name == "machine-config" else []
        began = earliest(operator, kinds)
        is_passing = not kinds or (began and cluster.now - began < _DIP)
        yield Finding(
            id,
            severity,
            name,
            f"ClusterOperator {name} {state}",
            said,
            fix,
            about=links.operator(name),
            since=began,
            breaks=(links.operator(name),),
            caused_by=(
                links.operator_cause(name),
                *map(links.managed_pods_of, homes),
                *its_pools,
                *map(links.node_ready, words_of(said)),
                *([links.UPGRADE] if is_passing else []),
            ),
            may_follow=tuple(map(links.pods_of, homes)),
        )


def _retrying(cluster: Snapshot, operator: Obj) -> Iterator[Finding]:
    """Find an operator that refuses its configuration, keeps the old one, and says so only under Progressing."""
    name, progress = name_of(operator), condition(operator, "Progressing")
    if operator_state(operator) is OperatorState.RETRYING:
        lasts = is_older(cluster, progress.get("lastTransitionTime"), _RETRY_GRACE)
        severity, said = Severity.ERROR if lasts else Severity.WARNING, said_by(operator, "Progressing")
        summary = f"ClusterOperator {name} cannot apply its configuration, and keeps trying"
        fix = f"See whether the message names a setting that was changed: oc describe clusteroperator {quote(name)}"
        finding = Finding(OPERATOR_RETRYING, severity, name, summary, said, fix, about=links.operator(name))
        yield replace(finding, since=since(operator, "Progressing"), breaks=(links.operator(name),))
