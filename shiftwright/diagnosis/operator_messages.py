"""Taking a ClusterOperator's messages apart, into statements that are short enough to read."""

import re
from collections.abc import Iterable, Iterator

from shiftwright.model.address import Obj
from shiftwright.model.objects import condition
from shiftwright.model.redaction import redact_text

_LONGEST, _MOST_READ = 260, 2000
# library-go joins its controllers' conditions, and puts the type of each before every line of its message.
_CONTROLLER = re.compile(r"^[A-Z]\w*(?:Degraded|Available|Progressing|Failing): ?")
# The ingress operator lists conditions as `Type=False (Reason: message), ...`.
_NESTED = re.compile(r"(?:status conditions indicate [a-z ]+: |\), )\w+=(?:True|False|Unknown) \((?:\w+: )?")
_NOISE = re.compile(
    r"^[IWEF]\d{4} [\d:.]+ +\d+ [\w.-]+:\d+\] "
    r"|^(?:Failed to resync|Failed when progressing towards operator:|Unable to apply) \S+?:? (?:because:? )?"
    r"|: \[\{Member:.*"
    r"| since \d{4}-\d\d-\d\d [\d:.]+ \+0000 UTC"
    r"|: back-off \w+ restarting failed container=.*"
    r"| \(\)$"
)
_CHATTER = re.compile(r"^(?:installer: )?[IW]\d{4} |^\s|^[\W\d]*$")  # of a container's log, which some messages quote
_RANKS = (
    re.compile(
        r"^F\d{4} |x509|no such host|no space left|etcdserver: |webhook \"|not ready since|[Ff]orbidden|[Dd]enied"
        r"|[Ii]nvalid|Unauthorized|[Qq]uota|[Cc]redential|(?i:secrets?|configmaps?) \S+ not found|cannot be scheduled"
        r"|minimum worker|error (?:parsing|unmarshaling|converting)|LoadBalancer|load balancer"
    ),
    re.compile(r"is unhealthy|CrashLoopBackOff|crashloop|not found|does not exist|Missing operand|didn't show up"),
    re.compile(r"refused|timeout|timed out|deadline exceeded|no route to host|EOF|\b50[023]\b|[Ff]ail|[Ee]rror"),
    re.compile(r"^(?!Operator is initializing|[Ww]aiting|Working towards|Cluster not available)"),
)


def statements(operator: Obj, kinds: Iterable[str]) -> list[str]:
    """What those conditions say, without repeats. What is most likely to name a cause comes first."""
    entries = [condition(operator, kind) for kind in kinds]
    said = dict.fromkeys(one for entry in entries for one in _statements_in(str(entry.get("message") or "")))
    return sorted(said, key=_rank) or list(dict.fromkeys(str(one["reason"]) for one in entries if one.get("reason")))


def whole_text(operator: Obj, kinds: Iterable[str]) -> str:
    return "\n".join(str(condition(operator, kind).get("message") or "") for kind in kinds)


def shortened(statement: str) -> str:
    """One statement for a reader. Go's errors end with their cause, so a long one loses its middle."""
    text = " ".join(redact_text(_NOISE.sub("", statement)).split()).rstrip(".:")
    if len(text) <= _LONGEST:
        return text
    return f"{text[:100].rpartition(' ')[0] or text[:100]} … {text[100 - _LONGEST :].split(' ', 1)[-1]}"


def _statements_in(message: str) -> Iterator[str]:
    for line in message.splitlines():
        line = _CONTROLLER.sub("", line)
        if _CHATTER.search(line):
            continue
        if len(line) > 2 * _MOST_READ:
            line = f"{line[:_MOST_READ]} … {line[-_MOST_READ:]}"
        if nested := _NESTED.split(line)[1:]:
            yield from (*nested[:-1], nested[-1].removesuffix(".").removesuffix(")"))
        else:
            yield line


def _rank(statement: str) -> int:
    text = statement.partition(": [{Member:")[0]
    return next((rank for rank, pattern in enumerate(_RANKS) if pattern.search(text)), len(_RANKS))
