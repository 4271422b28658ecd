"""Edits to the lines of an INI inventory."""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from shiftwright.inventory.ini import HEADER, Section
from shiftwright.inventory.names import CLUSTER
from shiftwright.inventory.patterns import BadPattern, expand

_WORD = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s'"#\\])+|#.*""")


@dataclass
class IniLines:
    lines: list[str]
    end: str

    def take(self, group: str, host: str) -> list[str]:
        return [] if (at := self._line_of(group, host)) is None else [self.lines.pop(at)]

    def spell_out(self, group: str, host: str) -> None:
        """Turn each range that holds the host into one line for each of its hosts."""
        for at in reversed(self._live(Section(group, "hosts"))):
            line = self.lines[at]
            with suppress(BadPattern):
                if not HEADER.fullmatch(line.strip()) and (word := _WORD.search(line)) and "[" in word[0]:
                    hosts, port = expand(word[0])
                    names = [f"{one}:{port}" if port else one for one in hosts]
                    if host in hosts:
                        self.lines[at : at + 1] = [line[: word.start()] + one + line[word.end() :] for one in names]

    def append(self, group: str, host: str, entry: list[str]) -> None:
        self._extend(Section(group, "hosts"), entry or [host + self.end])

    def add_child(self, group: str) -> None:
        self._extend(Section(CLUSTER, "children"), [group + self.end])

    def assign(self, group: str, host: str, name: str, value: Any) -> None:
        if (at := self._line_of(group, host)) is None:
            return
        line, word = self.lines[at], f"{name}={_written(value)}"
        words = [found for found in _WORD.finditer(line) if not found[0].startswith("#")]
        if old := next((found for found in reversed(words) if found[0].startswith(f"{name}=")), None):
            self.lines[at] = line[: old.start()] + word + line[old.end() :]
        else:
            self.lines[at] = f"{line[: words[-1].end()]} {word}{line[words[-1].end() :]}"

    def _live(self, wanted: Section) -> list[int]:
        """The section's headers and the lines under them that are neither blank nor comments."""
        section, found = None, []
        for at, line in enumerate(map(str.strip, self.lines)):
            if header := HEADER.fullmatch(line):
                section = Section.of(header)
            if section == wanted and line and line[0] not in "#;":
                found.append(at)
        return found

    def _line_of(self, group: str, host: str) -> int | None:
        entry = re.compile(rf"\s*{re.escape(host)}(:\d+)?(\s|#)")
        return next((at for at in self._live(Section(group, "hosts")) if entry.match(self.lines[at])), None)

    def _extend(self, section: Section, added: list[str]) -> None:
        if live := self._live(section):
            self.lines[live[-1] + 1 : live[-1] + 1] = added
        else:
            gap = [self.end] if "".join(self.lines[-1:]).strip() else []
            self.lines += [*gap, f"{section}{self.end}", *added]


def _written(value: Any) -> str:
    """A value as it has to be written.

    Ansible splits a host's line as a shell would, then reads each value as a Python literal.
    """
    text = str(value)
    return f'"{text}"' if "'" in text and not re.search(r'["\\]', text) else shlex.quote(text)
