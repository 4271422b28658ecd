"""The ways in which a request to the API server fails, each with its own next step."""

from collections.abc import Iterable
from typing import ClassVar

from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import API_UNREACHABLE, BAD_CERTIFICATE, FORBIDDEN, LOGIN_EXPIRED, NOT_FOUND


class ApiFailure(Problem):
    """`status` is the HTTP status, or None when no answer came."""

    id: ClassVar[str] = "api-failure"
    severity: ClassVar[Severity] = Severity.ERROR

    def __init__(
        self,
        subject: str,
        summary: str,
        fix: str | None = None,
        evidence: Iterable[str] = (),
        *,
        status: int | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(Finding(self.id, self.severity, subject, summary, tuple(filter(None, evidence)), fix))
        self.status = status
        self.retry_after = retry_after


class Unreachable(ApiFailure):
    """No usable answer: no connection, a timeout, or 5xx. A write may have been applied all the same."""

    id, severity = API_UNREACHABLE, Severity.UNKNOWN


class RequestFailed(Unreachable):
    """The API server answers, but could not serve this request. A write may have been applied all the same."""

    id = "request-failed"


class Forbidden(ApiFailure):
    id, severity = FORBIDDEN, Severity.UNKNOWN


class LoginExpired(ApiFailure):
    """The server refuses the login, or no login could be had."""

    id, severity = LOGIN_EXPIRED, Severity.UNKNOWN


class BadCertificate(ApiFailure):
    id, severity = BAD_CERTIFICATE, Severity.UNKNOWN


class NotFound(ApiFailure):
    id = NOT_FOUND
    names_an_object = False  # True when it is the API server's own word on an object, not a 404 for a path


class Conflict(ApiFailure):
    """The object has changed since it was read, or already exists."""

    id = "conflict"


class Gone(ApiFailure):
    """The server no longer has the version that a watch or a paged list goes on from."""

    id = "gone"


class Throttled(ApiFailure):
    """Too many requests, or an eviction that a disruption budget forbids for now."""

    id = "throttled"


class Rejected(ApiFailure):
    id = "rejected"


class NamespaceTerminating(Rejected):
    """Nothing can be created in a namespace that is being deleted, not even an eviction."""
