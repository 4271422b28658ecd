"""What the bundle's binaries ask of the system. RHEL 7 has glibc 2.17, and may have no other library."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection

GLIBC = (2, 17)
_PART_OF_GLIBC = re.compile(r"(lib(c|m|dl|rt|pthread|util)|ld-linux[\w-]*)\.so\.\d+")


@dataclass(frozen=True)
class Needs:
    libraries: frozenset[str]  # other than glibc's
    glibc: frozenset[str]  # symbol versions, such as GLIBC_2.14


def binaries_in(folder: Path) -> Iterator[Path]:
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        with path.open("rb") as file:
            if file.read(4) == b"\x7fELF":
                yield path


def needs_of(binary: Path) -> Needs:
    libraries: set[str] = set()
    versions: set[str] = set()
    with binary.open("rb") as file:
        for section in ELFFile(file).iter_sections():
            if isinstance(section, DynamicSection):
                libraries |= {vars(tag)["needed"] for tag in section.iter_tags("DT_NEEDED")}
            elif isinstance(section, GNUVerNeedSection):
                for library, wanted in section.iter_versions():
                    if _PART_OF_GLIBC.fullmatch(library.name or ""):
                        versions |= {version.name or "" for version in wanted}
    return Needs(frozenset(name for name in libraries if not _PART_OF_GLIBC.fullmatch(name)), frozenset(versions))


def unmet_needs(folder: Path) -> Iterator[str]:
    """Whatever a binary needs that is neither in the folder nor in the oldest glibc."""
    binaries = list(binaries_in(folder))
    for binary in binaries:
        needs = needs_of(binary)
        lacking = needs.libraries - {other.name for other in binaries}
        for need in sorted(lacking | set(filter(_is_too_new, needs.glibc))):
            yield f"{binary.relative_to(folder)} needs {need}"


def _is_too_new(version: str) -> bool:
    """A version with no number, such as GLIBC_ABI_DT_RELR, is too."""
    number = re.fullmatch(r"GLIBC_([\d.]+)", version)
    return not number or tuple(map(int, number[1].split("."))) > GLIBC
