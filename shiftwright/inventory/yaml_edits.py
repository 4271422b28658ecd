"""Edits to the lines of a YAML inventory in block style. The parser finds each key, and indentation its extent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from shiftwright.inventory.findings import error
from shiftwright.inventory.ids import INVENTORY_NOT_EDITABLE
from shiftwright.inventory.model import Place
from shiftwright.inventory.names import CLUSTER
from shiftwright.model.finding import Problem

Entry = tuple[yaml.Node, yaml.Node]

_OPEN_KEY = re.compile(
    r"(?P<key>\s*[^\s{]+\s*:)(?:[ \t]+(?:\{\s*\}|~|null)(?!\S))?(?P<rest>\s+(?:&\S+\s*)?(?:#.*\s*)?)"
)


@dataclass
class YamlLines:
    name: str
    lines: list[str]
    end: str

    def take(self, group: str, host: str) -> list[str]:
        if not (entry := self._host(group, host)):
            return []
        extent = self._extent(entry[0])
        taken = [re.sub(rf"^ {{0,{entry[0].start_mark.column}}}", "", line) for line in self.lines[extent]]
        del self.lines[extent]
        return taken

    def append(self, group: str, host: str, entry: list[str]) -> None:
        if not self._group(group):
            self.add_child(group)
        self._add(self._part(group, "hosts"), entry or [f"{host}:{self.end}"])

    def add_child(self, group: str) -> None:
        self._add(self._part(CLUSTER, "children"), [f"{group}:{self.end}"])

    def assign(self, group: str, host: str, name: str, value: Any) -> None:
        if (entry := self._host(group, host)) and (old := _under(entry[1], name)):
            del self.lines[self._extent(old[0])]
        if entry := self._host(group, host):
            self._add(entry, [line + self.end for line in yaml.safe_dump({name: value}, sort_keys=False).splitlines()])

    def _group(self, name: str) -> Entry | None:
        """The last entry of this group that has something under it. A group can be named in several places."""
        named = [
            entry for entry in _groups(yaml.compose("".join(self.lines), yaml.SafeLoader)) if entry[0].value == name
        ]
        return max(reversed(named), key=lambda entry: bool(_entries(entry[1])), default=None)

    def _part(self, group: str, key: str) -> Entry:
        if not (entry := self._group(group)):
            raise self._refusal(0, f"it has no group {group}")
        if found := _under(entry[1], key):
            return found
        self._add(entry, [f"{key}:{self.end}"])
        return self._part(group, key)

    def _host(self, group: str, host: str) -> Entry | None:
        hosts = (entry := self._group(group)) and _under(entry[1], "hosts")
        listed = _entries(hosts[1]) if hosts else []
        return next((one for one in listed if re.fullmatch(rf"{re.escape(host)}(:\d+)?", one[0].value)), None)

    def _add(self, parent: Entry, added: list[str]) -> None:
        key, inside = parent[0], _entries(parent[1])
        at = key.start_mark.line
        if not (opening := _OPEN_KEY.fullmatch(self.lines[at])):
            raise self._refusal(at + 1, f"what is under {key.value} is an alias, or is written on one line")
        self.lines[at] = opening["key"] + opening["rest"]
        indent = " " * (inside[0][0].start_mark.column if inside else key.start_mark.column + 2)
        end = self._extent(key).stop
        self.lines[end:end] = [indent + line if line.strip() else line for line in added]

    def _extent(self, key: yaml.Node) -> slice:
        first = last = key.start_mark.line
        if self.lines[first][: key.start_mark.column].strip():
            raise self._refusal(first + 1, "several keys share a line")
        for at, line in enumerate(self.lines[first + 1 :], first + 1):
            if text := line.strip().partition("#")[0]:
                depth = len(line) - len(line.lstrip()) + text.startswith("- ")
                if depth <= key.start_mark.column:
                    break
                last = at
        return slice(first, last + 1)

    def _refusal(self, line: int, why: str) -> Problem:
        summary = f"This file cannot be edited safely: {why}"
        fix = "Write that part as plain YAML, with one key on each line."
        return Problem(error(INVENTORY_NOT_EDITABLE, Place(self.name, line), summary, fix))


def _entries(node: yaml.Node | None) -> list[Entry]:
    listed = node.value if isinstance(node, yaml.MappingNode) else []
    return [(key, value) for key, value in listed if isinstance(key, yaml.ScalarNode)]


def _under(node: yaml.Node, key: str) -> Entry | None:
    return next((entry for entry in reversed(_entries(node)) if entry[0].value == key), None)


def _groups(node: yaml.Node | None) -> Iterator[Entry]:
    waiting, seen = [node], set()
    while waiting:
        for entry in _entries(waiting.pop(0)):
            yield entry
            if (children := _under(entry[1], "children")) and children[1] not in seen:
                seen.add(children[1])
                waiting.append(children[1])
