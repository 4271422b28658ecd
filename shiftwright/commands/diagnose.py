"""`shiftwright diagnose`: every check that applies, root causes first."""

from argparse import Namespace

from shiftwright.cluster.options import Options
from shiftwright.commands.examine import examine
from shiftwright.commands.outcome import Outcome
from shiftwright.commands.triage_text import coverage_json, coverage_text, trees_text
from shiftwright.diagnosis.daemonset import explain
from shiftwright.diagnosis.machines.survey import machine_findings
from shiftwright.diagnosis.rules.daemonsets import daemonsets_in
from shiftwright.diagnosis.triage import Triage, triage
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot, findings_of

EMPTY: dict[str, list[str]] = {"examined": [], "not_examined": []}


async def main(call: Namespace, options: Options) -> Outcome:
    def rule(cluster: Snapshot) -> Triage:
        if call.save:
            _ask_for_every_subject(cluster, call.namespace)
        return triage(cluster, call.namespace)

    seen = await examine(call, options, rule)
    text = trees_text(seen.findings, whole=call.all)
    return Outcome(seen.findings, coverage_json(seen), text, coverage_text(seen), told=seen.findings)


def _ask_for_every_subject(cluster: Snapshot, namespace: str | None) -> None:
    """So that the snapshot can answer `diagnose machines` and `diagnose daemonset` too."""
    cluster.want("namespaces")
    cluster.once(machine_findings)
    for daemonset in daemonsets_in(cluster, namespace).objects:
        findings_of(lambda one: cluster.once(explain, one["metadata"]["namespace"], name_of(one)).findings, daemonset)
