"""One reason why one node does not get a pod."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, FindingId, Ref, Remedy, Severity
from shiftwright.text import some


@dataclass(frozen=True)
class Obstacle:
    cause: FindingId
    node: str
    rule: str  # what the pod wants; the same words on every node that fails it
    found: str  # what this node has instead
    fix: str  # the object to change, and how
    notes: tuple[str, ...] = ()  # where the wanted value came from
    key: str = ""  # the label, taint or resource in question
    holder: Obj | None = field(default=None, compare=False, repr=False)  # the pod that is in the way
    edits_template: bool = False  # whether `fix` suggests a change to the pod template
    offer: tuple[str, Remedy] | None = None  # the arguments of `Finding.offering`

    def __str__(self) -> str:
        return f"{self.rule}: {self.found}" if self.found else self.rule


def grouped(
    obstacles: Iterable[Obstacle], subject: str, severity: Severity, most: int = 8, *, about: Ref | None = None
) -> list[Finding]:
    """One finding for each rule, with a line of evidence for each set of nodes that fail it alike."""
    by_rule: dict[tuple[FindingId, str], list[Obstacle]] = {}
    for obstacle in obstacles:
        by_rule.setdefault((obstacle.cause, obstacle.rule), []).append(obstacle)
    findings = []
    for (cause, rule), alike in by_rule.items():
        nodes: dict[str, list[str]] = {}
        for obstacle in alike:
            nodes.setdefault(obstacle.found, []).append(obstacle.node)
        lines = [f"{some(names)}: {found}" if found else f"on {some(names)}" for found, names in nodes.items()]
        if len(lines) > most:
            rest = [name for names in list(nodes.values())[most - 1 :] for name in names]
            lines[most - 1 :] = [f"and similarly on {some(rest)}"]
        notes = dict.fromkeys(note for obstacle in alike for note in obstacle.notes)
        finding = Finding(cause, severity, subject, rule, (*lines, *notes), alike[0].fix, about=about)
        findings.append(finding.offering(*alike[0].offer) if alike[0].offer else finding)
    return findings
