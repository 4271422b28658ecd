"""The options that a suggested command needs, so that a pasted one goes to the same cluster and hosts."""

import re
import shlex
from collections.abc import Iterable

# A command ends with its line, at a backtick, or with its sentence.
_COMMAND = re.compile(r"(?m)\bshiftwright (?:run|diagnose|apply|resume|undo)\b(?:'[^'\n]*'|[^\n'`])*?(?=`|\. |\.?$)")
_options: list[tuple[str, ...]] = []


def suggest_with(options: Iterable[tuple[str, ...]]) -> None:
    """Each option is its name, and its value if it has one."""
    _options[:] = options


def with_options(advice: str) -> str:
    def completed(command: re.Match[str]) -> str:
        lacking = (option for option in _options if option[0] not in command[0].split())
        return " ".join([command[0], *map(shlex.join, lacking)])

    return _COMMAND.sub(completed, advice)
