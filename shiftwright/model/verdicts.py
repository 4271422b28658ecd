"""The words for a finding's severity, a check's result and a step's undo, for the command line and the app alike."""

from collections import Counter
from collections.abc import Iterable

from shiftwright.model.finding import Finding, Severity
from shiftwright.text import count

SEVERITY_NOUNS = {Severity.ERROR: "error", Severity.UNKNOWN: "unknown", Severity.WARNING: "warning"}
FINDING_WORDS = {severity: noun.upper() for severity, noun in SEVERITY_NOUNS.items()} | {Severity.INFO: "note"}
CHECK_WORDS = {Severity.ERROR: "block", Severity.UNKNOWN: "unknown", Severity.WARNING: "warn", Severity.INFO: "ok"}
UNDO_WORDS = {
    "possible": "This step can be undone by shiftwright.",
    "impossible": "This step CANNOT BE UNDONE.",
    "passing": "This step has no undo, but changes no setting.",
    "needless": "",
}


def severity_counts(findings: Iterable[Finding]) -> list[str]:
    """Count findings by severity, as in `["1 error", "2 warnings"]`. Notes are not counted."""
    found = Counter(finding.severity for finding in findings)
    return [count(found[severity], noun) for severity, noun in SEVERITY_NOUNS.items() if found[severity]]
