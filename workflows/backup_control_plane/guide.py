"""RESTORE.md: what it says on every release, and how its commands are set out."""

from collections.abc import Iterable
from dataclasses import dataclass
from shlex import join, quote

from shiftwright.engine.bastion.private_folder import SUMS
from shiftwright.engine.changes.on_host import ssh_state_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import printable
from shiftwright.workflows.backup_control_plane.contents import Contents, stamp
from shiftwright.workflows.backup_control_plane.layout import SCRATCH

Section = tuple[str, list[str]]
"""A heading and its paragraphs."""


def on(host: str | None, *commands: str) -> str:
    """A block of commands for one host. Chained, so that a pasted block ends at the first command that fails."""
    where = f"On {host}, as root:" if host else "On the bastion:"
    return "\n".join([where, "", "```sh", " &&\n".join(commands), "```"])


@dataclass(frozen=True)
class Guide:
    cluster: Snapshot
    contents: Contents

    @property
    def stamp(self) -> str:
        return stamp(self.contents.taken)

    @property
    def remote_folder(self) -> str:
        """Where the files go on a host."""
        return f"{SCRATCH}/restore-{self.stamp}"

    def copy_section(self, files: dict[str, list[str]]) -> Section:
        """Check the backup, and copy each host its files. Their names may be patterns."""
        unpack = f"umask 077 && mkdir -p {self.remote_folder} && tar -xC {self.remote_folder}"
        copies = [
            f"tar -c {' '.join(names)} | {join([*ssh_state_of(self.cluster, host)['ssh'], unpack])}"
            for host, names in files.items()
        ]
        check = f"cd {quote(str(self.contents.folder))}", f"sha256sum -c {SUMS}"
        return "Check the backup and copy it to the hosts", [on(None, *check, *copies)]

    def cleanup_section(self, hosts: Iterable[str]) -> Section:
        return "Remove the copies", [on(host, f"rm -r {self.remote_folder}") for host in hosts]

    def text(self, sections: Iterable[Section]) -> str:
        contents, platform = self.contents, self.contents.layout.platform
        masters = ", ".join(server.name for server in contents.layout.masters)
        release = f" It ran {platform}: restore it only to that release." if platform and platform.openshift else ""
        files = [
            f"- `{name}`: {artifact.title.removeprefix('Save ')}"
            for artifact in contents.artifacts
            for name in artifact.yields
        ]
        parts = [
            "# Restoring the control plane",
            f"This backup was begun on {contents.taken:%Y-%m-%d at %H:%M} UTC, of the cluster on {masters}.{release}",
            "A restore takes the API down, and **loses every change made to the cluster since then**. "
            "It is the last resort: if the API still answers, repair instead.",
            "\n".join([*files, *(["- `inventory/`: the Ansible inventory"] if contents.copies else [])]),
            "These files hold every secret of the cluster. Volumes and the registry's images are not in them.",
            *(f"**Not in this backup:** the files of {host}. {gap}" for host, gap in contents.gaps.items()),
        ]
        for number, (heading, paragraphs) in enumerate(sections, 1):
            parts += [f"## {number}. {heading}", *paragraphs]
        return printable("\n\n".join(parts)) + "\n"
