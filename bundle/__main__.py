"""`python -m bundle FOLDER` writes shiftwright-VERSION-offline.tar.gz there, for this machine's architecture."""

import shutil
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from bundle import runtime, wheels
from bundle.binaries import unmet_needs
from bundle.notices import write_hashes, write_notices
from shiftwright import __version__

HERE = Path(__file__).resolve().parent


def assemble(folder: Path, scratch: Path) -> None:
    prefix, downloads, python = scratch / "conda", scratch / "wheels", folder / "python"
    site = python / runtime.STDLIB / "site-packages"
    runtime.fetch(prefix)
    runtime.copy_interpreter(prefix, python)
    wheels.download(HERE.parent, prefix / "bin/python", downloads)
    wheels.unpack(prefix / "bin/python", downloads, site)
    runtime.copy_libraries(prefix, python)
    if unmet := list(unmet_needs(python)):
        raise SystemExit("\n".join(["The bundle would not run on the oldest bastions:", *unmet]))
    write_notices(folder, [*runtime.components(prefix, python), *wheels.components(downloads, site)])
    for script in ("install", "launcher"):
        Path(shutil.copy(HERE / script, folder)).chmod(0o755)
    write_hashes(folder / "SHA256SUMS", sorted(filter(Path.is_file, folder.rglob("*"))))


def _for_anyone(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Neither the builder's account nor their umask goes along."""
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    member.mtime = int(member.mtime)
    return member


def main(destination: Path) -> None:
    if sys.platform != "linux":
        raise SystemExit("Build the bundle on Linux, on the bastion's architecture.")
    name = f"shiftwright-{__version__}-offline"
    archive = destination / f"{name}.tar.gz"
    with TemporaryDirectory() as scratch:
        assemble(Path(scratch, name), Path(scratch))
        destination.mkdir(parents=True, exist_ok=True)
        draft = archive.with_suffix(".part")
        with tarfile.open(draft, "w:gz", compresslevel=6, format=tarfile.GNU_FORMAT, dereference=True) as tar:
            tar.add(Path(scratch, name), name, filter=_for_anyone)
    draft.replace(archive)
    write_hashes(destination / f"{archive.name}.sha256", [archive])
    print(f"Wrote {archive}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
