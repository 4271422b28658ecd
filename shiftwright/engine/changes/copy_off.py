"""Making files on a host and copying them to the bastion. Nothing stays on the host."""

import asyncio
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from shiftwright.cluster.gate import LocalRequest
from shiftwright.engine.bastion.private_folder import digest_of, failing_as, new_file
from shiftwright.engine.bastion.verify_backup import verify_file
from shiftwright.engine.change import Change, Preview, StepContext
from shiftwright.engine.changes.ids import COMMAND_FAILED
from shiftwright.engine.changes.on_host import host_checks, log_in, ssh_command, ssh_state_of
from shiftwright.engine.ids import BACKUP_DAMAGED
from shiftwright.engine.value import Json
from shiftwright.model.finding import Finding, Problem, Ref, Severity
from shiftwright.model.redaction import redact_text
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import size

_PIECE_MIB = 16  # one command's output is held in memory
_LIST = 'cd "$1" && for f in *; do test ! -f "$f" || echo "$(stat -c %s -- "$f") $(sha256sum -- "$f")"; done'
_LISTED = re.compile(r"^(\d+) ([0-9a-f]{64})  (\w[\w.@+-]*)$", re.MULTILINE)


class CopyOff(Change):
    """Make files on a host and copy them.

    `script` runs as root in the new folder `stage`, and leaves the files there.
    """

    observable: ClassVar[bool] = False
    repeatable: ClassVar[bool] = True

    copy_off: Path
    host: str
    stage: str = Field(pattern=r"^/.*/shiftwright-backup-\w+$")  # it is removed with all that it holds
    script: str
    yields: dict[str, tuple[str, ...]]  # a pattern for each file, and for an archive those of what it has to hold

    @property
    def subject(self) -> str:
        return f"{self.stage} on {self.host}"

    def read(self, cluster: Snapshot) -> Json:
        return ssh_state_of(cluster, self.host)

    def is_in_place(self, now: Json) -> bool:
        return False

    def preview(self, before: Json) -> Preview:
        folder = shlex.quote(str(self.copy_off))
        make = ssh_command(before, ("sh", "-s"), root=True)
        pack = ssh_command(before, ("tar", "-cC", self.stage, "--exclude=./*/*", "."), root=True)
        lines = (
            f"{make} <<'END'\n{self._whole_script}\nEND",
            f"mkdir -p {folder} && {pack} | tar -xC {folder}",
            ssh_command(before, self._removal, root=True),
        )
        return Preview(command="\n".join(lines))

    def checks(self, before: Json, cluster: Snapshot) -> Iterable[Finding]:
        """The hosts can be reached, and are this cluster's."""
        return host_checks(cluster, self.host, root=True)

    async def apply(self, run: StepContext, before: Json) -> None:
        run.session.gate.permit(LocalRequest("change", f"writing to {self.copy_off}"))
        await log_in(run, self.host, root=True)
        try:
            await self._run(run, "Saving", "sh", "-c", self._whole_script, "make-files", self.stage, *self.yields)
            listed = await self._run(run, "Listing", "sh", "-c", _LIST, "list-files", self.stage)
            files = {name: (int(length), digest) for length, digest, name in _LISTED.findall(listed.decode("latin-1"))}
            copied = [await self._take(run, pattern, files) for pattern in self.yields]
        except BaseException:
            with suppress(Problem):
                await self._run(run, "Removing", *self._removal)
            raise
        await self._run(run, "Removing", *self._removal)
        run.report(f"copied and checked {', '.join(text for text, _ in copied)}", [f for _, of in copied for f in of])

    @property
    def _removal(self) -> tuple[str, ...]:
        return ("rm", "-rf", "--", self.stage)

    @property
    def _whole_script(self) -> str:
        stage = shlex.quote(self.stage)
        return f"set -e; umask 077\nrm -rf {stage}; mkdir {stage}; cd {stage}\n{self.script}"

    async def _take(
        self, run: StepContext, pattern: str, files: dict[str, tuple[int, str]]
    ) -> tuple[str, list[Finding]]:
        if not (name := next((name for name in files if fnmatchcase(name, pattern)), None)):
            summary = f"The commands on {self.host} ended without an error, but made no {pattern}"
            fix = "Check that etcd runs there (master-exec succeeds when it finds no pod), then resume the run."
            raise Problem(Finding(BACKUP_DAMAGED, Severity.ERROR, self.host, summary, fix=fix))
        (length, digest), path, piece = files[name], self.copy_off / name, _PIECE_MIB * 2**20
        with new_file(path) as file:
            for start in range(0, length, piece):
                run.report(f"copying {name}: {start * 10 // length * 10}% of {size(length)}")
                await run.sleep(0)
                span = ("bs=1M", f"skip={start // 2**20}", f"count={_PIECE_MIB}")
                file.write(await self._run(run, "Reading", "dd", f"if={self.stage}/{name}", *span))
        with failing_as(path, "read"):
            findings = await asyncio.to_thread(lambda: list(verify_file(path, self.yields[pattern])))
            if await asyncio.to_thread(digest_of, path) != digest:
                summary = f"The copy of {name} differs from the file on {self.host}"
                findings = [Finding(BACKUP_DAMAGED, Severity.ERROR, name, summary, fix="Resume the run.")]
            if problem_found := next((finding for finding in findings if finding.severity is Severity.ERROR), None):
                path.unlink()
                raise Problem(problem_found)
        return f"{name} ({size(length)})", findings

    async def _run(self, run: StepContext, doing: str, *argv: str) -> bytes:
        # --timeout bounds waits. A short one must not end a script that has stopped a master.
        output = await run.session.hosts.run(self.host, argv, timeout=max(run.timeout, 600))
        if output.status != 0:
            # The vendor's script gives its reason on standard output, after its tools' errors.
            said = (*output.complaints, *(output.text.splitlines()[-5:] if doing == "Saving" else ()))
            summary = f"{doing} the backup's files on {self.host} ended with status {output.status}"
            evidence = tuple(redact_text(line)[:500] for line in said)
            fix = "Remove the cause on the host, then resume the run."
            raise Problem(
                Finding(COMMAND_FAILED, Severity.ERROR, self.host, summary, evidence, fix, about=Ref("Host", self.host))
            )
        return output.stdout
