"""The documents in saved files, however they were saved."""

import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from posixpath import splitext
from stat import S_ISREG
from typing import IO, Any

import yaml

from shiftwright.cluster.saved.archives import ARCHIVE, CHUNK, members_of
from shiftwright.cluster.saved.log_ends import end_of, log_in
from shiftwright.cluster.saved.mistakes import COPY_AGAIN, SAVE_AGAIN, mistake_in
from shiftwright.cluster.saved.trimmed_yaml import load_trimmed
from shiftwright.model.decoding import decode
from shiftwright.model.finding import BadInput
from shiftwright.model.plain_yaml import where_and_why

MAX_BYTES = 512 * 2**20
MAX_LOG_ENDS = 48 * 2**20  # compressed, of one archive
MAX_FILES = 200_000

_SUFFIXES = (".yaml", ".yml", ".json")
_TEXT_SUFFIXES = ("", ".txt", ".out")
_LOOKS_SAVED = re.compile(r'(?:\s|---|#.*|```.*)*+[\[{\s]*"?(apiVersion|kind|shiftwright_snapshot)"?\s*:')
# Lines that a terminal shows around oc's output. They begin in the first column, where no value of an object does.
_TERMINAL_LINES = re.compile(
    r"""\n(?![ ][ ])(?:
        Warning:[ ] | [IWE]\d{4}[ ]\d\d:\d\d: | No[ ]resources[ ]found  # oc's warnings and log lines
        | Script[ ](?:started|done)[ ]on[ ] | (?:exit|logout)\r*$ | Connection[ ]to[ ]\S+[ ]closed  # script and ssh
        | =[=~] | ----  # a heading between outputs, or PuTTY's
        | (?:PS[ ])?[A-Z]:\\.*> | [\w.-]+@[\w.-]+[ ]MINGW  # a prompt on Windows
        | (?:\(\S+\)[ ])?(?:\[\S+@[^]"\n]+\] | [\w.-]+@[^\s"]+ | \w*sh-[\d.]+ | PS[ ]\S+)?[ ]?[$%>\#](?!\S)  # a prompt
        | (?![\s-])(?:(?!:[ ])[^"{\n]){0,200}?(?<![^\s>$])(?:oc|kubectl)[ ]  # any other prompt, and the command
    ).*""",
    re.VERBOSE | re.MULTILINE,
)
_ESCAPES = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\a\n]*\a)")  # colours and window titles, as `script` records them
_BLANK = re.compile(r"\s*")
_BYTE_ORDER_MARKS = ("\ufeff", "ï»¿")  # in the middle of joined files; and UTF-8's, where a code page follows it


@dataclass(frozen=True)
class SavedFile:
    name: str  # within the folder or archive, with slashes and without .gz; empty for a file that was named itself
    place: str  # for messages
    content: Path | bytes | None  # None for one that is not opened, such as a log
    is_gzipped: bool = False
    log_end: Path | bytes | None = None  # for a log: its file, or its last lines, compressed

    def last_lines(self) -> list[str]:
        end = zlib.decompress(self.log_end) if isinstance(self.log_end, bytes) else b""
        if isinstance(self.log_end, Path):
            with suppress(OSError), self.log_end.open("rb") as opened:
                end = end_of(self.name, opened)
        return end.decode("utf-8", "replace").splitlines()

    @property
    def size(self) -> int:
        if self.is_gzipped or self.content is None:
            return len(self.text())
        with _reading(self.place):
            return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    @property
    def holds_objects(self) -> bool:
        if self.content is None:
            return False
        if not self.name or self.name.lower().endswith(_SUFFIXES):
            return True
        with _reading(self.place), self._opened() as opened:
            return bool(_LOOKS_SAVED.match(_without_terminal_lines(_text_of(opened.read(2**16)))))

    def text(self) -> str:
        content = bytearray()
        with _reading(self.place), self._opened() as opened:
            while chunk := opened.read(CHUNK):  # a pipe has no size to ask for
                content += chunk
                if len(content) > MAX_BYTES:
                    raise _too_large(self.place)
                if ARCHIVE.match(content):
                    summary = f"{self.place} is an archive within a pipe, a folder or another archive"
                    raise BadInput(self.place, summary, "Save or unpack it to a file, and name that file alone.")
                if b"\0\0\0\0" in chunk:
                    raise BadInput(self.place, f"{self.place} is not text", SAVE_AGAIN)
        return _text_of(content)

    def mistake(self) -> tuple[str, str] | None:
        """Why it may hold no objects, and the next step. A pipe cannot be read a second time."""
        if self.content is None or (isinstance(self.content, Path) and not self.content.is_file()):
            return None
        return mistake_in(_without_terminal_lines(self.text()))

    def documents(self, word: str = "") -> Iterator[tuple[str, Any]]:
        """Each with its place as `FILE, line N`. With a word, a list may lack the items that do not hold it."""
        found = _documents(self.place, self.text(), word)
        return ((f"{self.place}, line {line}", document) for line, document in found)

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes] | gzip.GzipFile]:
        with self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content or b"") as opened:
            yield gzip.GzipFile(fileobj=opened) if self.is_gzipped else opened


def files_under(path: Path) -> list[SavedFile]:
    """The file itself, or the files in a folder or an archive, but for hidden ones."""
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
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadInput(place, f"{place} is damaged or cut short: {error}", COPY_AGAIN) from None
    except OSError as error:
        name = str(error.filename or place)
        raise BadInput(name, f"Cannot read {name}: {error.strerror}", "Check the path and its permissions.") from None


def _in_folder(folder: Path) -> Iterator[SavedFile]:
    def fail(error: OSError) -> None:
        raise error

    seen = 0
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not _is_hidden(f"{name}/"))
        if (seen := seen + len(names) + 1) > MAX_FILES:
            fix = "Name the folder that holds only the saved objects."
            raise BadInput(str(folder), f"{folder} holds more than {MAX_FILES:,} files", fix)
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for file in (Path(parent, name) for name in sorted([*names, *links]) if not _is_hidden(name)):
            if log_in(name := file.relative_to(folder).as_posix()):
                yield SavedFile(name, str(file), None, log_end=file if S_ISREG(file.lstat().st_mode) else None)
            else:
                yield _saved(name, str(file), file if _may_hold_objects(file.name) and file.is_file() else None)


def _in_archive(path: Path) -> Iterator[SavedFile]:
    def is_wanted(name: str) -> bool:
        is_journal = name.endswith(".gz") and not splitext(name[:-3])[1]  # as in NODE_logs_kubelet.gz
        return _may_hold_objects(name) and not is_journal and not _is_hidden(name)

    def log_end(name: str, member: IO[bytes]) -> bytes:
        return zlib.compress(end_of(name, member), 1) if log_in(name) and held_of_logs < MAX_LOG_ENDS else b""

    held = held_of_logs = 0
    for name, content in members_of(path, is_wanted, log_end):
        if (held := held + len(content)) > MAX_BYTES:
            raise _too_large(str(path))
        if _is_hidden(name):
            continue
        if log_in(name):
            held_of_logs += len(content)
            yield SavedFile(name, f"{path}:{name}", None, log_end=content or None)
        else:
            yield _saved(name, f"{path}:{name}" if name else str(path), content if is_wanted(name) else None)


def _saved(name: str, place: str, content: Path | bytes | None) -> SavedFile:
    is_gzipped = content is not None and name.endswith(".gz")
    return SavedFile(name.removesuffix(".gz") if is_gzipped else name, place, content, is_gzipped)


def _is_hidden(name: str) -> bool:
    return bool(re.search(r"/(?:\.|__MACOSX)", f"/{name}")) or name.endswith("~")


def _may_hold_objects(name: str) -> bool:
    return splitext(name.removesuffix(".gz"))[1].lower() in (*_SUFFIXES, *_TEXT_SUFFIXES)


def _without_terminal_lines(text: str) -> str:
    """The text with a terminal's own lines left empty, so that the others keep their numbers."""
    return _TERMINAL_LINES.sub("\n", "\n" + _ESCAPES.sub("", text))[1:]


def _text_of(content: bytes | bytearray) -> str:
    """The text without what joining files on Windows leaves in it."""
    text = decode(content).text
    for mark in _BYTE_ORDER_MARKS:
        text = text.replace(mark, "")
    return text.removesuffix("\x1a")


def _documents(file: str, text: str, word: str) -> list[tuple[int, Any]]:
    why, text = None, _without_terminal_lines(text)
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
        return load_trimmed(text, word)
    except yaml.YAMLError as error:
        why = why or where_and_why(error)
    summary = f"{file} is not valid YAML or JSON: {why}"
    if mistake := mistake_in(text):
        raise BadInput(file, summary, mistake[1], [mistake[0]])
    if (line := re.match(r"line (\d+)", why)) and int(line[1]) > text.rstrip().count("\n"):
        raise BadInput(file, summary, COPY_AGAIN, ["The error is at its end, so it may be cut short."])
    raise BadInput(file, summary, SAVE_AGAIN)


def _json_documents(text: str) -> Iterator[tuple[int, Any]]:
    decoder, line, counted, position = json.JSONDecoder(), 1, 0, 0
    while (blank := _BLANK.match(text, position)) and (start := blank.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        document, position = decoder.raw_decode(text, start)
        yield line, document


def _too_large(path: str) -> BadInput:
    fix = "Save less: only the namespaces and kinds in question."
    return BadInput(path, f"{path} is larger than {MAX_BYTES >> 20} MB", fix)
