"""The certificates in the cluster's folders on a host. Keys stay there, and the parsing is done here."""

import base64
import re
from dataclasses import dataclass
from datetime import datetime

from shiftwright.probes.probe import Output, Probe, RunAs

_FOLDERS = (
    *("/etc/etcd", "/etc/origin/master", "/etc/origin/node", "/etc/origin/node/certificates"),
    *("/etc/openshift/master", "/etc/openshift/node", "/var/lib/kubelet/pki"),
)
_READ = (
    'for d; do test -d "$d" || continue; test -r "$d" || exit 13; '
    'for f in "$d"/*.crt "$d"/*-current.pem "$d"/*.kubeconfig; do test -f "$f" || continue; echo; echo "file $f"; '
    'sed -n "/BEGIN CERTIFICATE/,/END CERTIFICATE/p;/client-certificate-data:/p" "$f" || exit 13; done; done'
)


@dataclass(frozen=True)
class Certificate:
    path: str
    subject: str
    starts: datetime
    ends: datetime


@dataclass(frozen=True)
class ReadCertificates(Probe[tuple[Certificate, ...]]):
    """One certificate for each file: its own, or from a bundle of authorities the one that lasts longest."""

    run_as = RunAs.ROOT_IF_POSSIBLE

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _READ, "read-certificates", *_FOLDERS)

    def parse(self, output: Output) -> tuple[Certificate, ...]:
        if output.status != 0:
            raise self.unreadable("some of the files may not be read", output, "Log in as root, or allow sudo.")
        files = (part.partition("\n") for part in f"\n{output.text}".split("\nfile ")[1:])
        return tuple(found for path, _, text in files if (found := _certificate(path, text)))

    def __str__(self) -> str:
        return f"the certificates on {self.host}"


def _certificate(path: str, text: str) -> Certificate | None:
    from cryptography import x509

    embedded = re.search(r"client-certificate-data: *(\S+)", text)
    try:
        chain = x509.load_pem_x509_certificates(base64.b64decode(embedded[1]) if embedded else text.encode())
        is_bundle = re.search(r"\bca\b", path.rpartition("/")[2])
        one = max(chain, key=lambda each: each.not_valid_after_utc) if is_bundle else chain[0]
        return Certificate(path, one.subject.rfc4514_string(), one.not_valid_before_utc, one.not_valid_after_utc)
    except (ValueError, x509.InvalidVersion):  # such as a kubeconfig that holds a token
        return None
