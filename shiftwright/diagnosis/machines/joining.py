"""A Machine whose instance runs, but which has no Node."""

from datetime import timedelta

from shiftwright.diagnosis.ids import CSR_MISMATCH
from shiftwright.diagnosis.machines.advice import correcting, replacing
from shiftwright.diagnosis.machines.approver import left_pending, open_request, unmatched_requests
from shiftwright.diagnosis.machines.differences import differences, firewall_gap
from shiftwright.diagnosis.machines.ids import MACHINE_NO_NODE, MACHINE_STARTING
from shiftwright.diagnosis.machines.index import MachineIndex, began, names_of
from shiftwright.diagnosis.machines.providers import BARE_METAL, provider_of
from shiftwright.diagnosis.machines.sets import NAMESPACE, addresses_of, provider_spec
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Unread
from shiftwright.text import quote, some

MACHINE_BOOT_IMAGE = declare(
    "machine-boot-image", "A Provisioned Machine has sent no CSR, and no working Machine has its boot image."
)
MACHINE_FIREWALL = declare(
    "machine-firewall",
    "A Provisioned Machine has sent no CSR, and lacks network tags or security groups that working Machines have.",
)
MACHINE_NO_CSR = declare("machine-no-csr", "A Provisioned Machine has sent no CSR, and the API does not show why.")

# A first boot updates the system and reboots. A physical host is also inspected and imaged.
_BOOT, _BOOT_ON_METAL = timedelta(minutes=15), timedelta(minutes=60)


def no_node(index: MachineIndex, machine: Obj) -> Finding:
    name = name_of(machine)
    boot_time = _BOOT_ON_METAL if provider_of(provider_spec(machine)) is BARE_METAL else _BOOT
    is_stuck = index.is_past(began(machine), boot_time)
    renamed, notes = [], []
    try:
        if request := open_request(index, machine):
            return left_pending(index, request, machine)
        if further := _past_approval(index, machine, is_stuck):
            return further
        renamed = [f"CSR {request.name} is for {request.node}" for request in unmatched_requests(index, machine)]
        symptom = f"{name} is Provisioned, but its kubelet has sent no CSR"
    except Unread as unread:
        notes = [f"It is not known whether its kubelet has sent a CSR: {unread.finding.summary}"]
        symptom = f"{name} is Provisioned, but has no Node"
    different = differences(index, machine)
    if gap := firewall_gap(index, machine):
        severity = Severity.ERROR if is_stuck or gap.is_total else Severity.WARNING
        summary = f"{symptom}, and its {gap.noun} lack {gap.lacking}"
        fix = correcting(machine, f"Add {gap.lacking} to the {gap.noun}")
        return Finding(MACHINE_FIREWALL, severity, name, summary, (*gap.evidence, *different.values(), *notes), fix)
    evidence = (*different.values(), *notes)
    if renamed:
        summary = f"There is no CSR for {name}, but {some(renamed, 3)}, a hostname that no Machine has"
        fix = f"See its hostname on its console. If DHCP or reverse DNS renamed it, correct that. {replacing(machine)}"
        return Finding(CSR_MISMATCH, Severity.ERROR if is_stuck else Severity.WARNING, name, summary, evidence, fix)
    if not is_stuck:
        return Finding(MACHINE_STARTING, Severity.INFO, name, f"{symptom} yet", evidence, _look_inside(machine))
    if "boot image" in different:
        summary = f"{symptom}, and no working Machine has its boot image"
        why = "An old image cannot read the Ignition config of a newer release. The serial console would show that."
        fix = correcting(machine, "Read its serial console. If Ignition failed, put the working image")
        return Finding(MACHINE_BOOT_IMAGE, Severity.ERROR, name, summary, (*evidence, why), fix)
    suspects = (
        "The API cannot show why. If SSH is refused, Ignition failed: a firewall or DNS keeps it from port 22623, "
        "or the boot image is too old for this release.",
        "If SSH works, machine-config-daemon-firstboot or an image pull has failed.",
    )
    return Finding(MACHINE_NO_CSR, Severity.ERROR, name, symptom, (*evidence, *suspects), _look_inside(machine))


def _past_approval(index: MachineIndex, machine: Obj, is_stuck: bool) -> Finding | None:
    name, names = name_of(machine), names_of(machine)
    finding_id, severity = (MACHINE_NO_NODE, Severity.ERROR) if is_stuck else (MACHINE_STARTING, Severity.INFO)
    if node := next(filter(index.node, names), None):
        summary = f"The Node {node} exists, but is not linked to {name}"
        fix = f"Compare their providerID and InternalIP: oc logs -n {NAMESPACE} deploy/machine-api-controllers"
        return Finding(finding_id, severity, name, summary, fix=f"{fix} -c nodelink-controller")
    if requests := [request for request in index.requests_of("client", *names) if not request.faults()]:
        last = requests[-1]
        summary = f"The client CSR {last.name} of {name} is {last.state}, and no Node has registered"
        return Finding(finding_id, severity, name, summary, fix=_look_inside(machine))
    return None


def _look_inside(machine: Obj) -> str:
    address = next(iter(addresses_of(machine, "InternalIP")), "ADDRESS")
    journal = "sudo journalctl -u machine-config-daemon-firstboot -u kubelet"
    return f"Read its serial console in the cloud, or: ssh {quote(f'core@{address}')} {journal}"
