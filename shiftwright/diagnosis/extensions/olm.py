"""What the rules on add-on operators share. The phases, reasons and messages are operator-lifecycle-manager's."""

from datetime import datetime, timedelta

from shiftwright.model.address import Address
from shiftwright.model.finding import declare
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import some

ADDON_NOT_INSTALLED = declare(
    "addon-not-installed",
    "An add-on operator has not installed or updated for 10 minutes, as its Subscription, InstallPlan or "
    "ClusterServiceVersion shows.",
)
AREA = "add-on operators"
CATALOGS = "catalogsources.operators.coreos.com"
CSVS = "clusterserviceversions.operators.coreos.com"
GROUPS = "operatorgroups.operators.coreos.com"
PLANS = "installplans.operators.coreos.com"
SUBSCRIPTIONS = "subscriptions.operators.coreos.com"
COPIED = "olm.copiedFrom"  # the label of a CSV's copies, one in each namespace

_GRACE = timedelta(minutes=10)


def is_recent(cluster: Snapshot, began: datetime | None) -> bool:
    return began is not None and cluster.now - began < _GRACE


def group_fault(cluster: Snapshot, namespace: str, message: str = "") -> tuple[str, str] | None:
    """What is wrong with the namespace's OperatorGroups, and the advice. Without the list, OLM's message decides."""
    groups = cluster.attempt(cluster.all, Address(GROUPS, namespace))
    names = None if isinstance(groups, Unread) else [name_of(one) for one in groups]
    if names == [] or (names is None and ("no operator group" in message or "no operatorgroups" in message)):
        return (
            f"namespace {namespace} has no OperatorGroup",
            "Create one, for the namespaces that the operator is to watch.",
        )
    if names[1:] if names else "more than one operator group" in message or "multiple operatorgroups" in message:
        what = f"namespace {namespace} has more than one OperatorGroup" + (f" ({some(names)})" if names else "")
        return what, "Keep only one. It decides which namespaces every operator installed there watches."
    return None
