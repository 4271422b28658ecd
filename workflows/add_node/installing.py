"""add-node on OpenShift 3."""

from collections.abc import Iterator

from shiftwright.engine.step import Step
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.workflows.add_node.inputs import AddNode
from shiftwright.workflows.ids import INPUT_UNFIT
from shiftwright.workflows.shared.scaleup import checks
from shiftwright.workflows.shared.scaleup.scale_up import ScaleUp
from shiftwright.workflows.shared.scaleup.steps import scale_up_steps


def problems(given: AddNode, cluster: Snapshot) -> Iterator[Finding]:
    if given.addresses:
        summary = "addresses= is not used on OpenShift 3, where the playbook approves the host"
        yield Finding(INPUT_UNFIT, Severity.WARNING, "addresses", summary)
    for check in (checks.new_hosts, checks.bastion, checks.signers):
        yield from findings_of(check, _scaleup(given, cluster))


def conflicts(given: AddNode, cluster: Snapshot) -> Iterator[Finding]:
    return checks.inventory(_scaleup(given, cluster))


def steps(given: AddNode, cluster: Snapshot) -> Iterator[Step]:
    return scale_up_steps(_scaleup(given, cluster))


def _scaleup(given: AddNode, cluster: Snapshot) -> ScaleUp:
    assert given.host
    return ScaleUp(cluster, "node", [given.host], given.playbook_dir, given.node_labels, given.node_group)
