"""JSON merge patches (RFC 7386): applying, comparing and reversing them."""

from base64 import b64encode
from contextlib import suppress

from shiftwright.engine.value import Json
from shiftwright.model.address import Obj
from shiftwright.model.finding import BadInput
from shiftwright.model.quantity import amount

_OF_QUANTITIES = {"requests", "limits", "hard", "capacity", "min", "max", "default", "defaultRequest"}


def merged(target: Json, patch: Json) -> Json:
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value)
    return result


def with_string_data_encoded(secret: Obj) -> Obj:
    """A Secret with its `stringData` moved into `data`.

    The server moves a Secret's `stringData` into `data`, so only there can it be read, compared and restored.
    """
    texts, data = secret.get("stringData"), secret.get("data") or {}
    if not (isinstance(texts, dict) and isinstance(data, dict)):
        return secret
    if not all(isinstance(text, str | None) for text in texts.values()):
        return secret  # the server refuses it, and says why
    encoded = {key: text and b64encode(text.encode(errors="surrogateescape")).decode() for key, text in texts.items()}
    return {key: value for key, value in secret.items() if key != "stringData"} | {"data": data | encoded}


def with_same_quantities(target: Json, patch: Json, parent: str = "") -> Json:
    """The patch, with its quantities as `target` has them where they are equal: a server stores 0.5 as `500m`."""
    if isinstance(patch, list) and isinstance(target, list) and len(patch) == len(target):
        return list(map(with_same_quantities, target, patch))
    if not (isinstance(patch, dict) and isinstance(target, dict)):
        return patch
    spelt = {key: with_same_quantities(target.get(key), value, key) for key, value in patch.items()}
    for key, value in patch.items():
        if (parent in _OF_QUANTITIES or key == "sizeLimit") and isinstance(value, str | int | float):
            with suppress(BadInput):
                if amount(str(value)) == amount(str(target.get(key))):
                    spelt[key] = target[key]
    return spelt


def touched(target: Obj, patch: Obj) -> Obj:
    """The part of `target` that the patch names."""
    return {
        key: touched(target[key], value) if isinstance(value, dict) and isinstance(target[key], dict) else target[key]
        for key, value in patch.items()
        if target.get(key) is not None
    }


def is_exactly(target: Obj, patch: Obj) -> bool:
    """Whether applying the patch would change nothing."""
    return bool(without_empty_maps(merged(target, with_same_quantities(target, patch))) == without_empty_maps(target))


def without_empty_maps(fields: Json) -> Json:
    if not isinstance(fields, dict):
        return fields
    return {key: kept for key, value in fields.items() if (kept := without_empty_maps(value)) != {}}


def shows(target: Json, patch: Json) -> bool:
    """Whether `target` is as the patch wants it, allowing for what a server defaults or leaves out.

    In a map an empty string is a value, as in a label. Inside a list item, a server drops it.
    """
    return _shows(target, with_same_quantities(target, patch))


def _shows(target: Json, patch: Json) -> bool:
    if isinstance(patch, dict):
        return isinstance(target, dict | None) and all(_shows((target or {}).get(k), v) for k, v in patch.items())
    if isinstance(patch, list):
        items = target if isinstance(target, list) else []
        return len(items) == len(patch) and all(map(_shows_item, items, patch))
    return bool(target == patch or (target is None and patch == 0))


def _shows_item(target: Json, item: Json) -> bool:
    if isinstance(item, dict) and isinstance(target, dict):
        return all(_shows_item(target[key], value) if key in target else not value for key, value in item.items())
    return _shows(target, item)


def reverse(patch: Obj, before: Obj, live: Obj) -> Obj:
    """The patch that takes `live` back to `before` wherever `patch` acted.

    A map that the patch brought into being goes as a whole, unless others have since put keys into it.
    """
    back: Obj = {}
    for key, value in patch.items():
        old, now = before.get(key), live.get(key)
        if isinstance(value, dict) and isinstance(now, dict) and isinstance(old, dict | None):
            inner = reverse(value, old or {}, now)
            if old is None and not merged(now, inner):
                back[key] = None
            elif inner:
                back[key] = inner
        elif old != now:
            back[key] = old
    return back


def towards(current: Json, wanted: Json) -> Json:
    """The patch value that turns `current` into exactly `wanted`: it nulls the keys that have to go."""
    if not (isinstance(current, dict) and isinstance(wanted, dict)):
        return wanted
    gone = dict.fromkeys(key for key in current if key not in wanted)
    return gone | {key: towards(current.get(key), value) for key, value in wanted.items()}
