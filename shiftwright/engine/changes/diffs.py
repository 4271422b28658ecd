"""Changes as text to review."""

import re
from difflib import unified_diff

import yaml

from shiftwright.engine.value import Json
from shiftwright.model.secret_values import HIDDEN

# PyYAML leaves these bare. kubectl's parser takes them for a truth value, a number, or the end of a line.
_MISREAD = re.compile(
    r"\A(|[yYnN]|[-+]?(0[box][\da-f_]+|[\d_]*\.?[\d_]+\.?(e[-+]?\d+)?))\Z|[\x85\u2028\u2029]", re.IGNORECASE
)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = '"' if _MISREAD.search(data) else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=style)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(value: Json) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000) if value else ""


def text_diff(subject: str, old: str, new: str, context: int = 3) -> str:
    """A unified diff of texts that are already redacted."""
    lines = unified_diff(old.splitlines(), new.splitlines(), subject, subject, lineterm="", n=context)
    return "\n".join(lines) or (f"Only {HIDDEN} values of {subject} change" if HIDDEN in new else "")


def data_diff(subject: str, old: Json, new: Json) -> str:
    """The same for data, with enough context to show the path to each changed key."""
    return text_diff(subject, as_yaml(old), as_yaml(new), context=12)
