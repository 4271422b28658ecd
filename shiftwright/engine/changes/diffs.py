"""Changes as text to review."""

import re
from collections.abc import Iterator, Sequence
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
    lines, kept, at = hide_values(as_yaml(new)).splitlines(), dict[int, str](), 0
    for line in diff.splitlines()[2:]:
        if hunk := re.match(r"@@ \S+ \+(\d+)", line):
            at = int(hunk[1]) - 1
        elif not line.startswith("-"):
            if line.startswith("+"):
                kept = {above: f" {lines[above]}" for above in _parents(lines[:at], line[1:])} | kept | {at: line}
            at += 1
    return "\n".join(kept[at] for at in sorted(kept))


def with_paths(diff: str) -> str:
    """A diff in which a long stretch before a hunk's first change gives way to the keys that lead to that change."""

    def path(found: re.Match[str]) -> str:
        lines = [line[1:] for line in found[2].splitlines()]
        keys = (lines[at].strip().removeprefix("- ").removesuffix(":") for at in sorted(_parents(lines, found[3])))
        return f"{found[1]}@@ {' › '.join(keys) or f'after {len(lines)} unchanged lines'}\n"

    return re.sub(r"^(@@ .*\n)((?: .*\n){4,})(?=[+-](.*))", path, diff, flags=re.MULTILINE)


def _parents(earlier: Sequence[str], line: str) -> Iterator[int]:
    """The numbers of the earlier lines of YAML beneath which a line lies, the nearest first."""
    depth = _depth(line)
    for at in reversed(range(len(earlier))):
        if earlier[at].strip() and _depth(earlier[at]) < depth:
            depth = _depth(earlier[at])
            yield at


def _depth(line: str) -> int:
    """A list's items are not indented, and still lie beneath its key."""
    return len(line) - len(line.lstrip()) + line.lstrip().startswith("- ")
