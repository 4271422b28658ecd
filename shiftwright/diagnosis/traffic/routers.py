"""IngressControllers, and which Routes each one's routers take."""

from shiftwright.diagnosis.edits import EDITS
from shiftwright.diagnosis.traffic.index import namespace_of
from shiftwright.model.address import Address, Obj
from shiftwright.model.needs import watch
from shiftwright.model.objects import dig, is_deleting, labels_of
from shiftwright.model.resources import INGRESS_CONTROLLERS
from shiftwright.model.selectors import selector_text, selects
from shiftwright.model.snapshot import Snapshot, Unread

CONTROLLERS = watch(
    INGRESS_CONTROLLERS,
    "spec.{replicas,nodePlacement,defaultCertificate,routeSelector,namespaceSelector}",
    "status.{domain,availableReplicas,conditions}",
    EDITS,
)
ALL_CONTROLLERS = Address(INGRESS_CONTROLLERS, "openshift-ingress-operator")


def controllers_of(cluster: Snapshot) -> list[Obj]:
    """None where they cannot be read."""
    controllers = cluster.attempt(cluster.all, ALL_CONTROLLERS)
    return [] if isinstance(controllers, Unread) else [one for one in controllers if not is_deleting(one)]


def exclusion(cluster: Snapshot, controller: Obj, route: Obj) -> str | None:
    """Which selector of the controller leaves the Route out, as in `Routes with type=public`."""
    if (selector := dig(controller, "spec", "routeSelector")) and not selects(selector, labels_of(route)):
        return f"Routes with {selector_text(selector)}"
    if selector := dig(controller, "spec", "namespaceSelector"):
        namespace = cluster.attempt(cluster.get, Address("namespaces", name=namespace_of(route)))
        if isinstance(namespace, dict) and not selects(selector, labels_of(namespace)):
            return f"namespaces with {selector_text(selector)}"
    return None
