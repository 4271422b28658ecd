"""Following Machines to Ready nodes, and to their end."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.machines.advice import on_machine
from shiftwright.diagnosis.machines.creation import MACHINE_NO_STATUS
from shiftwright.diagnosis.machines.ids import MACHINE_STARTING
from shiftwright.diagnosis.machines.index import MachineIndex
from shiftwright.diagnosis.machines.sets import (
    DELETE_FIRST,
    MACHINES,
    members,
    node_labels,
    node_name,
    node_taints,
    phase_of,
    replicas_of,
    set_address,
    set_of,
)
from shiftwright.diagnosis.machines.states import (
    MACHINESET_SHORT,
    faults_despite_node,
    missing_machines,
    why_no_ready_node,
)
from shiftwright.diagnosis.scheduling import taint_text
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.conditions.nodes import unfinished
from shiftwright.engine.ids import WRONG_MACHINE
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem, Ref, Severity, declare
from shiftwright.model.objects import dig, name_of
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.text import count, some

TAINT_MISSING = declare("taint-missing", "A new Node lacks a taint of its MachineSet.")


class MachinesReady(Condition):
    """The set has `count` Machines besides the earlier ones, each a Ready node with the set's labels.

    It sees their UIDs. A Failed one ends the wait, since that phase is final.
    """

    machines_ready: str
    count: int
    besides: tuple[str, ...] = ()
    pool: str | None = None

    @property
    def goal(self) -> str:
        return f"{self.machines_ready} has {count(self.count, 'new Ready node' if self.besides else 'Ready node')}"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        cluster.want(MACHINES)
        index, machineset = MachineIndex(cluster, few=True), cluster.one(set_address(self.machines_ready))
        machines = [m for m in members(machineset, index.machines) if m["metadata"]["uid"] not in self.besides]
        cluster.want(*(Address("nodes", name=node) for node in map(node_name, machines) if node))
        for machine in machines:
            if phase_of(machine) == "Failed" and (cause := why_no_ready_node(index, machine)):
                raise Problem(cause)
        waits = [self._follow(index, machineset, machine) for machine in machines]
        if len(machines) < self.count:
            short = missing_machines(index, machineset, self.count - len(machines), written.at + cluster.server_ahead)
            waits.append(Observation(False, short.summary, (short,)))
        awaited = [wait.text for wait in waits if not wait.met]
        text = "; ".join(awaited) or f"{self.goal}: {some(map(node_name, machines))}"
        findings = tuple(finding for wait in waits for finding in wait.findings if not _is_progress(finding))
        return Observation(not awaited, text, findings, [machine["metadata"]["uid"] for machine in machines])

    def _follow(self, index: MachineIndex, machineset: Obj, machine: Obj) -> Observation:
        if cause := why_no_ready_node(index, machine):
            return Observation(False, cause.summary, (cause,))
        node = index.node(node_name(machine))
        assert node is not None
        if lack := unfinished(node, node_labels(machineset), self.pool):
            return Observation(False, lack)
        remarks = [*_lost_taints(machineset, node), *findings_of(faults_despite_node, index, machine)]
        return Observation(True, "", tuple(replace(remark, severity=Severity.WARNING) for remark in remarks))


class MachinesGone(Condition):
    """The Machines with these UIDs are gone. The controller first drains and deletes their Nodes."""

    machines_gone: dict[str, str]  # names by UID

    @property
    def goal(self) -> str:
        return f"{some(self.machines_gone.values())} {'is' if len(self.machines_gone) == 1 else 'are'} gone"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        index = MachineIndex(cluster, few=True)
        left = [machine for machine in index.machines if machine["metadata"]["uid"] in self.machines_gone]
        causes = [cause for m in left if phase_of(m) == "Deleting" and (cause := why_no_ready_node(index, m))]
        if left and not causes and all(_is_needed(index, machine) for machine in left):
            raise Problem(_not_removed(left))
        untouched = [f"the controller has not begun to delete {name_of(m)}" for m in left if phase_of(m) != "Deleting"]
        text = "; ".join([*(cause.summary for cause in causes), *untouched])
        return Observation(not left, text or self.goal, tuple(causes))


def _is_progress(finding: Finding) -> bool:
    """Whether it only says that the next stage has not come yet. As a finding it would outlast that stage."""
    is_early = finding.severity is not Severity.ERROR
    return is_early and finding.id in (MACHINESET_SHORT, MACHINE_NO_STATUS, MACHINE_STARTING)


def _is_needed(index: MachineIndex, machine: Obj) -> bool:
    """Whether its set has no Machine too many, so that the controller will remove none."""
    machineset = index.cluster.get(set_address(set_of(machine))) if set_of(machine) else None
    return machineset is not None and len(members(machineset, index.machines)) <= replicas_of(machineset)


def _not_removed(machines: list[Obj]) -> Finding:
    names = some(map(name_of, machines))
    summary = f"{set_of(machines[0])} has no Machine too many, so {names} will stay"
    unmark = (on_machine("annotate", machine, *(f"{key}-" for key in DELETE_FIRST)) for machine in machines)
    fix = "\n".join(["Remove the annotations, or the next scale-down deletes those Machines:", *unmark])
    evidence = ("The controller removed another Machine instead, or the set was scaled up again.",)
    return Finding(WRONG_MACHINE, Severity.ERROR, names, summary, evidence, fix)


def _lost_taints(machineset: Obj, node: Obj) -> Iterator[Finding]:
    has = set(map(taint_text, dig(node, "spec", "taints", default=[])))
    for taint in sorted(set(map(taint_text, node_taints(machineset))) - has):
        summary = f"Node {name_of(node)} lacks the taint {taint} of its MachineSet, so any pod may land on it"
        fix = shlex.join(["oc", "adm", "taint", "node", name_of(node), taint])
        if taint.endswith(":NoExecute"):
            fix = f"This adds it, and evicts the pods there that do not tolerate it: {fix}"
        yield Finding(TAINT_MISSING, Severity.WARNING, name_of(node), summary, fix=fix, about=Ref.of("Node", node))
