"""The namespace that `-n` names has to exist: a misspelt one would show no faults."""

from collections.abc import Iterable

from shiftwright.diagnosis.namespaces import pods_in
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding
from shiftwright.model.snapshot import Snapshot


@rule(Layer.SETTINGS, needs.PODS, needs.NAMESPACES, namespaced=True)
def namespace_exists(cluster: Snapshot, namespace: str | None) -> Iterable[Finding]:
    if namespace and not pods_in(cluster, namespace).objects:
        cluster.one(Address("namespaces", name=namespace))
    return ()
