"""The built-in checks that a runbook can name."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from shiftwright.diagnosis.daemonset import explain
from shiftwright.diagnosis.daemonset.workload import split_name
from shiftwright.diagnosis.drain.node_can_go import node_can_go
from shiftwright.diagnosis.hosts import Host, all_hosts, host_named
from shiftwright.diagnosis.ids import NODE_NOT_READY
from shiftwright.diagnosis.machines.states import why_not_ready
from shiftwright.diagnosis.machines.survey import machine_findings
from shiftwright.diagnosis.placement.health import work_in_progress
from shiftwright.diagnosis.pull_secret import PULL_SECRET_INVALID, replacement_findings
from shiftwright.diagnosis.units.survey import findings_in, host_findings, survey
from shiftwright.inventory.model import TheInventory
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Ref, Severity
from shiftwright.model.ids import NO_HOSTS
from shiftwright.model.objects import condition, holds, moment
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.workflows.runbooks import model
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
    "pull-secret": BuiltIn("The new pull secret is valid, and loses no registry", replacement_findings, "a file input"),
}


def findings_of_check(check: model.Check, filled: Substitution) -> Iterator[Finding]:
    built_in = CHECKS[check.check]
    fill = filled.text if check.check in ("daemonset", "pull-secret") else filled.name
    for finding in findings_of(built_in.rule, filled.cluster, *([fill(check.target)] if check.target else [])):
        if finding.severity is Severity.ERROR and not check.blocks:
            yield replace(finding, severity=Severity.WARNING)
        else:
            is_waivable = finding.severity is Severity.ERROR and finding.id != PULL_SECRET_INVALID
            yield replace(finding, waivable=is_waivable)
