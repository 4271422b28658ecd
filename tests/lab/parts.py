"""Real programs for the tests, fetched from conda-forge into the ignored folder .lab.

Run `python -m tests.lab.parts [SET...]` to fetch them.
"""

import asyncio
import os
import sys
from pathlib import Path

import pytest

LAB = Path(__file__).resolve().parents[2] / ".lab"
SETS = {
    "current": ["kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd", "tmux", "openssh"],
    "oc": ["openshift-cli=4.20.2"],
    "prometheus": ["prometheus=2.34.0"],
    "shells": ["zsh"],
    "old": ["kubernetes-server=1.17.5"],
    # For the slow tests of installing. The sysroot is the glibc of RHEL 7.
    "oldest": ["python=3.11", "pipx", "uv", "sysroot_linux-64=2.17"],
    "newest": ["python=3.15"],
    "peers": ["k9s=0.50.18"],  # for the benchmark alone
}


def lacks(what, command):
    """Skip the test for want of a part, or fail it where every part has to be there."""
    message = f"{what} is missing; get it with: {command}"
    if os.environ.get("SHIFTWRIGHT_REQUIRE_PARTS"):
        pytest.fail(message, pytrace=False)
    pytest.skip(message)


def part(program, from_set="current"):
    """The path of a fetched program."""
    path = LAB / from_set / "bin" / program
    if not path.exists():
        lacks(program, f".venv/bin/python -m tests.lab.parts {from_set}")
    return str(path)


async def fetch(name):
    from rattler import VirtualPackage, install, solve

    stamp, wanted = LAB / name / "fetched", "\n".join(SETS[name])
    if stamp.exists() and stamp.read_text("utf-8") == wanted:
        return
    print(f"Fetching {', '.join(SETS[name])} from conda-forge")
    records = await solve(["conda-forge"], SETS[name], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=LAB / name, show_progress=False)
    stamp.write_text(wanted, "utf-8")


if __name__ == "__main__":
    for chosen in sys.argv[1:] or SETS.keys() - {"peers", "oldest", "newest"}:
        asyncio.run(fetch(chosen))
    sys.stdout.flush()
    os._exit(0)  # a thread of rattler may still be ending, and would abort a Python that shuts down meanwhile
