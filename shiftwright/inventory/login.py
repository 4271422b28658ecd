"""How Ansible would log in to a host."""

import shlex
from collections.abc import Callable, Mapping
from typing import Any

from shiftwright.inventory.model import Login, Opaque, Setting, evaluated

# Of the names for one thing, the last that is set wins, wherever the others are set.
NAMES = {
    "address": ("ansible_host", "ansible_ssh_host"),
    "port": ("ansible_port", "ansible_ssh_port"),
    "user": ("ansible_user", "ansible_ssh_user"),
    "key_file": ("ansible_private_key_file", "ansible_ssh_private_key_file"),
    "become": ("ansible_sudo", "ansible_become"),
    "become_user": ("ansible_become_user", "ansible_sudo_user"),
    "become_method": ("ansible_become_method",),
    "password": ("ansible_password", "ansible_ssh_pass", "ansible_ssh_password"),
    "become_password": ("ansible_become_password", "ansible_become_pass", "ansible_sudo_pass"),
    "connection": ("ansible_connection",),
}
_SSH_ARGUMENTS = ("ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args")
_TRUTH = dict.fromkeys(("y", "yes", "on", "1", "true", "t"), True) | dict.fromkeys(
    ("n", "no", "off", "0", "false", "f"), False
)


def login_of(host: str, settings: Mapping[str, Setting]) -> tuple[Login, list[tuple[Setting, Opaque]]]:
    """The login, and the settings that could not be used for it, each with the reason."""
    fields: dict[str, Any] = {"address": host, "ssh_args": ()}
    unusable: list[tuple[Setting, Opaque]] = []
    unknown: dict[str, None] = {}
    for field, names in [*NAMES.items(), *(("ssh_args", (name,)) for name in _SSH_ARGUMENTS)]:
        name = next((name for name in reversed(names) if name in settings and settings[name].value is not None), None)
        if name is None:
            continue
        value = evaluated(name, host, settings)
        if isinstance(value, str | int | float):
            value = _READERS.get(field, str)(str(value))
        elif not isinstance(value, Opaque):
            value = Opaque("is not a single value")
        if isinstance(value, Opaque):
            unknown[field] = None
            unusable.append((settings[name], value))
        elif value != "":
            fields[field] = fields[field] + value if field == "ssh_args" else value
    return Login(**fields, unknown=tuple(unknown)), unusable


def _port(text: str) -> int | Opaque:
    return int(text) if text.isdecimal() and len(text) <= 5 and 0 < int(text) < 65536 else Opaque("is not a port")


def _truth(text: str) -> bool | Opaque:
    return _TRUTH.get(text.strip().lower(), Opaque("is neither true nor false"))


def _words(text: str) -> tuple[str, ...] | Opaque:
    try:
        return tuple(shlex.split(text))
    except ValueError:
        return Opaque("has a quote that is not closed")


_READERS: dict[str, Callable[[str], Any]] = {"port": _port, "become": _truth, "ssh_args": _words}
