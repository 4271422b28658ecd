"""The product as it is installed: outside the checkout, in an environment of its own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab.control_plane import eventually

ROOT = Path(__file__).resolve().parents[1]
IMPORT_EVERYTHING = """
import importlib, pkgutil, shiftwright
for module in pkgutil.walk_packages(shiftwright.__path__, "shiftwright."):
    if module.name != "shiftwright.__main__":
        print(importlib.import_module(module.name).__file__)
"""


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder / "dist", ROOT], check=True, capture_output=True)
    return next((folder / "dist").glob("*.whl"))


def git_url(folder):
    return f"git+file://{ROOT}"


@pytest.fixture
def own_folders():
    """pip keeps the developer's settings and cache; the product gets its own folders below."""


@pytest.mark.parametrize("source", [wheel, pytest.param(git_url, marks=pytest.mark.slow)])
def test_the_installed_product_diagnoses_and_fixes_the_practice_cluster(source, tmp_path):
    environment, served = tmp_path / "environment", tmp_path / "served"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    install = ["install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt", source(tmp_path)]
    subprocess.run([environment / "bin/pip", *install], check=True)
    outside = {"cwd": tmp_path, "env": {"HOME": str(tmp_path), "KUBECONFIG": str(served / "kubeconfig")}}

    imported = subprocess.check_output([environment / "bin/python", "-c", IMPORT_EVERYTHING], text=True, **outside)
    assert all(line.startswith(str(environment)) for line in imported.splitlines())
    for folder in ("tui", "screens", "workflows", "assets"):
        [installed] = environment.glob(f"lib/*/site-packages/shiftwright/{folder}")
        assert files(installed) == files(ROOT / folder)

    def shiftwright(*arguments):
        done = subprocess.run([environment / "bin/shiftwright", "--json", *arguments], capture_output=True, **outside)
        return done.returncode, json.loads(done.stdout)

    with subprocess.Popen([environment / "bin/shiftwright", "demo", "--serve", served], **outside) as practice:
        try:
            eventually((served / "ready").exists, "the practice cluster")
            daemonset = "kube-service-catalog/apiserver"
            code, before = shiftwright("diagnose", "daemonset", daemonset)
            assert (code, before["desired"], before["causes"]) == (1, 0, ["cluster-node-selector"])
            code, run = shiftwright("run", "diagnose-daemonset", "--set", f"daemonset={daemonset}", "--yes")
            assert (code, run["status"]) == (0, "done")
            code, after = shiftwright("diagnose", "daemonset", daemonset)
            assert (code, after["desired"], after["causes"]) == (0, 1, [])
        finally:
            practice.terminate()
    assert practice.returncode == 0


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}
