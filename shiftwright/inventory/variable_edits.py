"""Giving one variable a text as its value, by changing or adding one line. Read the result again before trusting it."""

import json
import re
from dataclasses import replace

from shiftwright.inventory.document import Document
from shiftwright.inventory.formats import is_yaml
from shiftwright.inventory.ini import Section
from shiftwright.inventory.ini_edits import IniLines
from shiftwright.inventory.names import CLUSTER
from shiftwright.inventory.yaml_edits import YamlLines

_QUOTED = r""""[^"\n]*"|'[^'\n]*'"""


def with_value_at(document: Document, line: int, name: str, value: str) -> Document:
    """With a new value where the variable is set: in a vars section, on a host's line, or in YAML."""
    key, lines = re.escape(name), list(document.lines)
    forms = {
        rf"^(\s*{key}\s*=[ \t]*)[^\r\n]*": f"'{value}'",
        rf"(\s{key}=)(?:{_QUOTED}|[^\s#]*)": f"'{value}'",
        rf"""(\b{key}["']?\s*:[ \t]+)(?:{_QUOTED}|[^\s#]+)""": json.dumps(value),
    }
    for form, written in forms.items():
        if 0 < line <= len(lines) and (found := re.search(form, old := lines[line - 1])):
            lines[line - 1] = old[: found.end(1)] + written + old[found.end() :]
            break
    return replace(document, lines=tuple(lines))


def with_variable(document: Document, name: str, value: str) -> Document:
    """With a variable added, last among those of OSEv3."""
    end = "\r\n" if "".join(document.lines[:1]).endswith("\r\n") else "\n"
    lines = list(document.lines)
    is_open_ended = not lines[-1].endswith(("\n", "\r"))
    if is_open_ended:
        lines[-1] += end
    editor = _Yaml(document.name, lines, end) if is_yaml(document) else _Ini(lines, end)
    editor.define(name, value)
    if is_open_ended:
        lines[-1] = lines[-1].rstrip("\r\n")
    return replace(document, lines=tuple(lines))


class _Ini(IniLines):
    def define(self, name: str, value: str) -> None:
        self._extend(Section(CLUSTER, "vars"), [f"{name}='{value}'{self.end}"])


class _Yaml(YamlLines):
    def define(self, name: str, value: str) -> None:
        self._add(self._part(CLUSTER, "vars"), [f"{name}: {json.dumps(value)}{self.end}"])
