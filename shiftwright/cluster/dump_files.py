"""The documents in saved files, however they were saved."""

import codecs
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from shiftwright.cluster.plain_yaml import load_documents, where_and_why
from shiftwright.diagnosis.finding import BadInput

MAX_BYTES = 512 * 2**20
MAX_FILES = 200_000
SAVE_AGAIN = "Save it again with: oc get KIND -o yaml > FILE"

_SUFFIXES = (".yaml", ".yml", ".json")
_LOOKS_SAVED = re.compile(r'\s*(---\s*)?(\{\s*)?"?(apiVersion|kind)"?\s*:')
_ARCHIVE = re.compile(rb"\x1f\x8b|PK\x03\x04|\xfd7zXZ|BZh\d|.{257}ustar", re.DOTALL)
_BLANK = re.compile(r"\s*")
_MARKS = ((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))


def documents_under(path: Path) -> Iterator[tuple[str, Any]]:
    """Each document of a file, or of the files in and below a folder, with its place as `FILE, line N`."""
    try:
        files = _files_in(path) if path.is_dir() else [path]
        if sum(file.stat().st_size for file in files) > MAX_BYTES:
            raise _too_large(path)
        for file in files:
            for line, document in _documents(file, _text_of(file)):
                yield f"{file}, line {line}", document
    except OSError as error:
        name = str(error.filename or path)
        raise BadInput(name, f"Cannot read {name}: {error.strerror}", "Check the path and its permissions.") from None


def _files_in(folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    files, seen = [], 0
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        if (seen := seen + len(names) + 1) > MAX_FILES:
            fix = "Name the folder that holds only the saved objects."
            raise BadInput(str(folder), f"{folder} holds more than {MAX_FILES:,} files", fix)
        files += [file for name in sorted(names) if _is_saved_output(file := Path(parent, name))]
    return files


def _is_saved_output(file: Path) -> bool:
    if file.name.startswith(".") or file.name.endswith("~") or not file.is_file():
        return False
    if file.suffix.lower() in _SUFFIXES:
        return True
    with file.open("rb") as opened:
        return file.suffix in ("", ".txt", ".out") and bool(_LOOKS_SAVED.match(_decoded(opened.read(256))))


def _text_of(file: Path) -> str:
    content = bytearray()
    with file.open("rb") as opened:
        while chunk := opened.read(2**20):  # a pipe has no size to ask for
            content += chunk
            if len(content) > MAX_BYTES:
                raise _too_large(file)
            if _ARCHIVE.match(content):
                raise BadInput(str(file), f"{file} is an archive", "Unpack it, and name the folder.")
            if b"\0\0\0\0" in chunk:
                raise BadInput(str(file), f"{file} is not text", SAVE_AGAIN)
    return _decoded(content)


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


def _documents(file: Path, text: str) -> list[tuple[int, Any]]:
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
        raise BadInput(str(file), summary, SAVE_AGAIN, evidence) from None


def _json_documents(text: str) -> Iterator[tuple[int, Any]]:
    decoder, line, counted, position = json.JSONDecoder(), 1, 0, 0
    while (blank := _BLANK.match(text, position)) and (start := blank.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        document, position = decoder.raw_decode(text, start)
        yield line, document


def _too_large(path: Path) -> BadInput:
    fix = "Save less: only the namespaces and kinds in question."
    return BadInput(str(path), f"{path} is larger than {MAX_BYTES >> 20} MB", fix)
