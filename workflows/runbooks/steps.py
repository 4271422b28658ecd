"""A runbook's steps, as the engine's."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, assert_never

from shiftwright.diagnosis.placement.workload import Workload
from shiftwright.engine.change import Change
from shiftwright.engine.changes.api import Create, Delete, Patch
from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.changes.hosts import EditFile, Run
from shiftwright.engine.changes.reboot import Reboot
from shiftwright.engine.conditions.objects import Gone
from shiftwright.engine.conditions.pods import RolledOut
from shiftwright.engine.conditions.pools import PoolUpdated
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Find
from shiftwright.model.address import Address
from shiftwright.model.finding import Problem
from shiftwright.model.resources import POOLS
from shiftwright.model.secret_values import hide_values
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.files import ReadFile
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.edits import edited
from shiftwright.workflows.runbooks.nested import Nested
from shiftwright.workflows.runbooks.placeholders import Given
from shiftwright.workflows.runbooks.substitution import Substitution
from shiftwright.workflows.runbooks.waits import condition_of, rebooted
from shiftwright.workflows.shared.units.steps import drain_steps, restart_step, uncordon_steps

_POOL_SECONDS = 4 * 3600


class StepBuilder:
    """Turns a runbook's steps into the engine's.

    Each step is worked out on the cluster as the steps before it would leave it.
    """

    def __init__(self, cluster: Snapshot, find: Find) -> None:
        self.at_first, self.filled, self.find = cluster, Substitution({}, cluster), find
        self.drained: set[str] = set()
        self.edited_hosts: set[str] = set()
        self.touched_hosts: set[str] = set()  # by an edit or a command

    @property
    def cluster(self) -> Snapshot:
        return self.filled.cluster

    def steps(self, written: model.Step, given: Given, number: int) -> Iterator[Step]:
        """`number` is a different one at each call."""
        self.filled = Substitution(given, self.cluster)
        for step in self._steps(written, number):
            yield step
            if isinstance(step.do, EditFile | Run):
                self.touched_hosts.add(step.do.host)
            if step.do:
                with suppress(Problem):  # only to have it fetched early; the planner reads one step after another
                    step.do.read(self.cluster)
                self.filled = Substitution(given, step.do.simulate(self.cluster))

    def _steps(self, written: model.Step, number: int) -> Iterator[Step]:
        """The steps for one step of the runbook. Its title, instructions and conditions go with the last."""
        title, note = self.filled.text(written.title), written.instructions and self.filled.text(written.instructions)
        *leading, last = self._action(written, title, number)
        until = [condition_of(wait, self.filled) for wait in written.until]
        own: dict[str, Any] = {"title": title, "note": note or last.note, "until": (*last.until, *until)}
        if rollouts := tuple(wait for wait in until if isinstance(wait, PoolUpdated) and wait.changed):
            own["timeout"] = _POOL_SECONDS
            # Taking back an edit of the pool itself, such as an unpause, starts no rollout.
            if isinstance(last.do, Create | Delete | Patch | Run) and POOLS not in last.do.subject:
                own["undo_until"] = rollouts
        if "timeout" in written.model_fields_set:
            own["timeout"] = written.timeout
        if isinstance(written.undo, model.Plain):
            own["undo"] = self._plain(written.undo)
        if isinstance(last.do, Patch) and (rolled_out := RolledOut(rolled_out=last.do.patch)) in until:
            # An undo to a broken state cannot end in Ready pods.
            own["undo_until"] = (rolled_out,) if Workload.at(self.at_first, last.do.patch).is_ready else ()
        yield from (*leading, last.model_copy(update=own))

    def _action(self, written: model.Step, title: str, number: int) -> list[Step]:
        filled, action = self.filled, written.do
        match action:
            case None:
                return [Step(title=title, do=None if written.until else Ask(ask=hide_values(f"{title}: is it done?")))]
            case model.Ask():
                return [Step(title=title, do=Ask(ask=hide_values(filled.text(action.ask))))]
            case model.Delete():
                address = filled.address(action.delete)
                gone = Gone(gone=address, replaced=address.resource == "pods")
                return [Step(title=title, do=self._plain(action), until=(gone,))]
            case model.Patch() | model.Create() | model.Run():
                return [Step(title=title, do=self._plain(action))]
            case model.Workflow():
                return [Step(title=title, do=Nested(action, filled.given, self.find).change(filled.cluster, number))]
            case model.Drain():
                self.drained.add(node := filled.name(action.drain))
                return list(drain_steps(filled.cluster, filled.cluster.one(Address("nodes", name=node))))
            case model.Uncordon():
                return self._uncordon(filled.name(action.uncordon), title)
            case model.Reboot():
                node, host = filled.name(action.reboot), filled.host(action.reboot)
                reboot = Reboot(reboot=node, host=host, after_edit=host in self.touched_hosts)
                return [Step(title=title, do=reboot, until=(rebooted(node, filled),), timeout=1800)]
            case model.Restart():
                return [self._restart(action)]
            case model.Edit():
                host, path = filled.host(action.host), filled.path(action.edit)
                self.edited_hosts.add(host)
                return [Step(title=title, do=EditFile.to(host, path, edited(action, host, path, filled)))]
            case model.Restore():
                host, path = filled.host(action.host), filled.path(action.restore)
                first = self.at_first.read(ReadFile(host, path))
                return [Step(title=title, do=EditFile.to(host, path, first.content if first else None))]
        assert_never(action)

    def _plain(self, action: model.Plain) -> Change:
        filled = self.filled
        match action:
            case model.Patch():
                return Patch(patch=filled.address(action.patch), merge=filled.data(action.merge))
            case model.Create():
                address, manifest = filled.address(action.create), filled.data(action.manifest)
                place = {"name": address.name} | ({"namespace": address.namespace} if address.namespace else {})
                return Create(create=address, manifest=manifest | {"metadata": manifest.get("metadata", {}) | place})
            case model.Delete():
                return Delete(delete=filled.address(action.delete))
            case model.Run():
                return Run(run=tuple(map(filled.text, action.run)), host=filled.host(action.host), root=action.root)

    def _uncordon(self, name: str, title: str) -> list[Step]:
        node = self.at_first.one(Address("nodes", name=name))
        steps = list(uncordon_steps(node if name in self.drained else node | {"spec": {}}))
        return steps or [Step(title=title, note=f"{name} was cordoned before this run, so it stays cordoned.")]

    def _restart(self, action: model.Restart) -> Step:
        host = self.filled.host(action.host)
        step = restart_step(host, self.filled.unit(action.restart, host), after_edit=host in self.touched_hosts)
        if host not in self.edited_hosts:
            return step
        # Undo restores the files, and the daemon has to read them again.
        return step.model_copy(update={"undo": step.do, "undo_until": step.until, "undo_last": True})
