"""Which nodes a pod may run on, by labels and taints alone."""

from collections.abc import Iterator

from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, annotations_of, dig, labels_of
from shiftwright.demo.selectors import satisfies

PROJECT_SELECTOR = "openshift.io/node-selector"
UPSTREAM_SELECTOR = "scheduler.alpha.kubernetes.io/node-selector"


def matches(pod_spec: Object, node: Object) -> bool:
    required = dig(pod_spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    return dig(pod_spec, "nodeSelector", default={}).items() <= labels_of(node).items() and admits(required, node)


def admits(node_selector: Object | None, node: Object) -> bool:
    return not node_selector or any(
        satisfies(labels_of(node), term.get("matchExpressions", []))
        and satisfies({"metadata.name": node["metadata"]["name"]}, term.get("matchFields", []))
        for term in node_selector["nodeSelectorTerms"]
    )


def untolerated(pod_spec: Object, node: Object) -> Iterator[Object]:
    for taint in dig(node, "spec", "taints", default=[]):
        if taint["effect"] != "PreferNoSchedule" and not tolerating(pod_spec, taint):
            yield taint


def tolerating(pod_spec: Object, taint: Object) -> list[Object]:
    return [one for one in dig(pod_spec, "tolerations", default=[]) if _tolerates(one, taint)]


def default_selector(world: World) -> str:
    scheduler = world.store.find("schedulers", "cluster")
    return str(dig(scheduler, "spec", "defaultNodeSelector", default=world.scenario.default_node_selector))


def namespace_selector(world: World, namespace: str) -> tuple[str, str]:
    """The one selector that counts in a namespace, with admission's word for it.

    Kubernetes' annotation, even an empty one, hides OpenShift's, and that hides the cluster's default.
    """
    annotations = annotations_of(world.store.get("namespaces", namespace))
    if UPSTREAM_SELECTOR in annotations:
        return "namespace", annotations[UPSTREAM_SELECTOR]
    return "project", annotations.get(PROJECT_SELECTOR, default_selector(world))


def _tolerates(toleration: Object, taint: Object) -> bool:
    return (
        (toleration.get("key") or taint["key"]) == taint["key"]
        and (toleration.get("effect") or taint["effect"]) == taint["effect"]
        and (toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", ""))
    )
