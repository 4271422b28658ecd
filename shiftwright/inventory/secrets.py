"""The secret values of an inventory. A playbook can print them anywhere, without the name that gives them away."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from shiftwright.inventory.model import Inventory, Setting
from shiftwright.model.redaction import redact_text
from shiftwright.model.secret_values import HIDDEN

_SECRET_NAME = re.compile(r"(?i)(pass|password|passwd|secret|token|(secret|access|account)_?key|htpasswd_users)$")
_SHORTEST = 4  # hiding every "1" or "yes" would leave nothing to read


def secrets_of(inventory: Inventory) -> tuple[str, ...]:
    return secrets_in({id(one): one for own in inventory.settings.values() for one in own.values()}.values())


def secrets_in(settings: Iterable[Setting]) -> tuple[str, ...]:
    """The longest first, as one may contain another."""
    found = {text for setting in settings for text in _within({setting.name: setting.value}, False)}
    return tuple(sorted((text for text in found if len(text) >= _SHORTEST), key=len, reverse=True))


def without_secrets(text: str, secrets: tuple[str, ...]) -> str:
    for secret in secrets:
        text = text.replace(secret, HIDDEN)
    return redact_text(text)


def _within(value: Any, is_secret: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _within(item, is_secret or bool(_SECRET_NAME.search(str(name))))
    elif isinstance(value, list):
        for item in value:
            yield from _within(item, is_secret)
    elif is_secret and type(value) in (str, int):
        yield str(value)
        yield str(value).replace("\\", "\\\\").replace('"', '\\"')  # as it stands in Ansible's JSON
