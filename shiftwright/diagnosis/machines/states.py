"""Why a Machine is not a Ready node. The same rules serve `diagnose machines` and a run that waits."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.machines.advice import CONTROL_PLANE
from shiftwright.diagnosis.machines.approver import left_pending, open_request
from shiftwright.diagnosis.machines.controllers import MACHINE_API_DOWN, controller_health
from shiftwright.diagnosis.machines.creation import FIRST_LOOK, lookup_failure, no_instance
from shiftwright.diagnosis.machines.deleting import deletion
from shiftwright.diagnosis.machines.ids import MACHINE_NO_NODE
from shiftwright.diagnosis.machines.index import MachineIndex, began
from shiftwright.diagnosis.machines.joining import no_node
from shiftwright.diagnosis.machines.sets import NAMESPACE, is_control_plane, node_name, phase_of, template_of
from shiftwright.diagnosis.machines.stopped import stopped_instance
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Remedy, Severity, declare
from shiftwright.model.objects import condition, dig, holds, labels_of, moment, name_of
from shiftwright.model.selectors import selects
from shiftwright.text import count, quote

MACHINE_NODE_NOT_READY = declare("machine-node-not-ready", "A Machine is Running, and its Node is not Ready.")
MACHINESET_SHORT = declare("machineset-short", "A MachineSet has not created all of its Machines.")

_FIRST_READY = timedelta(minutes=10)
_CLOCK_SKEW = timedelta(minutes=1)


def why_no_ready_node(index: MachineIndex, machine: Obj) -> Finding | None:
    """Why the Machine is not a Ready node; None when it is. `info` means that it is on its way."""
    if (finding := _by_phase(index, machine)) is None:
        return None
    # One that never had a node has been without it from the start.
    since = finding.since or (None if node_name(machine) else began(machine))
    finding = replace(finding, about=Ref.of("Machine", machine), since=since)
    if finding.severity is not Severity.ERROR or finding.id == MACHINE_NODE_NOT_READY:
        return finding
    lacking = links.operator_cause("control-plane-machine-set") if is_control_plane(machine) else links.NEW_WORKERS
    return replace(finding, breaks=(*finding.breaks, lacking))


def _by_phase(index: MachineIndex, machine: Obj) -> Finding | None:
    phase, linked = phase_of(machine), node_name(machine)
    if phase == "Deleting":
        return replace(deletion(index, machine), since=moment(dig(machine, "metadata", "deletionTimestamp")))
    if phase == "Failed":
        return _failed(index, machine)
    if (stopped := stopped_instance(machine)) and not (linked and holds(index.node(linked) or {}, "Ready")):
        return stopped
    # Running means only that a Node was linked once.
    if linked:
        return _node_fault(index, machine)
    if phase in ("Provisioned", "Running") or (not phase and dig(machine, "status", "addresses")):
        return no_node(index, machine)
    return no_instance(index, machine)


def _failed(index: MachineIndex, machine: Obj) -> Finding | None:
    """Why a Machine is Failed. A Node that is Ready shows that the instance runs, whatever the cloud answered."""
    found, linked = no_instance(index, machine), node_name(machine)
    if not linked:
        return found
    if not holds(index.node(linked) or {}, "Ready"):
        return replace(found, breaks=(links.node_dependency(linked),))
    fix = (
        "Do not delete the Machine while its Node is Ready: that would take a working node away. "
        "See in the cloud whether the instance was moved or renamed, and whether the credentials still reach it."
    )
    return replace(found, evidence=(f"Its Node {linked} is still Ready.", *found.evidence), fix=fix)


def faults_despite_node(index: MachineIndex, machine: Obj) -> Iterator[Finding]:
    """What is wrong with a Machine although it has a Node."""
    if node_name(machine) and phase_of(machine) not in ("Deleting", "Failed"):
        if failure := lookup_failure(machine):
            yield replace(failure, severity=Severity.WARNING, about=Ref.of("Machine", machine))
        if request := open_request(index, machine):
            yield left_pending(index, request, machine)


def missing_machines(
    index: MachineIndex, machineset: Obj, missing: int, since: datetime | None, *, when_late: Severity = Severity.ERROR
) -> Finding:
    """Why a set has not made the Machines that it was asked for at `since`. `when_late` is for no known cause."""
    name, about = name_of(machineset), Ref.of("MachineSet", machineset)
    summary = f"{name} has not created {count(missing, 'Machine')}"
    invalid = [
        *filter(None, [dig(machineset, "status", "errorMessage")]),
        *index.event_messages(machineset, "ReconcileError", since=since and since - _CLOCK_SKEW)[:3],
    ]
    if not selects(dig(machineset, "spec", "selector", default={}), labels_of(template_of(machineset))):
        invalid.insert(0, "Its selector does not match the labels of its template")
    if invalid:
        fix = f"oc describe machineset {quote(name)} -n {NAMESPACE}"
        return Finding(
            MACHINESET_SHORT, Severity.ERROR, name, f"{summary}. {invalid[0]}", tuple(invalid[1:]), fix, about=about
        )
    health = list(controller_health(index.cluster))
    by_age = when_late if index.is_past(since, FIRST_LOOK) else Severity.WARNING
    return Finding(
        MACHINESET_SHORT,
        Severity.ERROR if any(finding.id == MACHINE_API_DOWN for finding in health) else by_age,
        name,
        f"{summary}: the MachineSet controller has not acted",
        (*(finding.summary for finding in health), *index.unread_events()),
        f"oc logs -n {NAMESPACE} deploy/machine-api-controllers -c machineset-controller",
        about=about,
    )


def why_not_ready(node: Obj) -> str:
    ready = condition(node, "Ready")
    return str(ready.get("message") or ready.get("reason") or "its kubelet gives no reason")


def _node_fault(index: MachineIndex, machine: Obj) -> Finding | None:
    name, linked = name_of(machine), node_name(machine)
    if (node := index.node(linked)) is None:
        fix = "See in the cloud whether its instance runs. If so, restart its kubelet, which registers the Node again."
        fix += f" {CONTROL_PLANE}" if is_control_plane(machine) else ""
        summary, breaks = f"The Node {linked} of {name} does not exist", (links.node_dependency(linked),)
        return Finding(MACHINE_NO_NODE, Severity.ERROR, name, summary, fix=fix, breaks=breaks)
    if holds(node, "Ready"):
        return None
    is_lost = condition(node, "Ready").get("status") == "Unknown"
    severity = Severity.ERROR if is_lost or index.is_past(began(node), _FIRST_READY) else Severity.WARNING
    summary = f"{name} is Running, but its Node {linked} is not Ready: {why_not_ready(node)}"
    since, causes = moment(condition(node, "Ready").get("lastTransitionTime")), (links.node_ready(linked),)
    finding = Finding(MACHINE_NODE_NOT_READY, severity, name, summary, since=since, caused_by=causes)
    return finding.offering("Find the cause, step by step", Remedy.of("node-not-ready", node=linked))
