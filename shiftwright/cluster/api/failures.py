"""The ways in which a request to the API server fails, each with its own next step."""

from collections.abc import Iterable
from typing import ClassVar

from shiftwright.model.finding import Finding, FindingId, Problem, Severity, declare
from shiftwright.model.ids import API_UNREACHABLE, BAD_CERTIFICATE, FORBIDDEN, LOGIN_EXPIRED, NOT_FOUND

REQUEST_FAILED = declare(
    "request-failed", "The API server answers, but an APIService or a conversion webhook behind it does not."
)
CONFLICT = declare(
    "conflict", "The API server refused a write: the object has changed since it was read, or exists already."
)
GONE = declare("gone", "The API server no longer has the resourceVersion that a list or a watch was to go on from.")
THROTTLED = declare(
    "throttled",
    "The API server answered 429: too many requests, or an eviction that a PodDisruptionBudget refuses for now.",
)
REJECTED = declare(
    "rejected", "The API server refused a request: by validation, by admission, or because a webhook is down."
)


class ApiFailure(Problem):
    """A failed request. `status` is the HTTP status, or None when no answer came."""

    id: ClassVar[FindingId]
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
    answer = ""  # the body of a 5xx


class RequestFailed(Unreachable):
    """The API server answers, but could not serve this request. A write may have been applied all the same."""

    id = REQUEST_FAILED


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

    id = CONFLICT


class ResourceExpired(ApiFailure):
    """The server no longer has the version that a watch or a paged list goes on from."""

    id = GONE


class Throttled(ApiFailure):
    """Too many requests, or an eviction that a PodDisruptionBudget forbids for now."""

    id = THROTTLED


class Rejected(ApiFailure):
    id = REJECTED


class NamespaceTerminating(Rejected):
    """Nothing can be created in a namespace that is being deleted, not even an eviction."""
