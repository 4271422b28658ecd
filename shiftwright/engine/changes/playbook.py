"""Running a playbook with the bastion's Ansible, and following what it prints."""

import asyncio
import itertools
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from shiftwright.cluster.ansible.playbook import Attempt
from shiftwright.cluster.session import Session
from shiftwright.cluster.sources import Lookup
from shiftwright.cluster.state_files import is_there, open_private, open_to_read, state_folder
from shiftwright.diagnosis.ids import PLAYBOOK_FAILED
from shiftwright.diagnosis.scaleup.failures import explain, with_host_causes
from shiftwright.diagnosis.scaleup.transcript import Transcript
from shiftwright.engine.bastion.private_folder import failing_as
from shiftwright.engine.change import Change, Drifted, Preview, StepContext
from shiftwright.engine.ids import STILL_RUNNING, TIMEOUT
from shiftwright.engine.journal.file import writing
from shiftwright.engine.value import Json
from shiftwright.inventory.secrets import secrets_of, without_secrets
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some, span

_POLL_SECONDS = 0.5


class RunPlaybook(Change):
    """Run a playbook.

    Ansible outlives the runner. Applied again, this follows the last start, unless that was reported as failed.
    """

    observable: ClassVar[bool] = False
    repeatable: ClassVar[bool] = True

    run_playbook: Path
    command: tuple[str, ...]  # the words before the playbook
    directory: Path
    environment: dict[str, str]
    staged: dict[str, tuple[str, ...]]  # the hosts that each `new_` group has to hold

    @property
    def subject(self) -> str:
        return str(self.run_playbook)

    def read(self, cluster: Snapshot) -> Json:
        return None

    def is_in_place(self, now: Json) -> bool:
        return False

    def preview(self, before: Json) -> Preview:
        settings = "".join(f"{name}={shlex.quote(text)} " for name, text in self.environment.items())
        return Preview(command=settings + shlex.join([*self.command, self.subject]), undo="impossible")

    def checks(self, before: Json, cluster: Snapshot) -> Iterator[Finding]:
        """No other playbook is running."""
        return running_playbooks(cluster)

    async def apply(self, run: StepContext, before: Json) -> None:
        with failing_as(run.folder, "read"):
            attempt = next(one for one in map(Attempt, logs_of(self.run_playbook, run.folder)) if not one.is_closed)
        inventory = run.session.reread_inventory()
        secrets = secrets_of(inventory) if inventory else ()
        if not attempt.log.exists():
            for group, hosts in self.staged.items():
                # Given an empty [new_nodes], the playbooks set up every node of the cluster anew.
                if set(found := inventory.members(group) if inventory else ()) != set(hosts):
                    had = f"planned: {some(hosts) or 'no host'}; now: {some(found) or 'no host'}"
                    raise Drifted(f"[{group}] of the inventory", [had])
            self._start(run, attempt)
        with failing_as(attempt.log, "kept"):
            transcript = await self._follow(run, attempt, secrets)
            with open_to_read(attempt.log) as log:
                printed = log.read().decode("utf-8", "replace")
            attempt.rewrite_log((await asyncio.to_thread(without_secrets, printed, secrets)).encode())
            if attempt.status != 0:
                attempt.close()
                failure = explain(transcript, attempt.status, self.subject, str(attempt.log), secrets)
                staged = {host for hosts in self.staged.values() for host in hosts}
                failed = [one.host for one in transcript.failures if one.host in staged and not one.unreachable]
                raise Problem(await run.reader.evaluate(lambda cluster: with_host_causes(cluster, failure, failed)))
        ending = f"the playbook ran {count(transcript.tasks, 'task')} and ended without an error"
        run.report("\n".join([ending, *transcript.tallies, f"the whole log: {attempt.log}"]))

    def _start(self, run: StepContext, attempt: Attempt) -> None:
        with writing(attempt.log), open_private(attempt.log) as log:
            try:
                attempt.start(run.session.gate, [*self.command, self.subject], self.directory, self.environment, log)
            except OSError as error:
                attempt.close()
                summary = f"Ansible cannot be started in {self.directory}: {error.strerror}"
                raise Problem(Finding(PLAYBOOK_FAILED, Severity.ERROR, self.subject, summary)) from error

    async def _follow(self, run: StepContext, attempt: Attempt, secrets: tuple[str, ...]) -> Transcript:
        """Report the playbook's progress until it ends.

        There is no safe point inside a playbook, so a stop waits for its end.
        """
        transcript, heard = Transcript(), time.monotonic()
        with open_to_read(attempt.log) as log:
            while True:
                is_running = attempt.is_running
                if printed := log.read():
                    heard = time.monotonic()
                    transcript.feed(printed)
                progress = without_secrets(transcript.progress, secrets)
                if is_running and run.is_stopping():
                    progress += f"\nthe run stops after the playbook; to cut that short: {_kill(attempt)}"
                run.report(progress)
                if not is_running:
                    return transcript
                if time.monotonic() - heard > run.timeout:
                    summary = f"The playbook has printed nothing for {span(run.timeout)}, and is still running"
                    task = without_secrets(f"Its task: {transcript.task or 'none yet'}", secrets)
                    fix = f"Resume the run to go on following it, or end it: {_kill(attempt)}"
                    evidence = (task, f"The log: {attempt.log}")
                    raise Problem(Finding(TIMEOUT, Severity.ERROR, self.subject, summary, evidence, fix))
                await asyncio.sleep(_POLL_SECONDS)


@dataclass(frozen=True)
class _RunningPlaybooks(Lookup[list[tuple[Path, str]]]):
    async def look_up(self, session: Session) -> list[tuple[Path, str]]:
        attempts = map(Attempt, sorted((state_folder() / "runs").glob("**/ansible-*.log")))
        return [(attempt.log, _kill(attempt)) for attempt in attempts if attempt.is_running]

    def __str__(self) -> str:
        return "the playbooks that are running"


def logs_of(playbook: Path, folder: Path) -> Iterator[Path]:
    """Where each start has its log, in order and without end. Raises at one that is no plain file."""
    for number in itertools.count(1):
        log = folder / f"ansible-{playbook.parent.name}-{number}.log"
        with failing_as(log, "read"):
            is_there(log)
        yield log


def running_playbooks(cluster: Snapshot) -> Iterator[Finding]:
    """An error for each playbook that still runs. One can run with no runner, and so with no lock."""
    for log, kill in cluster.read(_RunningPlaybooks()):
        run = log.relative_to(state_folder() / "runs").parts[0]
        summary, fix = (
            f"The playbook of run {run} is still running",
            f"Follow it: shiftwright resume {shlex.quote(run)}. Or: {kill}",
        )
        yield Finding(STILL_RUNNING, Severity.ERROR, run, summary, (f"Its log: {log}",), fix)


def _kill(attempt: Attempt) -> str:
    group = attempt.process_group
    return f"kill -- -{group}" if group else f"kill what `fuser -v {shlex.quote(str(attempt.log))}` lists"
