"""Errors that a ClusterOperator reports without being Degraded."""

import re

_ERROR = re.compile(r"Error|Fail|Invalid")


def reports_error(kind: str, status: str, reason: str) -> bool:
    """Whether a condition is `Progressing` because of an error, which the operator retries for ever.

    The reason is one word in CamelCase, or the reasons of several controllers joined by `::`.
    """
    return (kind, status) == ("Progressing", "True") and bool(_ERROR.search(reason))
