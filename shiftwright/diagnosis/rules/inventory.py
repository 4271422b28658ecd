"""The inventory's own findings, and whether it belongs to the connected cluster."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.hosts import has_inventory, inventory_fits_cluster
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.inventory.model import TheInventory
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.snapshot import Snapshot


@rule(Layer.SETTINGS, needs.NODES)
def inventory(cluster: Snapshot) -> Iterator[Finding]:
    if has_inventory(cluster) and (found := cluster.read(TheInventory())):
        yield from (finding for finding in found.findings if finding.severity is not Severity.INFO)
        yield from (replace(finding, severity=Severity.WARNING) for finding in inventory_fits_cluster(cluster))
