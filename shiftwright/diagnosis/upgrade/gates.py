"""What would keep the next upgrade from starting, or a pool from taking it."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.ids import POOL_PAUSED
from shiftwright.diagnosis.upgrade.members import max_unavailable, why_unavailable
from shiftwright.diagnosis.upgrade.messages import clause
from shiftwright.diagnosis.upgrade.refusal import reasons_in
from shiftwright.diagnosis.upgrade.rehearsal import GOES_DOWN
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Remedy, Severity, declare
from shiftwright.model.objects import condition, dig, name_of, since
from shiftwright.text import count, some

NOT_UPGRADEABLE = declare(
    "not-upgradeable", "`Upgradeable=False`, or an admin gate: an upgrade to the next minor version would be refused."
)
NO_UPDATES_KNOWN = declare("no-updates-known", "The cluster cannot retrieve its list of recommended updates.")
POOL_WOULD_STALL = declare("pool-would-stall", "A pool has cordoned or unhealthy nodes, which an upgrade waits for.")
POOL_TOO_FAST = declare("pool-too-fast", "The master pool's maxUnavailable would take out etcd's quorum.")


def gates(version: Obj, operators: list[Obj]) -> Iterator[Finding]:
    """The ClusterVersion sums up the admin gates and the operators, some minutes late."""
    about, kinds = Ref.of("ClusterVersion", version), ("Upgradeable", "UpgradeableAdminAckRequired")
    refusals = [one for kind in kinds if (one := condition(version, kind)).get("status") == "False"]
    messages = [one.get("message") or one.get("reason") or "" for one in refusals]
    for operator in operators:
        own, named = condition(operator, "Upgradeable"), f"Cluster operator {name_of(operator)} "
        if own.get("status") == "False" and not any(named in message for message in messages):
            messages.append(f"{named}cannot be upgraded between versions: {own.get('message') or own.get('reason')}")
    for why, fix in dict(reason for message in messages for reason in reasons_in(version, message)).items():
        summary = f"An upgrade to the next minor version would be refused: {why}"
        finding = Finding(NOT_UPGRADEABLE, Severity.WARNING, "clusterversion", summary, fix=fix, about=about)
        yield replace(finding, since=since(version, "Upgradeable"))
    if (updates := condition(version, "RetrievedUpdates")).get("status") == "False":
        summary = (
            f"The cluster knows of no recommended updates: {clause(updates.get('message') or 'no reason is given')}"
        )
        yield Finding(NO_UPDATES_KNOWN, Severity.INFO, "clusterversion", summary, about=about)


def before_pool(pool: Obj, nodes: list[Obj]) -> Iterator[Finding]:
    name, about, most = name_of(pool), Ref.of("MachineConfigPool", pool), max_unavailable(pool, len(nodes))
    if nodes and dig(pool, "spec", "paused"):
        effect = (
            "an upgrade could not end" if name == "master" else f"its {count(len(nodes), 'node')} would be left out"
        )
        severity, summary = Severity.ERROR if name == "master" else Severity.WARNING, f"{name} is paused, so {effect}"
        finding = Finding(POOL_PAUSED, severity, name, f"MachineConfigPool {summary}", about=about)
        yield finding.offering("Unless that is meant", Remedy.of("unpause-pool", pool=name))
    if out := [f"{name_of(node)} is {why}" for node in nodes if (why := why_unavailable(node))]:
        effect = f"update no node (maxUnavailable is {most})" if len(out) >= most else "not finish its update"
        severity = Severity.ERROR if len(out) >= most else Severity.WARNING
        summary, fix = (
            f"MachineConfigPool {name} would {effect}: {some(out, 3)}",
            "Repair, uncordon or remove it first.",
        )
        yield Finding(POOL_WOULD_STALL, severity, name, summary, fix=fix, about=about)
    if name == "master" and most > max(1, (len(nodes) - 1) // 2):
        summary = (
            f"MachineConfigPool master has maxUnavailable {most}: etcd cannot spare {most} of {len(nodes)} masters"
        )
        fix = """oc patch mcp master --type=merge -p '{"spec":{"maxUnavailable":1}}'"""
        yield Finding(POOL_TOO_FAST, Severity.WARNING, name, summary, fix=fix, about=about)


def single_node(node: Obj) -> Finding:
    summary = f"{name_of(node)} is the only node: it is not drained, and everything is down while it reboots"
    return Finding(GOES_DOWN, Severity.WARNING, name_of(node), summary, about=Ref.of("Node", node))
