"""What is in the bundle, under which licence, and the hash of every file."""

import hashlib
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

_HEAD = """\
This bundle holds the following, each under its own licence, whose text is in licences/.
A .conda file is from conda-forge and a .whl file from the Python Package Index, where the sources are published too.
The hash is that of the file as it was fetched.
"""


@dataclass(frozen=True)
class Component:
    name: str
    version: str
    licence: str
    file: str
    sha256: str
    texts: tuple[Path, ...]


def write_notices(folder: Path, components: Iterable[Component]) -> None:
    entries = [_HEAD]
    for part in sorted(components, key=lambda part: part.name):
        if not part.texts:
            raise SystemExit(f"{part.file} brings no licence text, so it cannot be passed on")
        (licences := folder / "licences" / part.name).mkdir(parents=True)
        for text in part.texts:
            taken = (licences / text.name).exists()
            shutil.copyfile(text, licences / (f"{text.parent.name}-{text.name}" if taken else text.name))
        licence = part.licence or "see its text"
        entries.append(f"{part.name} {part.version}\n  {licence}\n  {part.file}\n  sha256 {part.sha256}\n")
    (folder / "NOTICES").write_text("\n".join(entries), "utf-8")


def write_hashes(into: Path, files: Iterable[Path]) -> None:
    """In the format of `sha256sum --check`."""
    lines = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(into.parent)}\n" for file in files]
    into.write_text("".join(lines), "utf-8")
