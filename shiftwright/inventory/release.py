"""The release and deployment type that an inventory asks for."""

import re
from collections.abc import Iterator
from typing import Any

from shiftwright.inventory.model import Inventory, Release
from shiftwright.inventory.names import INSTALLER_GROUPS

RELEASE_NAMES = ("openshift_release", "openshift_image_tag", "openshift_pkg_version", "openshift_version")
DEPLOYMENT_NAMES = ("openshift_deployment_type", "deployment_type")

_VERSION = re.compile(r"""['"]?[-v]?([13])\.(\d{1,2})(?!\d)""")


def inventory_release(inventory: Inventory) -> Release | None:
    """The release that was meant: a bare 3.10 counts as 3.10, though Ansible reads 3.1."""
    versions = (_VERSION.match(text) for text in _stated(inventory, RELEASE_NAMES))
    return next(((3, int(version[2])) for version in versions if version), None)


def deployment_type_of(inventory: Inventory) -> str | None:
    return next(_stated(inventory, DEPLOYMENT_NAMES), None)


def _stated(inventory: Inventory, names: tuple[str, ...]) -> Iterator[str]:
    hosts = inventory.members(*INSTALLER_GROUPS, "all")
    for name in names:
        for host in hosts:
            value: Any = inventory.value(host, name)
            if isinstance(value, float):
                yield typed_number(inventory, host, name)
            elif isinstance(value, str) and value:
                yield value


def typed_number(inventory: Inventory, host: str, name: str) -> str:
    """A fractional value with the digits it was typed with, also when it comes through a reference."""
    settings = inventory.settings[host]
    while isinstance(settings[name].value, str):
        name = settings[name].value.strip("{} \t\n")
    digits = re.match(r"\d+\.\d+", settings[name].written)
    return digits[0] if digits else str(settings[name].value)
