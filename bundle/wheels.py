"""shiftwright and its dependencies, at the versions of constraints.txt, as wheels for the oldest glibc."""

import hashlib
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

from bundle.notices import Component

_PLATFORM = ("--only-binary=:all:", f"--platform=manylinux2014_{platform.machine()}")
_LICENCE_FILE = re.compile(r"(?i)licen[cs]e|copying|notice")


def download(checkout: Path, python: Path, wheels: Path) -> None:
    """With the bundle's own Python, because pip judges a dependency's markers by the one that it runs on."""
    subprocess.run([sys.executable, "-m", "build", "--quiet", "--wheel", "--outdir", wheels, checkout], check=True)
    [own] = wheels.glob("*.whl")
    _pip(python, "download", "--dest", wheels, "--constraint", checkout / "constraints.txt", own)


def unpack(python: Path, wheels: Path, site: Path) -> None:
    _pip(python, "install", "--no-index", "--no-deps", "--no-compile", "--target", site, *wheels.glob("*.whl"))
    # Both name the folder that the bundle was built in.
    shutil.rmtree(site / "bin")
    for origin in site.glob("*.dist-info/direct_url.json"):
        origin.unlink()


def components(wheels: Path, site: Path) -> Iterator[Component]:
    files = {_plain(wheel.name.partition("-")[0]): wheel for wheel in wheels.glob("*.whl")}
    for package in distributions(path=[str(site)]):
        wheel = files[_plain(package.name)]
        own = (file for file in package.files or () if file.parts[0].endswith(".dist-info"))
        texts = tuple(site / file for file in own if _LICENCE_FILE.search(str(file)))
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        yield Component(_plain(package.name), package.version, _licence(package), wheel.name, digest, texts)


def _pip(python: Path, command: str, *arguments: str | Path) -> None:
    quiet = ["--quiet", "--root-user-action=ignore"] if command == "install" else ["--quiet"]
    subprocess.run([python, "-I", "-m", "pip", command, *quiet, *_PLATFORM, *arguments], check=True)


def _licence(package: Distribution) -> str:
    fields = package.metadata
    classes = [line.rpartition(" :: ")[2] for line in fields.get_all("Classifier", []) if line.startswith("License")]
    named = [*fields.get_all("License-Expression", []), *fields.get_all("License", []), ", ".join(classes)]
    return next((name for name in named if name and "\n" not in name), "")  # some put the whole text there


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
