"""Certificates in TLS Secrets that have expired, or soon will. Those on hosts are among the hosts' findings."""

import base64
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

from cryptography import x509

from shiftwright.diagnosis.ids import CERTIFICATE_EXPIRED, CERTIFICATE_EXPIRING
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity
from shiftwright.model.needs import watch
from shiftwright.model.objects import annotations_of, dig, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import TlsCertificates
from shiftwright.text import quote

_NOTICE = timedelta(days=30)
_TOO_SHORT_FOR_PEOPLE = timedelta(days=7)  # nobody renews such a certificate by hand
# These renew a certificate well before the last tenth of its life.
_RENEWERS = ("auth.openshift.io/", "service.alpha.openshift.io/", "service.beta.openshift.io/", "cert-manager.io/")
# library-go's certrotation names a signer NAMESPACE_SECRET@TIME or NAME_@TIME. A copy may lack its annotations.
_ROTATED_SIGNER = re.compile(r"CN=[a-z0-9-]+_[a-z0-9-]*@\d+")


@dataclass(frozen=True)
class _Certificate:
    subject: str
    issuer: str
    life: timedelta
    ends: datetime


@rule(
    Layer.PODS,
    watch("secrets", selector=TlsCertificates().address.fields),
    namespaced=True,
    optional="certificates in Secrets",
)
def secret_certificates(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    """Find certificates near their end. They are warnings, since nothing shows whether a Secret is in use."""
    copies: dict[_Certificate, list[Obj]] = {}
    for secret in cluster.read(TlsCertificates(namespace)):
        if not _is_old_revision(secret) and (read := _read(str(dig(secret, "data", "tls.crt", default="")))):
            copies.setdefault(read, []).append(secret)
    for certificate in sorted(copies, key=lambda one: one.ends):
        notices = (_renewal_notice(certificate, secret) for secret in copies[certificate])
        notice = min((one for one in notices if one is not None), default=None)
        if certificate.ends - cluster.now < (_NOTICE if notice is None else notice):
            is_automatic = any(_has_renewer(certificate, secret) for secret in copies[certificate])
            yield _finding(cluster, certificate, copies[certificate], is_automatic=is_automatic)


def _renewal_notice(certificate: _Certificate, secret: Obj) -> timedelta | None:
    """How long before its end an automatic renewal is overdue. None when a person has to renew it."""
    is_short = certificate.life <= _TOO_SHORT_FOR_PEOPLE
    owners = _owners(secret)
    if "ClusterServiceVersion" in owners:
        return timedelta(hours=12)  # OLM renews it a day before its end
    if "ClusterVersion" in owners and is_short:
        return timedelta(minutes=-15)  # OLM's profiling job runs every 15 minutes, and renews it in its last 15
    return min(_NOTICE, certificate.life / 10) if is_short or _has_renewer(certificate, secret) else None


def _has_renewer(certificate: _Certificate, secret: Obj) -> bool:
    """Whether something shows which controller renews it. A short life alone does not."""
    is_olms = "ClusterServiceVersion" in _owners(secret)
    is_profiling = "ClusterVersion" in _owners(secret) and certificate.life <= _TOO_SHORT_FOR_PEOPLE
    is_rotated = any(map(_ROTATED_SIGNER.fullmatch, (certificate.subject, certificate.issuer)))
    return is_olms or is_profiling or is_rotated or any(key.startswith(_RENEWERS) for key in annotations_of(secret))


def _owners(secret: Obj) -> set[str]:
    return {owner.get("kind") for owner in dig(secret, "metadata", "ownerReferences", default=[])}


def _finding(cluster: Snapshot, certificate: _Certificate, secrets: list[Obj], *, is_automatic: bool) -> Finding:
    first, *others = map(qualified_name, secrets)
    ends = certificate.ends
    id, verb = (CERTIFICATE_EXPIRED, "expired") if ends <= cluster.now else (CERTIFICATE_EXPIRING, "expires")
    summary = f"The certificate in Secret {first} {verb} on {ends:%Y-%m-%d}"
    evidence = (f"{certificate.subject} ends {ends:%Y-%m-%d %H:%M} UTC", *(f"Also in {name}" for name in others[:8]))
    fix = f"Have it issued again by {certificate.issuer or 'its issuer'}, and put the new one in the Secret."
    if is_automatic:
        fix = (
            "A controller renews this certificate, and should have by now. Leave the Secret as it is, and see why "
            f"it has not: oc get events -n {quote(secrets[0]['metadata'].get('namespace'))}"
        )
    about, expired = Ref.of("Secret", secrets[0]), ends if ends <= cluster.now else None
    return Finding(id, Severity.WARNING, first, summary, evidence, fix, about=about, since=expired)


def _is_old_revision(secret: Obj) -> bool:
    """Whether it is one of the numbered copies that the control plane's operators keep for each rollout."""
    owners = dig(secret, "metadata", "ownerReferences", default=[])
    return any(str(owner.get("name")).startswith("revision-status-") for owner in owners)


@lru_cache(maxsize=4096)
def _read(encoded: str) -> _Certificate | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # OpenShift issues names longer than X.509's 64 characters
            leaf = x509.load_pem_x509_certificate(base64.b64decode(encoded))
            starts, ends = leaf.not_valid_before_utc, leaf.not_valid_after_utc
            return _Certificate(leaf.subject.rfc4514_string(), leaf.issuer.rfc4514_string(), ends - starts, ends)
    except (ValueError, x509.InvalidVersion):
        return None
