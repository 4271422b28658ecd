"""Changes on a host: a file, a command, and keeping evidence."""

import base64
import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from datetime import UTC, datetime
from typing import ClassVar, Self

from pydantic import Field, field_validator, model_validator

from shiftwright.cluster.answers import NeedsAnswer
from shiftwright.diagnosis.machine_config import config_drift
from shiftwright.engine.change import Change, Drifted, Preview, StepContext
from shiftwright.engine.changes.diffs import text_diff
from shiftwright.engine.changes.ids import COMMAND_FAILED
from shiftwright.engine.changes.on_host import host_checks, log_in, ssh_command, ssh_state_of
from shiftwright.engine.value import Json
from shiftwright.model.finding import BadInput, Finding, Problem, Ref, Severity
from shiftwright.model.ids import NOT_FOUND
from shiftwright.model.redaction import hides, redact, redact_text
from shiftwright.model.secret_values import HIDDEN
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.files import HostFile, ReadFile, checked_path
from shiftwright.probes.journal import Journal
from shiftwright.probes.probe import Output
from shiftwright.probes.systemd import ShowUnits, checked_unit

_CHANGED_MEANWHILE = 73
_LINES_KEPT = 5000
# In a diff. A secret can stand beside the change, under a name that tells nothing.
# Flags, a path in a system folder, a small number and a truth value are no such secret.
_UNCHANGED_VARIABLE = re.compile(
    r"(?m)^( (?:export )?[A-Z_][A-Z0-9_]*=)"
    r"""(?!["']? ?--[a-z]|["']?(?:/(?:etc|var|usr|run|opt)/[\w./-]*|\d{0,3}|true|false)["']?$).+"""
)
# Arguments: the path, the old and the new SHA-256 (or `absent`), the backup's suffix, and perhaps a new file's mode.
# The new bytes are the input; their sum shows that all arrived.
# A kubelet would take a visible backup among its manifests for a pod.
_WRITE = "; ".join(
    (
        "set -e",
        'file=$(readlink -m -- "$1")',
        "folder=${file%/*}",
        'sum() { if [ -e "$1" ]; then sha256sum <"$1" | cut -c 1-64; else echo absent; fi; }',
        'label() { stat -c %C -- "$1" 2>/dev/null || true; }',
        f'[ "$(sum "$file")" = "$2" ] || exit {_CHANGED_MEANWHILE}',
        "case $folder in */pods | */manifests) dot=. ;; *) dot= ;; esac",
        "backup=$folder/$dot${file##*/}$4",
        'if [ "$3" = absent ]; then exec mv -T -- "$file" "$backup"; fi',
        'new=$(mktemp -- "$folder/.shiftwright.XXXXXXXX")',
        """trap '[ ! -e "$new" ] || rm -f -- "$new" "$backup"' EXIT""",
        "trap 'exit 1' HUP TERM",
        'dd of="$new" conv=fsync status=none',
        '[ "$(sum "$new")" = "$3" ] || { echo the new content did not arrive whole >&2; exit 1; }',
        'if [ "$2" = absent ]; then chmod "${5:-644}" -- "$new"; else cp -a -T -- "$file" "$backup"',
        'cp -a --attributes-only -- "$file" "$new"',
        'touch -- "$new"',
        '[ "$(label "$new")" = "$(label "$file")" ] || chcon --reference="$file" -- "$new"; fi',
        f'[ "$(sum "$file")" = "$2" ] || exit {_CHANGED_MEANWHILE}',
        'mv -f -T -- "$new" "$file"',
    )
)


class EditFile(Change):
    """Replace a file's content in one step, after a backup beside it. Owner, mode and SELinux label stay.

    Give one of `text`, `base64` and `absent`, or let `EditFile.to` pick.
    """

    private: ClassVar[bool] = True

    edit_file: str
    host: str
    text: str | None = Field(None, repr=False)
    base64: str | None = Field(None, repr=False)
    absent: bool = False
    mode: int | None = Field(None, ge=0, le=0o777, exclude_if=lambda mode: mode is None)  # if the file is new

    @classmethod
    def to(cls, host: str, path: str, content: bytes | None) -> Self:
        if content is None:
            return cls(edit_file=path, host=host, absent=True)
        try:
            return cls(edit_file=path, host=host, text=content.decode("utf-8"))
        except UnicodeDecodeError:
            return cls(edit_file=path, host=host, base64=_packed(content))

    @field_validator("edit_file")
    @classmethod
    def _is_path(cls, path: str) -> str:
        return _valid(path, is_path=True)

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        if (self.text is not None) + (_unpacked(self.base64) is not None) + self.absent != 1:
            raise ValueError("give exactly one of text, base64 and absent")
        return self

    @property
    def content(self) -> bytes | None:
        return _unpacked(self.base64) if self.text is None else self.text.encode("utf-8")

    @property
    def subject(self) -> str:
        return f"{self.edit_file} on {self.host}"

    def read(self, cluster: Snapshot) -> Json:
        cluster.want(ReadFile(self.host, self.edit_file))
        state, file = ssh_state_of(cluster, self.host), cluster.read(ReadFile(self.host, self.edit_file))
        return state | {"content": _packed(file.content if file else None)}

    def is_in_place(self, now: Json) -> bool:
        return _unpacked(now["content"]) == self.content

    def drifted(self, planned: Json, now: Json) -> bool:
        return bool(planned["content"] != now["content"])

    def preview(self, before: Json) -> Preview:
        old, new = (redact_text(_readable(content)) for content in (_unpacked(before["content"]), self.content))
        diff = text_diff(f"{self.host}:{self.edit_file}", old, new) or f"Only unseen bytes of {self.subject} change"
        diff = _UNCHANGED_VARIABLE.sub(lambda line: line[1] + HIDDEN, diff)
        if self.content is None:
            return Preview(command=ssh_command(before, ("rm", self.edit_file), root=True), diff=diff, undo="impossible")
        command = ssh_command(before, ("vi", self.edit_file), root=True, terminal=True)
        return Preview(command=command, diff=diff, undo="possible")

    def checks(self, before: Json, cluster: Snapshot) -> Iterable[Finding]:
        """The hosts can be reached, and are this cluster's."""
        return host_checks(cluster, self.host, root=True)

    def guards(self, now: Json, cluster: Snapshot) -> Iterable[Finding]:
        """No MachineConfig owns the files."""
        return config_drift(cluster, self.host, self.edit_file, self.content)

    async def apply(self, run: StepContext, before: Json) -> None:
        await log_in(run, self.host, root=True)
        suffix = f".shiftwright-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}~"
        sums = (_sum(_unpacked(before["content"])), _sum(self.content))
        mode = () if self.mode is None else (f"{self.mode:o}",)
        argv = ("sh", "-c", _WRITE, "write-file", self.edit_file, *sums, suffix, *mode)
        output = await run.session.hosts.run(self.host, argv, root=True, stdin=self.content or b"", timeout=120)
        if output.status == _CHANGED_MEANWHILE:
            raise Drifted(self.subject)
        if output.status != 0:
            raise _failed(f"Could not write {self.subject}, which is as it was", self.subject, self.host, output)

    def inverse(self, before: Json, after: Json, cluster: Snapshot) -> Sequence[Change]:
        return [EditFile.to(self.host, self.edit_file, _unpacked(before["content"]))]

    def conceals(self, text: str) -> bool:
        return hides(self.text, text)

    def simulate(self, cluster: Snapshot) -> Snapshot:
        source = ReadFile(self.host, self.edit_file)
        file = cluster.read(source) or HostFile(self.edit_file, b"")
        return cluster.assuming_answer(source, None if self.content is None else replace(file, content=self.content))


class Run(Change):
    """A command, given as its words. What it prints is kept with the run. Only the step's `undo` takes it back."""

    observable: ClassVar[bool] = False

    run: tuple[str, ...] = Field(min_length=1)
    host: str
    root: bool = True

    @property
    def subject(self) -> str:
        return self.host

    def read(self, cluster: Snapshot) -> Json:
        return ssh_state_of(cluster, self.host)

    def is_in_place(self, now: Json) -> bool:
        return False

    def preview(self, before: Json) -> Preview:
        return Preview(command=ssh_command(before, self.run, root=self.root), undo="impossible")

    def conceals(self, text: str) -> bool:
        return hides(self.run, text)

    def checks(self, before: Json, cluster: Snapshot) -> Iterable[Finding]:
        """The hosts can be reached, and are this cluster's."""
        return host_checks(cluster, self.host, root=self.root)

    async def apply(self, run: StepContext, before: Json) -> None:
        await log_in(run, self.host, root=self.root)
        output = await run.session.hosts.run(self.host, self.run, root=self.root, timeout=run.timeout)
        if printed := output.stdout + output.stderr:
            run.save(f"output on {self.host}", redact_text(_readable(printed)).encode())
        if output.status != 0:
            summary = f"`{' '.join(redact(self.run))[:120]}` on {self.host} ended with status {output.status}"
            raise _failed(summary, self.subject, self.host, output)


class Fetch(Change):
    """Keep evidence with the run: for a unit's name its state and log, for a path that file."""

    observable: ClassVar[bool] = False

    fetch: str
    host: str

    @field_validator("fetch")
    @classmethod
    def _is_unit_or_path(cls, what: str) -> str:
        return _valid(what, is_path=what.startswith("/"))

    @property
    def subject(self) -> str:
        return f"{self.fetch} on {self.host}"

    def read(self, cluster: Snapshot) -> Json:
        return ssh_state_of(cluster, self.host)

    def is_in_place(self, now: Json) -> bool:
        return False

    def preview(self, before: Json) -> Preview:
        if self.fetch.startswith("/"):
            return Preview(command=ssh_command(before, ("cat", self.fetch), root=True))
        state = ssh_command(before, ("systemctl", "show", self.fetch), root=False)
        log = ssh_command(before, ("journalctl", "-n", str(_LINES_KEPT), "-u", self.fetch), root=True)
        return Preview(command=f"{state}\n{log}")

    def checks(self, before: Json, cluster: Snapshot) -> Iterable[Finding]:
        """The hosts can be reached, and are this cluster's."""
        return host_checks(cluster, self.host, root=False)

    async def apply(self, run: StepContext, before: Json) -> None:
        try:
            await (self._keep_file(run) if self.fetch.startswith("/") else self._keep_unit(run))
        except NeedsAnswer:
            raise
        except Problem as problem:
            raise Problem(replace(problem.finding, severity=Severity.ERROR)) from None

    async def _keep_file(self, run: StepContext) -> None:
        if (file := await run.session.hosts.probe(ReadFile(self.host, self.fetch, limit=32 * 2**20))) is None:
            raise Problem(Finding(NOT_FOUND, Severity.ERROR, self.subject, f"{self.subject} does not exist"))
        run.save(self.subject, file.content)

    async def _keep_unit(self, run: StepContext) -> None:
        unit = (await run.session.hosts.probe(ShowUnits(self.host, (self.fetch,))))[self.fetch]
        state = [f"{part.name}: {getattr(unit, part.name)}" for part in fields(unit) if part.repr]
        state += [f"command: {command.line}" for command in unit.exec_start]
        run.save(f"state of {self.subject}", _evidence(state))
        entries = await run.session.hosts.probe(Journal(self.host, self.fetch, _LINES_KEPT))
        log = (f"{entry.at:%Y-%m-%dT%H:%M:%SZ} {entry.identifier}[{entry.pid}]: {entry.message}" for entry in entries)
        run.save(f"journal of {self.subject}", _evidence(log))


def _valid(name: str, *, is_path: bool) -> str:
    try:
        return checked_path(name) if is_path else checked_unit(name)
    except BadInput as bad:
        raise ValueError(bad.finding.summary) from None


def _failed(summary: str, subject: str, host: str, output: Output) -> Problem:
    said = output.complaints or output.text.splitlines()[-5:]
    evidence = tuple(redact_text(line)[:500] for line in said)
    fix = "Remove the cause on the host, then resume the run."
    return Problem(Finding(COMMAND_FAILED, Severity.ERROR, subject, summary, evidence, fix, about=Ref("Host", host)))


def _evidence(lines: Iterable[str]) -> bytes:
    return redact_text("".join(f"{line}\n" for line in lines)).encode("utf-8", "backslashreplace")


def _readable(content: bytes | None) -> str:
    return (content or b"").decode("utf-8", "backslashreplace")


def _sum(content: bytes | None) -> str:
    return "absent" if content is None else hashlib.sha256(content).hexdigest()


def _packed(content: bytes | None) -> str | None:
    return None if content is None else base64.b64encode(content).decode()


def _unpacked(packed: str | None) -> bytes | None:
    return None if packed is None else base64.b64decode(packed, validate=True)
