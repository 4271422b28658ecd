"""Putting a script or a report in a file whose name the operator gives."""

import os
from functools import partial
from pathlib import Path

from rich.text import Text

from shiftwright.screens.dialogs import Notice, Typed, shown
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.plain import BAD, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph


async def save_as(shell: Shell, noun: str, name: str, text: str) -> None:
    """Ask for a file name and write the text there, never over an existing file."""
    where = Paragraph(plain(f"Name a new file, in {Path.cwd()} or by its whole path. Secrets are hidden in it."))
    errors: list[Paragraph] = []
    while name := (await shown(shell, Typed(f"Save the {noun}", [where, *errors], start=name)) or "").strip():
        path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111  (Path's own raises at an unknown ~user)
        try:
            private = partial(os.open, mode=0o600)
            with open(path, "x", encoding="utf-8", errors="backslashreplace", opener=private) as file:
                file.write(text)
        except OSError as error:
            errors = [GAP, Paragraph(plain(f"Cannot write {path}: {error.strerror}", BAD), Text("Not saved: ", BAD))]
        else:
            await shown(shell, Notice(f"The {noun} is saved", [Paragraph(plain(str(path)))]))
            return
