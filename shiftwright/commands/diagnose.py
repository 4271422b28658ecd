"""`shiftwright diagnose`: every check that applies, root causes first."""

from argparse import Namespace
from textwrap import indent

from shiftwright.cluster.options import Options
from shiftwright.commands.examine import examine
from shiftwright.commands.outcome import Outcome, finding_text
from shiftwright.diagnosis.daemonset import explain
from shiftwright.diagnosis.machines.survey import machine_findings
from shiftwright.diagnosis.rules.daemonsets import daemonsets_in
from shiftwright.diagnosis.triage import Linked, Triage, triage
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.model.verdicts import severity_counts

_MOST_CONSEQUENCES = 20


async def main(call: Namespace, options: Options) -> Outcome:
    def rule(cluster: Snapshot) -> Triage:
        if call.save:
            _ask_for_every_subject(cluster, call.namespace)
        return triage(cluster, call.namespace)

    seen = await examine(call, options, rule)
    told = "\n\n".join(map(_tree, seen.findings))
    return Outcome(seen.findings, before=told, after=_closing(seen), told=seen.findings)


def _ask_for_every_subject(cluster: Snapshot, namespace: str | None) -> None:
    """So that the snapshot can answer `diagnose machines` and `diagnose daemonset` too."""
    cluster.want("namespaces")
    cluster.once(machine_findings)
    for daemonset in daemonsets_in(cluster, namespace).objects:
        findings_of(lambda one: cluster.once(explain, one["metadata"]["namespace"], name_of(one)).findings, daemonset)


def _tree(top: Linked) -> str:
    beneath = list(top.beneath())
    lines = [indent(f"→ {finding_text(one)}", "    " * depth) for depth, one in beneath[:_MOST_CONSEQUENCES]]
    if rest := beneath[_MOST_CONSEQUENCES:]:
        lines.append(f"    → and {len(rest)} more, which --json lists")
    return "\n".join([finding_text(top), *lines])


def _closing(seen: Triage) -> str:
    counts = severity_counts(seen.findings)
    verdict = ", ".join(counts) or "Nothing wrong was found"
    lines = [f"{verdict}. Examined: {', '.join(seen.examined) or 'nothing'}."]
    return "\n".join([*lines, *(f"Not examined: {what}." for what in seen.skipped)])
