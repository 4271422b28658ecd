"""Bytes as text, for the files that people save: objects, inventories, settings and runbooks."""

import json
import math
from dataclasses import dataclass

from charset_normalizer import from_bytes

_CODE_PAGES = ("cp1252", "cp850")  # Windows, and its console. The second has a character for every byte.


@dataclass(frozen=True, repr=False)
class Decoded:
    text: str  # without the byte order mark
    encoding: str  # utf_8, utf_16, utf_16_le, utf_16_be, the same three for utf_32, or a code page

    @property
    def is_unicode(self) -> bool:
        return self.encoding not in _CODE_PAGES


def decode(content: bytes | bytearray) -> Decoded:
    """Decode as the Unicode form that the first bytes show, or else as a Western code page.

    The sample is empty, so the first encoding that fits the whole file wins. Given a sample, the library's
    statistics take some short UTF-8 files for Windows-1252 or UTF-16.
    """
    encodings = [json.detect_encoding(content).removesuffix("-sig"), *_CODE_PAGES]
    [found, *_] = from_bytes(
        content, cp_isolation=encodings, steps=1, chunk_size=0, threshold=math.inf, preemptive_behaviour=False
    )
    return Decoded(str(found), found.encoding)


def first_line_not_utf8(content: bytes) -> int:
    """The line to name when a file in a code page is refused."""
    return next((number for number, line in enumerate(content.split(b"\n"), 1) if not decode(line).is_unicode), 1)
