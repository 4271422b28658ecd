"""A pool that is neither degraded nor paused, and yet updates no node."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.upgrade import members
from shiftwright.diagnosis.upgrade.members import cordoned_at, is_draining, is_updating, noted, why_unavailable
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import condition, dig, holds, name_of, since
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote, some, span

POOL_STALLED = declare(
    "pool-stalled", "A MachineConfigPool updates no node: others use up maxUnavailable, or a node's update is overdue."
)
_NAMESPACE = "openshift-machine-config-operator"


def stalled(cluster: Snapshot, pool: Obj, nodes: list[Obj]) -> Iterator[Finding]:
    name, began, target = name_of(pool), since(pool, "Updating"), dig(pool, "spec", "configuration", "name")
    outdated = [node for node in nodes if noted(node, "currentConfig") not in ("", target) or is_updating(node)]
    if not (began and target and outdated and holds(pool, "Updating")):
        return
    rebooted = (since(node, "Ready") for node in nodes if noted(node, "currentConfig") == target)
    updating = [node for node in nodes if is_updating(node)]
    moved = max([began, *filter(None, (*rebooted, *map(cordoned_at, updating)))])
    idle, about = cluster.now - moved, Ref.of("MachineConfigPool", pool)
    state = f"MachineConfigPool {name} has updated no node for {span(idle.total_seconds())}"
    finding = Finding(POOL_STALLED, Severity.ERROR, name, state, about=about, since=moved)
    late = [node for node in updating if not members.is_on_time(node, cluster.now)]
    if any(map(is_draining, updating)):  # the rule on drains tells
        return
    if lost := [name_of(node) for node in late if not holds(node, "Ready")]:
        summary = f"{some(lost, 3)} did not come back from the reboot into {target}, so MachineConfigPool {name} waits"
        fix = "Look at the machine's console. If the new configuration broke it, correct that before more nodes get it."
        yield replace(finding, summary=summary, fix=fix, caused_by=tuple(map(links.node_ready, lost)))
    elif late or (updating and idle > members.LONGEST_DRAIN):
        names = [name_of(node) for node in late or updating]
        yield replace(
            finding,
            # An update that needs no reboot leaves no times on the nodes, so a large pool may be advancing.
            severity=Severity.ERROR if late or len(outdated) == len(nodes) else Severity.WARNING,
            summary=f"{state}: the machine-config daemon on {some(names, 3)} does not finish its update",
            fix=f"See whether its pod runs, and read its log: oc get pods -n {_NAMESPACE} -o wide",
            breaks=tuple(map(links.node_config, names)),
            caused_by=(Ref("DaemonSet", "machine-config-daemon", _NAMESPACE),),
        )
    elif not updating and idle > members.SLOW_DRAIN:
        yield from _takes_no_node(finding, pool, nodes, outdated, is_overdue=idle > members.LONGEST_DRAIN)


def _takes_no_node(
    finding: Finding, pool: Obj, nodes: list[Obj], outdated: list[Obj], *, is_overdue: bool
) -> Iterator[Finding]:
    out = {name_of(node): why for node in nodes if (why := why_unavailable(node))}
    most = members.max_unavailable(pool, len(nodes))
    if len(out) >= most or all(map(why_unavailable, outdated)):
        cordoned = [name for name, why in out.items() if why == "cordoned"]
        effect = f"which uses up its maxUnavailable of {most}" if len(out) >= most else "and such a node is passed over"
        yield replace(
            finding,
            summary=f"{finding.summary}: {some((f'{name} is {why}' for name, why in out.items()), 3)}, {effect}",
            fix=f"Find out why it was cordoned. Once that work is over: oc adm uncordon {quote(cordoned[0])}"
            if cordoned
            else "Repair the node, or remove it from the cluster.",
            caused_by=tuple(link(name) for name in out for link in (links.node_ready, links.node_pressure)),
        )
    elif is_overdue and "build" not in (said := condition(pool, "Updating").get("message") or ""):
        yield replace(
            finding,
            summary=f"{finding.summary}, though it may: machine-config-controller chooses none",
            evidence=(said,) if said else (),
            fix=f"Its log: oc logs -n {_NAMESPACE} deployment/machine-config-controller -c machine-config-controller",
            caused_by=(Ref("Deployment", "machine-config-controller", _NAMESPACE),),
        )
