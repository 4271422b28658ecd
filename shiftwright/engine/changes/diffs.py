"""Changes as text to review."""

import re
from difflib import unified_diff

import yaml

from shiftwright.engine.value import Json
from shiftwright.model.secret_values import HIDDEN, hide_values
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


def added_lines(diff: str, new: Json) -> str:
    """The lines that a diff adds to make this data, each beneath the keys that lead to it."""
    lines, kept, at = hide_values(as_yaml(new)).splitlines(), {}, 0
    for line in diff.splitlines()[2:]:
        if hunk := re.match(r"@@ \S+ \+(\d+)", line):
            at = int(hunk[1]) - 1
        elif not line.startswith("-"):
            if line.startswith("+"):
                kept[at], depth = line, _depth(line[1:])
                for above in reversed(range(min(at, len(lines)))):
                    if _depth(lines[above]) < depth:
                        depth = _depth(lines[above])
                        kept.setdefault(above, f" {lines[above]}")
            at += 1
    return "\n".join(kept[at] for at in sorted(kept))


def _depth(line: str) -> int:
    """A list's items are not indented, and still lie beneath its key."""
    return len(line) - len(line.lstrip()) + line.lstrip().startswith("- ")
