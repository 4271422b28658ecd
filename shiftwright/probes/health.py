"""A daemon's health endpoint, asked from its own host."""

import re
from dataclasses import dataclass

from shiftwright.model.finding import BadInput
from shiftwright.probes.files import checked_path
from shiftwright.probes.probe import Output, Probe, RunAs

_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}/(health|healthz|healthz/ready)")
_SILENT = {7: "refuses connections", 28: "does not answer", 52: "closes the connection"}  # curl's exit codes


@dataclass(frozen=True)
class Reply:
    healthy: bool
    said: str  # completes "URL ...", as in `answers ok`


@dataclass(frozen=True)
class AskHealth(Probe[Reply]):
    """Ask a health endpoint. Unreadable with no curl, or with no certificate that the daemon accepts."""

    url: str
    identity: tuple[str, str] | None = None  # the files of a client certificate and its key
    refusal_counts: bool = False  # whether a 401 or 403 is proof enough that the daemon works

    run_as = RunAs.ROOT_IF_POSSIBLE

    def __post_init__(self) -> None:
        if not _URL.fullmatch(self.url):
            raise BadInput(self.url, f"{self.url!r} is not the address of a health endpoint")
        for path in self.identity or ():
            checked_path(path)

    def argv(self) -> tuple[str, ...]:
        identity = ("--cert", self.identity[0], "--key", self.identity[1]) if self.identity else ()
        # --insecure, because the daemon is asked at a local address that its certificate need not name.
        quietly = ("-q", "--silent", "--show-error", "--globoff", "--insecure", "--noproxy", "*", "--max-time", "5")
        return ("curl", *quietly, "--write-out", r"\n%{http_code}", *identity, self.url)

    def parse(self, output: Output) -> Reply:
        if output.status in _SILENT:
            return Reply(False, _SILENT[output.status])
        if output.status != 0:
            why = "the host has no curl" if output.status == 127 else f"curl ended with status {output.status}"
            raise self.unreadable(why, output)
        body, _, status = output.text.rpartition("\n")
        if self.refusal_counts and status in ("401", "403"):
            return Reply(True, "answers, and asks for a login")
        if status in ("400", "401", "403", "404"):
            raise self.unreadable(f"it answers HTTP {status}", output)
        if status == "200" and re.fullmatch(r'ok|\{\s*"health":\s*"?true"?[^}]*\}', body.strip()):
            return Reply(True, "answers ok")
        failing = [line for line in body.splitlines() if line.startswith("[-]")] or body.splitlines()[:1]
        return Reply(False, f"answers HTTP {status} {'; '.join(failing)[:200]}".rstrip())

    def __str__(self) -> str:
        return f"{self.url} on {self.host}"
