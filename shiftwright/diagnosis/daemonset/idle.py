"""DaemonSets that rightly want no pods: those for a kind of node that this cluster does not have."""

import re

from shiftwright.diagnosis.daemonset.workload import DaemonSet
from shiftwright.diagnosis.scheduling.node_labels import REQUIRED
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import dig, labels_of
from shiftwright.model.ownership import Owner, owner_of

IDLE = declare("idle", "A DaemonSet wants no pods, because it is for a kind of node that the cluster does not have.")

# The platform sets these labels by itself, so a node without one is not of that kind.
_SPOT = {"machine.openshift.io/interruptible-instance", "cluster.x-k8s.io/interruptible"}
_ARCHITECTURES = {"amd64", "arm", "arm64", "ppc64le", "s390x"}
_HARDWARE = re.compile(r"(feature\.node\.kubernetes\.io|nvidia\.com)/")
# A label under a vendor's domain. An administrator chooses a role, a zone or a label with no domain.
_VENDORS = re.compile(r"(?!([^/]+\.)?(kubernetes|k8s)\.io/)[^/]+/")


def idleness(daemonset: DaemonSet, nodes: list[Obj]) -> Finding | None:
    """Why DESIRED 0 is no fault; None where it may come from a mistake."""
    if daemonset.status("desiredNumberScheduled") or not nodes:
        return None
    spec, owner = daemonset.template_spec, owner_of(daemonset.obj)
    selector = [(key, [value]) for key, value in (spec.get("nodeSelector") or {}).items()]
    terms = dig(spec, "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms") or [{}]
    reasons = []
    for term in terms:  # alternatives, so each has to be for an absent kind
        expressions = [each for each in term.get("matchExpressions") or [] if each["operator"] in ("In", "Exists")]
        needs = [*selector, *((each["key"], each.get("values") or []) for each in expressions)]
        if not (reason := next(filter(None, (_absent_kind(*need, nodes, owner) for need in needs)), None)):
            return None
        reasons.append(reason)
    severity, kind = reasons[0]
    summary = f"It wants no pods: it is for {kind}, and the cluster has none"
    fix = "If it should have pods, compare the template's labels with: oc get nodes --show-labels"
    return Finding(
        IDLE, severity, str(daemonset), summary, fix=fix if severity is Severity.WARNING else None, about=daemonset.ref
    )


def _absent_kind(key: str, values: list[str], nodes: list[Obj], owner: Owner | None) -> tuple[Severity, str] | None:
    """The kind of node that a label stands for, if no node is of it. A warning where the label is not known."""
    plain = key.removeprefix("beta.")
    held = {value for node in nodes for name, value in labels_of(node).items() if name.removeprefix("beta.") == plain}
    if plain == "kubernetes.io/os":
        return (Severity.INFO, "Windows nodes") if values == ["windows"] and "windows" not in held else None
    if plain == "kubernetes.io/arch":
        is_absent = owner and values and {*values} <= _ARCHITECTURES - held
        return (Severity.INFO, f"{' or '.join(values)} nodes") if is_absent else None
    if held:  # the label is in use, so its value may be misspelt
        return None
    if key in _SPOT:
        return Severity.INFO, "spot instances"
    if owner and _HARDWARE.match(key):
        return Severity.INFO, f"nodes with the hardware label {key}"
    if owner and owner.is_operator and _VENDORS.match(key):
        return Severity.WARNING, f"nodes with the label {key}"
    return None
