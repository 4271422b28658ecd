"""Joining the findings on Machines and CSRs that differ only in a name."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace

from shiftwright.diagnosis.machines.index import MachineIndex, names_of
from shiftwright.diagnosis.machines.sets import node_name
from shiftwright.model.finding import Finding
from shiftwright.model.snapshot import Unread
from shiftwright.text import count, some

_WORD = re.compile(r"\w(?:[\w.-]*\w)?")
_REQUEST_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")  # which a cloud puts into each error


def joined(index: MachineIndex, findings: list[Finding]) -> Iterator[Finding]:
    """One finding for each fault, which names the others that have it. One that has a cause stays by itself."""
    if not findings[1:]:
        yield from findings
        return
    machines, requests = (index.cluster.attempt(getattr, index, part) for part in ("machines", "requests"))
    nodes = {} if isinstance(requests, Unread) else {request.name: request.node for request in requests}
    names = {*nodes, *nodes.values()}
    for machine in [] if isinstance(machines, Unread) else machines:
        names |= {*names_of(machine), node_name(machine)}
    alike: dict[Hashable, list[Finding]] = {}
    for one in dict.fromkeys(findings):
        fault = tuple(word for word in _WORD.findall(_REQUEST_ID.sub("", one.summary)) if word not in names)
        alike.setdefault((one.id, one.severity, one.caused_by, fault) if one.subject in names else one, []).append(one)
    for first, *others in alike.values():
        yield _with_others(first, others, nodes) if others else first


def _with_others(first: Finding, others: list[Finding], nodes: dict[str, str]) -> Finding:
    members = [first, *others]
    named = some(dict.fromkeys(nodes.get(one.subject) or one.subject for one in others), 4)
    noun = "other CSR" if first.subject in nodes else "other Machine"
    return replace(
        first,
        summary=f"{first.summary.rstrip('.')}. The same holds for {count(len(others), noun)}: {named}",
        evidence=(*first.evidence, "To see each by itself: shiftwright diagnose machines"),
        since=min(filter(None, (one.since for one in members)), default=None),
        breaks=tuple(dict.fromkeys(ref for one in members for ref in (*one.breaks, one.about) if ref)),
    )
