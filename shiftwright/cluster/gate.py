"""The one place that decides what may leave this process.

Every API request, host command and local action is put to `Gate.permit` before any byte is sent.
Under read-only, whatever is not listed here is refused. This prevents accidents; RBAC is the
security boundary.
"""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from shiftwright.model.finding import Finding, Problem, Severity, declare

READ_ONLY = declare("read-only", "Read-only mode refuses a change.")

_log = logging.getLogger(__name__)
_SELF_REVIEW = re.compile(
    r"/apis/(authorization\.k8s\.io/[^/]+/selfsubject(access|rules)reviews"
    r"|authentication\.k8s\.io/[^/]+/selfsubjectreviews)"
)
# These subresources act on a GET, through a connection upgrade or by passing the request on.
_ACTING = re.compile(
    r"/api/[^/]+/(proxy/.*|(namespaces/[^/]+/(pods|services)|nodes)/[^/]+/(exec|attach|portforward|proxy)(/.*)?)"
)
_NODE_LOGS_AND_HEALTH = re.compile(r"/api/v1/nodes/[^/]+/proxy/(logs/.*|healthz)")


@dataclass(frozen=True)
class ApiRequest:
    method: str
    path: str
    query: Mapping[str, str] = field(default_factory=dict)
    accept: str = "application/json, */*"

    @property
    def only_reads(self) -> bool:
        # Servers before Kubernetes 1.11 ignore dryRun and write, so it earns no exception.
        if "dryRun" in self.query or {".", ".."} & set(self.path.split("/")) or "//" in self.path:
            return False
        if self.method == "POST":
            return bool(_SELF_REVIEW.fullmatch(self.path))
        acts = _ACTING.fullmatch(self.path) and not _NODE_LOGS_AND_HEALTH.fullmatch(self.path)
        return self.method == "GET" and not acts

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


@dataclass(frozen=True)
class HostRequest:
    """A command on a host. `probe` is true only for an entry of the fixed catalogue; shell text is never judged."""

    host: str
    what: str
    probe: bool = False

    @property
    def only_reads(self) -> bool:
        return self.probe

    def __str__(self) -> str:
        return f"{self.what} on {self.host}"


@dataclass(frozen=True)
class LocalRequest:
    """A process or a file change on the bastion, other than shiftwright's own state."""

    purpose: Literal["credential-plugin", "proxy-command", "clipboard", "list-inventory", "version", "change"]
    what: str

    @property
    def only_reads(self) -> bool:
        return self.purpose != "change"

    def __str__(self) -> str:
        return self.what


class Refused(Problem):
    def __init__(self, what: str) -> None:
        fix = "To make changes, do without --read-only, SHIFTWRIGHT_READ_ONLY, and read_only in the settings file."
        super().__init__(Finding(READ_ONLY, Severity.ERROR, what, f"Read-only mode refuses {what}", fix=fix))


@dataclass(frozen=True)
class Gate:
    """Permits or refuses requests. The mode is fixed when the process starts."""

    read_only: bool = True

    def permit(self, request: ApiRequest | HostRequest | LocalRequest) -> None:
        is_refused = self.read_only and not request.only_reads
        _log.debug("%s %s", "refused" if is_refused else "permitted", _without_arguments(request))
        if is_refused:
            raise Refused(str(request))


def _without_arguments(request: ApiRequest | HostRequest | LocalRequest) -> str:
    """A request as text for the log. A command line can hold a password in a form that no pattern knows."""
    if isinstance(request, LocalRequest):
        return f"{request.purpose} on the bastion"
    if isinstance(request, HostRequest) and not request.probe:
        return f"a command on {request.host}"
    return str(request)
