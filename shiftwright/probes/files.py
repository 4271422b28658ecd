"""A file on a host."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from shiftwright.model.finding import BadInput
from shiftwright.probes.probe import Output, Probe, RunAs

# Without SELinux, %C prints a question mark and fails.
_READ = (
    'stat -L -c %a:%u:%g:%U:%G:%F -- "$1" || exit; stat -L -c %C -- "$1" 2>/dev/null; '
    'test -f "$1" || exit 0; head -c "$2" -- "$1"'
)
_HEADER = re.compile(rb"([0-7]+):(\d+):(\d+):([^:\n]*):([^:\n]*):([^\n]+)\n([^\n]*)\n")
_TEST = (
    'for p; do if [ -d "$p" ]; then [ -w "$p" ] && echo ok || echo read-only; '
    'elif [ -x "$p" ]; then echo ok; elif [ -e "$p" ]; then echo not-executable; else echo missing; fi; done'
)
# What follows a file's name in a backup by EditFile, by Ansible's own modules, and by openshift-ansible's yedit.
_BACKUP = r"\.(shiftwright-[\dT.]+~|(\d+\.)?\d{4}-\d\d-\d\d@[\d:]+~|\d{8}T\d{6}|orig)"
_ABSENT = (": No such file or directory", ": Not a directory")


def checked_path(path: str) -> str:
    if not path.startswith("/") or "\0" in path or "\n" in path:
        raise BadInput(path, f"{path!r} is not an absolute path on one line", "Give a path that starts with /.")
    return path


@dataclass(frozen=True)
class HostFile:
    """The file that a path leads to, after symbolic links."""

    path: str
    content: bytes = field(repr=False)
    mode: int = 0o644
    uid: int = 0
    gid: int = 0
    owner: str = "root"
    group: str = "root"
    label: str | None = None  # the SELinux context

    @property
    def text(self) -> str:
        """The content, such that `encode("utf-8", "surrogateescape")` gives the same bytes back."""
        return self.content.decode("utf-8", "surrogateescape")


@dataclass(frozen=True)
class ReadFile(Probe[HostFile | None]):
    """A regular file of at most `limit` bytes, or None when it is known not to exist."""

    path: str
    limit: int = 1024 * 1024

    run_as = RunAs.ROOT_IF_POSSIBLE

    def __post_init__(self) -> None:
        checked_path(self.path)

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _READ, "read-file", self.path, str(self.limit + 1))

    def parse(self, output: Output) -> HostFile | None:
        complaint = output.complaints[-1] if output.complaints else ""
        if output.status == 1 and complaint.startswith("stat: ") and complaint.endswith(_ABSENT):
            return None
        if output.status != 0 or not (header := _HEADER.match(output.stdout)):
            raise self.unreadable(complaint.rpartition(": ")[2] or f"exit status {output.status}", output)
        mode, uid, gid, owner, group, kind, label = (part.decode("utf-8", "replace") for part in header.groups())
        content = output.stdout[header.end() :]
        if not kind.startswith("regular"):
            raise self.unreadable(f"it is a {kind}, not a file", output)
        if len(content) > self.limit:
            raise self.unreadable(f"it is larger than {self.limit} bytes", output)
        context = label if ":" in label else None
        return HostFile(self.path, content, int(mode, 8), int(uid), int(gid), owner, group, context)

    def __str__(self) -> str:
        return f"{self.path} on {self.host}"


@dataclass(frozen=True)
class PathStates(Probe[Mapping[str, str]]):
    """For each program or folder: `ok`, `missing`, `not-executable` or `read-only`."""

    paths: tuple[str, ...]

    run_as = RunAs.ROOT_IF_POSSIBLE

    def __post_init__(self) -> None:
        for path in self.paths:
            checked_path(path)

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _TEST, "test-paths", *self.paths)

    def parse(self, output: Output) -> Mapping[str, str]:
        if not output.as_root:
            raise self.unreadable("that needs root", output)
        return dict(zip(self.paths, output.text.split(), strict=True))

    def __str__(self) -> str:
        return f"the programs and data folders of {self.host}"


@dataclass(frozen=True)
class ListBackups(Probe[tuple[str, ...]]):
    """The backups that shiftwright or the installer left beside a file, the newest first."""

    path: str

    run_as = RunAs.ROOT

    def __post_init__(self) -> None:
        checked_path(self.path)

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", 'ls -1td -- "$1".*', "list-backups", self.path)

    def parse(self, output: Output) -> tuple[str, ...]:
        return tuple(line for line in output.text.splitlines() if re.fullmatch(re.escape(self.path) + _BACKUP, line))

    def __str__(self) -> str:
        return f"the backups of {self.path} on {self.host}"
