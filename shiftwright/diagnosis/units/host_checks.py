"""What brings down any unit of a host: a full disk, a wrong clock, an expired certificate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.ids import CERTIFICATE_EXPIRED, CERTIFICATE_EXPIRING
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.certificates import Certificate, ReadCertificates
from shiftwright.probes.vitals import Disk, ReadVitals
from shiftwright.text import some, span

CLOCK_SKEW = declare(
    "clock-skew",
    "A host's or the API server's clock differs from the bastion's by 30 seconds. For a host, 5 minutes is an error.",
)
DISK_FULL = declare("disk-full", "Under 1% of the blocks or inodes of a host's disk is free.")
DISK_NEARLY_FULL = declare("disk-nearly-full", "Under 10% of the blocks or inodes of a host's disk is free.")

_SKEW_WARNING, _SKEW_ERROR = 30, 300  # seconds; a busy host can take several to answer
_NOTICE = timedelta(days=30)
# Left by the installer, or used only to join: no running daemon presents these.
_UNUSED = ("registry", "router", "bootstrap.kubeconfig")
_API_FOLDERS = ("/etc/etcd/", "/etc/origin/master/", "/etc/openshift/master/")  # the others are the node's
CHECK_CSRS = (
    "Look for its pending CSRs: oc get csr. Approve only those that name this node and that you know it sent, "
    "the client's first: an approved CSR lets its sender act as the node."
)
REDEPLOY = (
    "If the clocks are right, take a backup, then renew with openshift-ansible's redeploy-certificates.yml. "
    "It restarts etcd, the masters and the nodes' services."
)


def is_full(disk: Disk) -> bool:
    return _left(disk) < 0.01


def disks(cluster: Snapshot, host: str) -> Iterator[Finding]:
    for disk in cluster.read(ReadVitals(host)).disks:
        # Below a tenth, the kubelet starts to evict pods.
        if _left(disk) < 0.1:
            id, severity, state = DISK_NEARLY_FULL, Severity.WARNING, "nearly full"
            breaks = [links.host_disk(host)]
            if is_full(disk):
                id, severity, state = DISK_FULL, Severity.ERROR, "full"
                breaks.append(links.host_dependency(host))
            summary = f"The disk of {disk.folders[0]} on {host} is {state}"
            free = f"Free: {disk.free // 2**20} of {disk.size // 2**20} MiB, {disk.free_inodes} of {disk.inodes} inodes"
            fix = f"See what fills it: du -xh --max-depth=3 {disk.folders[0]} | sort -h | tail"
            evidence = (free, f"It holds {some(disk.folders)}")
            yield Finding(id, severity, host, summary, evidence, fix, about=Ref("Host", host), breaks=tuple(breaks))


def clock(cluster: Snapshot, host: str) -> Iterator[Finding]:
    vitals = cluster.read(ReadVitals(host))
    if finding := clock_skew(host, vitals.ahead):
        evidence = (f"It says {vitals.clock:%Y-%m-%d %H:%M:%S} UTC. Certificates, tokens and leases depend on it.",)
        severity = Severity.ERROR if abs(vitals.ahead) >= _SKEW_ERROR else Severity.WARNING
        yield replace(finding, severity=severity, evidence=evidence, about=Ref("Host", host))


def clock_skew(whose: str, seconds_ahead: float) -> Finding | None:
    if (skew := abs(seconds_ahead)) < _SKEW_WARNING:
        return None
    way = "ahead of" if seconds_ahead > 0 else "behind"
    summary = f"The clock of {whose} is {span(round(skew, -1))} {way} this machine's"
    fix = "See which of the two is wrong, and why: chronyc tracking, or ntpstat"
    return Finding(CLOCK_SKEW, Severity.WARNING, whose, summary, fix=fix)


def certificates(cluster: Snapshot, host: str) -> Iterator[Finding]:
    found = sorted(cluster.read(ReadCertificates(host)), key=lambda certificate: certificate.ends)
    if expired := [one for one in found if one.ends <= cluster.now]:
        used = [one for one in expired if not any(word in one.path.rpartition("/")[2] for word in _UNUSED)]
        first = (used or expired)[0]
        summary = f"The certificate {first.path} on {host} expired on {first.ends:%Y-%m-%d}"
        users = (links.API_SERVER if one.path.startswith(_API_FOLDERS) else links.host_dependency(host) for one in used)
        yield Finding(
            CERTIFICATE_EXPIRED,
            Severity.ERROR if used else Severity.WARNING,
            host,
            summary,
            _listed(expired),
            _renewal(first),
            about=Ref("Host", host),
            since=first.ends,
            breaks=(links.host_certificate(host), *dict.fromkeys(users)) if used else (),
        )
    if soon := [one for one in found if cluster.now < one.ends <= cluster.now + _notice(one)]:
        summary = f"The certificate {soon[0].path} on {host} expires on {soon[0].ends:%Y-%m-%d}"
        yield Finding(
            CERTIFICATE_EXPIRING,
            Severity.WARNING,
            host,
            summary,
            _listed(soon),
            _renewal(soon[0]),
            about=Ref("Host", host),
        )


def _renewal(certificate: Certificate) -> str:
    if certificate.path.endswith("-current.pem") or certificate.path.startswith("/var/lib/kubelet/"):
        return f"The kubelet asks for a new one by itself. {CHECK_CSRS}"
    if certificate.path.endswith("/bootstrap.kubeconfig"):
        return "The node uses this file only to join. Nothing is needed while its own certificate is valid."
    if any(word in certificate.path.rpartition("/")[2] for word in _UNUSED):
        return "This is the installer's copy. Look at the one in use first, in the router's or the registry's Secret."
    return REDEPLOY


def _listed(found: Sequence[Certificate]) -> tuple[str, ...]:
    return tuple(f"{one.path} ({one.subject}) is valid until {one.ends:%Y-%m-%d %H:%M} UTC" for one in found[:12])


def _left(disk: Disk) -> float:
    """The share of blocks or of inodes that is free. Some file systems count neither."""
    return min(free / size if size else 1 for free, size in ((disk.free, disk.size), (disk.free_inodes, disk.inodes)))


def _notice(certificate: Certificate) -> timedelta:
    """How long before the expiry to warn. A kubelet renews its own by nine tenths of its life."""
    return (certificate.ends - certificate.starts) / 10 if certificate.path.endswith("-current.pem") else _NOTICE
