"""Why a scale-up playbook failed, in plain words. The numbers are of openshift-ansible's public issues."""

import re
from dataclasses import dataclass

from shiftwright.diagnosis.ids import PLAYBOOK_FAILED
from shiftwright.diagnosis.scaleup.transcript import Failure, Transcript
from shiftwright.inventory.secrets import without_secrets
from shiftwright.model.finding import Finding, Severity


@dataclass(frozen=True)
class Cause:
    pattern: str
    what: str
    fix: str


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
    Cause(
        r"Unable to (re)?start service \S+-(node|master\S*)",
        "an OpenShift unit does not start",
        "`shiftwright diagnose hosts` reads its journal and names the reason.",
    ),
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
        r"no vault secrets|vault password must be specified|Decryption failed",
        "the inventory has encrypted values, and Ansible has no password for them",
        "Name the password's file in ANSIBLE_VAULT_PASSWORD_FILE.",
    ),
    Cause(
        r"couldn't resolve module/action|builtin\.include'? .*has been removed|Supported versions: .* or newer",
        "this Ansible cannot run the playbooks of this release",
        "Undo this run, put the Ansible that they need first on the PATH, and plan again.",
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
    cause = next((c for text in texts for c in _CAUSES if re.search(c.pattern, " ".join(text.split()))), None)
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


def _ending(status: int | None) -> str:
    if status is None:
        return "was killed"
    return f"was ended by signal {status - _SIGNALLED}" if _SIGNALLED < status < 160 else f"ended with status {status}"


def _said(failure: Failure, secrets: tuple[str, ...], *, named: bool) -> list[str]:
    lines = [line.strip()[:400] for line in without_secrets(failure.message, secrets).splitlines() if line.strip()]
    return [f"Also on {failure.host}: {''.join(lines[:1])}"] if named else lines[:6]
