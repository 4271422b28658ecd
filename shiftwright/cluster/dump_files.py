"""The documents in saved files, however they were saved."""

import codecs
import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import yaml

from shiftwright.cluster.dump_archives import ARCHIVE, CHUNK, members_of
from shiftwright.cluster.plain_yaml import load_documents, where_and_why
from shiftwright.diagnosis.finding import BadInput

MAX_BYTES = 512 * 2**20
MAX_FILES = 200_000
SAVE_AGAIN = "Save it again with: oc get KIND -o yaml > FILE"

_SUFFIXES = (".yaml", ".yml", ".json")
_LOOKS_SAVED = re.compile(r'\s*(---\s*)?(\{\s*)?"?(apiVersion|kind)"?\s*:')
_HIDDEN = (".", "__MACOSX")
_BLANK = re.compile(r"\s*")
_MARKS = ((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))


@dataclass(frozen=True)
class SavedFile:
    name: str  # within the folder or archive, with slashes; empty for a file that was named itself
    place: str  # for messages
    content: Path | bytes

    @property
    def size(self) -> int:
        with _reading(self.place):
            return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    @property
    def holds_objects(self) -> bool:
        if not self.name or self.name.lower().endswith(_SUFFIXES):
            return True
        with _reading(self.place), self._opened() as opened:
            return bool(_LOOKS_SAVED.match(_decoded(opened.read(256))))

    def text(self) -> str:
        content = bytearray()
        with _reading(self.place), self._opened() as opened:
            while chunk := opened.read(CHUNK):  # a pipe has no size to ask for
                content += chunk
                if len(content) > MAX_BYTES:
                    raise _too_large(self.place)
                if ARCHIVE.match(content):
                    raise BadInput(self.place, f"{self.place} is an archive", "Name the archive's own file.")
                if b"\0\0\0\0" in chunk:
                    raise BadInput(self.place, f"{self.place} is not text", SAVE_AGAIN)
        return _decoded(content)

    def documents(self) -> Iterator[tuple[str, Any]]:
        """Each with its place as `FILE, line N`."""
        return ((f"{self.place}, line {line}", document) for line, document in _documents(self.place, self.text()))

    def _opened(self) -> IO[bytes]:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")


def files_under(path: Path) -> list[SavedFile]:
    """The file itself, or what may hold objects in a folder or an archive."""
    with _reading(str(path)):
        if path.is_dir():
            return list(_in_folder(path))
        if path.is_file():
            with path.open("rb") as opened:
                if ARCHIVE.match(opened.read(512)):
                    return list(_in_archive(path))
    return [SavedFile("", str(path), path)]


def check_size(files: Iterable[SavedFile], what: str) -> None:
    if sum(file.size for file in files) > MAX_BYTES:
        raise _too_large(what)


@contextmanager
def _reading(place: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = str(error.filename or place)
        raise BadInput(name, f"Cannot read {name}: {error.strerror}", "Check the path and its permissions.") from None


def _in_folder(folder: Path) -> Iterator[SavedFile]:
    def fail(error: OSError) -> None:
        raise error

    seen = 0
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith(_HIDDEN))
        if (seen := seen + len(names) + 1) > MAX_FILES:
            fix = "Name the folder that holds only the saved objects."
            raise BadInput(str(folder), f"{folder} holds more than {MAX_FILES:,} files", fix)
        for file in (Path(parent, name) for name in sorted(names) if _may_hold_objects(name)):
            if file.is_file():
                yield SavedFile(file.relative_to(folder).as_posix(), str(file), file)


def _in_archive(path: Path) -> Iterator[SavedFile]:
    held = 0
    for name, content in members_of(path, _may_hold_objects):
        if (held := held + len(content)) > MAX_BYTES:
            raise _too_large(str(path))
        yield SavedFile(name, f"{path}:{name}" if name else str(path), content)


def _may_hold_objects(name: str) -> bool:
    file = PurePosixPath(name)
    is_hidden = any(part.startswith(_HIDDEN) for part in file.parts) or name.endswith("~")
    return not is_hidden and file.suffix.lower() in (*_SUFFIXES, "", ".txt", ".out")


def _decoded(content: bytes | bytearray) -> str:
    """PowerShell's `>` writes UTF-16, and older Windows programs their code page."""
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), None)
    if encoding is None and 0 in content[:2]:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        text = content.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = content.removeprefix(codecs.BOM_UTF8).decode(encoding or "cp1252", "replace")
    return text.replace("\ufeff", "").removesuffix("\x1a")


def _documents(file: str, text: str) -> list[tuple[int, Any]]:
    why = None
    if text.lstrip().startswith("```"):  # copied from a ticket or a chat
        text = re.sub(r"(?m)^```\w*\r?$", "", text)
    if re.match(r"\s*[{\[]", text):
        try:
            return list(_json_documents(text))
        except json.JSONDecodeError as error:
            why = f"line {error.lineno}: {error.msg}"
        except (RecursionError, ValueError):
            why = "line 1: a value is nested too deeply, or a number is too long"
    try:
        return list(load_documents(text, appended=True))
    except yaml.YAMLError as error:
        summary = f"{file} is not valid YAML or JSON: {why or where_and_why(error)}"
        spoilt = not why and re.search(r"(?m)^ *[\t\xa0]|:\xa0", text)
        evidence = ["It has tabs or no-break spaces where YAML needs plain spaces."] if spoilt else []
        raise BadInput(file, summary, SAVE_AGAIN, evidence) from None


def _json_documents(text: str) -> Iterator[tuple[int, Any]]:
    decoder, line, counted, position = json.JSONDecoder(), 1, 0, 0
    while (blank := _BLANK.match(text, position)) and (start := blank.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        document, position = decoder.raw_decode(text, start)
        yield line, document


def _too_large(path: str) -> BadInput:
    fix = "Save less: only the namespaces and kinds in question."
    return BadInput(path, f"{path} is larger than {MAX_BYTES >> 20} MB", fix)
