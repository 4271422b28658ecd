"""Undoing a scale-up: the inventory can be restored, and what a playbook did can only be listed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from shiftwright.cluster.session import Session
from shiftwright.cluster.sources import Lookup
from shiftwright.cluster.state_files import open_to_read
from shiftwright.diagnosis.scaleup.transcript import Transcript
from shiftwright.engine.bastion.private_folder import failing_as
from shiftwright.engine.changes.inventory import ReplaceInventory
from shiftwright.engine.changes.playbook import RunPlaybook, logs_of, running_playbooks
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Reached
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some

LEFT_BEHIND = declare("left-behind", "What a playbook changed on the hosts stays after an undo. It lists the tasks.")

_NODE = (
    "If its Node was registered and is to go, and the host was not in use before: oc adm drain NODE "
    "--ignore-daemonsets, then oc delete node NODE. That ends its pods, and reinstalling the host loses its local data."
)
_REMOVAL = {
    "new_etcd": (
        "Look at `etcdctl member list`. A new member that is listed as unstarted counts against the quorum: remove "
        "that one and no other. If it has started, it is a member: list its host in [etcd]."
    ),
    "new_masters": f"Check masterCount in each master-config.yaml, and the balancer's servers. {_NODE}",
    "new_nodes": _NODE,
}


def restore(given: Inputs, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Step]:
    """Restore the inventory in one edit, so that the hosts are not staged again on the way."""
    edits = [step.do for one in reached for step in one.inverse if isinstance(step.do, ReplaceInventory)]
    if edits:
        whole = edits[0].model_copy(update={"overwrites": any(edit.overwrites for edit in edits)})
        yield Step(title="Put the inventory back as it was", do=whole)


def left_behind(given: Inputs, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """No playbook is running, or has left anything behind"""
    for one in reached:
        if not isinstance(playbook := one.step.do, RunPlaybook):
            continue
        yield from running_playbooks(cluster)
        logs, changed = cluster.read(_Changed(one.folder, playbook.run_playbook))
        if not logs:
            continue
        group = next(group for group in _REMOVAL if playbook.staged.get(group))
        hosts = some(playbook.staged[group])
        summary = f"What the playbook did for {hosts} stays, though the inventory will no longer show it"
        evidence = [f"Changed on {host}: {some(tasks, 12)}" for host, tasks in changed.items()]
        evidence = [*(evidence or ["No task reported a change."]), *(f"The whole log: {log}" for log in logs)]
        yield Finding(LEFT_BEHIND, Severity.WARNING, hosts, summary, tuple(evidence), _REMOVAL[group])


@dataclass(frozen=True)
class _Changed(Lookup[tuple[list[Path], dict[str, dict[str, None]]]]):
    """The logs of every start of a playbook, and by host the tasks that changed it."""

    folder: Path
    playbook: Path

    async def look_up(self, session: Session) -> tuple[list[Path], dict[str, dict[str, None]]]:
        logs, transcript = list(takewhile(Path.exists, logs_of(self.playbook, self.folder))), Transcript()
        for log in logs:
            with failing_as(log, "read"), open_to_read(log) as file:
                transcript.feed(file.read() + b"\n")
        return logs, transcript.changed

    def __str__(self) -> str:
        return f"the logs of {self.playbook}"
