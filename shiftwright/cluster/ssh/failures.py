"""Why a host could not be asked. None of these says anything about its health, so all are `unknown`."""

from collections.abc import Iterable

from shiftwright.cluster.answers import NeedsAnswer, Question
from shiftwright.model.finding import Finding, Problem, Severity


class HostFailure(Problem):
    def __init__(self, id: str, host: str, summary: str, fix: str | None, evidence: Iterable[str] = ()) -> None:
        super().__init__(Finding(id, Severity.UNKNOWN, host, summary, tuple(evidence), fix))


class Unreachable(HostFailure):
    def __init__(self, host: str, summary: str, fix: str | None = None, evidence: Iterable[str] = ()) -> None:
        fix = fix or "Check that the host is up, and that this machine can reach its SSH port."
        super().__init__("host-unreachable", host, summary, fix, evidence)


class BadSettings(HostFailure):
    def __init__(self, subject: str, summary: str, fix: str) -> None:
        super().__init__("ssh-settings", subject, summary, fix)


class Unanswered(NeedsAnswer):
    """A question that a front end can still put, with a finding that says more than the question does."""

    def __init__(self, question: Question, finding: Finding) -> None:
        Problem.__init__(self, finding)
        self.question = question


def last_lines(text: bytes) -> list[str]:
    return [line.strip()[:300] for line in text.decode("utf-8", "replace").splitlines() if line.strip()][-5:]
