"""Advice that several rules share. Every value from the cluster is quoted, since the text is pasted into a shell."""

from dataclasses import replace

from shiftwright.diagnosis.csr.requests import Request
from shiftwright.diagnosis.machines.sets import NAMESPACE, is_control_plane, set_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Remedy
from shiftwright.model.objects import condition, dig, name_of
from shiftwright.text import last_word, quote

CONTROL_PLANE = (
    "This is a control-plane Machine, and may hold an etcd member. Do not just delete it: that can cost the quorum. "
    "See which members are up (oc describe clusteroperator etcd), and replace one at a time, "
    "by OpenShift's procedure for an unhealthy etcd member."
)
NAME_THE_HOST = (
    "Do not approve it: every host without a hostname would be that one Node. "
    "Give the host a name, by DHCP or a reverse DNS (PTR) record, and reboot it."
)


def on_machine(verb: str, machine: Obj, *more: str) -> str:
    return " ".join([f"oc {verb} machine {quote(name_of(machine))} -n {NAMESPACE}", *map(quote, more)])


def on_request(action: str, name: str) -> str:
    """An `oc` command for a CSR. Its sender chooses its name, which may look like an option."""
    return f"oc {action} {last_word(name)}"


def denying(request: Request) -> str:
    return f"Find out who sent it. To refuse it for good: {on_request('adm certificate deny', request.name)}"


def offering_approval(finding: Finding, request: Request) -> Finding:
    """Add how to have a host's CSRs checked and approved. The addresses that the CSR names are never filled in."""
    if is_localhost(request.node):
        return replace(finding, fix=" ".join(filter(None, (finding.fix, NAME_THE_HOST))))
    remedy = Remedy.of("add-node", "addresses", host=request.node)
    return finding.offering("If you know the host, this checks and approves its CSRs", remedy)


def is_localhost(name: str) -> bool:
    """Whether it is the name that a host falls back on when it is given none."""
    return name.lower().partition(".")[0] in ("localhost", "localhost4", "localhost6")


def correcting(machine: Obj, correction: str) -> str:
    """How to change a Machine's settings. A set's template is copied once, so correcting it changes no Machine."""
    where = "its MachineSet" if set_of(machine) else "the Machine that is to replace it"
    return f"{correction} in {where}. {replacing(machine)}"


def replacing(machine: Obj) -> str:
    """How to replace a Machine, and what that costs. Only one that a MachineSet would make again is to be deleted."""
    if is_control_plane(machine):
        return CONTROL_PLANE
    if not set_of(machine):
        return "It has no MachineSet, so nothing would replace it if it were deleted. Create the new Machine first."
    has_none = condition(machine, "InstanceExists").get("status") == "False"
    was_made = dig(machine, "spec", "providerID") or dig(machine, "status", "addresses")
    cost = "destroys its instance and the data on its disks" if was_made and not has_none else "has no instance to lose"
    return f"Then delete the Machine, which {cost}, and the set makes a new one: {on_machine('delete', machine)}"
