"""Which of a runbook's inputs are secret, as far as its text tells."""

import re
from collections.abc import Mapping

from shiftwright.model.redaction import hides, is_secret_name
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.placeholders import as_text, fill_data, uses, whole_name
from shiftwright.workflows.runbooks.tree import Loaded, entries, plain_steps

TARGET_KEYS = ("patch", "create", "delete", "edit", "restore", "restart", "drain", "uncordon", "reboot", "host")
_ALSO_SECRET = re.compile(
    r"(?i)(\w+_)?((password|passphrase|token|secret)_?(\d+|new|old|value)|pass|pwd|bindpw|(tls|ssh|signing|encryption)_key)"
)
_MARK = "the-value-of-this-input"


def secret_names(runbook: model.Runbook, parts: Mapping[str, Loaded]) -> frozenset[str]:
    """The inputs that are secret by their type, by their name or by where a step puts them."""
    actions = [action for step in plain_steps(runbook) for action in (step.do, step.undo) if action]
    loops = [loop.for_each for loop in entries(runbook.steps) if isinstance(loop, model.Loop)]
    targets = {name for _, name in uses([loops, [getattr(one, key, None) for one in actions for key in TARGET_KEYS]])}
    handed_on = {
        whole_name(value)
        for action in actions
        if isinstance(action, model.Workflow) and action.workflow in parts
        for name, value in action.inputs.items()
        if name in parts[action.workflow].secrets
    }

    def is_secret(name: str, one: model.Input) -> bool:
        if one.type == "secret" or one.secret:
            return True
        if one.type in ("boolean", "list") or one.choices or one.pick or name in targets:
            return False
        if is_secret_name(name) or _ALSO_SECRET.fullmatch(name) or name in handed_on:
            return True
        return one.type != "integer" and any(_conceals(action, name) for action in actions)

    return frozenset(name for name, one in runbook.inputs.items() if is_secret(name, one))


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
