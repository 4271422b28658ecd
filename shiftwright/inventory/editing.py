"""Listing and unlisting a host by changing as few lines as possible. Hosts are never sorted: the first holds the CA."""

import re
from collections.abc import Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

from shiftwright.inventory.declarations import Declarations
from shiftwright.inventory.document import Document
from shiftwright.inventory.formats import is_yaml, read_static
from shiftwright.inventory.ini_edits import IniLines
from shiftwright.inventory.names import CLUSTER
from shiftwright.inventory.yaml_edits import YamlLines
from shiftwright.model.finding import Problem

NEW = "new_"


def declarations_of(document: Document) -> Declarations:
    """What this one file declares."""
    declared = Declarations()
    read_static(document, declared)
    return declared


def with_host(document: Document, group: str, host: str, variables: Mapping[str, Any]) -> Document:
    """The document with a host added.

    With the host last in the group. Its entry in `new_GROUP` moves there whole, with variables and comment.
    """
    end = "\r\n" if "".join(document.lines[:1]).endswith("\r\n") else "\n"
    lines = list(document.lines)
    is_open_ended = bool(lines) and not lines[-1].endswith(("\n", "\r"))
    if is_open_ended:
        lines[-1] += end
    editor = YamlLines(document.name, lines, end) if is_yaml(document) else IniLines(lines, end)
    before = declarations_of(document)
    entry = editor.take(NEW + group, host)
    if group not in before.groups or host not in before.groups[group].hosts:
        editor.append(group, host, entry)
    if group not in declarations_of(replace(document, lines=tuple(lines))).with_descendants(CLUSTER):
        editor.add_child(group)
    own = before.hosts.get(host, {})
    for name, value in variables.items():
        if name not in own or own[name].value != value:
            editor.assign(group, host, name, value)
    if is_open_ended:
        lines[-1] = re.sub(r"\r?\n$", "", lines[-1])
    return replace(document, lines=tuple(lines))


def without_host(document: Document, group: str, host: str) -> Document | None:
    """The document with a host taken out of a group and those under it. None when no simple edit does just that."""
    declared, lines = declarations_of(document), [*document.lines]
    if is_open_ended := bool(lines) and not lines[-1].endswith(("\n", "\r")):
        lines[-1] += "\n"
    editor = YamlLines(document.name, lines, "\n") if is_yaml(document) else IniLines(lines, "\n")
    groups = [name for name in declared.with_descendants(group) if host in declared.groups[name].hosts]
    try:
        for name in groups:
            if isinstance(editor, IniLines):
                editor.spell_out(name, host)
            editor.take(name, host)
    except Problem:
        return None
    if is_open_ended and lines:
        lines[-1] = re.sub(r"\r?\n$", "", lines[-1])
    edited = replace(document, lines=tuple(lines))
    return edited if _listings(edited) == _listings(document) - {(name, host) for name in groups} else None


def without_edit(before: Document, after: Document, now: Document) -> Document | None:
    """`now` with the edit from `before` to `after` taken back. None when later edits depend on its lines."""
    blocks = SequenceMatcher(None, after.lines, now.lines, autojunk=False).get_matching_blocks()
    moved = {-1: -1} | {old + n: new + n for old, new, size in blocks for n in range(size)}
    slots = [[line] for line in ("", *now.lines)]
    for kind, start, stop, first, last in SequenceMatcher(None, after.lines, before.lines, False).get_opcodes():
        if kind == "equal":
            continue
        if not moved.keys() >= set(range(start, stop) or [start - 1]):
            return None
        for at in range(start, stop):
            slots[moved[at] + 1] = []
        slots[moved[stop - 1] + 1] += before.lines[first:last]
    merged = replace(now, lines=tuple(line for slot in slots for line in slot if line))
    # Without its header, a host that was added since would fall to the group above.
    return merged if _listings(merged) == _listings(now) ^ _listings(after) ^ _listings(before) else None


def _listings(document: Document) -> set[tuple[str, str]]:
    groups = declarations_of(document).groups
    return {(name, member) for name, group in groups.items() for member in (*group.hosts, *group.settings)}
