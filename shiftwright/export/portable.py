"""An object without what the old cluster wrote into it."""

import re
from collections.abc import Iterable
from copy import deepcopy

from shiftwright.export.generated import own_secrets
from shiftwright.model.address import Obj
from shiftwright.model.objects import annotations_of, dig, labels_of

_SERVERS_MARKS = re.compile(
    r"kubectl\.kubernetes\.io/last-applied-configuration|deployment\.kubernetes\.io/.*|deprecated\.daemonset\..*"
    r"|pv\.kubernetes\.io/.*|volume\.(beta\.)?kubernetes\.io/(storage-provisioner|selected-node|storage-resizer)"
    r"|openshift\.io/(sa\.scc\..*|scc|image\.dockerRepositoryCheck|internal-registry-pull-secret-ref|host\.generated)"
    r"|service\.(alpha|beta)\.openshift\.io/serving-cert-(signed-by|generation-error.*)"
    r"|control-plane\.alpha\.kubernetes\.io/leader|autoscaling\.alpha\.kubernetes\.io/(conditions|current-metrics)"
    r"|endpoints\.kubernetes\.io/.*|k8s\.(ovn\.org/pod-networks|v1\.cni\.cncf\.io/networks?-status)"
    r"|security\.openshift\.io/MinimallySufficientPodSecurityStandard"
    r"|(batch\.kubernetes\.io/)?(controller-uid|job-tracking)|kubernetes\.io/metadata\.name"
)
_TOKEN_MOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


def portable(live: Obj) -> Obj:
    obj = {key: deepcopy(value) for key, value in live.items() if key != "status"}
    obj["metadata"] = _metadata(live)
    spec = obj.get("spec") or {}
    if isinstance(dig(spec, "template", "metadata"), dict):
        spec["template"]["metadata"] = _metadata(spec["template"])
    match obj["kind"]:
        case "Namespace":
            obj.pop("spec", None)
        case "ServiceAccount":
            for field in ("secrets", "imagePullSecrets"):
                obj[field] = [{"name": link["name"]} for link in own_secrets(live, field) if link.get("name")] or None
        case "ConfigMap" if _is_injected(live):
            obj.pop("data", None)
        case "PersistentVolumeClaim":
            _drop([spec], "volumeName", "dataSource", "dataSourceRef")
        case "Service":
            if spec.get("clusterIP") != "None":
                _drop([spec], "clusterIP")
            _drop([spec, *(spec.get("ports") or ())], "clusterIPs", "ipFamilies", "healthCheckNodePort", "nodePort")
        case "Route" if has_generated_host(live):
            _drop([spec], "host")
        case "ImageStream":
            _drop(spec.get("tags") or (), "generation")
            if tags := spec.get("tags"):
                spec["tags"] = [tag for tag in tags if dig(tag, "from", "kind") != "ImageStreamImage"]
        case "DeploymentConfig" | "BuildConfig":
            parts = [
                one.get(key) or {} for one in spec.get("triggers") or () for key in ("imageChangeParams", "imageChange")
            ]
            _drop(parts, "lastTriggeredImage", "lastTriggeredImageID")
        case "StatefulSet":
            for pvc in spec.get("volumeClaimTemplates") or ():
                pvc.pop("status", None)
                pvc["metadata"] = _metadata(pvc)
        case "Job" if not spec.get("manualSelector"):
            _drop([spec], "selector")
        case "Pod":
            _unbind(spec)
    return {key: value for key, value in obj.items() if value is not None}


def has_generated_host(route: Obj) -> bool:
    return annotations_of(route).get("openshift.io/host.generated") == "true"


def _metadata(obj: Obj) -> Obj:
    kept = {key: obj["metadata"][key] for key in ("name", "namespace") if obj["metadata"].get(key)}
    for field, marks in (("labels", labels_of(obj)), ("annotations", annotations_of(obj))):
        if own := {key: value for key, value in marks.items() if not _SERVERS_MARKS.fullmatch(key)}:
            kept[field] = own
    return kept


def _drop(parts: Iterable[Obj], *keys: str) -> None:
    for part in parts:
        for key in keys:
            part.pop(key, None)


def _is_injected(config: Obj) -> bool:
    marks = annotations_of(config) | labels_of(config)
    return any(key.endswith(("/inject-cabundle", "/inject-trusted-cabundle")) and marks[key] == "true" for key in marks)


def _unbind(spec: Obj) -> None:
    """Take out what the scheduler and admission gave a pod."""
    _drop([spec], "nodeName", "priority", "ephemeralContainers")
    tokens = set()
    for container in (*(spec.get("initContainers") or ()), *spec["containers"]):
        mounts = container.get("volumeMounts") or []
        tokens |= {mount["name"] for mount in mounts if mount["mountPath"] == _TOKEN_MOUNT}
        container["volumeMounts"] = [mount for mount in mounts if mount["mountPath"] != _TOKEN_MOUNT]
    spec["volumes"] = [volume for volume in spec.get("volumes") or () if volume["name"] not in tokens]
    account = {"metadata": {"name": spec.get("serviceAccountName", "default")}, "links": spec.get("imagePullSecrets")}
    spec["imagePullSecrets"] = own_secrets(account, "links")
