"""`shiftwright diagnose hosts`: each host's units, and why any is down."""

from argparse import Namespace

from shiftwright.cluster.options import Options
from shiftwright.commands.examine import examine
from shiftwright.commands.outcome import Outcome, table
from shiftwright.diagnosis.finding import BadInput, Finding, Severity
from shiftwright.diagnosis.fleet import fleet
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.diagnosis.units.fault import state_word
from shiftwright.diagnosis.units.survey import Survey, findings_in, survey
from shiftwright.text import count

EMPTY: dict[str, object] = {"hosts": {}}


async def main(call: Namespace, options: Options) -> Outcome:
    if call.dump:
        fix = "Name the hosts instead: shiftwright diagnose hosts -i /etc/ansible/hosts"
        raise BadInput("diagnose hosts", "--from is for a cluster's objects, which say nothing of units", fix)
    return await examine(call, options, _outcome)


def _outcome(cluster: Snapshot) -> Outcome:
    hosts = fleet(cluster)
    seen = survey(cluster, [host for host in hosts if host.ssh])
    findings = findings_in(cluster, seen)
    if not seen.hosts:
        summary = "The hosts are known only as Nodes, and SSH to those is off" if hosts else "No host is known"
        fix = (
            "Name an inventory with -i, or allow SSH to the Nodes with --ssh-nodes."
            if hosts
            else "Check it: shiftwright diagnose inventory"
        )
        findings = [Finding("ssh-not-allowed" if hosts else "no-hosts", Severity.UNKNOWN, "hosts", summary, fix=fix)]
    states = {host.name: {"reachable": host.name in seen.duties, "units": _states(seen, host.name)} for host in hosts}
    is_well = not any(finding.severity in (Severity.ERROR, Severity.UNKNOWN) for finding in findings)
    after = f"No unit is down on {count(len(hosts), 'host')}." if is_well else ""
    return Outcome(findings, {"hosts": states}, before=_overview(seen), after=after)


def _states(seen: Survey, host: str) -> dict[str, dict[str, str]]:
    units = seen.duties[host].units.values() if host in seen.duties else ()
    return {unit.name: {"active": unit.active, "sub": unit.sub} for unit in units}


def _overview(seen: Survey) -> str:
    rows = []
    for host in seen.hosts:
        units = seen.duties[host.name].units.values() if host.name in seen.duties else ()
        lines = [(unit.name, state_word(unit), unit.file_state) for unit in units]
        lines = lines or [("-", "not examined" if host.name in seen.silent else "no cluster units", "")]
        rows += [("" if number else host.name, *line) for number, line in enumerate(lines)]
    return table(("HOST", "UNIT", "STATE", "AT BOOT"), rows) if rows else ""
