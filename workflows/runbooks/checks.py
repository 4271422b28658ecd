"""The built-in checks that a runbook can name."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from shiftwright.diagnosis.daemonset import explain
from shiftwright.diagnosis.daemonset.workload import split_name
from shiftwright.diagnosis.drain.node_can_go import node_can_go
from shiftwright.diagnosis.hosts import Host, all_hosts, host_named
from shiftwright.diagnosis.ids import NODE_NOT_READY
from shiftwright.diagnosis.machines.states import why_not_ready
from shiftwright.diagnosis.machines.survey import machine_findings
from shiftwright.diagnosis.placement.health import work_in_progress
from shiftwright.diagnosis.units.survey import findings_in, host_findings, survey
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.workflow import Check, Find
from shiftwright.inventory.model import TheInventory
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Problem, Ref, Severity
from shiftwright.model.ids import NO_HOSTS, NOT_SERVED
from shiftwright.model.objects import condition, holds, moment
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.inputs import values_of
from shiftwright.workflows.runbooks.nested import Nested
from shiftwright.workflows.runbooks.steps import StepBuilder, chosen
from shiftwright.workflows.runbooks.substitution import Substitution


@dataclass(frozen=True)
class BuiltIn:
    title: str
    rule: Callable[..., Iterable[Finding]]  # of the cluster, and of the target if it takes one
    target: str | None = None  # what the target is


def _node(cluster: Snapshot, name: str) -> Iterator[Finding]:
    node = cluster.one(Address("nodes", name=name))
    if not holds(node, "Ready"):
        summary = f"Node {name} is not Ready: {why_not_ready(node)}"
        since = moment(condition(node, "Ready").get("lastTransitionTime"))
        yield Finding(NODE_NOT_READY, Severity.ERROR, name, summary, about=Ref("Node", name), since=since)


def _host(cluster: Snapshot, name: str) -> list[Finding]:
    name = host_named(cluster, name)
    return findings_in(cluster, survey(cluster, [next((h for h in all_hosts(cluster) if h.name == name), Host(name))]))


def _inventory(cluster: Snapshot) -> Iterable[Finding]:
    if inventory := cluster.read(TheInventory()):
        return inventory.findings
    return [Finding(NO_HOSTS, Severity.ERROR, "inventory", "No inventory was given", fix="Name one with -i.")]


def _exists(cluster: Snapshot, address: str) -> Iterable[Finding]:
    cluster.one(address)
    return ()


CHECKS = {
    "exists": BuiltIn("The object exists", _exists, "an address"),
    "node": BuiltIn("The node is Ready", _node, "a Node's name"),
    "node-can-go": BuiltIn("The cluster can do without the node", node_can_go, "a Node's name"),
    "no-upgrade": BuiltIn("No upgrade or pool rollout is in progress", work_in_progress),
    "daemonset": BuiltIn(
        "The DaemonSet has its pods", lambda cluster, name: explain(cluster, *split_name(name)).findings, "NS/NAME"
    ),
    "machines": BuiltIn("Every Machine has a Ready node", machine_findings),
    "host": BuiltIn("The host's units are up", _host, "a host"),
    "hosts": BuiltIn("Every host's units are up", host_findings),
    "inventory": BuiltIn("The inventory has no mistake", _inventory),
}


def bound_checks(runbook: model.Runbook, find: Find) -> list[Check[Inputs]]:
    nested = any(isinstance(step.do, model.Workflow) for step in runbook.steps)
    checks = [*map(_bound, runbook.checks), *([_of_workflows(runbook, find)] if nested else [])]
    return [*checks, _of_removals(runbook)] if any(map(_removed_by, runbook.steps)) else checks


def _removed_by(step: model.Step) -> list[str]:
    deleted = [action.delete for action in (step.do, step.undo) if isinstance(action, model.Delete)]
    return [*deleted, *(wait.gone for wait in step.until if isinstance(wait, model.Gone))]


def _of_removals(runbook: model.Runbook) -> Check[Inputs]:
    def resources_are_served(given: Inputs, cluster: Snapshot) -> Iterator[Finding]:
        """The cluster knows the kinds of object that have to go"""
        filled = Substitution(values_of(given), cluster)
        addresses = [filled.address(text) for step in chosen(runbook, filled.given) for text in _removed_by(step)]
        for resource in dict.fromkeys(address.resource for address in addresses):
            if not cluster.serves(resource):
                summary = f"This cluster has no API for {resource}, so such an object would always count as gone"
                fix = "Write the plural with its group, as in deployments.apps. To list them: oc api-resources -o name"
                yield Finding(NOT_SERVED, Severity.ERROR, resource, summary, fix=fix, waivable=True)

    return resources_are_served


def _bound(check: model.Check) -> Check[Inputs]:
    def bound(given: Inputs, cluster: Snapshot) -> Iterator[Finding]:
        target = [_target(check, Substitution(values_of(given), cluster))] if check.target else []
        for finding in findings_of(CHECKS[check.check].rule, cluster, *target):
            if finding.severity is Severity.ERROR and not check.blocks:
                yield replace(finding, severity=Severity.WARNING)
            else:
                yield replace(finding, waivable=finding.severity is Severity.ERROR)

    bound.__doc__ = CHECKS[check.check].title
    return bound


def _target(check: model.Check, filled: Substitution) -> str:
    assert check.target
    return filled.text(check.target) if check.check == "daemonset" else filled.name(check.target)


def _of_workflows(runbook: model.Runbook, find: Find) -> Check[Inputs]:
    def workflows_can_run(given: Inputs, cluster: Snapshot) -> Iterator[Finding]:
        """The workflows among the steps can run"""
        values = values_of(given)
        translation = StepBuilder(values, cluster, find)
        with suppress(Problem):  # the plan reports it
            list(translation.steps(runbook))
        for number, (step, before) in enumerate(zip(chosen(runbook, values), translation.before, strict=False)):
            if isinstance(step.do, model.Workflow):
                yield from Nested(step.do, values, find).findings(before, is_first=not number)

    return workflows_can_run
