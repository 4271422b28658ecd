"""The checks of a runbook's plan: those that it names, and those that follow from its steps."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.diagnosis.upgrade.pool_progress import ALL, chosen_pools, nodes_in_the_way, obstacles
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.workflow import Check, Find
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.ids import NOT_SERVED
from shiftwright.model.resources import POOLS
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.checks import CHECKS, findings_of_check
from shiftwright.workflows.runbooks.expansion import Visit, expand
from shiftwright.workflows.runbooks.inputs import values_of
from shiftwright.workflows.runbooks.nested import Nested
from shiftwright.workflows.runbooks.substitution import Substitution
from shiftwright.workflows.runbooks.tree import Loaded, entries


def bound_checks(loaded: Loaded, find: Find) -> list[Check[Inputs]]:
    def at_each_visit(title: str, rule: Callable[[Visit], Iterable[Finding]]) -> Check[Inputs]:
        def check(given: Inputs, cluster: Snapshot) -> Iterable[Finding]:
            expansion = cluster.once(expand, loaded, given, find)
            found = dict.fromkeys(finding for visit in expansion.visits for finding in findings_of(rule, visit))
            # Where the steps are not whole, it must not read as passed.
            return found or ([expansion.problem.finding] if expansion.problem else [])

        check.__doc__ = title
        return check

    def items_are_known(given: Inputs, cluster: Snapshot) -> Iterable[Finding]:
        """The loops have items, and the runbooks among the steps apply"""
        expansion = cluster.once(expand, loaded, given, find)
        return expansion.findings or ([expansion.problem.finding] if expansion.problem else [])

    everything = [(one, entry) for one in loaded.with_parts() for entry in entries(one.runbook.steps)]
    loops = [entry for _, entry in everything if isinstance(entry, model.Loop)]
    steps = [entry for one, entry in everything if isinstance(entry, model.Step) and not one.part_at(entry)]
    waits = [wait for _, entry in everything if isinstance(entry, model.Step) for wait in entry.until]
    blocks: list[model.Loop | model.Runbook] = [*loops, *(part.runbook for part in loaded.with_parts()[1:])]

    checks = [*map(_bound, loaded.runbook.checks), *([items_are_known] if blocks else [])]
    if not loaded.parts:
        items_are_known.__doc__ = "The loops have items"
    elif not loops:
        items_are_known.__doc__ = "The runbooks among the steps apply"
    for name in dict.fromkeys(check.check for block in blocks for check in block.checks):
        checks.append(at_each_visit(CHECKS[name].title, partial(_named, name)))
    if any(isinstance(step.do, model.Workflow) for step in steps):
        checks.append(at_each_visit("The workflows among the steps can run", partial(_of_workflow, find)))
    if any(isinstance(wait, model.Gone) for wait in waits) or any(map(_removed_by, steps)):
        checks.append(at_each_visit("The cluster knows the kinds of object that have to go", _of_removals))
    if any(isinstance(wait, model.PoolUpdated) for wait in waits):
        checks.append(at_each_visit("Nothing holds up the pools that the run waits for", _of_pools))
    return checks


def _bound(check: model.Check) -> Check[Inputs]:
    def bound(given: Inputs, cluster: Snapshot) -> Iterator[Finding]:
        return findings_of_check(check, Substitution(values_of(given), cluster))

    bound.__doc__ = CHECKS[check.check].title
    return bound


def _named(name: str, visit: Visit) -> Iterator[Finding]:
    if isinstance(visit.written, model.Check) and visit.written.check == name:
        yield from findings_of_check(visit.written, visit.filled)


def _of_workflow(find: Find, visit: Visit) -> Iterator[Finding]:
    if isinstance(visit.written, model.Step) and isinstance(action := visit.written.do, model.Workflow):
        yield from Nested(action, visit.filled.given, find).findings(visit.filled.cluster, is_first=visit.is_first)


def _removed_by(step: model.Step) -> list[str]:
    deleted = [action.delete for action in (step.do, step.undo) if isinstance(action, model.Delete)]
    return [*deleted, *(wait.gone for wait in step.until if isinstance(wait, model.Gone))]


def _of_removals(visit: Visit) -> Iterator[Finding]:
    for text in _removed_by(visit.written) if isinstance(visit.written, model.Step) else ():
        if not visit.filled.cluster.serves(resource := visit.filled.address(text).resource):
            summary = f"This cluster has no API for {resource}, so such an object would always count as gone"
            fix = "Write the plural with its group, as in deployments.apps. To list them: oc api-resources -o name"
            yield Finding(NOT_SERVED, Severity.ERROR, resource, summary, fix=fix, waivable=True)


def _of_pools(visit: Visit) -> Iterator[Finding]:
    """Judged on the cluster as the step's own change leaves it, as that may be what unpauses the pool."""
    waits = visit.written.until if isinstance(visit.written, model.Step) else ()
    for wait in (wait for wait in waits if isinstance(wait, model.PoolUpdated)):
        cluster, name = visit.after or visit.filled.cluster, visit.filled.name(wait.pool_updated)
        pools = chosen_pools(cluster, name) if name == ALL else [cluster.one(Address(POOLS, name=name))]
        if not pools:
            summary = "This cluster has no MachineConfigPools, as with a hosted control plane"
            yield Finding(NOT_APPLICABLE, Severity.ERROR, POOLS, summary)
        for pool in pools:
            yield from obstacles(cluster, pool, needs_rollout=wait.changed)
            yield from nodes_in_the_way(cluster, pool)
