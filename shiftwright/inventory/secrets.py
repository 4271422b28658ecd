"""The secret values of an inventory. A playbook can print them anywhere, without the name that gives them away."""

from collections.abc import Iterable, Iterator
from typing import Any

from shiftwright.inventory.model import Inventory, Setting
from shiftwright.model.redaction import is_secret_name, redact_text
from shiftwright.model.secret_values import HIDDEN

_MORE_SECRET_NAMES = ("pass", "htpasswd_users")  # endings that only inventories use, as in bindpass
_SHORTEST = 4  # lower than for a secret input, where the operator is warned and can give a longer one


def secrets_of(inventory: Inventory) -> tuple[str, ...]:
    return secrets_in({id(one): one for own in inventory.settings.values() for one in own.values()}.values())


def secrets_in(settings: Iterable[Setting]) -> tuple[str, ...]:
    """The values of the settings that are named like secrets. The longest comes first, as one may contain another."""
    found = {text for setting in settings for text in _within({setting.name: setting.value}, False)}
    return tuple(sorted((text for text in found if len(text) >= _SHORTEST), key=len, reverse=True))


def without_secrets(text: str, secrets: tuple[str, ...]) -> str:
    for secret in secrets:
        text = text.replace(secret, HIDDEN)
    return redact_text(text)


def _is_secret_variable(name: str) -> bool:
    return is_secret_name(name) or name.lower().endswith(_MORE_SECRET_NAMES)


def _within(value: Any, is_secret: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _within(item, is_secret or _is_secret_variable(str(name)))
    elif isinstance(value, list):
        for item in value:
            yield from _within(item, is_secret)
    elif is_secret and type(value) in (str, int):
        yield str(value)
        yield str(value).replace("\\", "\\\\").replace('"', '\\"')  # as it stands in Ansible's JSON
