"""Changes as text to review."""

from difflib import unified_diff

import yaml

from shiftwright.engine.value import Json
from shiftwright.model.secret_values import HIDDEN
from shiftwright.model.yaml_dumper import Dumper


def as_yaml(value: Json) -> str:
    return yaml.dump(value, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=10_000) if value else ""


def text_diff(subject: str, old: str, new: str, context: int = 3) -> str:
    """A unified diff of texts that are already redacted."""
    lines = unified_diff(old.splitlines(), new.splitlines(), subject, subject, lineterm="", n=context)
    return "\n".join(lines) or (f"Only {HIDDEN} values of {subject} change" if HIDDEN in new else "")


def data_diff(subject: str, old: Json, new: Json) -> str:
    """The same for data, with enough context to show the path to each changed key."""
    return text_diff(subject, as_yaml(old), as_yaml(new), context=12)
