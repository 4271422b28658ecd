"""pydantic's complaints about a runbook, in its author's terms."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import ValidationError

from shiftwright.model.finding import Finding
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.source import Source

_KINDS = {kind.__name__: kind for kind in get_args(model.AnyAction | model.AnyWait | model.Step | model.Loop)}
_SECTIONS: dict[str, type[model.Strict]] = {"checks": model.Check, "inputs": model.Input}
_TYPES = (("str",), ("int",), ("bool",), ("list[str]",))
_WANTED = {
    "string_type": "text; put it in quotes",
    "list_type": "a list, with a dash before each item",
    "dict_type": "a mapping of keys to values",
    "model_type": "a mapping of keys to values",
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
}


def near_miss(word: str, known: Iterable[str], what: str) -> str:
    known = list(known)
    near = get_close_matches(word, known, 1)
    return f"Did you mean {near[0]}?" if near else f"{what}: {', '.join(known) or 'none'}"


def mistakes_in(source: Source, invalid: ValidationError) -> Iterator[Finding]:
    errors = invalid.errors()
    strays = [error["loc"] for error in errors if error["type"] == "extra_forbidden"]
    told = set()
    for error in errors:
        # A value that fits no type of a union is reported once for each.
        if error["loc"][-2:-1] == ("list[str]",):  # an item of a list's default; the default is reported too
            continue
        loc = error["loc"][:-1] if error["loc"][-1:] in _TYPES else error["loc"]
        # A misspelt key is one mistake, not an unknown key and a missing one.
        beside = [str(stray[-1]) for stray in strays if stray[:-1] == loc[:-1]]
        if loc not in told and not (error["type"] == "missing" and get_close_matches(str(loc[-1]), beside)):
            told.add(loc)
            yield _mistake(source, loc, error)


def _mistake(source: Source, loc: tuple[str | int, ...], error: Any) -> Finding:
    key = next((part for part in reversed(loc) if isinstance(part, str) and part not in _KINDS), "A runbook")
    match error["type"]:
        case "extra_forbidden":
            return source.mistake(loc, f"Unknown key {key}", near_miss(key, _keys(loc), "The keys here are"))
        case "missing":
            return source.mistake(loc, f"The key {key} is missing")
        case "kind":
            tags, given = error["msg"].split(), list(error["input"]) if isinstance(error["input"], dict) else []
            word = next((word for word in given if get_close_matches(word, tags)), next(iter(given), ""))
            what = "action" if "patch" in tags else "condition"
            summary = f"Unknown {what} {word}" if word else f"{key} takes a mapping that names an {what}"
            return source.mistake(
                (*loc, word), summary.replace("an c", "a c"), near_miss(word, tags, f"The {what}s are")
            )
        case "literal_error":
            allowed = error["ctx"]["expected"].replace("'", "").replace(" or ", ", ").split(", ")
            return source.mistake(
                loc, f"{key} cannot be {error['input']}", near_miss(str(error["input"]), allowed, "It can be")
            )
        case "string_pattern_mismatch":
            return source.mistake(loc, f"{key} takes lower-case letters, digits and dashes")
        case "too_short" | "string_too_short":
            return source.mistake(loc, f"{key} is empty")
    if key == "default":
        return source.mistake(
            loc, "default has to be text, a whole number, true, false or a list of texts", "Put it in quotes."
        )
    wanted = _WANTED.get(error["type"])
    return source.mistake(loc, f"{key} has to be {wanted}" if wanted else f"{key}: {error['msg']}")


def _keys(loc: tuple[str | int, ...]) -> list[str]:
    owner = _KINDS.get(str(loc[-2])) or _SECTIONS[str(loc[-3])] if len(loc) > 1 else model.Runbook
    return [field.alias or name for name, field in owner.model_fields.items()]
