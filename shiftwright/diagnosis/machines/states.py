"""Where a Machine stands, and why. The same rules serve `diagnose machines` and a run that waits."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from shiftwright.diagnosis.machines.advice import CONTROL_PLANE
from shiftwright.diagnosis.machines.approver import left_pending, open_request
from shiftwright.diagnosis.machines.controllers import controller_health
from shiftwright.diagnosis.machines.creation import FIRST_LOOK, lookup_failure, no_instance
from shiftwright.diagnosis.machines.deleting import deletion
from shiftwright.diagnosis.machines.index import MachineIndex, began
from shiftwright.diagnosis.machines.joining import no_node
from shiftwright.diagnosis.machines.sets import NAMESPACE, is_control_plane, node_name, phase_of, template_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import condition, dig, holds, labels_of, name_of
from shiftwright.model.selectors import selects
from shiftwright.text import count, quote

MACHINE_NO_NODE = declare("machine-no-node", "15 min.")
MACHINE_NODE_NOT_READY = declare("machine-node-not-ready", "10 min for a new Node.")
MACHINESET_SHORT = declare("machineset-short", "2 min.")

_FIRST_READY = timedelta(minutes=10)
_CLOCK_SKEW = timedelta(minutes=1)


def why_no_ready_node(index: MachineIndex, machine: Obj) -> Finding | None:
    """Why the Machine is not a Ready node; None when it is. `info` means that it is on its way."""
    phase = phase_of(machine)
    if phase == "Deleting":
        return deletion(index, machine)
    if phase == "Failed":
        return _failed(index, machine)
    # Running means only that a Node was linked once.
    if node_name(machine):
        return _node_trouble(index, machine)
    if phase in ("Provisioned", "Running") or (not phase and dig(machine, "status", "addresses")):
        return no_node(index, machine)
    return no_instance(index, machine)


def _failed(index: MachineIndex, machine: Obj) -> Finding | None:
    """A Node that is Ready shows that the instance runs, whatever the cloud's answer was."""
    found, linked = no_instance(index, machine), node_name(machine)
    if not (found and linked and holds(index.node(linked) or {}, "Ready")):
        return found
    fix = (
        "Do not delete the Machine while its Node is Ready: that would take a working node away. "
        "See in the cloud whether the instance was moved or renamed, and whether the credentials still reach it."
    )
    return replace(found, evidence=(f"Its Node {linked} is still Ready.", *found.evidence), fix=fix)


def faults_despite_node(index: MachineIndex, machine: Obj) -> Iterator[Finding]:
    """What is wrong with a Machine although it has a Node."""
    if node_name(machine) and phase_of(machine) not in ("Deleting", "Failed"):
        if failure := lookup_failure(machine):
            yield replace(failure, severity=Severity.WARNING)
        if request := open_request(index, machine):
            yield left_pending(index, request, machine)


def shortfall(index: MachineIndex, machineset: Obj, missing: int, since: datetime | None) -> Finding:
    """Why a set has not made the Machines that it was asked for at `since`."""
    name = name_of(machineset)
    summary = f"{name} has yet to make {count(missing, 'Machine')}"
    invalid = [
        *filter(None, [dig(machineset, "status", "errorMessage")]),
        *index.complaints(machineset, "ReconcileError", since=since and since - _CLOCK_SKEW)[:3],
    ]
    if not selects(dig(machineset, "spec", "selector", default={}), labels_of(template_of(machineset))):
        invalid.insert(0, "Its selector does not match the labels of its template")
    if invalid:
        fix = f"oc describe machineset {quote(name)} -n {NAMESPACE}"
        return Finding(MACHINESET_SHORT, Severity.ERROR, name, f"{summary}. {invalid[0]}", tuple(invalid[1:]), fix)
    health = list(controller_health(index.cluster))
    is_stuck = index.is_past(since, FIRST_LOOK) or any(finding.id == "machine-api-down" for finding in health)
    return Finding(
        MACHINESET_SHORT,
        Severity.ERROR if is_stuck else Severity.WARNING,
        name,
        f"{summary}: the MachineSet controller has not acted",
        (*(finding.summary for finding in health), *index.unread_events()),
        f"oc logs -n {NAMESPACE} deploy/machine-api-controllers -c machineset-controller",
    )


def why_not_ready(node: Obj) -> str:
    ready = condition(node, "Ready")
    return str(ready.get("message") or ready.get("reason") or "its kubelet gives no reason")


def _node_trouble(index: MachineIndex, machine: Obj) -> Finding | None:
    name, linked = name_of(machine), node_name(machine)
    if (node := index.node(linked)) is None:
        fix = "See in the cloud whether its instance runs. If so, restart its kubelet, which registers the Node again."
        fix += f" {CONTROL_PLANE}" if is_control_plane(machine) else ""
        return Finding(MACHINE_NO_NODE, Severity.ERROR, name, f"The Node {linked} of {name} does not exist", fix=fix)
    if holds(node, "Ready"):
        return None
    is_lost = condition(node, "Ready").get("status") == "Unknown"
    severity = Severity.ERROR if is_lost or index.is_past(began(node), _FIRST_READY) else Severity.WARNING
    summary = f"{name} is Running, but its Node {linked} is not Ready: {why_not_ready(node)}"
    return Finding(MACHINE_NODE_NOT_READY, severity, name, summary, fix=f"oc describe node {quote(linked)}")
