"""Decoding JSON so that equal parts, at any depth, are one object. Nobody may change the result."""

from functools import lru_cache
from typing import Any

from msgspec import Raw
from msgspec.json import Decoder, decode

_OBJECT, _ARRAY = Decoder(dict[str, Raw]).decode, Decoder(list[Raw]).decode


@lru_cache(maxsize=4096)  # replicas are neighbours in a list, and what most objects have is never dropped
def shared(text: bytes) -> Any:
    if text.startswith(b"{"):
        return {key: shared(bytes(value)) for key, value in _OBJECT(text).items()}
    return [shared(bytes(value)) for value in _ARRAY(text)] if text.startswith(b"[") else decode(text)
