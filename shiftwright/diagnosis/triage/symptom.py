"""The part of a triage that concerns one object and what it depends on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from shiftwright.diagnosis.causes import UNEXPLAINED
from shiftwright.diagnosis.chain import Link, chain_from
from shiftwright.diagnosis.links import ROUTER
from shiftwright.diagnosis.triage.linking import Linked
from shiftwright.diagnosis.triage.run import RULE_FAILED, Triage, triage
from shiftwright.model.finding import Finding, Ref, Severity
from shiftwright.model.snapshot import Snapshot


@dataclass(frozen=True)
class Symptom:
    chain: Link
    faulty: frozenset[Ref]  # the objects that an error or a warning is about
    triage: Triage


def from_symptom(cluster: Snapshot, ref: Ref) -> Symptom:
    """Every rule runs on the whole cluster, since the cause may be in another namespace."""
    chain = chain_from(cluster, ref)
    seen, links = triage(cluster), [link for _, link in chain.walk()]
    refs = {one for link in links for one in (link.ref, *link.also)} | ({ROUTER} if ref.kind == "Route" else set())
    findings = list(_concerning(seen.findings, refs, ref))
    if not findings and (unhealthy := [link for link in links if not link.is_healthy]):
        last = unhealthy[-1]
        summary = f"{last.ref.kind} {last.ref} {last.state}, and no rule names a cause"
        fix = "If it was changed a moment ago, look again in a few minutes."
        findings.append(Linked(UNEXPLAINED, Severity.UNKNOWN, str(last.ref), summary, fix=fix, about=last.ref))
    every = (one for top in findings for one in (top, *(below for _, below in top.beneath())))
    faulty = frozenset(one.about for one in every if one.about and one.severity in (Severity.ERROR, Severity.WARNING))
    findings += [one for one in seen.findings if one.id == RULE_FAILED]
    return Symptom(chain, faulty, replace(seen, findings=tuple(findings)))


def _concerning(findings: Iterable[Linked], refs: set[Ref], start: Ref) -> Iterator[Linked]:
    """The findings that name one of the objects, beneath their causes. Those on `start` keep their consequences."""
    for finding in findings:
        named = _named_by(finding)
        if start in named:
            yield finding
        elif (below := tuple(_concerning(finding.consequences, refs, start))) or not refs.isdisjoint(named):
            yield replace(finding, consequences=below)


def _named_by(finding: Finding) -> set[Ref]:
    refs = [*finding.breaks, *([finding.about] if finding.about else [])]
    return {*refs, *(replace(ref, part="") for ref in refs)}
