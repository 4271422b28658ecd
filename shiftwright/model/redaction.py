"""Taking secrets out of whatever is shown, printed or journalled."""

import json
import re
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

from shiftwright.model.finding import Finding, Ref
from shiftwright.model.secret_values import HIDDEN, SHORTEST, hide_values

_WORDS = (
    r"pass(?:word|wd|phrase)|token|secret|credentials?|authorization"
    r"|(?:api|access|account|license|private|secret)[_-]?key(?:[_-]?id)?"
)
_ENDINGS = r"_pass|_pwd?|(?-i:_KEY)"  # of a variable's name
_QUOTED = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_KEY = rf"[\w.-]{{0,80}}(?:{_WORDS})"
_SECRET_KEY = re.compile(rf"(?i)(?:{_WORDS}|[_-]pass|last-applied-configuration)$")
_FLAG = rf"--[\w-]{{0,80}}(?:{_WORDS})"
_SECRET_FLAG = re.compile(rf"(?i){_FLAG}")
# What stands in place of a value: the placeholder of a piece of advice, or the words of an error message
_PLACEHOLDER = r"""(?-i:TOKEN|PASSWORD)\b|\.\.\.|["']?<"""
_REASON = (
    r"(?:is|was|has|not|no|cannot|could|does|must|should|failed|unable|invalid|missing|it holds|the value) [a-z]"
    r"|(?:connection refused|permission denied|context deadline exceeded)\b"
    r"""|(?<=secret: )["']?[a-z0-9./-]+["']? (?:not found|is [a-z]|does not|already exists)"""
)
_LONGEST_CACHED = 500
_IN_TEXT = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END [A-Z ]*KEY-----|\Z)", rf"\1{HIDDEN}\2"),
        (r"(://[^/\s:@]*:)[^\s/]+@", rf"\1{HIDDEN}@"),
        (r"(?i)\b(bearer |basic )[\w~+/.=-]{16,}", rf"\1{HIDDEN}"),
        (r"sha256~[\w-]{20,}", HIDDEN),
        (r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*", HIDDEN),  # a JSON Web Token
        # KEY = value, as a line of its own or within one; --flag value
        (rf"(?im)^([ \t+-]{{0,80}}{_KEY}[ \t]+=[ \t]*)(?!{_PLACEHOLDER})[^\s=][^\r\n]*", rf"\1{HIDDEN}"),
        (
            rf"""(?i)((?:{_WORDS}|{_ENDINGS})[ \t]+=[ \t]*)(?!=|{_PLACEHOLDER})(?:{_QUOTED}|[^\s'"]+)""",
            rf"\1{HIDDEN}",
        ),
        (
            rf"""(?i)((?<![\w-]){_FLAG}[ \t]+)(?!-|{_PLACEHOLDER}|{_REASON}|(?:and|or|to|for|in|flag) )"""
            rf"""(?:{_QUOTED}|[^\s'"]+)""",
            rf"\1{HIDDEN}",
        ),
        # KEY=value
        (
            rf"""(?i)((?:{_WORDS}|{_ENDINGS})=)(?!(?-i:TOKEN|PASSWORD)\b|\.\.\.|<)(?:{_QUOTED}|[^\s'"]+)""",
            rf"\1{HIDDEN}",
        ),
        # JSON and Python
        (rf"""(?i)((?:{_WORDS})["']: ?)(?:{_QUOTED})""", rf'\1"{HIDDEN}"'),
        # YAML: inside braces; as a block or on the next line; plain
        (
            rf"""(?i)([{{,]\s{{0,80}}["']?{_KEY}["']?:[ \t]+)(?!"?<|{_REASON})(?:{_QUOTED}|[^\s{{\[,}}][^,}}\n]*)""",
            rf"\1{HIDDEN}",
        ),
        (
            rf"(?im)^( {{0,80}})({_KEY}:[ \t]*)(?:[|>][+-]?[ \t]*(?:\r?\n\1 +\S.*)+|\r?\n\1 +[^\s:#-][^\s:]*[ \t\r]*$)",
            rf"\1\2{HIDDEN}",
        ),
        (rf"(?im)^([ \t+-]{{0,80}}{_KEY}:[ \t]+)(?!{_REASON})[^\s{{|>#].*$", rf"\1{HIDDEN}"),
    )
]


def redact_text(text: str) -> str:
    """Hide secret inputs, private keys, tokens, passwords in URLs, and the values of settings named like secrets."""
    text = hide_values(text)
    return _without_patterns(text) if len(text) > _LONGEST_CACHED else _cached_without_patterns(text)


def _without_patterns(text: str) -> str:
    for pattern, replacement in _IN_TEXT:
        text = pattern.sub(replacement, text)
    return text


_cached_without_patterns = lru_cache(2**14)(_without_patterns)  # a monitor redacts the same findings again and again


def redact_finding(finding: Finding) -> Finding:
    summary, evidence = redact_text(finding.summary), tuple(map(redact_text, finding.evidence))
    subject, fix = hide_values(finding.subject), finding.fix and redact_text(finding.fix)
    finding = replace(finding, subject=subject, summary=summary, evidence=evidence, fix=fix)
    remedy = finding.remedy
    if remedy and redact_text(remedy.command) != remedy.command:  # with a value hidden, it would do something else
        remedy = None
    return replace(
        finding,
        remedy=remedy,
        about=finding.about and _without_values(finding.about),
        breaks=tuple(map(_without_values, finding.breaks)),
        caused_by=tuple(map(_without_values, finding.caused_by)),
        may_follow=tuple(map(_without_values, finding.may_follow)),
    )


def _without_values(ref: Ref) -> Ref:
    return replace(ref, name=hide_values(ref.name), namespace=ref.namespace and hide_values(ref.namespace))


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_KEY.search(name))


def redact(value: Any, *, is_secret: bool = False) -> Any:
    """A copy of JSON data without secrets. `is_secret` marks a part of a Secret, which does not show its kind."""
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, list | tuple):
        return [HIDDEN if _is_flag_value(*pair) else redact(pair[1]) for pair in pairwise([None, *value])]
    if not isinstance(value, dict):
        return HIDDEN if isinstance(value, int) and hide_values(str(value)) == HIDDEN else value
    is_secret = is_secret or value.get("kind") == "Secret"
    return {
        hide_values(key) if isinstance(key, str) else key: _redact_entry(str(key), item, is_secret)
        for key, item in value.items()
    }


def hides(value: Any, text: str, *, is_secret: bool = False) -> bool:
    """Whether `redact` takes this text out of the data. A short one, which may match by chance, at every place."""
    sought = json.dumps(text)[1:-1]
    before, after = (json.dumps(data).count(sought) for data in (value, redact(value, is_secret=is_secret)))
    return after < before and (len(text) >= SHORTEST or not after)


def _is_flag_value(flag: object, word: object) -> bool:
    """As in the `args` of a container: `--password`, then the password."""
    return isinstance(flag, str) and bool(_SECRET_FLAG.fullmatch(flag)) and isinstance(word, str) and word[:1] != "-"


def _redact_entry(key: str, value: Any, is_secret: bool) -> Any:
    if is_secret and key in ("data", "stringData") and isinstance(value, dict):
        return {hide_values(name): content and HIDDEN for name, content in value.items()}
    if key == "env" and isinstance(value, list):
        return [
            entry | {"value": HIDDEN} if isinstance(entry, dict) and entry.get("value") else entry for entry in value
        ]
    if value and isinstance(value, str) and is_secret_name(key):
        return HIDDEN
    return redact(value)


def without_route_key(route: dict[str, Any]) -> dict[str, Any]:
    """Take the private key out of a Route, and the annotation in which `oc apply` keeps a copy of it."""
    for part, name in (("spec", "tls"), ("metadata", "annotations")):
        if isinstance(fields := (route.get(part) or {}).get(name), dict):
            fields.pop("key" if name == "tls" else "kubectl.kubernetes.io/last-applied-configuration", None)
    return route
