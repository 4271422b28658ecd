"""Which of the app's findings concern one object."""

from collections.abc import Sequence
from dataclasses import replace

from shiftwright.diagnosis.pods.workloads import about
from shiftwright.diagnosis.triage import Linked
from shiftwright.model.address import Obj
from shiftwright.model.finding import Ref
from shiftwright.model.kinds import kind_called


def names_of(ref: Ref, obj: Obj | None) -> set[Ref]:
    """The references under which findings name the object. Those on a pod mostly name its workload."""
    if ref.kind == "Pod" and obj and (workload := about([obj])).kind != "Node":
        return {ref, workload}
    return {ref, *(Ref(kind, ref.name) for kind in ("Node", "Host") if ref.kind in ("Node", "Host"))}


def concerning(causes: Sequence[Linked], names: set[Ref]) -> list[Linked]:
    """The findings that name the object, each after the cause at the top of its tree."""
    found: list[Linked] = []
    for cause in causes:
        if _names(cause, names):
            found.append(cause)
        elif own := [one for _, one in cause.beneath() if _names(one, names)]:
            found += [cause, *own]
    return found


def _names(finding: Linked, names: set[Ref]) -> bool:
    for ref in (*([finding.about] if finding.about else []), *finding.breaks):
        kind = kind_called(ref.kind)
        if (kind.ref(ref.name, ref.namespace) if kind else replace(ref, part="")) in names:
            return True
    return (
        finding.about is not None
        and finding.about.kind == "Unit"
        and Ref("Host", finding.about.name.partition("/")[0]) in names
    )
