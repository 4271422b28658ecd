"""`shiftwright diagnose KIND NAME`: from one object, along what it depends on, to the cause of its fault."""

from argparse import Namespace
from typing import Any

from shiftwright.cluster.options import Options
from shiftwright.commands.examine import examine
from shiftwright.commands.outcome import Outcome
from shiftwright.commands.triage_text import trees_text
from shiftwright.diagnosis.triage.symptom import from_symptom
from shiftwright.model.finding import BadInput, Ref
from shiftwright.model.verdicts import severity_counts

EMPTY: dict[str, Any] = {"chain": [], "not_examined": []}


async def main(call: Namespace, options: Options) -> Outcome:
    ref = _ref(call)
    symptom = await examine(call, options, lambda cluster: from_symptom(cluster, ref))
    findings, skipped = symptom.triage.findings, symptom.triage.skipped
    lines, chain = [], []
    for depth, link in symptom.chain.walk():
        at, is_healthy = link.ref, link.is_healthy and link.ref not in symptom.faulty
        lines.append(f"{'ok' if is_healthy else 'FAULT':7}{'  ' * depth}{at.kind} {at} {link.state}")
        named = {"kind": at.kind, "namespace": at.namespace, "name": at.name}
        chain.append({"object": named, "depth": depth, "state": link.state, "healthy": is_healthy})
    verdict = ", ".join(severity_counts(findings)) or "Nothing wrong was found along this chain"
    before = "\n\n".join(filter(None, ("\n".join(lines), trees_text(findings))))
    after = "\n".join([f"{verdict}.", *(f"Not examined: {what}." for what in skipped)])
    return Outcome(findings, {"chain": chain, "not_examined": list(skipped)}, before, after, told=findings)


def _ref(call: Namespace) -> Ref:
    parts = call.name.split("/")
    if len(parts) != (2 if call.is_namespaced else 1) or not all(parts):
        form = "NAMESPACE/NAME" if call.is_namespaced else "its name alone"
        raise BadInput(call.name, f"{call.name!r} does not name one {call.kind}", f"Give {form}.")
    return Ref(call.kind, parts[-1], parts[0] if call.is_namespaced else None)
