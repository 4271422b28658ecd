"""The state of an object of any kind, in a few words. It never calls healthy what it does not understand."""

from collections.abc import Iterator
from typing import Any

from shiftwright.model.address import Obj
from shiftwright.model.objects import condition, dig, holds, is_deleting
from shiftwright.screens.widgets.plain import BAD, GOOD, WARN
from shiftwright.text import count

_SCALED = ("Deployment", "StatefulSet", "ReplicaSet", "DeploymentConfig", "ReplicationController", "MachineSet")
_GOOD_WHEN_TRUE = ("Available", "Ready", "Established", "Admitted", "Approved", "Complete", "DisruptionAllowed")
_BAD_WHEN_TRUE = ("Degraded", "Failed", "Failing", "Failure", "Pressure", "Unavailable", "Unhealthy", "Denied")
_PHASES = dict.fromkeys(("Bound", "Active", "Running", "Succeeded", "Complete", "Available"), GOOD)
_PHASES |= {"Failed": BAD, "Lost": BAD, "Pending": WARN, "Terminating": WARN}


def conditions_of(obj: Obj) -> Iterator[tuple[Obj, str]]:
    """Each condition with its tone. One whose meaning is not known has none."""
    listed = dig(obj, "status", "conditions")
    for one in listed if isinstance(listed, list) else ():
        if isinstance(one, dict):
            kind, is_true = str(one.get("type")), one.get("status", "True") == "True"
            if kind.endswith(_BAD_WHEN_TRUE):
                yield one, BAD if is_true else GOOD if one.get("status") == "False" else WARN
            else:
                yield one, (GOOD if is_true else WARN) if kind in _GOOD_WHEN_TRUE else ""


def state_of(kind: str, obj: Obj) -> tuple[str, str]:
    """The words and their tone."""
    spec, status = (part if isinstance(part := obj.get(key), dict) else {} for key in ("spec", "status"))
    if is_deleting(obj):
        return "Terminating", WARN
    if kind in _SCALED:
        words, tone = _ready(status.get("readyReplicas"), spec.get("replicas", 1))
        is_stalled = condition(obj, "Progressing").get("status") == "False"
        return (f"{words}, rollout stalled", BAD if tone == BAD else WARN) if is_stalled else (words, tone)
    match kind:
        case "Pod" if status.get("phase") == "Running" and not holds(obj, "Ready"):
            return "Running,NotReady", WARN
        case "DaemonSet":
            return _ready(status.get("numberReady"), status.get("desiredNumberScheduled"))
        case "Node":
            cordon = ",Cordoned" if spec.get("unschedulable") else ""
            return (f"Ready{cordon}", WARN if cordon else GOOD) if holds(obj, "Ready") else (f"NotReady{cordon}", BAD)
        case "MachineConfigPool" if holds(obj, "Degraded"):
            return "Degraded", BAD
        case "MachineConfigPool":
            done, total = status.get("updatedMachineCount", 0), status.get("machineCount", 0)
            return f"{done}/{total} updated{', paused' if spec.get('paused') else ''}", GOOD if done == total else WARN
        case "PodDisruptionBudget":
            allowed = status.get("disruptionsAllowed", 0)
            return f"allows {count(allowed, 'disruption')}", WARN if status.get("expectedPods") and not allowed else ""
        case "Service":
            return str(spec.get("type", "ClusterIP")), ""
        case "Route":
            is_admitted = any(holds({"status": one}, "Admitted") for one in status.get("ingress") or ())
            return ("Admitted", GOOD) if is_admitted else ("not admitted", WARN)
        case "CertificateSigningRequest" if not status.get("conditions"):
            return "Pending", WARN
    return _by_conditions(obj, status.get("phase"))


def _ready(ready: Any, wanted: Any) -> tuple[str, str]:
    ready, wanted = ready or 0, wanted or 0
    return f"{ready}/{wanted} ready", "" if not wanted else GOOD if ready >= wanted else WARN if ready else BAD


def _by_conditions(obj: Obj, phase: object) -> tuple[str, str]:
    if isinstance(phase, str) and phase:
        return phase, _PHASES.get(phase, "")
    for tone in (BAD, WARN, GOOD):
        for one, its in conditions_of(obj):
            is_true = one.get("status", "True") == "True"
            if its == tone and (is_true or (tone == WARN and one.get("type") in _GOOD_WHEN_TRUE)):
                return f"{'' if is_true else 'not '}{one.get('type')}", tone
    return "", ""
