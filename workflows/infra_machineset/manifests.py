"""From a worker set to an infra set.

Every "worker" inside the providerSpec stays: firewall rules, subnets and Ignition go by those names.
"""

import hashlib
import re
from copy import deepcopy

from shiftwright.diagnosis.machines.providers import AZURE, GCP, IBM, provider_of
from shiftwright.diagnosis.machines.sets import CLUSTER_LABEL, INFRA, ROLE_LABEL, SET_LABEL, TYPE_LABEL, template_of
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import dig, labels_of, name_of

# A Machine's name is this, a dash and five characters. Past 63, the API server cuts the first part.
LONGEST_NAME = 57
TAINT = {"key": INFRA, "effect": "NoSchedule"}

POOL = Address(resources.POOLS, name="infra")
POOL_MANIFEST: Obj = {
    "apiVersion": "machineconfiguration.openshift.io/v1",
    "kind": "MachineConfigPool",
    "metadata": {"name": "infra"},
    "spec": {
        "machineConfigSelector": {
            "matchExpressions": [
                {"key": "machineconfiguration.openshift.io/role", "operator": "In", "values": ["worker", "infra"]}
            ]
        },
        "nodeSelector": {"matchLabels": {INFRA: ""}},
    },
}

# Marks by which a controller or a deployment tool would take the clone for its own.
_NOT_INHERITED = re.compile(
    r"machine\.openshift\.io/(vCPU|memoryMb|GPU|cluster-api-autoscaler-.*|(cluster-api-)?delete-machine)"
    r"|(autoscaling\.openshift|capacity\.cluster-autoscaler\.kubernetes|kubectl\.kubernetes|hive\.openshift)\.io/.*"
    r"|(argocd\.argoproj\.io|meta\.helm\.sh|\w+\.toolkit\.fluxcd\.io)/.*|app\.kubernetes\.io/(instance|managed-by)"
)


def as_written(machineset: Obj) -> Obj:
    """A set without what the server has added."""
    metadata = machineset["metadata"]
    kept = {key: metadata[key] for key in ("name", "namespace", "labels", "annotations") if metadata.get(key)}
    head = {"apiVersion": machineset["apiVersion"], "kind": "MachineSet"}
    written: Obj = deepcopy(head | {"metadata": kept, "spec": machineset["spec"]})
    dig(written, "metadata", "annotations", default={}).pop("kubectl.kubernetes.io/last-applied-configuration", None)
    return written


def full_name(source: Obj, spec: Obj, zone: str) -> str:
    """The cluster's id, `infra`, and the zone as the installer abbreviates it."""
    provider = provider_of(spec)
    region = provider.region_of(spec)
    if not zone:
        number = re.search(r"-(\d+)$", name_of(source))
        suffix = number[1] if number else ""
    elif provider is AZURE:
        suffix = region + zone
    else:
        suffix = zone.removeprefix(f"{region}-") if provider in (GCP, IBM) else zone
    cluster_id = labels_of(template_of(source)).get(CLUSTER_LABEL) or labels_of(source).get(CLUSTER_LABEL, "")
    return re.sub(r"[^a-z0-9]+", "-", f"{cluster_id}-infra-{suffix}".lower()).strip("-")


def shortened(name: str) -> str:
    if len(name) <= LONGEST_NAME:
        return name
    return f"{name[: LONGEST_NAME - 6].rstrip('-')}-{hashlib.sha256(name.encode()).hexdigest()[:5]}"


def infra_set(source: Obj, name: str, spec: Obj, *, replicas: int, taint: bool) -> Obj:
    manifest = as_written(source)
    identity = {SET_LABEL: name, ROLE_LABEL: "infra", TYPE_LABEL: "infra"}
    manifest["metadata"] = {"name": name, "namespace": source["metadata"]["namespace"]} | _marks(manifest, identity)
    template, selector = manifest["spec"]["template"], dig(manifest, "spec", "selector", default={})
    template["metadata"] = _marks(template, identity)
    labels = template["metadata"]["labels"] = labels_of(template) | identity
    # The selector is made anew from the template's labels, so that the two cannot disagree.
    keys = [*(selector.get("matchLabels") or {}), *(term["key"] for term in selector.get("matchExpressions") or [])]
    manifest["spec"]["selector"] = {"matchLabels": {key: labels[key] for key in (*keys, SET_LABEL) if key in labels}}
    manifest["spec"]["replicas"] = replicas
    machine = template["spec"]
    machine.pop("providerID", None)
    machine["providerSpec"]["value"] = deepcopy(spec)
    machine["metadata"] = _marks(machine, {})
    machine["metadata"]["labels"] = labels_of(machine) | {INFRA: ""}
    if taint:
        machine["taints"] = [*(t for t in machine.get("taints") or [] if t.get("key") != INFRA), TAINT]
    return manifest


def _marks(obj: Obj, identity: dict[str, str]) -> Obj:
    """The labels and annotations that a clone inherits, with its own identity wherever the source has one."""
    marks: Obj = {}
    for kind in ("labels", "annotations"):
        own = dig(obj, "metadata", kind, default={})
        if kept := {key: identity.get(key, value) for key, value in own.items() if not _NOT_INHERITED.fullmatch(key)}:
            marks[kind] = kept
    return marks
