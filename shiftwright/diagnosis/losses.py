"""What is lost when an object is deleted, besides the object."""

from collections.abc import Iterator, Sequence

from shiftwright.diagnosis.drain.capacity import pods_fit_without_machines
from shiftwright.diagnosis.drain.obstacles import evictable_pods
from shiftwright.diagnosis.ids import NO_DRAIN
from shiftwright.diagnosis.machines.sets import MACHINES, SETS, is_control_plane, members, node_name
from shiftwright.diagnosis.quorum import hosts_member
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import controller_of, dig, is_deleting, name_of, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

DELETES_CONTROL_PLANE = declare(
    "deletes-control-plane", "A step deletes a control-plane Machine or Node, and with it a member of etcd."
)
DELETES_DATA = declare(
    "deletes-data", "A step deletes a namespace, a PVC, a bound PersistentVolume, or a CRD that has objects."
)

_NAMESPACES = ("namespaces", "projects.project.openshift.io")
_CONTENTS = (
    *("persistentvolumeclaims", resources.STATEFUL_SETS, resources.DEPLOYMENTS, resources.DEPLOYMENT_CONFIGS),
    *(resources.DAEMONSETS, "cronjobs.batch", "pods", "routes.route.openshift.io", "services", "secrets", "configmaps"),
)
_DEFINITIONS = "customresourcedefinitions.apiextensions.k8s.io"


def losses(cluster: Snapshot, resource: str, objects: Sequence[Obj]) -> Iterator[Finding]:
    """An error for each of these objects whose deletion takes data, a member of etcd or running pods with it."""
    for obj in objects:
        if lost := _data_in(cluster, resource, obj):
            summary = f"Deleting {obj.get('kind')} {name_of(obj)} loses {lost}"
            subject, fix = str(Address.of(resource, obj)), "Save what you need first."
            yield Finding(
                DELETES_DATA,
                Severity.ERROR,
                subject,
                summary,
                fix=fix,
                waivable=True,
                about=Ref.of(obj.get("kind", ""), obj),
            )
    if resource == SETS.resource:
        yield from _with_machines(cluster, [one for obj in objects for one in members(obj, cluster.all(MACHINES))])
    elif resource == MACHINES.resource:
        yield from _with_machines(cluster, objects)
    elif resource == "nodes":
        for node in objects:
            yield from _with_node(cluster, node)


def _data_in(cluster: Snapshot, resource: str, obj: Obj) -> str | None:
    if resource in _NAMESPACES:
        held = _contents(cluster, name_of(obj))
        return f"everything in it, with {some(held, 12)}" if held else "everything in it"
    if resource == "persistentvolumeclaims":
        return "the data in its volume"
    if resource == "persistentvolumes" and (claim := dig(obj, "spec", "claimRef")):
        return f"the volume of PVC {claim.get('namespace')}/{claim.get('name')}"
    if resource == _DEFINITIONS and (instances := cluster.all(name_of(obj))):
        return f"{count(len(instances), 'object')} of that kind: {some(map(qualified_name, instances))}"
    return None


def _contents(cluster: Snapshot, namespace: str) -> list[str]:
    """What people have put in a namespace, of the usual kinds, as far as it can be read."""
    found = (cluster.attempt(cluster.all, Address(resource, namespace)) for resource in _CONTENTS)
    objects = [obj for listed in found if isinstance(listed, list) for obj in sorted(listed, key=name_of)]
    return [f"{obj.get('kind')} {name_of(obj)}" for obj in objects if not is_deleting(obj) and not _is_generated(obj)]


def _is_generated(obj: Obj) -> bool:
    is_login = obj.get("type") in ("kubernetes.io/service-account-token", "kubernetes.io/dockercfg")
    is_authority = name_of(obj) in ("kube-root-ca.crt", "openshift-service-ca.crt")
    return is_login or is_authority or bool(dig(obj, "metadata", "ownerReferences"))


def _with_machines(cluster: Snapshot, machines: Sequence[Obj]) -> Iterator[Finding]:
    nodes = {name_of(node): node for node in cluster.all("nodes")}
    for machine in machines:
        node = nodes.get(node_name(machine))
        if is_control_plane(machine) or (node and hosts_member(node)):
            yield _member_lost("Machine", name_of(machine))
    if any(map(node_name, machines)):
        # Pods cannot move to a Machine that is on its way out, as after an earlier step.
        sets = {name_of(one) for one in cluster.all(SETS)}
        leaving = [one for one in cluster.all(MACHINES) if is_deleting(one) or _has_lost_its_set(one, sets)]
        yield from (
            found
            for found in pods_fit_without_machines(cluster, [*machines, *leaving])
            if found.severity != Severity.INFO
        )


def _with_node(cluster: Snapshot, node: Obj) -> Iterator[Finding]:
    name = name_of(node)
    if hosts_member(node):
        yield _member_lost("Node", name)
    if pods := evictable_pods(cluster, name):
        summary = f"Deleting Node {name} deletes its pods without a drain: {some(map(qualified_name, pods))}"
        yield Finding(
            NO_DRAIN, Severity.ERROR, name, summary, fix="Drain it first.", waivable=True, about=Ref("Node", name)
        )


def _has_lost_its_set(machine: Obj, sets: set[str]) -> bool:
    owner = controller_of(machine) or {}
    return owner.get("kind") == "MachineSet" and owner.get("name") not in sets


def _member_lost(kind: str, name: str) -> Finding:
    summary = f"{kind} {name} is a part of the control plane, so deleting it takes away a member of etcd"
    fix = "Follow OpenShift's procedure for replacing an etcd member, which starts with a backup."
    return Finding(DELETES_CONTROL_PLANE, Severity.ERROR, name, summary, fix=fix, waivable=True, about=Ref(kind, name))
