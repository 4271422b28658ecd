"""Which of a runbook's inputs are secret, as far as its text tells."""

import re

from shiftwright.model.redaction import hides, is_secret_name
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.placeholders import as_text, fill_data, uses

_TARGET_KEYS = ("patch", "create", "delete", "edit", "restore", "restart", "drain", "uncordon", "reboot", "host")
_ALSO_SECRET = re.compile(
    r"(?i)(\w+_)?((password|passphrase|token|secret)_?(\d+|new|old|value)|pass|pwd|bindpw|(tls|ssh|signing|encryption)_key)"
)
_MARK = "the-value-of-this-input"


def is_secret(name: str, runbook: model.Runbook) -> bool:
    """Whether an input is secret, by its name or by where a step puts it. What a step acts on never is."""
    one = runbook.inputs[name]
    actions = [action for step in runbook.steps for action in (step.do, step.undo) if action]
    targets = [getattr(action, key, None) for action in actions for key in _TARGET_KEYS]
    if one.type == "boolean" or one.choices or one.pick or any(used == name for _, used in uses(targets)):
        return False
    is_named_so = is_secret_name(name) or bool(_ALSO_SECRET.fullmatch(name))
    return is_named_so or (one.type == "string" and any(_conceals(action, name) for action in actions))


def _conceals(action: model.Strict, name: str) -> bool:
    written = _written(action)
    given = {used: _MARK if used == name else "x" for _, used in uses(written)}
    is_in_secret = isinstance(action, model.Patch) and "/secrets/" in action.patch
    return hides(fill_data(written, given), _MARK, is_secret=is_in_secret)


def _written(action: model.Strict) -> object:
    match action:
        case model.Patch():
            return action.merge
        case model.Create():
            return action.manifest
        case model.Run():
            return action.run
        case model.Edit():
            settings = (*action.set.items(), *action.flags.items())
            return [*(f"{key}={as_text(value)}" for key, value in settings), *action.replace, *action.replace.values()]
    return None
