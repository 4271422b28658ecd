"""Certificates in TLS Secrets that have expired or soon will, or do not suit what serves them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.ids import (
    CERTIFICATE_EXPIRED,
    CERTIFICATE_EXPIRING,
    CERTIFICATE_MISMATCH,
    CERTIFICATE_MISSING,
)
from shiftwright.diagnosis.operator_failures import failures
from shiftwright.diagnosis.traffic.tls import SERVING, Certificate, Served, certificate_in, served_in
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Impact, Ref, Severity
from shiftwright.model.needs import watch
from shiftwright.model.objects import annotations_of, dig, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import TlsCertificates
from shiftwright.text import quote, some

_NOTICE = timedelta(days=30)
_TOO_SHORT_FOR_PEOPLE = timedelta(days=7)  # nobody renews such a certificate by hand
# These renew a certificate well before the last tenth of its life.
_RENEWERS = ("auth.openshift.io/", "service.alpha.openshift.io/", "service.beta.openshift.io/", "cert-manager.io/")
# library-go's certrotation names a signer NAMESPACE_SECRET@TIME or NAME_@TIME. A copy may lack its annotations.
_ROTATED_SIGNER = re.compile(r"CN=[a-z0-9-]+_[a-z0-9-]*@\d+")


@rule(
    Layer.PODS,
    watch("secrets", selector=TlsCertificates().address.fields),
    *SERVING,
    needs.OPERATORS,
    needs.VERSIONS,
    namespaced=True,
    optional="certificates in Secrets",
)
def secret_certificates(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    """Find certificates near their end. Only one that is known to be served is an error."""
    secrets = {Ref.of("Secret", secret): secret for secret in cluster.read(TlsCertificates(namespace))}
    served: dict[Ref, list[Served]] = {}
    for use in served_in(cluster, namespace, secrets):
        served.setdefault(use.secret, []).append(use)
    copies: dict[Certificate, list[Obj]] = {}
    for ref, secret in sorted(secrets.items(), key=lambda pair: pair[0] not in served):
        if not _is_old_revision(secret) and (read := certificate_in(str(dig(secret, "data", "tls.crt", default="")))):
            copies.setdefault(read, []).append(secret)
            if read.ends > cluster.now:
                yield from _mismatch(read, [use for use in served.get(ref, ()) if read.lacks(use.hosts)])
    for uses in (uses for ref, uses in served.items() if ref not in secrets):
        yield from _missed_by_an_operator(cluster, uses, secrets) if uses[0].impact else [_missing(cluster, uses)]
    for certificate in sorted(copies, key=lambda one: one.ends):
        notices = (_renewal_notice(certificate, secret) for secret in copies[certificate])
        notice = min((one for one in notices if one is not None), default=None)
        if certificate.ends - cluster.now < (_NOTICE if notice is None else notice):
            is_automatic = any(_has_renewer(certificate, secret) for secret in copies[certificate])
            finding = _finding(cluster, certificate, copies[certificate], is_automatic=is_automatic)
            uses = [use for secret in copies[certificate] for use in served.get(Ref.of("Secret", secret), ())]
            if uses:
                finding = replace(finding, summary=f"{finding.summary}. It is served by {_users(uses)}")
            yield _in_use(finding, uses) if uses and finding.id == CERTIFICATE_EXPIRED else finding


def _users(uses: list[Served]) -> str:
    return some(dict.fromkeys(map(str, uses)), 3)


def _in_use(finding: Finding, uses: list[Served]) -> Finding:
    impact = min(use.impact or Impact.APPLICATION for use in uses)
    breaks = tuple(ref for use in uses for ref in use.breaks)
    return replace(finding, severity=Severity.ERROR, impact=impact, breaks=breaks)


def _mismatch(certificate: Certificate, uses: list[Served]) -> Iterator[Finding]:
    if uses:
        secret, hosts = uses[0].secret, some(dict.fromkeys(h for use in uses for h in certificate.lacks(use.hosts)), 3)
        summary = (
            f"The certificate in Secret {secret} is for {some(certificate.names, 3) or 'no name'}. "
            f"It is served by {_users(uses)} for {hosts}, for which it is not valid"
        )
        fix = f"Put a certificate that names {hosts} into the Secret, or name another Secret in {uses[0]}."
        yield _in_use(Finding(CERTIFICATE_MISMATCH, Severity.ERROR, str(secret), summary, (), fix, about=secret), uses)


def _missing(cluster: Snapshot, uses: list[Served]) -> Finding:
    """Other ingress controllers than OpenShift's serve a default certificate instead, which may be meant."""
    secret = uses[0].secret
    summary = f"Secret {secret}, from which {_users(uses)} takes its certificate, does not exist as a TLS Secret"
    evidence = ("Only Secrets of type kubernetes.io/tls are read. OpenShift's router takes no other type.",)
    fix = (
        "If cert-manager issues it, look at its Certificate. Otherwise correct the name, or: "
        f"oc create secret tls {quote(secret.name)} -n {quote(secret.namespace)} --cert=FILE --key=FILE"
    )
    finding = Finding(CERTIFICATE_MISSING, Severity.WARNING, str(secret), summary, evidence, fix, about=secret)
    return _in_use(finding, uses) if cluster.attempt(lambda: cluster.platform.is_openshift) is True else finding


def _missed_by_an_operator(cluster: Snapshot, uses: list[Served], secrets: Iterable[Ref]) -> Iterator[Finding]:
    """The platform takes Secrets of any type, so one that was not read is missing only if an operator says so."""
    secret = uses[0].secret
    if names := [one.name for one in failures(cluster) if f'"{secret.name}" not found' in one.text]:
        summary = f"Secret {secret}, from which {_users(uses)} takes its certificate, does not exist"
        there = some(sorted(one.name for one in secrets if one.namespace == secret.namespace))
        fix = f"Create it, or correct its name in {uses[0].by.kind} {uses[0].by}."
        finding = Finding(
            CERTIFICATE_MISSING, Severity.ERROR, str(secret), summary, (f"TLS Secrets there: {there}",), fix
        )
        yield replace(finding, about=secret, breaks=tuple(map(links.operator_cause, names)))


def _renewal_notice(certificate: Certificate, secret: Obj) -> timedelta | None:
    """How long before its end an automatic renewal is overdue. None when a person has to renew it."""
    is_short = certificate.life <= _TOO_SHORT_FOR_PEOPLE
    owners = _owners(secret)
    if "ClusterServiceVersion" in owners:
        return timedelta(hours=12)  # OLM renews it a day before its end
    if "ClusterVersion" in owners and is_short:
        return timedelta(minutes=-15)  # OLM's profiling job runs every 15 minutes, and renews it in its last 15
    return min(_NOTICE, certificate.life / 10) if is_short or _has_renewer(certificate, secret) else None


def _has_renewer(certificate: Certificate, secret: Obj) -> bool:
    """Whether something shows which controller renews it. A short life alone does not."""
    is_olms = "ClusterServiceVersion" in _owners(secret)
    is_profiling = "ClusterVersion" in _owners(secret) and certificate.life <= _TOO_SHORT_FOR_PEOPLE
    is_rotated = any(map(_ROTATED_SIGNER.fullmatch, (certificate.subject, certificate.issuer)))
    return is_olms or is_profiling or is_rotated or any(key.startswith(_RENEWERS) for key in annotations_of(secret))


def _owners(secret: Obj) -> set[str]:
    return {owner.get("kind") for owner in dig(secret, "metadata", "ownerReferences", default=[])}


def _finding(cluster: Snapshot, certificate: Certificate, secrets: list[Obj], *, is_automatic: bool) -> Finding:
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
