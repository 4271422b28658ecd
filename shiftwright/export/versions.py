"""Rewriting objects of APIs that the new cluster no longer serves. Each function changes the object it is given."""

from shiftwright.export.kinds import Kind
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig, labels_of

# OpenShift 3 has none of these versions, and OpenShift 4 has dropped the older ones.
_ON_OPENSHIFT4 = {
    "CronJob": "batch/v1",
    "PodDisruptionBudget": "policy/v1",
    "Ingress": "networking.k8s.io/v1",
    "EndpointSlice": "discovery.k8s.io/v1",
}
_NOW_IN = {"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "DeploymentConfig": "apps.openshift.io/v1"}


def modernise(obj: Obj, kind: Kind, *, for_openshift4: bool) -> None:
    old, spec = obj["apiVersion"], obj.get("spec") or {}
    obj["apiVersion"] = new = kind.version or (for_openshift4 and _ON_OPENSHIFT4.get(kind.kind)) or old
    if new == "batch/v2alpha1":
        obj["apiVersion"] = "batch/v1beta1"
    if kind.kind == "HorizontalPodAutoscaler" and (target := spec.get("scaleTargetRef")):
        target["apiVersion"] = _NOW_IN.get(target.get("kind"), target.get("apiVersion"))
    if new == old:
        return
    if new == "apps/v1":
        spec.pop("rollbackTo", None)
        spec.pop("templateGeneration", None)
        spec["selector"] = spec.get("selector") or {"matchLabels": dict(labels_of(spec["template"]))}
    elif kind.kind == "Ingress":
        _ingress(spec)
    elif kind.kind == "EndpointSlice":
        for endpoint in obj.get("endpoints") or ():
            endpoint.pop("topology", None)
    elif kind.kind == "Role":
        for rule in obj.get("rules") or ():
            rule.pop("attributeRestrictions", None)
            rule["apiGroups"] = rule.get("apiGroups") or [""]
    elif kind.kind == "RoleBinding" and not old.startswith("rbac."):
        _binding(obj)


def _ingress(spec: Obj) -> None:
    paths = [path for rule in spec.get("rules") or () for path in dig(rule, "http", "paths", default=[])]
    for path in paths:
        path.setdefault("pathType", "ImplementationSpecific")
    for owner in (spec, *paths):
        if "serviceName" in (backend := owner.get("backend") or {}):
            port = backend["servicePort"]
            key = "number" if isinstance(port, int) else "name"
            owner["backend"] = {"service": {"name": backend["serviceName"], "port": {key: port}}}
    if "backend" in spec:
        spec["defaultBackend"] = spec.pop("backend")


def _binding(binding: Obj) -> None:
    """Rewrite a RoleBinding of OpenShift's own policy, which came before RBAC."""
    binding.pop("userNames", None)
    binding.pop("groupNames", None)
    role = binding["roleRef"]
    kind = "Role" if role.get("namespace") else "ClusterRole"
    binding["roleRef"] = {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": role["name"]}
    for subject in binding.get("subjects") or ():
        subject["kind"] = subject["kind"].removeprefix("System")
        if subject["kind"] == "ServiceAccount":
            subject.setdefault("namespace", binding["metadata"]["namespace"])
