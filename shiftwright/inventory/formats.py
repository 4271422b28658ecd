"""Tell the forms of an inventory file apart, and read each."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

from shiftwright.inventory.declarations import Declarations
from shiftwright.inventory.document import Document
from shiftwright.inventory.findings import at, error, found, warning
from shiftwright.inventory.ids import INVENTORY_ENCODING, INVENTORY_SYNTAX, INVENTORY_UNREAD, UTF8_BOM
from shiftwright.inventory.ini import HEADER, read_ini
from shiftwright.inventory.model import VAULTED, Place, Setting
from shiftwright.inventory.yaml_files import read_yaml
from shiftwright.model.finding import Finding, Problem, Severity

YAML_SUFFIXES = ("", ".yml", ".yaml", ".json")  # in the order that Ansible looks for them

_YAML_START = re.compile(r"---|%YAML|\{|[^\s=]+\s*:(\s|$)")


def is_yaml(document: Document) -> bool:
    lines = [line.strip() for line in document.readable]
    live = [line for line in lines if line and line[0] not in "#;"]
    if not live or any(HEADER.fullmatch(line.rstrip()) for line in document.lines):
        return False
    return bool(_YAML_START.match(live[0])) or PurePath(document.name).suffix in YAML_SUFFIXES[1:]


def is_dynamic(document: Document, executable: bool) -> bool:
    """Whether it is a program or configures a plugin. Files copied from Windows are often executable and neither."""
    if executable and "".join(document.lines[:1]).startswith(("#!", "\x7fELF")):
        return True
    return is_yaml(document) and any(re.match(r"plugin: *['\"]?\w", line) for line in document.lines)


def read_static(document: Document, declared: Declarations) -> None:
    """Add a file to the outline. A file that yields nothing at all is a `Problem`."""
    place, suffix = Place(document.name), PurePath(document.name).suffix
    if document.is_encrypted:
        fix = "Keep only the secrets encrypted, in group_vars, or name a copy made with: ansible-vault view"
        raise Problem(
            found(Severity.UNKNOWN, INVENTORY_UNREAD, place, "This file is encrypted with Ansible Vault", fix)
        )
    if document.is_binary or suffix == ".toml":
        fix = "Name the inventory that you give to ansible-playbook, such as /etc/ansible/hosts."
        raise Problem(found(Severity.UNKNOWN, INVENTORY_UNREAD, place, "This is not an INI, YAML or JSON file", fix))
    as_yaml = is_yaml(document)
    declared.findings.extend(encoding_faults(document, as_yaml))
    if as_yaml and suffix not in YAML_SUFFIXES:
        summary = f"This file is YAML, but Ansible reads a name that ends in {suffix} as INI"
        declared.findings.append(error(INVENTORY_SYNTAX, Place(document.name, 1), summary, "Rename it to end in .yml."))
    (read_yaml if as_yaml else read_ini)(document, declared)


def read_listing(name: str, listing: Mapping[str, Any], declared: Declarations) -> None:
    """Add what `ansible-inventory --list` printed for a dynamic inventory. It has no lines."""
    place = Place(name)
    variables = listing.get("_meta", {}).get("hostvars", {})
    groups = {group: body for group, body in listing.items() if group != "_meta"}
    for group, body in groups.items():
        declared.declare(group, place)
        for host in body.get("hosts", ()):
            settings = [Setting(key, _unwrapped(value), place) for key, value in variables.get(host, {}).items()]
            declared.add_hosts(group, host, settings, place)
        for child in body.get("children", ()):
            declared.declare(child, place)
            declared.add_child(group, child, place)


def _unwrapped(value: Any) -> Any:
    if isinstance(value, list):
        return [_unwrapped(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "__ansible_vault" in value:
        return VAULTED
    return value.get("__ansible_unsafe", {key: _unwrapped(item) for key, item in value.items()})


def encoding_faults(document: Document, as_yaml: bool) -> Iterator[Finding]:
    """Findings for an encoding that Ansible rejects or misreads. We read the file all the same."""
    start = Place(document.name, 1)
    if document.encoding != "utf-8":
        encoding = document.encoding.upper().replace("-LE", "LE").replace("-BE", "BE")
        source = encoding[:6] if document.has_bom else encoding
        summary = f"The file is saved as {encoding[:6]}, which Ansible cannot read"
        yield error(
            INVENTORY_ENCODING, start, summary, f"Save it as UTF-8, or convert it with: iconv -f {source} -t UTF-8"
        )
        return
    if document.has_bom and not as_yaml:
        yield error(
            UTF8_BOM,
            start,
            "The file starts with a byte order mark, so Ansible rejects it or takes its first line for a host",
            r"Save it as UTF-8 without a BOM, or remove the mark with: sed -i '1s/^\xEF\xBB\xBF//'",
            at(start, "starts with the bytes EF BB BF"),
        )
    # The INI reader forgives stray bytes only in a line whose very first character starts a comment.
    stray = [line for line in document.stray_lines if as_yaml or document.lines[line - 1][0] not in "#;"]
    if stray:
        places = [Place(document.name, line) for line in stray[:5]]
        fix = "Save it as UTF-8, or convert it with: iconv -f LATIN1 -t UTF-8"
        evidence = [at(place, "not UTF-8") for place in places]
        if as_yaml:
            yield error(INVENTORY_ENCODING, places[0], "The file is not UTF-8, so Ansible rejects it", fix, *evidence)
        else:
            summary = "The file is not UTF-8: Ansible on Python 2 rejects it, and later ones garble the values"
            yield warning(INVENTORY_ENCODING, places[0], summary, fix, *evidence)
