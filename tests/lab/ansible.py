"""Real Ansible for the tests, each release with its own Python in the ignored folder .lab.

Run `python -m tests.lab.ansible [RELEASE...]` to fetch them. `current` is today's ansible-core; `2.9` is the
last that openshift-ansible 3.11 runs on, and needs a Python of its time.
"""

import asyncio
import subprocess
import sys

from tests.lab.parts import LAB, lacks

RELEASES = {
    "current": ("python=3.12", ["ansible-core==2.19.3"]),
    "2.9": ("python=3.8", ["ansible==2.9.27", "jinja2==2.11.3", "markupsafe==2.0.1"]),
}


def ansible(program, release="current"):
    """The path of `ansible-inventory`, `ansible-playbook` or `python` in the environment of a release."""
    folder = LAB / f"ansible-{release}"
    if not (folder / "fetched").exists():
        lacks(f"Ansible {release}", "make parts")
    return str(folder / "bin" / program)


async def fetch(release):
    from rattler import VirtualPackage, install, solve

    python, packages = RELEASES[release]
    folder = LAB / f"ansible-{release}"
    stamp, wanted = folder / "fetched", "\n".join([python, *packages])
    if stamp.exists() and stamp.read_text("utf-8") == wanted:
        return
    print(f"Fetching {packages[0]} with {python}")
    records = await solve(["conda-forge"], [python, "pip"], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=folder, show_progress=False)
    subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile", *packages], check=True)
    stamp.write_text(wanted, "utf-8")


if __name__ == "__main__":
    for chosen in sys.argv[1:] or RELEASES:
        asyncio.run(fetch(chosen))
