"""The bastion's own Ansible and openshift-ansible."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shiftwright.cluster.ansible.environment import ansible_environment
from shiftwright.cluster.gate import LocalRequest
from shiftwright.cluster.session import Session
from shiftwright.cluster.sources import Lookup
from shiftwright.diagnosis.scaleup.releases import PACKAGED, Ansible, Playbooks, version_in
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.ids import BASTION_FILE

ANSIBLE_UNREAD = declare(
    "ansible-unread", "One of the bastion's Ansible programs could not be started, or gave no answer."
)

_SECONDS = 120


@dataclass(frozen=True)
class TheAnsible(Lookup[Ansible | None]):
    """The bastion's Ansible. None when there is no ansible-playbook on the PATH."""

    async def look_up(self, session: Session) -> Ansible | None:
        if not (found := shutil.which("ansible-playbook")):
            return None
        program = Path(found).absolute()
        session.gate.permit(LocalRequest("version", f"{program} --version"))
        with tempfile.TemporaryDirectory() as scratch:
            done = await _ask(Path(scratch), program, "--version")
        own = (os.environ.get("ANSIBLE_CONFIG"), "ansible.cfg", Path.home() / ".ansible.cfg")
        ssh_config = session.options.ssh_config
        return Ansible(
            program,
            None if done.returncode else version_in(done.stdout),
            Path.cwd(),
            any(path and os.access(path, os.R_OK) for path in own),
            ssh_config.absolute() if ssh_config else None,
            done.stderr.strip().rpartition("\n")[2],
        )

    def __str__(self) -> str:
        return "the bastion's ansible-playbook"


@dataclass(frozen=True)
class PlaybooksIn(Lookup[Playbooks]):
    folder: Path

    async def look_up(self, session: Session) -> Playbooks:
        try:
            found = (*self.folder.glob("playbooks/*/scaleup.yml"), *self.folder.glob("playbooks/byo/*/scaleup.yml"))
        except OSError as error:
            summary = f"{self.folder} cannot be read: {error.strerror}"
            raise Problem(Finding(BASTION_FILE, Severity.ERROR, str(self.folder), summary)) from None
        paths = frozenset(str(path.relative_to(self.folder)) for path in found)
        return Playbooks(self.folder, paths, self._version(), os.access(self.folder / "ansible.cfg", os.R_OK))

    def _version(self) -> tuple[int, ...] | None:
        """The version of the playbooks.

        A clone has its spec file. The package leaves that out, and has the version in its documents' folder.
        """
        with suppress(OSError):
            spec = (self.folder / "openshift-ansible.spec").read_text("utf-8", "replace")
            return version_in("".join(re.findall(r"^Version:.*", spec, re.MULTILINE)))
        documents = Path("/usr/share/doc").glob("openshift-ansible-[0-9]*") if self.folder == PACKAGED else ()
        return next((version_in(folder.name) for folder in documents), None)

    def __str__(self) -> str:
        return f"the playbooks in {self.folder}"


@dataclass(frozen=True)
class AnsibleListing(Lookup[Mapping[str, frozenset[str]] | None]):
    """Each group's hosts, as `ansible-inventory` reads these files. None when it rejects them."""

    program: Path
    files: tuple[tuple[str, bytes], ...] = field(repr=False)

    async def look_up(self, session: Session) -> Mapping[str, frozenset[str]] | None:
        session.gate.permit(LocalRequest("list-inventory", str(self.program)))
        with tempfile.TemporaryDirectory() as scratch:
            copies = [Path(scratch, f"{number}-{name}") for number, (name, _) in enumerate(self.files)]
            for copy, (_, content) in zip(copies, self.files, strict=True):
                copy.write_bytes(content)
            done = await _ask(Path(scratch), self.program, "--list", *(f"--inventory={copy}" for copy in copies))
        if re.search(r"(?i)(unable|failed) to parse|no inventory was parsed", " ".join(done.stderr.split())):
            return None
        try:
            listing = json.loads(done.stdout)
        except ValueError:
            # What it printed is left out, as it quotes the inventory's lines.
            raise _silent(self.program, f"it ended with status {done.returncode}") from None
        return {group: _members(listing, group) for group in listing}

    def __str__(self) -> str:
        return "what ansible-inventory makes of the edit"


def _members(listing: Mapping[str, Any], group: str) -> frozenset[str]:
    body = listing.get(group, {})
    return frozenset(body.get("hosts", ())).union(*(_members(listing, child) for child in body.get("children", ())))


async def _ask(scratch: Path, program: Path, *arguments: str) -> "subprocess.CompletedProcess[str]":
    """Run one of Ansible's programs.

    Without the operator's ansible.cfg and with only the static readers, so that none of their scripts runs.
    """
    (scratch / "ansible.cfg").touch()
    environment = {name: text for name, text in ansible_environment().items() if not name.startswith("ANSIBLE_")} | {
        "ANSIBLE_CONFIG": str(scratch / "ansible.cfg"),
        "ANSIBLE_HOME": str(scratch),
        "ANSIBLE_LOCAL_TEMP": str(scratch),
        "ANSIBLE_INVENTORY_ENABLED": "yaml,ini",
    }
    try:
        return await asyncio.to_thread(
            subprocess.run,
            [str(program), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
            cwd=scratch,
            env=environment,
            start_new_session=True,
        )
    except OSError as error:
        raise _silent(program, str(error.strerror)) from None
    except subprocess.TimeoutExpired:
        raise _silent(program, f"no answer in {_SECONDS} seconds") from None


def _silent(program: Path, why: str) -> Problem:
    return Problem(Finding(ANSIBLE_UNREAD, Severity.UNKNOWN, str(program), f"Could not ask {program}: {why}"))
