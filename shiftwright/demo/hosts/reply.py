"""How a command on a practice host ends."""

import shlex
from dataclasses import dataclass


@dataclass(frozen=True)
class Reply:
    stdout: str = ""  # with bytes that are not UTF-8 as surrogates
    stderr: str = ""
    status: int = 0


def unplayed(argv: list[str]) -> Reply:
    return Reply(stderr=f"the practice host does not play: {shlex.join(argv)}\n", status=127)
