"""Taking secrets out of whatever is shown, printed or journalled."""

import json
import re
from dataclasses import replace
from typing import Any

from shiftwright.diagnosis.finding import Finding

HIDDEN = "<redacted>"

_WORDS = (
    r"pass(?:word|wd|phrase)|token|secret|credentials?|authorization"
    r"|(?:api|access|account|license|private|secret)[_-]?key(?:[_-]?id)?"
)
_ENDINGS = r"_pass|_pwd?|(?-i:_KEY)"  # of a variable's name
_QUOTED = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_KEY = rf"[\w.-]{{0,80}}(?:{_WORDS})"
_SECRET_KEY = re.compile(rf"(?i)(?:{_WORDS}|[_-]pass|last-applied-configuration)$")
_IN_TEXT = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END [A-Z ]*KEY-----|\Z)", rf"\1{HIDDEN}\2"),
        (r"(://[^/\s:@]*:)[^\s/]+@", rf"\1{HIDDEN}@"),
        (r"(?i)\b(bearer |basic )[\w~+/.=-]{16,}", rf"\1{HIDDEN}"),
        (r"sha256~[\w-]{20,}", HIDDEN),
        # KEY=value, unless the value is the placeholder of a piece of advice
        (
            rf"""(?i)((?:{_WORDS}|{_ENDINGS})=)(?!(?-i:TOKEN|PASSWORD)\b|\.\.\.|<)(?:{_QUOTED}|[^\s'"]+)""",
            rf"\1{HIDDEN}",
        ),
        # JSON and Python
        (rf"""(?i)((?:{_WORDS})["']: ?)(?:{_QUOTED})""", rf'\1"{HIDDEN}"'),
        # YAML: inside braces; as a block or on the next line; plain
        (
            rf"""(?i)([{{,]\s{{0,80}}["']?{_KEY}["']?:[ \t]+)(?!"?<)(?:{_QUOTED}|[^\s{{\[,}}][^,}}\n]*)""",
            rf"\1{HIDDEN}",
        ),
        (
            rf"(?im)^( {{0,80}})({_KEY}:[ \t]*)(?:[|>][+-]?[ \t]*(?:\r?\n\1 +\S.*)+|\r?\n\1 +[^\s:#-][^\s:]*[ \t\r]*$)",
            rf"\1\2{HIDDEN}",
        ),
        (rf"(?im)^([ \t+-]{{0,80}}{_KEY}:[ \t]+)[^\s{{|>#].*$", rf"\1{HIDDEN}"),
    )
]


def redact_text(text: str) -> str:
    """Hide private keys, tokens, passwords in URLs, and the values of settings that are named like secrets."""
    for pattern, replacement in _IN_TEXT:
        text = pattern.sub(replacement, text)
    return text


def redact_finding(finding: Finding) -> Finding:
    summary, evidence = redact_text(finding.summary), tuple(map(redact_text, finding.evidence))
    return replace(finding, summary=summary, evidence=evidence, fix=finding.fix and redact_text(finding.fix))


def redact(value: Any, *, is_secret: bool = False) -> Any:
    """A copy of JSON data without secrets. `is_secret` marks a part of a Secret, which does not show its kind."""
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, list | tuple):
        return [redact(item) for item in value]
    if not isinstance(value, dict):
        return value
    is_secret = is_secret or value.get("kind") == "Secret"
    return {key: _redact_entry(str(key), item, is_secret) for key, item in value.items()}


def hides(value: Any, text: str, *, is_secret: bool = False) -> bool:
    """Whether `redact` takes this text out of the data, wherever it stands."""
    sought = json.dumps(text)[1:-1]
    return sought in json.dumps(value) and sought not in json.dumps(redact(value, is_secret=is_secret))


def _redact_entry(key: str, value: Any, is_secret: bool) -> Any:
    if is_secret and key in ("data", "stringData") and isinstance(value, dict):
        return {name: content and HIDDEN for name, content in value.items()}
    if key == "env" and isinstance(value, list):
        return [
            entry | {"value": HIDDEN} if isinstance(entry, dict) and entry.get("value") else entry for entry in value
        ]
    if value and isinstance(value, str) and _SECRET_KEY.search(key):
        return HIDDEN
    return redact(value)
