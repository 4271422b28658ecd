"""What has to hold at the moment of a write, and whether the operator has seen what does not."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from shiftwright.cluster.answers import NeedsAnswer, Question
from shiftwright.diagnosis.drain.capacity import POD_LOST
from shiftwright.diagnosis.ids import DISRUPTION_BUDGET, LAST_API_SERVER
from shiftwright.diagnosis.quorum import QUORUM
from shiftwright.engine.change import Change
from shiftwright.engine.ids import DATA_AT_RISK
from shiftwright.engine.journal.run_state import RunState
from shiftwright.engine.value import Json
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.redaction import redact_finding
from shiftwright.model.snapshot import Snapshot, findings_of

# A run's own drain or restart of another node can cause these, and they pass once that node's pods are Ready again.
TRANSIENT = frozenset({DISRUPTION_BUDGET, QUORUM, LAST_API_SERVER})


class BlockedByGuard(NeedsAnswer):
    """The run pauses on findings that its plan did not show."""

    def __init__(self, question: Question, findings: Sequence[Finding]) -> None:
        super().__init__(question)
        self.findings = tuple(findings)


def guard_findings(change: Change, state: Json, cluster: Snapshot) -> list[Finding]:
    """What a change's guards find. A guard that cannot be checked blocks, waivably."""
    found = findings_of(change.guards, state, cluster) if change.is_guarded else []
    return [_blocking(change, finding) for finding in found]


def new_blockers(
    change: Change, now: Json, reviewed: Mapping[str, str], run: RunState, cluster: Snapshot
) -> list[Finding]:
    """The errors that no waiver of the run covers. `reviewed` holds the addresses that its plan showed, by UID."""
    found = [*guard_findings(change, now, cluster), *findings_of(change.unplanned, now, reviewed, cluster)]
    found = [redact_finding(_blocking(change, finding)) for finding in found]
    # A plan only warns of a pod that goes with its Machine. That covers no pod that came later.
    errors = (
        replace(finding, severity=Severity.ERROR, waivable=True)
        if finding.id == POD_LOST and not _is_among(finding, run.approved.findings)
        else finding
        for finding in found
    )
    return [finding for finding in errors if finding.severity is Severity.ERROR and not is_waived(finding, run)]


def is_waived(finding: Finding, run: RunState) -> bool:
    """Whether the operator was shown this very finding, and waived it. The same id on its own is not enough."""
    with_plan = (shown for shown in run.approved.findings if shown.id in run.approved.accepted)
    return _is_among(finding, (*with_plan, *run.waived))


def question_on(step: int, title: str, blockers: Iterable[Finding]) -> Question:
    risks = "\n".join(f"[{finding.id}] {finding.summary}" for finding in blockers)
    return asking(step, f"'{title}' is blocked by what the plan did not show.\n{risks}\nTake the risk?", "waive")


def asking(step: int, prompt: str, yes: str) -> Question:
    """A question whose answer, when it comes back later, counts only for this very text."""
    return Question(f"step-{step + 1}-{digest(prompt)}", prompt, ("no", yes))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _is_among(finding: Finding, shown: Iterable[Finding]) -> bool:
    """Whether this finding is one of those shown. A plan may have put words before the summary, such as `Waived:`."""
    return any(
        (one.id, one.subject) == (finding.id, finding.subject) and one.summary.endswith(finding.summary)
        for one in shown
    )


def _blocking(change: Change, finding: Finding) -> Finding:
    if finding.severity is not Severity.UNKNOWN:
        return finding
    summary = f"Harm to {change.subject} cannot be ruled out. {finding.summary}"
    return replace(finding, id=DATA_AT_RISK, severity=Severity.ERROR, summary=summary, waivable=True)
