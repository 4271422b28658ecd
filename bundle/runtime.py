"""The bundle's own CPython, from conda-forge: the interpreter, and only the libraries that it links to."""

import asyncio
import shutil
from collections.abc import Iterator
from pathlib import Path

from rattler import BuildString, GenericVirtualPackage, PackageName, PrefixRecord, Version, install, solve

from bundle.binaries import GLIBC, binaries_in, needs_of
from bundle.notices import Component

PYTHON = "3.13"
STDLIB = f"lib/python{PYTHON}"
# Compiled into OpenSSL as the place of its settings, so it must be one that no user can create.
_NOWHERE = "/dev/null"
_UNUSED = (
    *("__pycache__", "site-packages", "config-*", "test", "ensurepip", "venv", "pydoc_data"),
    *("idlelib", "tkinter", "turtle*", "_tkinter*", "sqlite3", "_sqlite3*", "dbm", "curses", "_curses*"),
    *("readline*", "_test*", "_ctypes_test*", "xx*", "_xx*"),
)


def fetch(prefix: Path) -> None:
    async def solve_and_install() -> None:
        rhel7 = {"__glibc": ".".join(map(str, GLIBC)), "__linux": "3.10", "__unix": "0"}
        system = [GenericVirtualPackage(PackageName(name), Version(it), BuildString("0")) for name, it in rhel7.items()]
        specs = [f"python={PYTHON}", f"python_abi * *_cp{PYTHON.replace('.', '')}", "pip", "libstdcxx"]
        records = await solve(["conda-forge"], specs, virtual_packages=system)
        await install(records, prefix, show_progress=False, alternative_target_prefix=_NOWHERE)

    asyncio.run(solve_and_install())


def copy_interpreter(prefix: Path, runtime: Path) -> None:
    (runtime / "bin").mkdir(parents=True)
    shutil.copy(prefix / "bin/python", runtime / "bin/python")
    shutil.copytree(prefix / STDLIB, runtime / STDLIB, ignore=shutil.ignore_patterns(*_UNUSED))
    # With this file Python heeds no PYTHON* variable, in the runners too, so none has to be set or unset for it.
    folders = (STDLIB, f"{STDLIB}/lib-dynload", f"{STDLIB}/site-packages")
    (runtime / "bin/python._pth").write_text("".join(f"../{folder}\n" for folder in folders), "utf-8")


def copy_libraries(prefix: Path, runtime: Path) -> None:
    """The interpreter's RPATH leads to lib/, for the wheels' modules too."""
    unread = list(binaries_in(runtime))
    while unread:
        for name in needs_of(unread.pop()).libraries:
            if (prefix / "lib" / name).exists() and not (runtime / "lib" / name).exists():
                unread.append(Path(shutil.copy(prefix / "lib" / name, runtime / "lib" / name)))


def components(prefix: Path, runtime: Path) -> Iterator[Component]:
    """The packages of which the runtime has a file."""
    for path in sorted(prefix.glob("conda-meta/*.json")):
        record = PrefixRecord.from_path(path)
        if any((runtime / file).is_file() for file in record.files):
            licences = Path(str(record.extracted_package_dir), "info/licenses")
            texts = [*licences.rglob("*"), *(prefix / file for file in record.files if "share/licenses" in str(file))]
            yield Component(
                record.name.normalized,
                str(record.version),
                record.license or "",
                record.file_name,
                (record.sha256 or b"").hex(),
                tuple(filter(Path.is_file, texts)),
            )
