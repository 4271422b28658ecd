"""What the status line knows so far, and its wording."""

import re
from dataclasses import dataclass, field

from shiftwright.cluster.ssh.failures import HOST_UNREACHABLE
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.ids import API_UNREACHABLE, NO_KUBECONFIG
from shiftwright.model.redaction import redact_text
from shiftwright.text import count

NO_ANSWER = declare("no-answer", "Something that the status line counts did not answer within 1.5 seconds.")
_UNHEALTHY = {  # causes before their consequences
    "node": declare("nodes-troubled", "The status line counted a node that is not Ready, or is under pressure."),
    "operator": declare(
        "operators-troubled", "The status line counted a ClusterOperator that is degraded, unavailable or failing."
    ),
    "unit": declare("units-troubled", "The status line counted a unit that is down or missing."),
    "pod": declare("pods-troubled", "The status line counted a pod that is neither ready nor Succeeded."),
}
NOUNS = tuple(_UNHEALTHY)
_REASONS = {
    NO_ANSWER: "no answer in time",
    API_UNREACHABLE: "API unreachable",
    HOST_UNREACHABLE: "unreachable",
    NO_KUBECONFIG: "no cluster configured",
}
# tmux reads `#[...]` as a style and `#(...)` as a command, and screen has its `%` escapes.
_UNSAFE = re.compile(r"[^A-Za-z0-9@:/._-]")
_LONGEST_NAME = 24


@dataclass
class Status:
    """The counts so far. A read stays in `unread` until it has given its count, so no moment looks falsely healthy."""

    place: str = "shiftwright"
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)  # by noun: all, and the unhealthy
    unread: dict[tuple[str, str], Finding] = field(default_factory=dict)  # by noun, and host if any
    lock: tuple[str, str] | None = None  # the workflow that holds it, and its operator

    def expect(self, noun: str, host: str = "") -> None:
        what = f"the {noun}s of {host or 'the cluster'}"
        fix = "`shiftwright diagnose` waits longer, and names the cause."
        self.unread[noun, host] = Finding(NO_ANSWER, Severity.UNKNOWN, what, f"No answer in time on {what}", fix=fix)

    def note(self, noun: str, host: str, total: int, unhealthy: int, gap: Finding | None = None) -> None:
        before = self.counts.get(noun, (0, 0))
        self.counts[noun] = before[0] + total, before[1] + unhealthy
        if gap:
            self.unread[noun, host] = gap
        else:
            del self.unread[noun, host]

    def copy(self) -> "Status":
        """A copy for another thread. In this order, a count that arrives meanwhile is at worst also unread."""
        unread = dict(self.unread)
        return Status(self.place, dict(self.counts), unread, self.lock)

    @property
    def findings(self) -> list[Finding]:
        fix = "Find the cause with: shiftwright diagnose"
        unhealthy = [
            Finding(_UNHEALTHY[noun], Severity.ERROR, self.place, f"Unhealthy: {text}", fix=fix)
            for noun, text in self._unhealthy().items()
        ]
        return [*unhealthy, *dict.fromkeys(self.unread.values())]

    def __str__(self) -> str:
        parts = []
        if unhealthy := self._unhealthy():
            parts.append(f"UNHEALTHY {', '.join(unhealthy.values())}")
        if self.unread:
            parts.append(f"UNKNOWN {self._gaps()}")
        if not parts:
            counted = [noun for noun in NOUNS if noun in self.counts and (noun != "operator" or self.counts[noun][0])]
            parts.append(f"{', '.join(count(self.counts[noun][0], noun) for noun in counted)} healthy")
        if self.lock:
            parts.append("run {} by {}".format(*map(_name, self.lock)))
        return f"{_name(self.place)}: {' | '.join(parts)}"

    def _unhealthy(self) -> dict[str, str]:
        counts = {noun: self.counts.get(noun, (0, 0)) for noun in NOUNS}
        return {noun: f"{unhealthy}/{count(total, noun)}" for noun, (total, unhealthy) in counts.items() if unhealthy}

    def _gaps(self) -> str:
        hosts = sum(bool(host) for _, host in self.unread)
        gaps = [f"{noun}s" for noun in NOUNS if (noun, "") in self.unread]
        if hosts:
            gaps.append(count(hosts, "host"))
        cause = min(self.unread.values(), key=lambda finding: finding.id == NO_ANSWER).id
        reason = _REASONS.get(cause) or _name(cause).replace("-", " ")
        return f"{', '.join(gaps)} ({reason})" if self.counts else f"({reason})"


def _name(text: str) -> str:
    safe = _UNSAFE.sub("_", redact_text(text))
    return safe if len(safe) <= _LONGEST_NAME else f"{safe[: _LONGEST_NAME - 2]}.."
