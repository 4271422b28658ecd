"""Changes that a managed service keeps for its own engineers.

Mirrors the webhooks regular-user-validation and node-validation-osd of openshift/managed-cluster-validating-webhooks.
"""

from collections.abc import Iterable, Iterator

from shiftwright.diagnosis.topology import DEDICATED, is_master, managed_service
from shiftwright.model.address import Access
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import labels_of
from shiftwright.model.snapshot import Snapshot

MANAGED_SERVICE = declare(
    "managed-service",
    "On ROSA or OpenShift Dedicated, the plan changes Machines, pools, or a master or infra node, which the "
    "provider keeps for itself. Waivable, as its webhooks let some users through.",
)

_GROUPS = ("machine.openshift.io", "autoscaling.openshift.io", "machineconfiguration.openshift.io")
_SETTINGS = ("clusterversions", "schedulers", "apiservers", "proxies")


def reserved_changes(cluster: Snapshot, writes: Iterable[Access]) -> Iterator[Finding]:
    """An error if the provider's webhooks refuse a customer one of these writes."""
    reserved = [write for write in writes if _is_reserved(cluster, write)]
    if reserved and managed_service(cluster) == DEDICATED:
        summary = f"This is {DEDICATED}, where the provider manages Machines, pools, and master and infra nodes"
        evidence = tuple(f"The plan would {write}" for write in reserved)
        fix = "Change machine pools with rosa or in OpenShift Cluster Manager. For anything else, ask the provider."
        yield Finding(MANAGED_SERVICE, Severity.ERROR, "cluster", summary, evidence, fix, waivable=True)


def _is_reserved(cluster: Snapshot, write: Access) -> bool:
    address = write.address
    if address.resource == "nodes" and address.name and write.verb != "delete":
        node = cluster.attempt(cluster.get, address)
        return isinstance(node, dict) and (is_master(node) or "node-role.kubernetes.io/infra" in labels_of(node))
    is_setting = address.group == "config.openshift.io" and address.plural in _SETTINGS
    return address.resource == "nodes" or address.group in _GROUPS or is_setting
