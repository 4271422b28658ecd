"""Why a scale-up playbook failed, in plain words. The numbers are of openshift-ansible's public issues."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from shiftwright.diagnosis.hosts import Host
from shiftwright.diagnosis.ids import PLAYBOOK_FAILED
from shiftwright.diagnosis.scaleup.transcript import Failure, Transcript
from shiftwright.diagnosis.units.survey import survey
from shiftwright.inventory.secrets import without_secrets
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.snapshot import Snapshot


@dataclass(frozen=True)
class Cause:
    pattern: str
    what: str
    fix: str


_NO_START = Cause(
    r"Unable to (re)?start service \S+-(node|master\S*)|(?i:node failed to start|node start failed)",
    "an OpenShift unit does not start",
    "`shiftwright diagnose hosts` reads its journal and names the reason.",
)
_CAUSES = (
    Cause(
        r"received a different value for openshift\.master\.ha",
        "the cluster was installed with one master, and that stored fact cannot change",
        "Undo this run, and leave the fact as it is. The plan of add-master lists the routes that remain.",
    ),
    Cause(  # 3026, 5085, 11741
        r"doesn't exist on CA host|ca\.serial\.txt|lower value for openshift\.master\.master_count",
        "the first host of [masters] or [etcd] is not the one that holds the certificate authority",
        "Put the original host first again. Only if it is lost, restore ca.serial.txt and /etc/etcd/ca there.",
    ),
    Cause(  # 5886
        r"no attribute '?oo_first_master",
        "the inventory has no [masters], and a node's certificates are made on a master",
        "Use the whole inventory that the cluster was installed with.",
    ),
    Cause(  # 10682
        r"openshift_is_atomic'? is undefined|new_etcd host is member of new_masters",
        "the new etcd member is still listed in [new_masters] or [new_nodes]",
        "Finish its master or node scale-up, and move it to [masters] and [nodes], before adding it to etcd.",
    ),
    Cause(  # 11387
        r"Could not find csr for nodes",
        "the node never asked to join under the expected name: it cannot reach the API, or has another host name",
        "Look at `oc get csr`. With no request, open the path from the host to the API; "
        "with one under another name, correct the host name.",
    ),
    Cause(  # 8410, 7567
        r"is obsoleted by \S+-node|available at a version\s+that is higher than requested",
        "the host's repositories offer a newer release than the cluster runs",
        "Enable only the repository of the cluster's release on the host, and pin openshift_pkg_version.",
    ),
    Cause(
        r"No package matching .(origin|atomic-openshift)",
        "the host's repositories do not offer this release's packages",
        "Enable the repository of the cluster's release on the host.",
    ),
    Cause(  # 5349
        r"/etc/origin/node/resolv\.conf|NetworkManager must be installed",
        "NetworkManager does not manage the host's default interface, so the node's resolv.conf was never written",
        "Give that interface to NetworkManager and restart it, which can drop SSH. Do not copy /etc/resolv.conf.",
    ),
    Cause(
        r"kubelet cgroup driver: \S+ is different from docker",
        "Docker and the node use different cgroup drivers",
        "Give Docker the kubelet's driver, with --exec-opt native.cgroupdriver=DRIVER. That restarts its containers.",
    ),
    Cause(  # 5076
        r"(Could not find the requested service|Unable to restart service) \S+-master-(api|controllers)"
        r"(:? host|.*not (be )?found|.*not loaded)",
        "the playbooks restart a unit that this master does not have, as those of a newer release do",
        "Use the playbooks of the cluster's own release, and set openshift_release to it.",
    ),
    _NO_START,
    Cause(
        r"Host key verification failed|REMOTE HOST IDENTIFICATION",
        "ssh does not know or trust the host's key",
        "Log in to it once with ssh, and compare the key's fingerprint.",
    ),
    Cause(
        r"(Missing|Incorrect) sudo password|sudo: a password is required",
        "sudo wants a password, and the playbook has no terminal to ask at",
        "Set ansible_become_password, in a vault.",
    ),
    Cause(
        r"must have a tty to run sudo",
        "sudo has requiretty there, and Ansible's pipelining gives it no terminal",
        "Set ansible_ssh_pipelining=false for that host, or take requiretty out of its sudoers.",
    ),
    Cause(
        r"no vault secrets|vault password must be specified|Decryption failed",
        "the inventory has encrypted values, and Ansible has no password for them",
        "Name the password's file in ANSIBLE_VAULT_PASSWORD_FILE.",
    ),
    Cause(
        r"couldn't resolve module/action|builtin\.include'? .*has been removed|Supported versions: .* or newer"
        r"|maximum recursion depth exceeded|is not a valid attribute for a|conflicting action statements",
        "this Ansible cannot run the playbooks of this release",
        "Undo this run, put the Ansible that they need first on the PATH, and plan again.",
    ),
    Cause(
        r"this is probably a bug: No module named",
        "Ansible's own Python lacks a module that the playbooks' plug-ins import",
        "Install that module beside Ansible. The playbooks' requirements.txt and spec file name what they need.",
    ),
    Cause(
        r"'ansible_distribution\w*' is undefined",
        "Ansible could not tell the host's operating system, as with a Python that is too new for it",
        "OpenShift 3 needs RHEL or CentOS 7 with its Python 2. Check the host, and ansible_python_interpreter.",
    ),
    Cause(
        r"python3?-apt|apt-get",
        "the host installs with apt, and the playbooks know only the packages of RHEL and CentOS",
        "Undo this run, and add a host with RHEL or CentOS 7.",
    ),
    Cause(
        r"waiting for privilege escalation prompt",
        "the login or sudo took longer than Ansible waits",
        "Look for a slow host or slow DNS, or raise ANSIBLE_TIMEOUT.",
    ),
    Cause(r"UNREACHABLE!", "Ansible cannot log in to the host", "Make sure that ssh reaches it without a prompt."),
)
_SIGNALLED = 128


def explain(transcript: Transcript, status: int | None, playbook: str, log: str, secrets: tuple[str, ...]) -> Finding:
    failures = transcript.failures
    # The rest of a result can quote anything, so the module's message is asked first.
    texts = [failures[0].message, failures[0].printed] if failures else transcript.errors[:1]
    cause = _cause_in(texts)
    if cause is _NO_START and failures:
        # Up to 3.9 a failed start is ignored, its journal is printed, and a bare `fail` ends the run.
        cause = _cause_in(failures[0].lead_up) or cause
    if failures:
        subject, summary = failures[0].host, f"The task '{failures[0].task}' failed on {failures[0].host}"
        said = [line for one in failures[:4] for line in _said(one, secrets, named=one is not failures[0])]
    else:
        where = f" at the task '{transcript.task}'" if transcript.task else ""
        subject, summary = playbook, f"The playbook {_ending(status)}{where}"
        said = [without_secrets(error, secrets)[:400] for error in transcript.errors[:3]]
    if reason := cause.what if cause else "".join(said[:1])[:160]:
        summary += f": {reason}"
    fix = f"{cause.fix if cause else 'Remove the cause.'} Resuming runs the playbook again from its start."
    evidence = (*said, f"The whole log: {log}")
    return Finding(PLAYBOOK_FAILED, Severity.ERROR, subject, without_secrets(summary, secrets), evidence, fix)


def _cause_in(texts: Sequence[str]) -> Cause | None:
    return next((c for text in texts for c in _CAUSES if re.search(c.pattern, " ".join(text.split()))), None)


def with_host_causes(cluster: Snapshot, failure: Finding, hosts: Sequence[str]) -> Finding:
    """The failure, with what keeps a unit from starting on the hosts where it failed."""
    faults = survey(cluster, [Host(name) for name in hosts]).faults
    causes = [fault.finding for fault in faults if fault.unit.result != "success" or fault.unit.awaits_restart]
    if not causes:
        return failure
    summary = f"{failure.summary}. {causes[0].summary}"
    evidence = (*(one.summary for one in causes[1:]), *causes[0].evidence, *failure.evidence)
    return replace(
        failure, summary=summary, evidence=evidence, fix="\n".join(filter(None, (failure.fix, causes[0].fix)))
    )


def _ending(status: int | None) -> str:
    if status is None:
        return "was killed"
    return f"was ended by signal {status - _SIGNALLED}" if _SIGNALLED < status < 160 else f"ended with status {status}"


def _said(failure: Failure, secrets: tuple[str, ...], *, named: bool) -> list[str]:
    lines = [line.strip()[:400] for line in without_secrets(failure.message, secrets).splitlines() if line.strip()]
    return [f"Also on {failure.host}: {''.join(lines[:1])}"] if named else [*dict.fromkeys(lines)][:6]
