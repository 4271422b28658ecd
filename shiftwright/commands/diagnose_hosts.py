"""`shiftwright diagnose hosts`: each host's units, and why any is down."""

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from shiftwright.cluster.options import Options
from shiftwright.commands.examine import examine
from shiftwright.commands.outcome import Outcome, table
from shiftwright.diagnosis.hosts import Host, all_hosts, node_of_host
from shiftwright.diagnosis.units.fault import state_word
from shiftwright.diagnosis.units.survey import Survey, findings_in, survey
from shiftwright.diagnosis.units.through_api import ApiView, api_view
from shiftwright.model.finding import Finding, Severity, by_urgency
from shiftwright.model.ids import NO_HOSTS, NOT_COLLECTED, SSH_NOT_ALLOWED
from shiftwright.model.platform import Flavour, Platform
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import NodeLog
from shiftwright.probes.systemd import Unit
from shiftwright.text import count, some

EMPTY: dict[str, object] = {"hosts": {}}


async def main(call: Namespace, options: Options) -> Outcome:
    return await examine(call, options, partial(_outcome, is_saved=bool(call.dump)))


def _outcome(cluster: Snapshot, *, is_saved: bool) -> Outcome:
    hosts = all_hosts(cluster)
    seen = survey(cluster, [host for host in hosts if host.ssh])
    lost = {host for host, why in seen.silent.items() if why.id != "not-collected"}
    api_views = _api_views(cluster, [host.name for host in hosts if not host.ssh or host.name in lost], is_saved)
    findings = findings_in(cluster, seen, with_etcd_note=True)
    findings += [one.finding for one in api_views.values() if one.finding]
    findings = by_urgency([*findings, *_unexamined(hosts, api_views, is_saved)])
    units: dict[str, Sequence[Unit]] = {host.name: () for host in hosts}
    units |= {host: one.running for host, one in api_views.items()}
    units |= {host: [*host_units.units.values()] for host, host_units in seen.host_units.items()}
    states = {
        host: {"reachable": host in seen.host_units, "units": {u.name: {"active": u.active, "sub": u.sub} for u in its}}
        for host, its in units.items()
    }
    is_well = not any(finding.severity in (Severity.ERROR, Severity.UNKNOWN) for finding in findings)
    doubts = sum(finding.severity is Severity.WARNING for finding in findings)
    caveat = f", but see the {count(doubts, 'warning')} above" if doubts else ""
    after = f"No unit is down on {count(len(hosts), 'host')}{caveat}." if is_well else ""
    return Outcome(findings, {"hosts": states}, before=_overview(seen, units), after=after)


def _api_views(cluster: Snapshot, hosts: Sequence[str], is_saved: bool) -> dict[str, ApiView]:
    platform = cluster.attempt(lambda: cluster.platform) if hosts else None
    if not isinstance(platform, Platform) or platform.flavour is not Flavour.OPENSHIFT4:
        return {}
    nodes = {host: cluster.attempt(node_of_host, cluster, host) for host in hosts}
    return {
        host: api_view(node, lambda name, unit: cluster.read(NodeLog(name, unit)), is_saved=is_saved)
        for host, node in nodes.items()
        if isinstance(node, dict)
    }


def _unexamined(hosts: Sequence[Host], api_views: Mapping[str, ApiView], is_saved: bool) -> Iterator[Finding]:
    if not hosts:
        fix = "Check the inventory: shiftwright diagnose inventory"
        yield Finding(NO_HOSTS, Severity.UNKNOWN, "hosts", "No host is known", fix=fix)
    elif is_saved and api_views and (unseen := [host.name for host in hosts if not host.ssh]):
        summary = f"The saved objects hold no unit states of {count(len(unseen), 'host')}: {some(unseen)}"
        fix = "Run it against the cluster itself: shiftwright diagnose hosts"
        yield Finding(NOT_COLLECTED, Severity.UNKNOWN, "hosts", summary, fix=fix)
    elif not any(host.ssh for host in hosts):
        summary = "The hosts are known only as Nodes, and SSH to those is off"
        if api_views:
            summary += ": their disks, clocks and certificates were not examined"
        fix = "Name an inventory with -i, or allow SSH to the Nodes with --ssh-nodes."
        yield Finding(SSH_NOT_ALLOWED, Severity.INFO if api_views else Severity.UNKNOWN, "hosts", summary, fix=fix)


def _overview(seen: Survey, units: Mapping[str, Sequence[Unit]]) -> str:
    rows = []
    for host, its in units.items():
        lines = [(unit.name, state_word(unit), unit.file_state) for unit in its]
        lines = lines or [("-", "no cluster units" if host in seen.host_units else "not examined", "")]
        rows += [("" if number else host, *line) for number, line in enumerate(lines)]
    return table(("HOST", "UNIT", "STATE", "AT BOOT"), rows) if rows else ""
