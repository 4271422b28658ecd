"""Telling the kind of cluster from saved objects.

Only what OpenShift itself writes counts. An `openshift.io/node-selector` annotation or an `openshift-infra`
label is written by people, and can be on any cluster.
"""

import re
from collections.abc import Iterable, Mapping

from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import annotations_of, dig, labels_of, qualified_name
from shiftwright.model.platform import Flavour, Platform, release_of, running_version

_ONLY_IN_4 = re.compile(r"(.*\.)?(config|machine|machineconfiguration|operator)\.openshift\.io")
_ANNOTATIONS_OF_4 = ("machineconfiguration.openshift.io/", "machine.openshift.io/")
_ANNOTATIONS_OF_ANY = ("openshift.io/sa.scc.", "openshift.io/scc")
_OPENSHIFT_BUILD = re.compile(r"v1\.\d+\.\d+\+[0-9a-f]{7,}")
_LAST_KUBERNETES_IN_3 = (1, 11)
_IN_MICROSHIFT = ("route.openshift.io", "security.openshift.io", "security.internal.openshift.io")


def flavour_of(saved: Mapping[str, list[Obj]]) -> Platform | None:
    """None when the objects are of no kind that would show it."""
    nodes = saved.get("nodes", [])
    kubelets = [str(dig(node, "status", "nodeInfo", "kubeletVersion", default="")) for node in nodes]
    kubernetes = max(filter(release_of, kubelets), key=lambda version: release_of(version) or (), default=None)
    # MicroShift's pkg/controllers/version.go writes the ConfigMap, and pkg/node/kubelet.go the label.
    marks = [one for one in saved.get("configmaps", []) if qualified_name(one) == "kube-public/microshift-version"]
    if marks or any(labels_of(node).get("node.kubernetes.io/instance-type") == "rhde" for node in nodes):
        version = next((dig(mark, "data", "version") for mark in marks), None)
        return Platform(Flavour.MICROSHIFT, kubernetes, str(version) if version else None)
    groups = {Address(resource).group for resource in saved}
    if any(map(_ONLY_IN_4.fullmatch, groups)) or any(map(_runs_openshift4, nodes)):
        versions = map(running_version, saved.get(resources.CLUSTER_VERSIONS, []))
        return Platform(Flavour.OPENSHIFT4, kubernetes, next(versions, None))
    if not (
        any(group.endswith(".openshift.io") for group in groups - {"route.openshift.io"})
        or any(map(_OPENSHIFT_BUILD.fullmatch, kubelets))
        or _annotated([*saved.get("namespaces", []), *saved.get("pods", [])], _ANNOTATIONS_OF_ANY)
    ):
        return Platform(Flavour.KUBERNETES, kubernetes) if nodes or saved.get("namespaces") else None
    if release := release_of(kubernetes):
        if release <= _LAST_KUBERNETES_IN_3:  # 3.N was built on Kubernetes 1.N
            return Platform(Flavour.OPENSHIFT3, kubernetes, f"3.{release[1]}")
        return Platform(Flavour.OPENSHIFT4, kubernetes)
    old = any(_in_old_api(resource, obj) for resource, objects in saved.items() for obj in objects)
    return Platform(Flavour.OPENSHIFT3 if old else Flavour.OPENSHIFT4)


def never_serves(platform: Platform, resource: str) -> bool:
    group = Address(resource).group
    if platform.flavour is Flavour.OPENSHIFT3:
        return bool(_ONLY_IN_4.fullmatch(group))
    if platform.flavour is Flavour.MICROSHIFT:
        return group.endswith(".openshift.io") and group not in _IN_MICROSHIFT
    return platform.flavour is Flavour.KUBERNETES and group.endswith(".openshift.io")


def _runs_openshift4(node: Obj) -> bool:
    image = str(dig(node, "status", "nodeInfo", "osImage"))
    return (
        image.startswith(("Red Hat Enterprise Linux CoreOS", "CentOS Stream CoreOS"))
        or "node.openshift.io/os_id" in labels_of(node)
        or _annotated([node], _ANNOTATIONS_OF_4)
    )


def _annotated(objects: Iterable[Obj], prefixes: tuple[str, ...]) -> bool:
    return any(key.startswith(prefixes) for obj in objects for key in annotations_of(obj))


def _in_old_api(resource: str, obj: Obj) -> bool:
    return bool(obj["apiVersion"] == "extensions/v1beta1" or (obj["apiVersion"] == "v1" and "." in resource))
