"""Putting a script, a report or a plan in a file whose name the operator gives."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path

from rich.text import Text

from shiftwright.engine.approval.saving import write_new
from shiftwright.model.finding import BadInput
from shiftwright.screens.dialogs import Notice, Typed, shown
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.plain import BAD, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph


async def save_as(shell: Shell, noun: str, name: str, text: str) -> None:
    """Ask for a file name and write the text there, never over an existing file."""

    async def write(path: Path) -> list[Paragraph]:
        write_new(path, text.encode(errors="backslashreplace"), 0o600)
        return []

    await save_by(shell, noun, name, write)


async def save_by(
    shell: Shell, noun: str, name: str, write: Callable[[Path], Awaitable[list[Paragraph]]], kind: str = "file"
) -> None:
    """Ask for a name until `write` takes it, and show what that has to say."""
    where = Paragraph(plain(f"Name a new {kind}, in {Path.cwd()} or by its whole path. Secrets are hidden in it."))
    errors: list[Paragraph] = []
    while name := (await shown(shell, Typed(f"Save the {noun}", [where, *errors], start=name)) or "").strip():
        path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111  (Path's own raises at an unknown ~user)
        try:
            said = await write(path)
        except BadInput as bad:
            errors = [GAP, Paragraph(plain(bad.finding.summary, BAD), Text("Not saved: ", BAD))]
        else:
            await shown(shell, Notice(f"The {noun} is saved", [Paragraph(plain(str(path))), *said]))
            return
