"""The Endpoints of Services that have a selector."""

from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, dig, is_leaving, is_ready, labels_of, name_of, namespace_of, owned_by


def reconcile(world: World, service: Object) -> None:
    if not (selector := dig(service, "spec", "selector")):
        return
    store, name, namespace = world.store, name_of(service), namespace_of(service)
    subsets = [
        {"addresses" if is_ready(pod) else "notReadyAddresses": [_address(pod)], "ports": ports}
        for pod in store.all("pods", namespace)
        if selector.items() <= labels_of(pod).items() and dig(pod, "status", "podIP") and not is_leaving(pod)
        if (ports := [port for one in dig(service, "spec", "ports", default=[]) if (port := _port(pod, one))])
    ]
    if not (endpoints := store.find("endpoints", name, namespace)):
        metadata = {"name": name, "namespace": namespace, "ownerReferences": owned_by(service)}
        store.create("endpoints", {"metadata": metadata, "subsets": subsets})
    elif dig(endpoints, "subsets", default=[]) != subsets:
        store.patch("endpoints", endpoints, {"subsets": subsets})


def _address(pod: Object) -> Object:
    return {"ip": dig(pod, "status", "podIP"), "targetRef": {"kind": "Pod", "name": name_of(pod)}}


def _port(pod: Object, port: Object) -> Object | None:
    target = port.get("targetPort") or port["port"]
    if isinstance(target, str):
        declared = (one for container in pod["spec"]["containers"] for one in container.get("ports") or ())
        target = next((one["containerPort"] for one in declared if one.get("name") == target), None)
    return {"port": target} | ({"name": port["name"]} if "name" in port else {}) if target else None
