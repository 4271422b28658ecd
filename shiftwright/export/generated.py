"""What a cluster makes by itself, and so must not be carried to another."""

import re

from shiftwright.model.address import Obj
from shiftwright.model.objects import annotations_of, controller_of, dig, holds, is_deleting, labels_of, name_of

_ACCOUNTS = ("default", "builder", "deployer")
_BINDINGS = {"system:image-pullers": None, "system:image-builders": "builder", "system:deployers": "deployer"}
_MADE_BY = (
    "kubernetes.io/created-by",  # before owner references
    "openshift.io/deployment-config.name",
    "openshift.io/build.name",
    "kubernetes.io/config.mirror",
    "service.alpha.openshift.io/originating-service-name",
    "service.beta.openshift.io/originating-service-name",
    "openshift.io/internal-registry-auth-token.service-account",
)
_SLICE_CONTROLLERS = ("endpointslice-controller.k8s.io", "endpointslicemirroring-controller.k8s.io")
# Their owner would make them anew, but without what was in them.
_HOLD_DATA = ("PersistentVolumeClaim", "Secret")


def is_generated(obj: Obj) -> bool:
    """Whether a cluster makes this object by itself. `obj` has its `kind`."""
    if is_deleting(obj) or annotations_of(obj).keys() & set(_MADE_BY):
        return True
    if controller_of(obj) and obj["kind"] not in _HOLD_DATA:
        return True
    match obj["kind"]:
        case "Secret":
            is_accounts = "kubernetes.io/service-account.name" in annotations_of(obj)
            return is_accounts and obj.get("type") in ("kubernetes.io/dockercfg", "kubernetes.io/service-account-token")
        case "ConfigMap":
            is_lock = "control-plane.alpha.kubernetes.io/leader" in annotations_of(obj) and not obj.get("data")
            return is_lock or name_of(obj) in ("kube-root-ca.crt", "openshift-service-ca.crt")
        case "ServiceAccount":
            return name_of(obj) in _ACCOUNTS and not _is_customised(obj)
        case "RoleBinding":
            return _is_usual_binding(obj)
        case "EndpointSlice":
            return labels_of(obj).get("endpointslice.kubernetes.io/managed-by") in _SLICE_CONTROLLERS
        case "Job":
            return holds(obj, "Complete") or holds(obj, "Failed")
        case "Pod":
            return dig(obj, "status", "phase") in ("Succeeded", "Failed")
    return False


def own_secrets(account: Obj, field: str) -> list[Obj]:
    """The links to secrets that someone added. The generated names end in five random characters."""
    generated = re.compile(r"-(token|dockercfg)-[a-z0-9]{5}$")
    return [
        link
        for link in account.get(field) or ()
        if not (
            (end := generated.search(link.get("name", ""))) and name_of(account).startswith(link["name"][: end.start()])
        )
    ]


def _is_customised(account: Obj) -> bool:
    marks = [key for key in annotations_of(account) if not key.startswith("openshift.io/internal-registry")]
    linked = own_secrets(account, "secrets") or own_secrets(account, "imagePullSecrets")
    return bool(marks or linked or "automountServiceAccountToken" in account)


def _is_usual_binding(binding: Obj) -> bool:
    """Whether a default RoleBinding has only its default subjects.

    `oc policy add-role-to-user` adds to these, which is how another project gets to pull this one's images.
    """
    if name_of(binding) not in _BINDINGS:
        return False
    namespace = binding["metadata"]["namespace"]
    usual = _BINDINGS[name_of(binding)] or f"system:serviceaccounts:{namespace}"
    return all(
        one.get("name") == usual and one.get("namespace") in (None, namespace) for one in binding.get("subjects") or ()
    )
