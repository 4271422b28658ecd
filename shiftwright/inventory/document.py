"""A file as lines of text that give back exactly the bytes they came from."""

import codecs
import re
from dataclasses import dataclass
from typing import Self

# UTF-32 comes first because its little-endian mark starts with that of UTF-16.
_MARKS = {
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-8": codecs.BOM_UTF8,
}
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, repr=False)
class Document:
    """Lines keep their ends, and are split where Ansible splits them. To edit, `replace` the lines."""

    name: str
    lines: tuple[str, ...]
    encoding: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def parse(cls, name: str, data: bytes) -> Self:
        encoding = next((name for name, mark in _MARKS.items() if data.startswith(mark)), None)
        mark = _MARKS[encoding] if encoding else b""
        encoding = encoding or _unmarked_encoding(data)
        try:
            text = data[len(mark) :].decode(encoding, _errors(encoding))
        except UnicodeDecodeError:
            encoding, mark, text = "utf-8", b"", data.decode("utf-8", "surrogateescape")
        return cls(name, tuple(text.splitlines(keepends=True)), encoding, mark)

    def __bytes__(self) -> bytes:
        return self.mark + "".join(self.lines).encode(self.encoding, _errors(self.encoding))

    def __repr__(self) -> str:
        return f"Document({self.name!r})"

    @property
    def readable(self) -> list[str]:
        """The lines, with bytes that are not UTF-8 taken as the Latin-1 they nearly always are."""
        return [_SURROGATE.sub(_as_latin_1, line) for line in self.lines]

    @property
    def stray_lines(self) -> list[int]:
        """The numbers of the lines that hold bytes that are not UTF-8."""
        return [number for number, line in enumerate(self.lines, 1) if _STRAY_BYTE.search(line)]

    @property
    def is_binary(self) -> bool:
        return any("\0" in line for line in self.lines)

    @property
    def is_encrypted(self) -> bool:
        return bool(self.lines) and self.lines[0].startswith("$ANSIBLE_VAULT;")


def _unmarked_encoding(data: bytes) -> str:
    """In UTF-16, every other byte of ASCII text is zero."""
    even, odd = data[0:200:2].count(0), data[1:200:2].count(0)
    if max(even, odd) * 3 <= len(data[:200]):
        return "utf-8"
    return "utf-16-le" if odd > even else "utf-16-be"


def _errors(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"


def _as_latin_1(found: re.Match[str]) -> str:
    return bytes([ord(found[0]) & 0xFF]).decode("cp1252", "replace")
