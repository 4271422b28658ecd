"""Read an inventory's files and folders in the order that Ansible does."""

import json
import os
import shlex
import shutil
import stat
import subprocess
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from shiftwright.cluster.ansible.environment import ansible_environment
from shiftwright.cluster.gate import Gate, LocalRequest, Refused
from shiftwright.inventory.assembly import assemble
from shiftwright.inventory.declarations import Declarations
from shiftwright.inventory.document import Document
from shiftwright.inventory.findings import found, warning
from shiftwright.inventory.formats import YAML_SUFFIXES, encoding_faults, is_dynamic, read_listing, read_static
from shiftwright.inventory.ids import INVENTORY_SYNTAX, INVENTORY_UNREAD
from shiftwright.inventory.model import Inventory, Place, Setting
from shiftwright.inventory.precedence import VarsFiles
from shiftwright.inventory.yaml_files import read_variables
from shiftwright.model.finding import BadInput, Finding, Problem, Severity

_MOST_MEGABYTES = 8
_LISTING_SECONDS = 120
_NOT_SOURCES = ("group_vars", "host_vars", "vars_plugins")
_IGNORED_ENDINGS = (".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry")
_READ_ONLY = Gate(read_only=True)


def load_inventory(path: Path, gate: Gate = _READ_ONLY, drafts: Mapping[Path, bytes] | None = None) -> Inventory:
    """The inventory in a file or folder. Its faults are findings; `BadInput` means that none of it could be read.

    `drafts` are contents to assume for some of its files, by absolute path.
    """
    declared, failures, drafts = Declarations(), list[Finding](), drafts or {}
    is_folder = _is_folder(path)
    for file in _walk(path, _is_source, failures) if is_folder else [path]:
        try:
            _read_source(file, declared, gate, drafts)
        except Problem as problem:
            failures.append(problem.finding)
        if is_folder and file.suffix == ".ini":
            summary = "Ansible before 2.19 skips a file in a folder if its name ends in .ini"
            declared.findings.append(warning(INVENTORY_SYNTAX, Place(str(file)), summary, "Drop .ini from the name."))
    if failures and not declared.hosts:
        first = failures[0]
        raise BadInput(first.subject, first.summary, first.fix, first.evidence)
    declared.findings.extend(failures)
    if failures:
        declared.has_every_host = declared.has_every_variable = False
    folder = path if is_folder else path.parent
    group_vars, host_vars = folder / "group_vars", folder / "host_vars"
    # Every name in group_vars is looked at, so that a misspelled one is noticed.
    unused = {
        name: VarsFiles(Place(str(entry)))
        for entry in (_entries(group_vars, []) if _is_folder(group_vars) else ())
        if (name := entry.stem) not in declared.groups and entry.suffix in YAML_SUFFIXES
    }
    return assemble(
        path,
        declared,
        unused | _vars_folder(group_vars, list(declared.groups), declared.findings, drafts),
        _vars_folder(host_vars, list(declared.hosts), declared.findings, drafts),
    )


def source_files(path: Path) -> list[Path]:
    return list(_walk(path, _is_source, [])) if _is_folder(path) else [path]


def read_document(file: Path) -> Document:
    """A file, or a pipe such as the shell's <(...), as lines."""
    try:
        if stat.S_ISFIFO(file.stat().st_mode) and not str(file).startswith(("/dev/", "/proc/")):
            raise _unread(file, "This is a named pipe, not a file", "Name a file.")
        with file.open("rb") as stream:
            data = stream.read((_MOST_MEGABYTES << 20) + 1)
    except OSError as why:
        raise _failed(file, why) from None
    if len(data) > _MOST_MEGABYTES << 20:
        raise _unread(file, f"This file is larger than {_MOST_MEGABYTES} MB", "Check that it is the inventory.")
    return Document.parse(str(file), data)


def _drafted(file: Path, drafts: Mapping[Path, bytes]) -> Document:
    draft = drafts.get(file.absolute())
    return read_document(file) if draft is None else Document.parse(str(file), draft)


def _read_source(file: Path, declared: Declarations, gate: Gate, drafts: Mapping[Path, bytes]) -> None:
    document = _drafted(file, drafts)
    if not is_dynamic(document, os.access(file, os.X_OK)):
        read_static(document, declared)
        return
    command = ["ansible-inventory", f"--inventory={file.absolute()}", "--list"]
    save = f"{shlex.join(command)} --yaml > inventory.yml"
    try:
        gate.permit(LocalRequest("change", f"running the dynamic inventory {file}"))
        listed = subprocess.run(
            [shutil.which(command[0]) or command[0], *command[1:]],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_LISTING_SECONDS,
            start_new_session=True,  # with no terminal, it cannot stop to ask for a vault password
            env=ansible_environment() | {"ANSIBLE_INVENTORY_UNPARSED_FAILED": "true"},
        )
        read_listing(str(file), json.loads(listed.stdout), declared)
    except Refused:
        summary = "This is a dynamic inventory, and read-only mode runs no program that could change something"
        raise _unread(file, summary, f"Save what it lists, and name that file instead: {save}") from None
    except OSError:
        summary = "This is a dynamic inventory, and ansible-inventory is not there to run it"
        raise _unread(file, summary, f"Install Ansible, or name a copy saved elsewhere with: {save}") from None
    except (subprocess.SubprocessError, ValueError):
        # What it printed is left out, as a script's errors often hold its credentials.
        summary = f"ansible-inventory failed on this dynamic inventory, or took more than {_LISTING_SECONDS} seconds"
        raise _unread(file, summary, f"See why with: {shlex.join(command)}") from None


def _vars_folder(
    folder: Path, names: list[str], findings: list[Finding], drafts: Mapping[Path, bytes]
) -> dict[str, VarsFiles]:
    """For each name, the first of NAME, NAME.yml, NAME.yaml and NAME.json, each a file or a folder."""
    if not _is_folder(folder):
        return {}
    before = len(findings)
    entries = {entry.name: entry for entry in _entries(folder, findings)}
    if len(findings) > before:
        return dict.fromkeys(names, VarsFiles(Place(str(folder)), whole=False))
    chosen = {name: [entries[name + end] for end in YAML_SUFFIXES if name + end in entries] for name in names}
    for first, *others in filter(None, chosen.values()):
        for other in others:
            summary = f"Ansible skips this, because it finds {first.name} first"
            findings.append(
                warning(INVENTORY_SYNTAX, Place(str(other)), summary, f"Move its variables into {first.name}.")
            )
    return {name: _vars_files(paths[0], findings, drafts) for name, paths in chosen.items() if paths}


def _vars_files(path: Path, findings: list[Finding], drafts: Mapping[Path, bytes]) -> VarsFiles:
    settings: list[Setting] = []
    failures: list[Finding] = []
    for file in _walk(path, _holds_variables, failures) if _is_folder(path) else [path]:
        try:
            document = _drafted(file, drafts)
            if document.is_encrypted:
                summary = "This file is encrypted with Ansible Vault, so its variables were not read"
                raise _unread(file, summary, "To check them yourself, use: ansible-vault view", Severity.INFO)
            findings.extend(encoding_faults(document, as_yaml=True))
            settings += read_variables(document)
        except Problem as problem:
            failures.append(problem.finding)
    findings.extend(failures)
    return VarsFiles(Place(str(path)), settings, whole=not failures)


def _is_source(entry: Path) -> bool:
    return entry.name not in _NOT_SOURCES and not entry.name.endswith(_IGNORED_ENDINGS)


def _holds_variables(entry: Path) -> bool:
    return not entry.name.endswith("~") and entry.suffix in (("",) if _is_folder(entry) else YAML_SUFFIXES)


def _walk(
    folder: Path, wanted: Callable[[Path], bool], failures: list[Finding], above: tuple[Path, ...] = ()
) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        return  # a link back up
    for entry in filter(wanted, _entries(folder, failures)):
        if _is_folder(entry):
            yield from _walk(entry, wanted, failures, (*above, real))
        else:
            yield entry


def _entries(folder: Path, failures: list[Finding]) -> list[Path]:
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as why:
        failures.append(_failed(folder, why).finding)
        return []


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  Path.is_dir raises where it may not look


def _failed(path: Path, why: OSError) -> Problem:
    return _unread(path, f"Cannot read {path}: {why.strerror}", "Check the path, and that your user may read it.")


def _unread(path: Path, summary: str, fix: str, severity: Severity = Severity.UNKNOWN) -> Problem:
    return Problem(found(severity, INVENTORY_UNREAD, Place(str(path)), summary, fix))
