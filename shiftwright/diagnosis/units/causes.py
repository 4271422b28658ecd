"""Why one unit is down, from its own files and its last start. Each rule gives a fault, or None."""

import re
from dataclasses import dataclass, replace

from shiftwright.diagnosis.units.command_line import CommandLine
from shiftwright.diagnosis.units.configuration import broken_file, config_of, owner_of
from shiftwright.diagnosis.units.fault import Cure, Fault, naming, repair_command, state_line, state_of
from shiftwright.diagnosis.units.flags import BadFlag, Refusal, all_mended, bad_flags, flags_of, refusal_in
from shiftwright.diagnosis.units.last_start import Start, quoted
from shiftwright.diagnosis.units.surroundings import CHECK_CSRS, REDEPLOY, is_full
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.files import ReadFile
from shiftwright.probes.systemd import Unit
from shiftwright.probes.vitals import ReadVitals

_RESOLV_CONF = "/etc/origin/node/resolv.conf"
_SEE_OPERATORS = "The cluster renews it. If the clocks are right, look for a Degraded operator: oc get clusteroperators"


@dataclass(frozen=True)
class UnitEvidence:
    cluster: Snapshot
    host: str
    unit: Unit
    command: CommandLine
    start: Start

    def fault(self, id: str, why: str, fix: str, *evidence: str, cure: Cure = Cure.BY_HAND) -> Fault:
        summary = f"{naming(self.host, self.unit)} {state_of(self.unit)}: {why}"
        proof = (*evidence, state_line(self.unit))
        finding = Finding(id, Severity.ERROR, naming(self.host, self.unit), summary, proof, fix)
        return Fault(self.host, self.unit, finding, cure)

    def logged(self, pattern: str) -> re.Match[str] | None:
        """What a start that was ended on purpose said is no reason why the unit is down."""
        return self.start.find(pattern) if self.start.failed or self.unit.active != "inactive" else None


def own_cause(scene: UnitEvidence) -> Fault | None:
    rules = (_kubelet_argument, _bad_flag, _broken_file, _resolv_conf, _cgroup_driver, _certificate, _no_space)
    return next(filter(None, (rule(scene) for rule in rules)), None)


def _bad_flag(scene: UnitEvidence) -> Fault | None:
    command, refusal = scene.command, refusal_in(scene.start)
    if not refusal or not (flags := tuple(bad_flags(command, refusal))):
        return None
    places = [f"{flag.name} ({command.place_of(flag.words[0].letters[0])})" for flag in flags]
    lead = f"{'Unknown' if refusal.options else 'Refused'} flag{'s' * (len(flags) > 1)} {' and '.join(places)}"
    evidence = [*_weighing(refusal, flags, command), f"Command: {command.shown}"]
    cure, fix = Cure.EDIT, f"{'Correct it' if flags[0].meant else 'Take it out'}: {repair_command(scene.host)}"
    owners = [owner for flag in flags if (owner := owner_of(scene.cluster, command, flag.path or ""))]
    if owners:
        cure, fix = Cure.BY_HAND, f"The cluster would overwrite an edit on the host. Change {owners[0]}."
    elif not refusal.options and _may_be_scapegoat(flags[0], command):
        cure, fix = Cure.BY_HAND, "Compare each flag of the command with the option list in the program's help."
    elif any(all_mended(command, flags, respell=respell) is None for respell in (False, True)):
        cure, fix = Cure.BY_HAND, "Take it out by hand: as it is written, cutting it would change other words too."
    return replace(_flag_fault(scene, lead, fix, *evidence), cure=cure, flags=flags, command=command)


def _flag_fault(scene: UnitEvidence, lead: str, fix: str, *evidence: str) -> Fault:
    """The flag comes first, where a narrow pane still shows it."""
    fault = scene.fault("unit-bad-flag", "", fix, *evidence)
    summary = f"{lead}: {fault.finding.subject} {state_of(scene.unit)}"
    return replace(fault, finding=replace(fault.finding, summary=summary))


def _weighing(refusal: Refusal, flags: tuple[BadFlag, ...], command: CommandLine) -> list[str]:
    lines = [f"The last start logged: {quoted(refusal.line)}"]
    if not refusal.options:
        lines.append("No option list follows in the journal, so that cannot be confirmed, nor the other flags checked.")
        if _may_be_scapegoat(flags[0], command):
            lines.append("Some releases blame the first flag whichever is wrong, and this is the first.")
    elif refusal.accepts(refusal.blamed):
        lines.append("That flag is not at fault: it is in the option list that the program printed next.")
    return lines + [f"{flag.name} is nearly {flag.meant}, which the program does know." for flag in flags if flag.meant]


def _may_be_scapegoat(flag: BadFlag, command: CommandLine) -> bool:
    given = flags_of(command)
    return "start" in command.argv and len(given) > 1 and given[0] == flag.words


def _kubelet_argument(scene: UnitEvidence) -> Fault | None:
    found = scene.logged(r"unknown flag: --([\w-]+)") or scene.logged(r"kubeletArguments\W+([\w-]+).*not a valid flag")
    config = found and config_of(scene.cluster, scene.host, scene.command)
    if not found or not config or found[1] not in dig(config.data, "kubeletArguments", default=()):
        return None
    text = config.text or ""
    key = re.compile(rf"(?<![\w-]){found[1]}['\"]?:").search(text, text.find("kubeletArguments"))
    line = text.count("\n", 0, key.start() if key else 0) + 1
    fix = f"Take {found[1]} and its values out of kubeletArguments in {config.path}."
    if owner := owner_of(scene.cluster, scene.command, config.path):
        fix = f"The cluster would overwrite an edit to that file. Take {found[1]} out of {owner}."
    return _flag_fault(scene, f"Unknown kubelet argument --{found[1]} ({config.path}, line {line})", fix, _log(found))


def _broken_file(scene: UnitEvidence) -> Fault | None:
    if not (finding := broken_file(scene.cluster, scene.host, scene.command)):
        return None
    said = [f"The last start logged: {line}" for line in scene.start.errors[:1] if scene.start.failed]
    return Fault(scene.host, scene.unit, replace(finding, evidence=(*said, state_line(scene.unit))), Cure.BY_HAND)


def _resolv_conf(scene: UnitEvidence) -> Fault | None:
    found = scene.logged(rf"unable to read config file: open {re.escape(_RESOLV_CONF)}")
    if not found or scene.cluster.read(ReadFile(scene.host, _RESOLV_CONF)):
        return None
    fix = (
        "NetworkManager writes it, for the interface with the default route. Take NM_CONTROLLED=no and PEERDNS=no out "
        "of /etc/sysconfig/network-scripts/ifcfg-*, then restart NetworkManager, which can drop SSH. "
        "Do not copy or link /etc/resolv.conf: it leads back to dnsmasq, in a loop."
    )
    return scene.fault("unit-resolv-conf", f"{_RESOLV_CONF} does not exist", fix, _log(found))


def _cgroup_driver(scene: UnitEvidence) -> Fault | None:
    found = scene.logged(r"kubelet cgroup driver: \W*(\w+)\W* is different from docker cgroup driver: \W*(\w+)")
    if not found:
        return None
    fix = f"Start Docker with --exec-opt native.cgroupdriver={found[1]}. That restarts its containers."
    why = f"the kubelet's cgroup driver is {found[1]}, and Docker's is {found[2]}"
    return scene.fault("unit-cgroup-driver", why, fix, _log(found))


def _certificate(scene: UnitEvidence) -> Fault | None:
    found = scene.logged(r"client certificate is expired|x509: certificate has expired")
    if not found:
        return None
    is_openshift4 = scene.unit.name == "kubelet.service"
    fix = _SEE_OPERATORS if is_openshift4 else REDEPLOY
    if next_line := scene.start.find(r"cannot create certificate signing request: Unauthorized"):
        login = "/etc/kubernetes/kubeconfig" if is_openshift4 else "/etc/origin/node/bootstrap.kubeconfig"
        fix = f"Its bootstrap login is refused too: replace {login} with a valid one, and keep the old. {CHECK_CSRS}"
    elif (next_line := scene.start.find(r"csr for this node already exists")) or "bootstrap" in found.string:
        fix = CHECK_CSRS
    evidence = map(_log, filter(None, (found, next_line)))
    return scene.fault("certificate-expired", "a certificate that it needs has expired", fix, *evidence)


def _no_space(scene: UnitEvidence) -> Fault | None:
    found = scene.logged(r"(?i)no space left on device")
    if not found or not any(map(is_full, scene.cluster.read(ReadVitals(scene.host)).disks)):
        return None
    fix = f"Free some space, but remove nothing of etcd's or of a pod's volume. Then: {repair_command(scene.host)}"
    return scene.fault("disk-full", "there is no space left on a disk", fix, _log(found))


def _log(found: re.Match[str]) -> str:
    return f"The last start logged: {quoted(found.string)}"
