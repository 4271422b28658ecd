"""The INI form of an inventory, read as Ansible reads it, but past every error."""

import ast
import re
import shlex
import warnings
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Any

from shiftwright.inventory.declarations import Declarations
from shiftwright.inventory.document import Document
from shiftwright.inventory.findings import at, error, shown, warning
from shiftwright.inventory.ids import BAD_HOST_LINE, COMMENTED_GROUP_HEADER, INVENTORY_SYNTAX, UNDEFINED_CHILD_GROUP
from shiftwright.inventory.model import VAULTED, Opaque, Place, Setting
from shiftwright.inventory.names import is_familiar, meant_group
from shiftwright.inventory.patterns import is_address
from shiftwright.model.finding import Finding

HEADER = re.compile(r"\[(?P<group>[^\s:\]]+)(?::(?P<kind>\w+))?\]\s*(?:#.*)?")
_SWITCHED_OFF = re.compile(r"[#;][#;\s]*\[(?P<group>[\w.-]+)(?::(?P<kind>vars|children|hosts))?\]\s*(?:[#;].*)?")
_DAMAGED_HEADER = re.compile(r"\[\s*(?P<group>[\w.-]+)\s*(?::\s*(?P<kind>[A-Za-z]{2,})\s*)?(?:\](?:\s.*|;.*)?)?")
_CHILD = re.compile(r"([^\s:\]]+)\s*(?:#.*)?")
_ASSIGNMENT = re.compile(r"[^\s=]+\s*=")
_LONGEST_LINE = 200_000


@dataclass(frozen=True)
class Section:
    group: str
    kind: str

    @classmethod
    def of(cls, header: re.Match[str]) -> "Section":
        return cls(header["group"], header["kind"] or "hosts")

    def __str__(self) -> str:
        return f"[{self.group}]" if self.kind == "hosts" else f"[{self.group}:{self.kind}]"


def literal(text: str) -> Any:
    """The value of a variable.

    A value is a Python literal if it can be: `True` and `3.10` are, `true` and `v3.10` stay text.
    """
    if "$ANSIBLE_VAULT" in text:
        return VAULTED
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(text)
        repr(value)  # refuses an integer too long to print
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
        return text
    if isinstance(value, tuple | set):
        return list(value)
    return text if value is ... or isinstance(value, complex | bytes) else value


def read_ini(document: Document, declared: Declarations) -> None:
    reading = _Reading(declared, set(declared.groups))
    for number, line in enumerate(document.readable, 1):
        reading.read(line.strip(), Place(document.name, number))
    reading.finish()


@dataclass
class _Reading:
    declared: Declarations
    defined: set[str]  # groups with a section of hosts or children, here or in an earlier file
    section: Section | None = field(default=Section("ungrouped", "hosts"))  # None under a header of no use
    switched_off: tuple[Section, Place] | None = None
    awaited: dict[str, list[tuple[str, Place]]] = field(default_factory=dict)  # child: its parents so far
    only_vars: dict[str, Place] = field(default_factory=dict)

    def read(self, line: str, place: Place) -> None:
        if not line:
            return
        if line[0] in "#;":
            self._comment(line, place)
        elif len(line) > _LONGEST_LINE:
            self.declared.has_every_host = self.declared.has_every_variable = False
            self._reject(place, f"This line is longer than {_LONGEST_LINE} characters", "Move the value to group_vars.")
        elif header := HEADER.fullmatch(line):
            self._open(Section.of(header), place)
        elif (header := _DAMAGED_HEADER.fullmatch(line)) or (line[0] == "[" and line[-1] == "]"):
            fix = "Write [group], [group:vars] or [group:children], with no blanks inside and only a # comment after."
            self._reject(place, "Ansible cannot read this section header", fix)
            self.section = None
            if header:
                self._open(Section.of(header), place)
        elif self.section:
            self._note_switched_off(self.section, line, place)
            read = {"hosts": self._host, "vars": self._variable, "children": self._child}[self.section.kind]
            read(self.section.group, line, place)

    def finish(self) -> None:
        for child, parents in self.awaited.items():
            for parent, place in parents:
                self._report(_undefined_child(parent, child, place))
                self.declared.add_child(parent, child, place)  # a later file may still define it
        for group, place in self.only_vars.items():
            if group not in self.awaited:
                meant = meant_group(group)
                fix = f"Rename it to [{meant}:vars]." if meant else f"Add a [{group}] section, or remove this one."
                self._reject(place, f"[{group}:vars] is for a group with no section, so Ansible rejects the file", fix)

    def _open(self, section: Section, place: Place) -> None:
        self.section, self.switched_off = section, None
        if section.kind not in ("hosts", "vars", "children"):
            self.section = None
            self._reject(place, f"{section} is no kind of section that Ansible knows", "End it in :vars or :children.")
            return
        group = self.declared.declare(section.group, place)
        if section.kind == "vars":
            if section.group not in self.defined:
                self.only_vars.setdefault(section.group, place)
            return
        self.defined.add(section.group)
        if self.only_vars.pop(section.group, None):
            group.place = place
        # Ansible adds a child when both are known, so sections can set the order of a parent's hosts.
        for parent, named_at in self.awaited.pop(section.group, ()):
            self.declared.add_child(parent, section.group, named_at)

    def _comment(self, line: str, place: Place) -> None:
        if header := _SWITCHED_OFF.fullmatch(line):
            self.switched_off = Section.of(header), place
        elif self.switched_off and self.switched_off[0].kind == "vars" and _ASSIGNMENT.match(line.lstrip("#; \t")):
            self.switched_off = None  # its variables were switched off with it

    def _note_switched_off(self, section: Section, line: str, place: Place) -> None:
        if not self.switched_off:
            return
        (meant, header), self.switched_off = self.switched_off, None
        if meant != section and (meant.kind == "vars") == bool(_ASSIGNMENT.match(line)):
            self._report(
                warning(
                    COMMENTED_GROUP_HEADER,
                    header,
                    f"{meant} is commented out but the lines under it are not, so they belong to {section}",
                    f"Uncomment {meant}, or comment out the lines under it as well.",
                    at(header, f"{meant} is commented out"),
                    at(place, f"still live, and read as part of {section}"),
                )
            )

    def _child(self, parent: str, line: str, place: Place) -> None:
        if not (named := _CHILD.fullmatch(line)) or "=" in named[1]:
            fix = "Give one group name on each line, and start a comment with #."
            self._reject(place, f"This line of [{parent}:children] is not a group's name", fix)
            named = re.match(r"([\w-]+)\s+;", line)
        if named:
            if named[1] not in self.defined:
                self.awaited.setdefault(named[1], []).append((parent, place))
            if named[1] in self.defined or named[1] in self.only_vars:
                self.declared.add_child(parent, named[1], place)

    def _variable(self, group: str, line: str, place: Place) -> None:
        name, equals, text = (part.strip() for part in line.partition("="))
        fix = "Write name=value on one line: a value cannot go on in the next. Hosts belong under a group's header."
        if not equals:
            self._reject(place, f"This line of [{group}:vars] is not name=value, so Ansible rejects the file", fix)
        elif not re.fullmatch(r"[\w.-]+", name):
            self._report(
                warning(INVENTORY_SYNTAX, place, f"This line of [{group}:vars] does not start with a name", fix)
            )
        else:
            self.declared.assign(group, Setting(name, literal(text), place, text))

    def _host(self, group: str, line: str, place: Place) -> None:
        words, closed = _words(line)
        pattern = words[0] if words else ""
        if pattern == "---" or (pattern.endswith(":") and is_address(pattern[:-1] or "-")):
            self._reject(place, "This line is YAML, in a file that is INI", "Write the host's name, then name=value.")
            return
        stray = next((index for index, word in enumerate(words) if index and "=" not in word), None)
        pairs = [word.split("=", 1) for word in takewhile(lambda word: word[:1] != ";", words[1:]) if "=" in word]
        settings = [Setting(name, literal(text), place, text) for name, text in pairs]
        if stray or not closed:
            settings = _salvaged(settings, line, words, place)
            self._report(_bad_host_line(words, stray, place))
            if not is_address(re.sub(r":\d+$", "", pattern)) or words[1:2] == ["="]:
                return
        if pattern.endswith(":"):
            self._reject(place, "A host cannot end in a colon, so Ansible rejects the file", "Add a port, or drop it.")
        else:
            self.declared.add_hosts(group, pattern, settings, place)

    def _reject(self, place: Place, summary: str, fix: str) -> None:
        self._report(error(INVENTORY_SYNTAX, place, summary, fix))

    def _report(self, finding: Finding) -> None:
        self.declared.findings.append(finding)


def _words(line: str) -> tuple[list[str], bool]:
    """The words of a host line as far as they go, and whether every quote was closed."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    words: list[str] = []
    try:
        words.extend(lexer)
    except ValueError:
        return words, False
    return words, True


def _salvaged(settings: list[Setting], line: str, words: list[str], place: Place) -> list[Setting]:
    """What can be trusted on a faulty line. Half a password must not be tried, nor its other half pass for a name."""
    cut = {word.partition("=")[0] for word, after in pairwise(words) if "=" not in after and after[:1] != ";"}
    kept = {setting.name: setting for setting in settings if setting.name not in cut}
    names = re.findall(r"\s(\w+)\s*=", re.split(r"\s[;#]", line)[0])
    unsure = {name: Setting(name, Opaque("is on a line that cannot be read"), place) for name in names}
    return [setting for name, setting in (unsure | kept).items() if is_familiar(name)]


def _bad_host_line(words: list[str], stray: int | None, place: Place) -> Finding:
    fix = """Put a value with blanks in quotes, with no blank around the =: name="{'key': 'value'}"."""
    if stray is None:
        what, fix = "a quote is not closed", "Close the quote, and do not end the line with a backslash."
    elif words[stray].startswith(";"):
        what, fix = "a ; does not start a comment after a host", "Start the comment with # instead."
    else:
        before = words[stray - 1].partition("=")[0]
        what = f"word {stray + 1}{f', after {shown(before)},' if is_familiar(before) else ''} is not name=value"
    summary = f"Ansible rejects the whole file at this host line: {what}"
    return error(BAD_HOST_LINE, place, summary, fix, at(place, what))


def _undefined_child(parent: str, child: str, place: Place) -> Finding:
    meant = meant_group(child)
    fix = f"Add a [{child}] section, which may be empty, or take {child} out of [{parent}:children]."
    return error(
        UNDEFINED_CHILD_GROUP,
        place,
        f"[{parent}:children] names {child}, which has no section, so Ansible rejects the file",
        f"If you mean {meant}, correct the name. {fix}" if meant else fix,
        at(place, child),
        "Ansible only warns about this, then goes on without the file and can exit 0.",
    )
