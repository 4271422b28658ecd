"""A file as lines of text that give back exactly the bytes they came from."""

import re
from dataclasses import dataclass
from typing import Self

from shiftwright.model.decoding import decode

_BOM = "\ufeff"
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, repr=False)
class Document:
    """One file of an inventory.

    Lines keep their ends, and are split where Ansible splits them. To edit, `replace` the lines.
    """

    name: str
    lines: tuple[str, ...]
    encoding: str = "utf-8"
    has_bom: bool = False

    @classmethod
    def parse(cls, name: str, data: bytes) -> Self:
        """Split a file into lines.

        A file in a code page is held as Ansible holds it: as UTF-8, with the other bytes escaped.
        """
        decoded = decode(data)
        encoding = decoded.encoding.replace("_", "-") if decoded.is_unicode else "utf-8"
        if encoding in ("utf-16", "utf-32"):  # writing it back needs the byte order
            encoding += "-le" if data[0] == 0xFF else "-be"
        text = data.decode(encoding, "surrogateescape")
        return cls(name, tuple(text.removeprefix(_BOM).splitlines(keepends=True)), encoding, text.startswith(_BOM))

    def __bytes__(self) -> bytes:
        return "".join((_BOM if self.has_bom else "", *self.lines)).encode(self.encoding, "surrogateescape")

    def __repr__(self) -> str:
        return f"Document({self.name!r})"

    @property
    def readable(self) -> list[str]:
        """The lines, with those that are not UTF-8 decoded from their code page."""
        return [
            decode(line.encode(errors="surrogateescape")).text if _STRAY_BYTE.search(line) else line
            for line in self.lines
        ]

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
