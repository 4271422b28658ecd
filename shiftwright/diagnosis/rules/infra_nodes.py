"""Applications on infra nodes, which then need a subscription."""

from collections.abc import Iterator

from shiftwright.diagnosis.infra_nodes import applications_on_infra_nodes
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.snapshot import Snapshot


@rule(Layer.SETTINGS, needs.NODES, needs.WHOLE_PODS)
def infra_subscriptions(cluster: Snapshot) -> Iterator[Finding]:
    return (finding for finding in applications_on_infra_nodes(cluster) if finding.severity is not Severity.INFO)
