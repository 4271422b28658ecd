"""Why a host could not be asked. None of these says anything about its health, so all are `unknown`."""

from collections.abc import Iterable

from shiftwright.cluster.answers import NeedsAnswer, Question
from shiftwright.model.finding import Finding, FindingId, Problem, Ref, Severity, declare

HOST_COMMAND_REFUSED = declare(
    "host-command-refused",
    "The SSH login worked, but the command did not start: a forced command, an expired account or `MaxSessions`.",
)
HOST_KEY_CHANGED = declare("host-key-changed", "A host's SSH key differs from the one in known_hosts, or is revoked.")
HOST_KEY_UNKNOWN = declare("host-key-unknown", "A host's SSH key is not in known_hosts.")
HOST_LOGIN_REFUSED = declare("host-login-refused", "A host accepted no key and no password.")
HOST_TIMEOUT = declare("host-timeout", "A command on a host took too long.")
HOST_UNREACHABLE = declare("host-unreachable", "There is no SSH connection to a host, or it was lost.")
SSH_KEY_LOCKED = declare("ssh-key-locked", "An SSH key needs its passphrase.")
SSH_SETTINGS = declare("ssh-settings", "ssh_config, or the inventory's login, cannot be used as written.")
SUDO_REFUSED = declare("sudo-refused", "The SSH user cannot become root.")


class HostFailure(Problem):
    def __init__(
        self, id: FindingId, subject: str, summary: str, fix: str | None, evidence: Iterable[str] = ()
    ) -> None:
        about = None if id in (SSH_KEY_LOCKED, SSH_SETTINGS) else Ref("Host", subject)  # those can be about a file
        super().__init__(Finding(id, Severity.UNKNOWN, subject, summary, tuple(evidence), fix, about=about))


class HostUnreachable(HostFailure):
    def __init__(self, host: str, summary: str, fix: str | None = None, evidence: Iterable[str] = ()) -> None:
        fix = fix or "Check that the host is up, and that this machine can reach its SSH port."
        super().__init__(HOST_UNREACHABLE, host, summary, fix, evidence)


class BadSettings(HostFailure):
    def __init__(self, subject: str, summary: str, fix: str) -> None:
        super().__init__(SSH_SETTINGS, subject, summary, fix)


class Unanswered(NeedsAnswer):
    """A question that a front end can still put, with a finding that says more than the question does."""

    def __init__(self, question: Question, finding: Finding) -> None:
        Problem.__init__(self, finding)
        self.question = question


def last_lines(text: bytes) -> list[str]:
    return [line.strip()[:300] for line in text.decode("utf-8", "replace").splitlines() if line.strip()][-5:]
