"""The settings file and its format.

It decides which clusters may be changed, so whatever is not understood is an error, never a default.
"""

import os
import re
import stat
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from shiftwright.model.finding import BadInput

VERSION = 1
ELSEWHERE = "SHIFTWRIGHT_SETTINGS"
_MAX_BYTES = 2**20
_MISTAKEN_NAMES = ("settings.yaml", "settings.yml", "settings.json", "settings")
_TOP_KEYS = {"version": int, "theme": str, "contexts": dict}
_CONTEXT_KEYS = {"read_only": bool, "inventory": str, "ssh_config": str, "ssh_nodes": bool, "lock_namespace": str}
_TYPES = {bool: "true or false, without quotes", str: "text in quotes", int: "a number", dict: "a table"}
_NAMESPACE = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")

Theme = Literal["dark", "light"]


@dataclass(frozen=True)
class ContextSettings:
    """The settings of one entry. None is for what it does not set."""

    read_only: bool = False
    inventory: Path | None = None
    ssh_config: Path | None = None
    ssh_nodes: bool | None = None
    lock_namespace: str | None = None


@dataclass(frozen=True)
class Settings:
    path: Path
    exists: bool = False
    theme: Theme | None = None
    contexts: Mapping[str, ContextSettings] = field(default_factory=dict)  # by pattern, in file order


def config_folder() -> Path:
    given = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return (given if given.is_absolute() else Path.home() / ".config") / "shiftwright"


def read_settings() -> Settings:
    """Read the settings file. Raises BadInput unless the file is wholly understood, or certainly absent."""
    named = os.environ.get(ELSEWHERE)
    path = Path(named).absolute() if named else config_folder() / "settings.toml"
    try:
        return _settings(_document(path), path)
    except OSError as error:
        if named or not isinstance(error, FileNotFoundError | NotADirectoryError):
            raise _broken(path, f"it cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise _broken(path, str(error)) from None
    if link := next((one for one in (path, *path.parents) if one.is_symlink() and not one.exists()), None):
        raise _broken(path, f"{link} is a link that leads nowhere")
    if mistaken := next(filter(Path.exists, map(path.with_name, _MISTAKEN_NAMES)), None):
        raise _broken(mistaken, f"settings are read only from {path.name}, in TOML")
    return Settings(path)


def _broken(path: Path, why: str) -> BadInput:
    evidence = ["It may name contexts that are always read-only, so no cluster or host is used until it can be read."]
    fix = "Correct it, or move it away. `shiftwright doctor --help` shows an example."
    return BadInput(str(path), f"The settings file {path} cannot be used: {why}", fix, evidence)


def _document(path: Path) -> dict[str, Any]:
    if not stat.S_ISREG(path.stat().st_mode):
        raise ValueError("it is not a plain file")
    import tomllib

    from shiftwright.model.decoding import decode, first_line_not_utf8

    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise ValueError("it is larger than 1 MB")
    if not (decoded := decode(content)).is_unicode:  # a misread name would leave its context writable
        raise ValueError(f"line {first_line_not_utf8(content)} is not UTF-8")
    try:
        return tomllib.loads(decoded.text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"it is not valid TOML: {error}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _settings(document: dict[str, Any], path: Path) -> Settings:
    if "version" not in document:  # which is also how a file looks that a full disk has emptied
        raise ValueError(f"it does not begin with: version = {VERSION}")
    if type(version := document["version"]) is int and version != VERSION:
        raise ValueError(f"it is of version {version}, and this release of shiftwright reads version {VERSION}")
    _check(document, _TOP_KEYS, "")
    if document.get("theme") not in (None, "dark", "light"):
        raise ValueError('theme has to be "dark" or "light"')
    contexts = {name: _context(name, entry, path.parent) for name, entry in document.get("contexts", {}).items()}
    return Settings(path, True, document.get("theme"), contexts)


def _context(name: str, entry: Any, folder: Path) -> ContextSettings:
    where = f' in [contexts."{name}"]'
    if not isinstance(entry, dict):
        raise ValueError(f'{name} stands directly under contexts; begin each context with [contexts."NAME"]')
    if any(isinstance(value, dict) for value in entry.values()):
        raise ValueError(f'there is a table{where}; a name with dots needs quotes, as in [contexts."a.b"]')
    if not name or name != name.strip():
        raise ValueError(f"the name{where} is empty, or has spaces around it")
    _check(entry, _CONTEXT_KEYS, where)
    if not _NAMESPACE.fullmatch(entry.get("lock_namespace", "unset")):
        raise ValueError(f"lock_namespace{where} is not the name of a namespace")
    for key in entry.keys() & {"inventory", "ssh_config"}:
        entry[key] = _path(entry[key], folder, key + where)
    return ContextSettings(**entry)


def _path(text: str, folder: Path, what: str) -> Path:
    if not text or "\0" in text:
        raise ValueError(f"{what} is not a path")
    try:
        return folder / Path(text).expanduser()
    except RuntimeError:
        raise ValueError(f"{what} names the home of an unknown user") from None


def _check(table: dict[str, Any], types: Mapping[str, type], where: str) -> None:
    for key, value in table.items():
        if key not in types:
            raise ValueError(f"the key {key}{where} is unknown; {_hint(key, types)}")
        if type(value) is not types[key]:
            raise ValueError(f"{key}{where} has to be {_TYPES[types[key]]}")


def _hint(key: str, known: Collection[str]) -> str:
    if key in _CONTEXT_KEYS:
        return 'it belongs under [contexts."NAME"]'
    if key in _TOP_KEYS:
        return "it belongs above the first context"
    near = get_close_matches(key.lower(), known, 1)
    return f"did you mean {near[0]}?" if near else f"the keys are {', '.join(known)}"
