"""The product as it is installed: outside the checkout, in an environment of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from shiftwright import __version__
from tests.lab.installed import IMPORT_EVERYTHING, diagnoses_and_fixes_the_practice_cluster
from tests.lab.parts import part

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture
def own_folders():
    """The installers keep the developer's settings and caches; the product gets a home of its own."""


def wheel(folder):
    """By way of the source archive, which is where the mapped folders are most easily lost."""
    subprocess.run([sys.executable, "-m", "build", "--quiet", "--outdir", folder / "dist", ROOT], check=True)
    return next((folder / "dist").glob("*.whl"))


def clone(folder):
    subprocess.run(["git", "clone", "--quiet", ROOT, folder / "clone"], check=True)
    return folder / "clone"


def git_url(folder):
    return f"shiftwright @ git+file://{ROOT}"  # pipx takes a URL with no host only in this form


@pytest.mark.slow
def test_a_wheel_holds_everything_fixes_the_practice_cluster_and_is_a_plugin(tmp_path):
    environment, built = tmp_path / "environment", wheel(tmp_path)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", "-c", ROOT / "constraints.txt", built], check=True)

    imported = subprocess.check_output([environment / "bin/python", "-I", "-c", IMPORT_EVERYTHING], text=True)
    assert imported and all(line.startswith(str(environment)) for line in imported.splitlines())
    for folder in ("tui", "screens", "workflows", "assets"):
        [installed] = environment.glob(f"lib/*/site-packages/shiftwright/{folder}")
        assert files(installed) == files(ROOT / folder)
    diagnoses_and_fixes_the_practice_cluster([environment / "bin/shiftwright"], tmp_path)

    def kubectl(*arguments):
        env = {"HOME": str(tmp_path), "PATH": str(environment / "bin")}
        return subprocess.run([part("kubectl"), *arguments], capture_output=True, text=True, env=env)

    assert "kubectl-shiftwright" in kubectl("plugin", "list").stdout
    assert kubectl("shiftwright", "--version").stdout == f"shiftwright {__version__}\n"
    refused = kubectl("shiftwright", "diagnose", "--kubeconfig", "missing")
    assert refused.returncode == 2 and "Cannot read the kubeconfig" in refused.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("installer", "source", "python"),
    [
        ("pipx", git_url, "oldest"),
        ("pipx", clone, "newest"),
        ("pipx", wheel, "newest"),
        ("uv", git_url, "newest"),
        ("uv", clone, "oldest"),
        ("uv", wheel, "oldest"),
    ],
)
def test_pipx_and_uv_install_it_with_the_newest_dependencies(installer, source, python, tmp_path):
    homes = {"PIPX_HOME": "tools", "UV_TOOL_DIR": "tools/venvs", "PIPX_BIN_DIR": "bin", "UV_TOOL_BIN_DIR": "bin"}
    env = os.environ | {variable: str(tmp_path / name) for variable, name in homes.items()}
    env |= {"PIPX_MAN_DIR": str(tmp_path / "man"), "PIPX_DEFAULT_BACKEND": "pip", "PIP_COMPILE": "false"}
    command = [part(installer, "oldest"), *(["tool"] if installer == "uv" else []), "install", "--quiet"]
    subprocess.run([*command, "--python", part("python", python), source(tmp_path)], check=True, env=env)
    assert (tmp_path / "bin/oc-shiftwright").exists()
    its_python = tmp_path / "tools/venvs/shiftwright/bin/python"
    subprocess.run([its_python, "-I", "-c", IMPORT_EVERYTHING], check=True, stdout=subprocess.DEVNULL)
    diagnoses_and_fixes_the_practice_cluster([tmp_path / "bin/shiftwright"], tmp_path)


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}
