"""The Service behind a webhook or an APIService, and the workloads that should serve it."""

from collections.abc import Mapping
from dataclasses import dataclass

from shiftwright.diagnosis import links
from shiftwright.diagnosis.namespaces import objects_in, pods_in
from shiftwright.diagnosis.pods.workloads import about
from shiftwright.diagnosis.scheduling import is_finished
from shiftwright.diagnosis.triage import needs
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Ref
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import dig, labels_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import count, some

SERVICES = watch("services", "spec.{type,selector,ports}")
NEEDS = (SERVICES, needs.PODS, read(resources.DEPLOYMENTS, "spec.{replicas,template.metadata.labels}", verbs=["list"]))


@dataclass(frozen=True)
class Servers:
    """What a Service selects. `state` is a clause about it, or empty if that could not be read."""

    state: str
    refs: tuple[Ref, ...]  # whose findings explain why the Service reaches nothing


def selected_by(cluster: Snapshot, scope: str | None, namespace: str, selector: Mapping[str, str]) -> list[Obj]:
    """The unfinished pods with those labels. Here and below, `scope` is the namespace of `-n`."""
    return [
        pod for pod in cluster.once(_pods_by_namespace, scope).get(namespace, ()) if _matches(selector, labels_of(pod))
    ]


def servers_of(cluster: Snapshot, scope: str | None, namespace: str, name: str) -> Servers:
    own = links.service(namespace, name)
    service = cluster.attempt(cluster.get, Address("services", namespace, name))
    if not (selector := dig(service, "spec", "selector")):
        return Servers("", (own,))
    pods = selected_by(cluster, scope, namespace, selector)
    listed = cluster.attempt(cluster.all, Address(resources.DEPLOYMENTS, namespace))
    deployments = [
        one
        for one in ([] if isinstance(listed, Unread) else listed)
        if _matches(selector, dig(one, "spec", "template", "metadata", "labels", default={}))
    ]
    workloads = list(dict.fromkeys([*(about([pod]) for pod in pods), *(Ref.of("Deployment", d) for d in deployments)]))
    names, state = some((f"{one.kind} {one}" for one in workloads), 3), ""
    if pods:
        state = f"it selects {count(len(pods), 'pod')} of {names}"
    elif deployments:
        is_off = all(dig(one, "spec", "replicas") == 0 for one in deployments)
        state = f"{names} {'is scaled to 0' if is_off else 'has no pods'}"
    elif not isinstance(listed, Unread) and not pods_in(cluster, scope).gaps:
        state = f"no pod has the labels {','.join(f'{key}={value}' for key, value in selector.items())}"
    return Servers(state, (own, *workloads))


def services_for(cluster: Snapshot, scope: str | None, namespace: str, labels: Mapping[str, str]) -> list[Ref]:
    """The Services that would select a pod."""
    index = cluster.once(_services_by_label, scope)
    near = (one for label in labels.items() for one in index.get((namespace, *label), ()))
    return [
        links.service(namespace, one["metadata"]["name"]) for one in near if _matches(one["spec"]["selector"], labels)
    ]


def _pods_by_namespace(cluster: Snapshot, scope: str | None) -> dict[str, list[Obj]]:
    index: dict[str, list[Obj]] = {}
    for pod in pods_in(cluster, scope).objects:
        if not is_finished(pod):
            index.setdefault(pod["metadata"].get("namespace", ""), []).append(pod)
    return index


def _services_by_label(cluster: Snapshot, scope: str | None) -> dict[tuple[str, ...], list[Obj]]:
    index: dict[tuple[str, ...], list[Obj]] = {}
    for service in objects_in(cluster, "services", scope).objects:
        if selector := dig(service, "spec", "selector"):
            index.setdefault((service["metadata"].get("namespace", ""), *min(selector.items())), []).append(service)
    return index


def _matches(selector: Mapping[str, str], labels: Mapping[str, str]) -> bool:
    return selector.items() <= labels.items()
