"""Certificates in TLS Secrets that have expired, or soon will. Those on hosts are among the hosts' findings."""

import base64
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache

from cryptography import x509

from shiftwright.diagnosis.address import Obj
from shiftwright.diagnosis.census import TlsCertificates
from shiftwright.diagnosis.finding import Finding, Severity
from shiftwright.diagnosis.objects import annotations_of, dig, qualified_name
from shiftwright.diagnosis.snapshot import Snapshot, Unread
from shiftwright.diagnosis.triage.leads import Lead

_NOTICE = timedelta(days=30)
# These renew a certificate well before the last tenth of its life.
_RENEWERS = ("auth.openshift.io/", "service.alpha.openshift.io/", "service.beta.openshift.io/", "cert-manager.io/")


def secret_leads(cluster: Snapshot, namespace: str | None) -> Iterator[Lead]:
    """Warnings, since nothing shows whether a Secret is in use. Few may read Secrets, so that is no finding."""
    secrets = cluster.attempt(cluster.read, TlsCertificates(namespace))
    ending: dict[tuple[str, datetime], list[str]] = {}
    for secret in [] if isinstance(secrets, Unread) else secrets:
        if _is_old_revision(secret) or not (read := _read(str(dig(secret, "data", "tls.crt", default="")))):
            continue
        subject, starts, ends = read
        is_renewed = any(key.startswith(_RENEWERS) for key in annotations_of(secret))
        if ends - cluster.now < (min(_NOTICE, (ends - starts) / 10) if is_renewed else _NOTICE):
            ending.setdefault((subject, ends), []).append(qualified_name(secret))
    for (subject, ends), (first, *copies) in sorted(ending.items(), key=lambda entry: entry[0][1]):
        id, verb = ("certificate-expired", "expired") if ends <= cluster.now else ("certificate-expiring", "expires")
        summary = f"The certificate in Secret {first} {verb} on {ends:%Y-%m-%d}"
        evidence = (f"{subject} ends {ends:%Y-%m-%d %H:%M} UTC", *(f"Also in {name}" for name in copies[:8]))
        fix = "Renew it where it is issued, or delete the Secret if nothing uses it."
        yield Lead(Finding(id, Severity.WARNING, first, summary, evidence, fix))


def _is_old_revision(secret: Obj) -> bool:
    """The control plane's operators keep a numbered copy for each rollout."""
    owners = dig(secret, "metadata", "ownerReferences", default=[])
    return any(str(owner.get("name")).startswith("revision-status-") for owner in owners)


@lru_cache(maxsize=4096)
def _read(encoded: str) -> tuple[str, datetime, datetime] | None:
    try:
        leaf = x509.load_pem_x509_certificate(base64.b64decode(encoded))
        return leaf.subject.rfc4514_string(), leaf.not_valid_before_utc, leaf.not_valid_after_utc
    except (ValueError, x509.InvalidVersion):
        return None
