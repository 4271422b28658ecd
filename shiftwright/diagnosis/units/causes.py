"""Why one unit is down, from its own files and its last start. Each rule gives a fault, or None."""

import re
import signal
from dataclasses import dataclass, replace
from itertools import chain

from shiftwright.diagnosis import links
from shiftwright.diagnosis.ids import CERTIFICATE_EXPIRED
from shiftwright.diagnosis.units.command_line import CommandLine
from shiftwright.diagnosis.units.configuration import broken_file, config_of, managed_from
from shiftwright.diagnosis.units.fault import Fault, RepairKind, state_line, state_of, unit_finding, unit_on_host
from shiftwright.diagnosis.units.flags import BadFlag, FlagError, bad_flags, fixed_files, flags_of, refusal_in
from shiftwright.diagnosis.units.host_checks import CHECK_CSRS, DISK_FULL, REDEPLOY, is_full
from shiftwright.diagnosis.units.last_start import Start, quoted
from shiftwright.diagnosis.units.next_start import data_faults, data_folders
from shiftwright.diagnosis.units.roles import UnitRole, unit_role
from shiftwright.diagnosis.units.unit_files import program_faults, programs_of
from shiftwright.model.finding import FindingId, Ref, Severity, declare
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.files import PathStates, ReadFile
from shiftwright.probes.processes import Listeners, OomKill
from shiftwright.probes.systemd import Unit
from shiftwright.probes.vitals import ReadVitals
from shiftwright.text import some

UNIT_BAD_FLAG = declare(
    "unit-bad-flag", "A unit has a flag that its program does not know. The finding names the file and line."
)
UNIT_CGROUP_DRIVER = declare("unit-cgroup-driver", "The kubelet and Docker use different cgroup drivers.")
UNIT_RESOLV_CONF = declare(
    "unit-resolv-conf", "NetworkManager has not written `/etc/origin/node/resolv.conf`, so the node unit fails."
)
UNIT_OUT_OF_MEMORY = declare("unit-out-of-memory", "The kernel killed a unit's process for lack of memory.")
UNIT_PORT_IN_USE = declare("unit-port-in-use", "A unit cannot listen on its port. The finding names what does.")

_RESOLV_CONF = "/etc/origin/node/resolv.conf"
_SEE_OPERATORS = "The cluster renews it. If the clocks are right, look for a Degraded operator: oc get clusteroperators"


@dataclass(frozen=True)
class UnitEvidence:
    cluster: Snapshot
    host: str
    unit: Unit
    command: CommandLine
    start: Start

    def fault(
        self,
        id: FindingId,
        why: str,
        fix: str | None,
        *evidence: str,
        repair_kind: RepairKind = RepairKind.BY_HAND,
        cause: Ref | None = None,
    ) -> Fault:
        summary = f"{unit_on_host(self.host, self.unit)} {state_of(self.unit)}: {why}"
        proof = (*evidence, state_line(self.unit))
        finding = unit_finding(id, Severity.ERROR, self.host, self.unit, summary, proof, fix)
        return Fault(self.host, self.unit, replace(finding, caused_by=(cause,) if cause else ()), repair_kind)

    def logged(self, pattern: str) -> re.Match[str] | None:
        """Search the log of the last start, unless the unit was stopped on purpose."""
        return self.start.find(pattern) if self.start.failed or self.unit.active != "inactive" else None


def own_cause(facts: UnitEvidence) -> Fault | None:
    rules = (
        *(_kubelet_argument, _bad_flag, _broken_file, _resolv_conf, _cgroup_driver, _certificate, _no_space),
        *(_program_or_data, _port_in_use, _out_of_memory),
    )
    return next(filter(None, (rule(facts) for rule in rules)), None)


def _bad_flag(facts: UnitEvidence) -> Fault | None:
    command, refusal = facts.command, refusal_in(facts.start)
    if not refusal or not (flags := tuple(bad_flags(command, refusal))):
        return None
    places = [f"{flag.name} ({command.place_of(flag.words[0].letters[0])})" for flag in flags]
    lead = f"{'Unknown' if refusal.options else 'Refused'} flag{'s' if len(flags) > 1 else ''} {' and '.join(places)}"
    evidence = [*_flag_evidence(refusal, flags, command), f"Command: {command.shown}"]
    fix = None
    owners = [owner for flag in flags if (owner := managed_from(facts.cluster, command, flag.path or ""))]
    if owners:
        fix = f"The cluster would overwrite an edit on the host. Change {owners[0]}."
    elif not refusal.options and _may_be_wrongly_blamed(flags[0], command):
        fix = "Compare each flag of the command with the option list in the program's help."
    elif any(fixed_files(command, flags, respell=respell) is None for respell in (False, True)):
        fix = "Remove it by hand: an automatic edit would change other arguments too."
    fault = replace(_flag_fault(facts, lead, fix, *evidence), flags=flags, command=command)
    return (
        fault
        if fix
        else replace(fault, repair_kind=RepairKind.EDIT).offering("Correct it" if flags[0].meant else "Remove it")
    )


def _flag_fault(facts: UnitEvidence, lead: str, fix: str | None, *evidence: str) -> Fault:
    """A fault whose summary starts with the flag, so that a narrow pane still shows it."""
    fault = facts.fault(UNIT_BAD_FLAG, "", fix, *evidence)
    summary = f"{lead}: {unit_on_host(facts.host, facts.unit)} {state_of(facts.unit)}"
    return replace(fault, finding=replace(fault.finding, summary=summary))


def _flag_evidence(refusal: FlagError, flags: tuple[BadFlag, ...], command: CommandLine) -> list[str]:
    lines = [f"The last start logged: {quoted(refusal.line)}"]
    if not refusal.options:
        lines.append("The journal has no option list, so this is not confirmed and the other flags were not checked.")
        if _may_be_wrongly_blamed(flags[0], command):
            lines.append("Some releases blame the first flag whichever is wrong, and this is the first.")
    elif refusal.accepts(refusal.blamed):
        lines.append("That flag is not at fault: it is in the option list that the program printed next.")
    return lines + [f"{flag.name} may be a misspelling of {flag.meant}." for flag in flags if flag.meant]


def _may_be_wrongly_blamed(flag: BadFlag, command: CommandLine) -> bool:
    given = flags_of(command)
    return "start" in command.argv and len(given) > 1 and given[0] == flag.words


def _kubelet_argument(facts: UnitEvidence) -> Fault | None:
    found = facts.logged(r"unknown flag: --([\w-]+)") or facts.logged(r"kubeletArguments\W+([\w-]+).*not a valid flag")
    config = found and config_of(facts.cluster, facts.host, facts.command)
    if not found or not config or found[1] not in dig(config.data, "kubeletArguments", default=()):
        return None
    text = config.text or ""
    key = re.compile(rf"(?<![\w-]){found[1]}['\"]?:").search(text, text.find("kubeletArguments"))
    line = text.count("\n", 0, key.start() if key else 0) + 1
    fix = f"Remove {found[1]} and its values from kubeletArguments in {config.path}."
    if owner := managed_from(facts.cluster, facts.command, config.path):
        fix = f"The cluster would overwrite an edit to that file. Remove {found[1]} from {owner}."
    return _flag_fault(facts, f"Unknown kubelet argument --{found[1]} ({config.path}, line {line})", fix, _log(found))


def _broken_file(facts: UnitEvidence) -> Fault | None:
    if not (finding := broken_file(facts.cluster, facts.host, facts.command)):
        return None
    said = [f"The last start logged: {line}" for line in facts.start.errors[:1] if facts.start.failed]
    return Fault(facts.host, facts.unit, replace(finding, evidence=(*said, state_line(facts.unit))), RepairKind.BY_HAND)


def _resolv_conf(facts: UnitEvidence) -> Fault | None:
    found = facts.logged(rf"unable to read config file: open {re.escape(_RESOLV_CONF)}")
    if not found or facts.cluster.read(ReadFile(facts.host, _RESOLV_CONF)):
        return None
    fix = (
        "NetworkManager writes it, for the interface with the default route. Remove NM_CONTROLLED=no and PEERDNS=no "
        "from /etc/sysconfig/network-scripts/ifcfg-*, then restart NetworkManager, which can drop SSH. "
        "Do not copy or link /etc/resolv.conf: it leads back to dnsmasq, in a loop."
    )
    return facts.fault(UNIT_RESOLV_CONF, f"{_RESOLV_CONF} does not exist", fix, _log(found))


def _cgroup_driver(facts: UnitEvidence) -> Fault | None:
    found = facts.logged(r"kubelet cgroup driver: \W*(\w+)\W* is different from docker cgroup driver: \W*(\w+)")
    if not found:
        return None
    fix = f"Start Docker with --exec-opt native.cgroupdriver={found[1]}. That restarts its containers."
    why = f"the kubelet's cgroup driver is {found[1]}, and Docker's is {found[2]}"
    return facts.fault(UNIT_CGROUP_DRIVER, why, fix, _log(found))


def _certificate(facts: UnitEvidence) -> Fault | None:
    found = facts.logged(r"client certificate is expired|x509: certificate has expired")
    if not found:
        return None
    is_openshift4 = facts.unit.name == "kubelet.service"
    fix = _SEE_OPERATORS if is_openshift4 else REDEPLOY
    if next_line := facts.start.find(r"cannot create certificate signing request: Unauthorized"):
        login = "/etc/kubernetes/kubeconfig" if is_openshift4 else "/etc/origin/node/bootstrap.kubeconfig"
        fix = f"Its bootstrap login is refused too: replace {login} with a valid one, and keep the old. {CHECK_CSRS}"
    elif (next_line := facts.start.find(r"csr for this node already exists")) or "bootstrap" in found.string:
        fix = CHECK_CSRS
    evidence = map(_log, filter(None, (found, next_line)))
    cause = links.host_certificate(facts.host)
    return facts.fault(CERTIFICATE_EXPIRED, "a certificate that it needs has expired", fix, *evidence, cause=cause)


def _no_space(facts: UnitEvidence) -> Fault | None:
    found = facts.logged(r"(?i)no space left on device")
    if not found or not any(map(is_full, facts.cluster.read(ReadVitals(facts.host)).disks)):
        return None
    fix = "Free some space, but remove nothing of etcd's or of a pod's volume."
    fault = facts.fault(
        DISK_FULL, "there is no space left on a disk", fix, _log(found), cause=links.host_disk(facts.host)
    )
    return fault.offering("Then")


def _program_or_data(facts: UnitEvidence) -> Fault | None:
    cluster, host, unit = facts.cluster, facts.host, facts.unit
    states = cluster.attempt(cluster.read, PathStates(host, (*programs_of(unit), *data_folders(unit))))
    if isinstance(states, Unread):
        return None
    for finding in chain(program_faults(host, unit, states), data_faults(cluster, host, unit, states)):
        finding = replace(finding, evidence=(*facts.start.errors[:1], state_line(unit)))
        return Fault(host, unit, finding, RepairKind.BY_HAND)
    return None


def _port_in_use(facts: UnitEvidence) -> Fault | None:
    found = facts.logged(r"(?i)address already in use")
    ports = re.findall(r"(?:port |[\s\]]:|\.\d+:)(\d{1,5})\b", found.string) if found else []
    port = ports[-1] if ports else "53" if unit_role(facts.unit.name) is UnitRole.DNS else None
    if not found or not port:
        return None
    holders = facts.cluster.attempt(facts.cluster.read, Listeners(facts.host, int(port)))
    if isinstance(holders, Unread):
        return facts.fault(UNIT_PORT_IN_USE, f"port {port} is in use", None, _log(found), holders.finding.summary)
    fix = "Find out what that is before you stop it: systemctl status PID"
    why = f"port {port} is in use by {some(holders)}"
    return facts.fault(UNIT_PORT_IN_USE, why, fix, _log(found)) if holders else None


def _out_of_memory(facts: UnitEvidence) -> Fault | None:
    """systemd 219 sees only signal 9, so the kernel's log has to tell."""
    unit, said = facts.unit, [entry.message for entry in facts.start.entries if entry.from_systemd]
    proof = [line for line in said if re.search("OOM killer|oom-kill", line)][:1]
    if not proof and (unit.exit_code, unit.exit_status) == ("killed", signal.SIGKILL):
        line = facts.cluster.attempt(facts.cluster.read, OomKill(facts.host, unit.last_pid))
        proof = [line] if isinstance(line, str) and line else []
    if not proof and unit.result != "oom-kill":
        return None
    fix = f"See whether the host or the unit's own limit ran out: free -h; systemctl show -p MemoryLimit {unit.name}"
    why = "the kernel killed it, out of memory"
    fault = facts.fault(UNIT_OUT_OF_MEMORY, why, fix, *map(quoted, proof), repair_kind=RepairKind.START)
    return fault.offering("Then")


def _log(found: re.Match[str]) -> str:
    return f"The last start logged: {quoted(found.string)}"
