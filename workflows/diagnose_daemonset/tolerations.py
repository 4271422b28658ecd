"""Tolerating exactly the taints that keep the pod off."""

from collections.abc import Iterator

from shiftwright.diagnosis.causes import TAINT
from shiftwright.diagnosis.daemonset import DaemonSet, Report, Verdict
from shiftwright.diagnosis.scheduling import taint_text, untolerated
from shiftwright.diagnosis.scheduling.taints import is_condition
from shiftwright.model.address import Obj
from shiftwright.model.objects import labels_of, name_of
from shiftwright.model.resources import CONTROL_PLANE_LABELS
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some
from shiftwright.workflows.diagnose_daemonset.fix import Fix

_OS = "kubernetes.io/os"


def toleration_fixes(cluster: Snapshot, daemonset: DaemonSet, report: Report) -> Iterator[Fix]:
    """The fixes for taints: `taint` for all of them, and `taint:KEY` for each where there are several."""
    obstacles = report.excluded_only_by(TAINT) if report.desired else report.faults
    names = {obstacle.node for obstacle in obstacles if obstacle.cause == TAINT}
    if not names:
        return
    nodes = {name_of(node): node for node in cluster.all("nodes")}
    taints = {name: untolerated(daemonset.new_pod["spec"]["tolerations"], nodes[name]) for name in sorted(names)}
    if report.desired:
        # These nodes are no fault. Those in a bad state or with another system are left out for good reason.
        systems = {
            labels_of(nodes[name]).get(_OS) for name in nodes if report.nodes[name].verdict is not Verdict.EXCLUDED
        }
        taints = {
            name: found
            for name, found in taints.items()
            if labels_of(nodes[name]).get(_OS) in systems and not any(map(is_condition, found))
        }
    pairs = [(nodes[name], taint) for name, found in taints.items() for taint in found]
    keys = sorted({taint["key"] for _, taint in pairs})
    if keys:
        yield _tolerate(TAINT, pairs)
    for key in keys if len(keys) > 1 else ():
        yield _tolerate(f"taint:{key}", [(node, taint) for node, taint in pairs if taint["key"] == key])


def _tolerate(name: str, pairs: list[tuple[Obj, Obj]]) -> Fix:
    taints = {taint_text(taint): taint for _, taint in pairs}
    masters = {name_of(node) for node, taint in pairs if {taint["key"], *labels_of(node)} & {*CONTROL_PLANE_LABELS}}
    risks = [f"it puts the pod on the control plane: {some(sorted(masters))}"] if masters else []
    risks += (f"{text} means that the node needs repair" for text, taint in taints.items() if is_condition(taint))
    tolerations = tuple(map(_toleration, taints.values()))
    return Fix(name, f"Tolerate {some(taints, 3)}", tolerations=tolerations, risks=tuple(risks))


def _toleration(taint: Obj) -> Obj:
    match = {"operator": "Equal", "value": taint["value"]} if taint.get("value") else {"operator": "Exists"}
    return {"key": taint["key"], **match, "effect": taint["effect"]}
