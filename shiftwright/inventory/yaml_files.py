"""The YAML form of an inventory, and the files of group_vars and host_vars. JSON is read as YAML."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode

from shiftwright.inventory.declarations import Declarations, duplicate
from shiftwright.inventory.document import Document
from shiftwright.inventory.findings import at, error, shown, warning
from shiftwright.inventory.ids import INVENTORY_SYNTAX
from shiftwright.inventory.model import VAULTED, Place, Setting
from shiftwright.model.finding import Problem

_NULL = "tag:yaml.org,2002:null"
_TEXT = "tag:yaml.org,2002:str"


class _Loader(yaml.SafeLoader):
    def __init__(self, document: Document) -> None:
        text = "".join(document.readable)
        with suppress(ValueError):
            json.loads(text)
            text = text.replace("\t", " ")  # JSON may be indented with tabs, and YAML may not
        super().__init__(text)
        self.file = document.name
        self.repeats: dict[Node, list[tuple[Node, Node]]] = {}

    def flatten_mapping(self, node: MappingNode) -> None:
        """Merge `<<` keys, keep the last of each key, and note those that were typed twice."""
        if node in self.repeats:
            return
        first: dict[str, Node] = {}
        self.repeats[node] = [
            (first[key.value], key)
            for key, _ in node.value
            if isinstance(key, ScalarNode) and key.value != "<<" and first.setdefault(key.value, key) is not key
        ]
        super().flatten_mapping(node)
        last = {key.value if isinstance(key, ScalarNode) else key: (key, value) for key, value in node.value}
        node.value = list(last.values())

    def place(self, node: Node) -> Place:
        return Place(self.file, node.start_mark.line + 1)

    def entries(self, node: Node | None) -> list[tuple[ScalarNode, Node]]:
        if not isinstance(node, MappingNode):
            return []
        self.flatten_mapping(node)
        return [(key, value) for key, value in node.value if isinstance(key, ScalarNode)]

    def settings(self, node: Node | None) -> list[Setting]:
        return [
            Setting(key.value, self._value(value), self.place(key), value.value if type(value) is ScalarNode else "")
            for key, value in self.entries(node)
        ]

    def _value(self, node: Node) -> Any:
        value = self.construct_object(node, deep=True)
        if isinstance(value, int):
            repr(value)  # refuses an integer too long to print
        return value


def _untagged(loader: _Loader, node: Node) -> Any:
    if isinstance(node, ScalarNode):
        return node.value
    if isinstance(node, MappingNode):
        return loader.construct_mapping(node, deep=True)
    return [loader.construct_object(item, deep=True) for item in node.value]


_Loader.add_constructor("!unsafe", _untagged)
_Loader.add_constructor("tag:yaml.org,2002:value", _untagged)
_Loader.add_constructor("!vault", lambda loader, node: VAULTED)
_Loader.add_constructor("!vault-encrypted", lambda loader, node: VAULTED)


@contextmanager
def _loaded(document: Document) -> Iterator[tuple[_Loader, Node | None]]:
    """The top mapping of a file, if it has anything. Whatever goes wrong while it is read becomes a `Problem`."""
    fix = "Correct the YAML at or just above this line. Indent with spaces, and quote values with : # * or { in them."
    try:
        loader = _Loader(document)
        top = loader.get_single_node()
        if top and top.tag != _NULL and not isinstance(top, MappingNode):
            raise Problem(
                error(INVENTORY_SYNTAX, loader.place(top), "This YAML file is not a mapping", "Write name: value.")
            )
        yield loader, top
    except yaml.MarkedYAMLError as why:
        place = Place(document.name, why.problem_mark.line + 1 if why.problem_mark else 0)
        # PyYAML quotes what it stumbled on, which can be a password.
        reason = re.split(r"(?:, but \w+)? ?['\"]", why.problem or "")[0]
        raise Problem(error(INVENTORY_SYNTAX, place, "This is not valid YAML", fix, at(place, reason))) from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError, RecursionError):
        summary = "This YAML file holds a control character, an impossible date or number, or too deep a nesting"
        raise Problem(
            error(INVENTORY_SYNTAX, Place(document.name), summary, "Remove it, or put the value in quotes.")
        ) from None


def read_variables(document: Document) -> list[Setting]:
    with _loaded(document) as (loader, top):
        return loader.settings(top)


def read_yaml(document: Document, declared: Declarations) -> None:
    with _loaded(document) as (loader, top):
        _Reading(loader, declared).groups(None, top)


class _Reading:
    def __init__(self, loader: _Loader, declared: Declarations) -> None:
        self.loader, self.declared = loader, declared
        self.seen: set[tuple[str, Node]] = set()  # an alias can lead to the same group many times

    def groups(self, parent: str | None, node: Node | None) -> None:
        for key, body in self._entries(node):
            place = self.loader.place(key)
            if not self._is_mapping(body):
                fix = "Under a group's name, indent hosts:, vars: or children:. Variables go under vars:."
                self._report(place, f"{shown(key.value)} is not a group's definition, so Ansible skips it", fix)
            elif self._is_name(key):
                self.declared.declare(key.value, place)
                if (key.value, body) not in self.seen:
                    self.seen.add((key.value, body))
                    self._group(key.value, body)
                if parent:
                    self.declared.add_child(parent, key.value, place)

    def _group(self, name: str, node: Node) -> None:
        for key, body in self._entries(node):
            place = self.loader.place(key)
            if key.value not in ("hosts", "vars", "children"):
                summary = f"Ansible skips {shown(key.value)} in group {name}"
                self.declared.findings.append(warning(INVENTORY_SYNTAX, place, summary, "Use hosts, vars or children."))
                continue
            if isinstance(body, ScalarNode) and body.tag == _TEXT and key.value != "vars":
                body = MappingNode("", [(body, ScalarNode(_NULL, ""))])
            if not self._is_mapping(body):
                summary = f"The {key.value} of {name} are not a mapping, so Ansible rejects the file"
                self._report(place, summary, "Write each on its own line, with a colon after it and no dash before.")
                names = [item for item in body.value if isinstance(item, ScalarNode) and key.value != "vars"]
                body = MappingNode("", [(item, ScalarNode(_NULL, "")) for item in names])
            if key.value == "hosts":
                self._hosts(name, body)
            elif key.value == "children":
                self.groups(name, body)
            else:
                for setting in self.loader.settings(body):
                    self.declared.assign(name, setting)

    def _hosts(self, group: str, node: Node) -> None:
        for key, body in self.loader.entries(node):
            place = self.loader.place(key)
            if not self._is_mapping(body) and body.value:
                summary = f"What follows {shown(key.value)} is not a mapping of variables, so Ansible rejects the file"
                self._report(place, summary, "Indent a host's variables under it, each as name: value.")
            elif self._is_name(key):
                self.declared.add_hosts(group, key.value, self.loader.settings(body), place)
        for first, again in self.loader.repeats.get(node, ()):
            if "=" not in again.value:
                places = self.loader.place(first), self.loader.place(again)
                self.declared.findings.append(duplicate(group, [again.value], *places))

    def _entries(self, node: Node | None) -> list[tuple[ScalarNode, Node]]:
        entries = self.loader.entries(node)
        for first, again in self.loader.repeats.get(node, ()) if node else ():
            summary = f"{shown(again.value)} is given twice, so all that is under the first is lost"
            evidence = at(self.loader.place(first), "first given")
            self.declared.findings.append(
                warning(INVENTORY_SYNTAX, self.loader.place(again), summary, "Merge them.", evidence)
            )
        return entries

    def _is_name(self, key: ScalarNode) -> bool:
        if key.tag != _TEXT or not key.value:
            summary = "YAML does not read this name as text, so Ansible rejects the file"
            self._report(self.loader.place(key), summary, "Put the name in quotes.")
            return False
        return True

    @staticmethod
    def _is_mapping(node: Node) -> bool:
        return isinstance(node, MappingNode) or node.tag == _NULL

    def _report(self, place: Place, summary: str, fix: str) -> None:
        self.declared.findings.append(error(INVENTORY_SYNTAX, place, summary, fix))
