"""An inventory as Ansible would see it. Values can be secrets, so no repr shows one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shiftwright.model.address import Source
from shiftwright.model.finding import Finding

Release = tuple[int, int]
"""In Enterprise numbering, so Origin 1.5 is (3, 5)."""

_REFERENCE = re.compile(r"\{\{\s*([A-Za-z_]\w*)\s*\}\}")
_JINJA = re.compile(r"\{[{%]")
_MOST_REFERENCES = 8
_LONGEST_VALUE = 100_000


@dataclass(frozen=True)
class Place:
    """A file and a line in it, counted from 1. Line 0 stands for the whole file."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Opaque:
    """Stands for a value that only Ansible can know. The text itself is not kept."""

    why: str


VAULTED = Opaque("is encrypted with Ansible Vault")
TEMPLATED = Opaque("is a Jinja expression, which shiftwright does not evaluate")


@dataclass(frozen=True)
class Setting:
    """One assignment. `written` is the value as it was typed, where `3.10` is not yet 3.1."""

    name: str
    value: Any = field(repr=False)
    place: Place
    written: str = field(default="", repr=False)


def evaluated(name: str, host: str, settings: Mapping[str, Setting], depth: int = 0) -> Any:
    """A variable with its plain `{{ name }}` references filled in: None when unset, `Opaque` when unknowable."""
    if name not in settings:
        return {"inventory_hostname": host, "inventory_hostname_short": host.partition(".")[0]}.get(name)
    value = settings[name].value
    if not isinstance(value, str) or not _JINJA.search(value):
        return value
    if depth >= _MOST_REFERENCES or _JINJA.search(_REFERENCE.sub("", value)):
        return TEMPLATED
    parts = {}
    for other in dict.fromkeys(_REFERENCE.findall(value)):
        part = parts[other] = evaluated(other, host, settings, depth + 1)
        if part is None or isinstance(part, Opaque):
            return part or TEMPLATED
    if whole := _REFERENCE.fullmatch(value):
        return parts[whole[1]]
    if not all(isinstance(part, str | int | float) for part in parts.values()):
        return TEMPLATED
    filled = _REFERENCE.sub(lambda found: str(parts[found[1]]), value)
    return filled if len(filled) <= _LONGEST_VALUE else TEMPLATED


@dataclass(frozen=True)
class Login:
    """How Ansible would reach a host. None leaves the choice to ssh_config."""

    address: str
    port: int | None = None
    user: str | None = None
    key_file: str | None = None  # as written: it may start with ~ or be relative
    become: bool | None = None
    become_user: str | None = None
    become_method: str | None = None
    password: str | None = field(default=None, repr=False)
    become_password: str | None = field(default=None, repr=False)
    ssh_args: tuple[str, ...] = field(default=(), repr=False)  # words for ssh, such as -o ProxyJump=gate
    connection: str | None = None  # ansible_connection, such as "local"
    unknown: tuple[str, ...] = ()  # the fields above that are set, but to something encrypted, templated or unusable


@dataclass(frozen=True)
class Inventory:
    """What could be made of the files, also when Ansible would reject them."""

    path: Path
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # children resolved; no `all` or `ungrouped`
    logins: Mapping[str, Login] = field(default_factory=dict, repr=False)  # every host, in file order
    settings: Mapping[str, Mapping[str, Setting]] = field(default_factory=dict, repr=False)  # by host, those that win
    children: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False)
    partly_read: frozenset[str] = frozenset()  # hosts that may have more variables, in a file that could not be read
    release: Release | None = None
    deployment_type: str | None = None
    findings: tuple[Finding, ...] = field(default=(), repr=False)

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(self.logins)

    def members(self, *groups: str) -> tuple[str, ...]:
        """The hosts of these groups, each once, in file order. A group that does not exist has none."""
        listed = (self.hosts if group == "all" else self.groups.get(group, ()) for group in groups)
        return tuple(dict.fromkeys(host for hosts in listed for host in hosts))

    def groups_of(self, host: str) -> tuple[str, ...]:
        return tuple(group for group, hosts in self.groups.items() if host in hosts)

    def variables(self, host: str) -> dict[str, Any]:
        """The host's variables after Ansible's precedence, with Jinja left as it is."""
        return {name: setting.value for name, setting in self.settings[host].items()}

    def value(self, host: str, name: str) -> Any:
        """One variable of a host, as `evaluated` gives it."""
        return evaluated(name, host, self.settings[host])

    def is_true(self, host: str, name: str, *, default: bool = False) -> bool:
        """As `to_bool` in openshift-ansible's sanity_checks.py reads a variable."""
        value = self.value(host, name)
        return default if value is None else str(value).lower() in ("true", "yes", "y", "on", "1")

    def login(self, host: str) -> Login:
        return self.logins[host]


@dataclass(frozen=True)
class TheInventory(Source[Inventory | None]):
    """The inventory that the operator named, or None when none was given."""

    def __str__(self) -> str:
        return "the inventory"
