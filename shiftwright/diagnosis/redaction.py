"""Taking secrets out of whatever is shown, printed or journalled."""

import re
from dataclasses import replace
from typing import Any

from shiftwright.diagnosis.finding import Finding

HIDDEN = "<redacted>"

_WORDS = r"pass(?:word|wd|phrase)|token|secret|credentials?|(?:api|access|account|private|secret)[_-]?key(?:[_-]?id)?"
_SECRET_KEY = re.compile(rf"(?i)(?:{_WORDS}|[_-]pass|last-applied-configuration)$")
_VALUE = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s'"]+"""
_IN_TEXT = [
    (re.compile(r"(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END [A-Z ]*KEY-----|\Z)", re.DOTALL), rf"\1{HIDDEN}\2"),
    (re.compile(r"(://[^/\s:@]*:)[^\s/]+@"), rf"\1{HIDDEN}@"),
    (re.compile(r"(?i)\b(bearer |basic )[\w~+/.=-]{16,}"), rf"\1{HIDDEN}"),
    (re.compile(r"sha256~[\w-]{20,}"), HIDDEN),
    (re.compile(rf"(?i)((?:{_WORDS}|_pass)=)(?!(?-i:TOKEN|PASSWORD)\b|\.\.\.|<)(?:{_VALUE})"), rf"\1{HIDDEN}"),
    (re.compile(rf"""(?i)((?:{_WORDS})["']: ?)(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""), rf'\1"{HIDDEN}"'),
    (re.compile(rf"(?im)^([ \t+-]{{0,80}}[\w.-]{{0,80}}(?:{_WORDS}):[ \t]+)[^\s{{|>#].*$"), rf"\1{HIDDEN}"),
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
