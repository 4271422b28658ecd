"""A whole API object as it may be shown on a screen."""

import re
from typing import Any

from shiftwright.model.address import Obj
from shiftwright.model.redaction import redact, redact_text
from shiftwright.model.secret_values import HIDDEN
from shiftwright.model.settings import address_in

_COPY_OF_AN_OBJECT = re.compile(r"last-applied|encoded-|original|token-secret|/applied$")
_SECRET_NAME = re.compile(r"(?i)pass|pw|secret|token|key|cred|auth|salt|pin|cookie|sign|seed|private|licen")
_HARMLESS = re.compile(r"\d{1,5}[a-zA-Z%]{0,2}|[a-z]{1,12}|[A-Z]{1,8}|True|False|(/[a-z._-]+)+/?")
_NAMED_VALUES = ("env", "httpHeaders", "parameters", "params")
_ALL_SECRET = ("binaryData", "additionalSecrets")


def shown_object(obj: Obj) -> Obj:
    """A copy without managedFields and without secrets."""
    shown: Obj = _shown(obj, redact(obj), "")
    shown.get("metadata", {}).pop("managedFields", None)
    if obj.get("kind") == "Route" and (tls := shown.get("spec", {}).get("tls")) and tls.get("key"):
        tls["key"] = HIDDEN
    return shown


def _shown(whole: Any, redacted: Any, key: str) -> Any:
    """What `redact` left, less what only whole objects hold, and with the plainly harmless variables back."""
    if key in _ALL_SECRET and redacted:
        return dict.fromkeys(redacted, HIDDEN) if isinstance(redacted, dict) else HIDDEN
    if isinstance(redacted, str):
        # A MachineConfig holds each file as a data URL, the pull secret among them.
        return HIDDEN if key in ("source", "inline") and (key == "inline" or redacted[:5] == "data:") else redacted
    if isinstance(redacted, list):
        return [_shown(*pair, key) for pair in zip(whole, redacted, strict=True)]
    if not isinstance(redacted, dict):
        return redacted
    shown = {name: _shown(whole.get(name, inner), inner, str(name)) for name, inner in redacted.items()}
    if key == "annotations":
        shown |= {name: HIDDEN for name in shown if _COPY_OF_AN_OBJECT.search(name)}
    if key in _NAMED_VALUES and whole.get("value"):
        shown["value"] = _value(str(whole.get("name")), str(whole["value"]))
    return shown


def _value(name: str, value: str) -> str:
    """A secret may stand under any name, so only a short word, a small number, a path or an address is shown."""
    is_address = address_in(name, value) and re.fullmatch(r"([a-z:]+://)?[a-z0-9.:-]+(/[a-z_-]*)?", value)
    is_harmless = (is_address or _HARMLESS.fullmatch(value)) and redact_text(value) == value
    return value if is_harmless and not _SECRET_NAME.search(name) else HIDDEN
