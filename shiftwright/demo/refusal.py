"""How the practice API says no."""

from typing import Any

CODES = {
    "BadRequest": 400,
    "Unauthorized": 401,
    "NotFound": 404,
    "MethodNotAllowed": 405,
    "AlreadyExists": 409,
    "Conflict": 409,
    "Expired": 410,
    "UnsupportedMediaType": 415,
    "Invalid": 422,
    "TooManyRequests": 429,
    "InternalError": 500,
    "NotImplemented": 501,
}


class Refusal(Exception):
    def __init__(self, reason: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.code = CODES[reason]
        self.status: dict[str, Any] = {
            "kind": "Status",
            "apiVersion": "v1",
            "metadata": {},
            "status": "Failure",
            "message": message,
            "reason": reason,
            "code": self.code,
        } | ({"details": details} if details else {})


def not_played(what: str) -> Refusal:
    """For what a real server would do and this one does not: a quiet wrong answer would teach the wrong thing."""
    return Refusal("NotImplemented", f"the practice cluster does not play {what}")


def no_such_path() -> Refusal:
    return Refusal("NotFound", "the server could not find the requested resource")
