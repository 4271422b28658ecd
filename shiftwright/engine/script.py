"""A plan as a commented shell script, for a change review."""

import shlex

from shiftwright.engine.plan import Plan, PlannedStep
from shiftwright.model.finding import Severity
from shiftwright.model.redaction import redact, redact_finding, redact_text
from shiftwright.model.secret_values import HIDDEN
from shiftwright.model.verdicts import UNDO_WORDS
from shiftwright.text import printable


def as_script(plan: Plan) -> str:
    head = [plan.title, *(f"  {name} = {value}" for name, value in redact(plan.inputs).items())]
    head += ["", "Written by shiftwright. Run by hand, it has no lock, no drift test, no journal and no undo."]
    for finding in map(redact_finding, plan.findings):
        if finding.severity is not Severity.INFO:
            head.append(f"{finding.severity.upper()} [{finding.id}] {finding.summary}")
    parts = ["#!/bin/sh", _comment(redact_text("\n".join(head))), "set -eu", _HELPERS]
    if plan.blocked:
        parts.append("stop 'This plan is blocked: see the findings at the top.'")
    if plan.cluster:
        parts.append(_comment(f"Cluster {plan.cluster.name}") + f"\non_cluster {shlex.quote(plan.cluster.server)}")
    parts += [_step(number, planned) for number, planned in enumerate(plan.steps, 1)]
    return "\n".join([parts[0], "\n\n".join(parts[1:]), ""])


_HELPERS = """\
stop() { echo "$1" >&2; exit 1; }
confirm() { printf '%s Type yes to go on: ' "$1" >&2; read -r answer && [ "$answer" = yes ] || stop Stopped.; }
on_cluster() {
    server=$(oc config view --minify -o 'jsonpath={.clusters[0].cluster.server}')
    [ "${server%/}" = "$1" ] || stop "This script is for $1, and oc is logged in to $server."
}"""


def _step(number: int, planned: PlannedStep) -> str:
    step, preview = planned.step, planned.preview
    goals = [f"Done when {condition.goal}." for condition in step.until]
    about = [f"Step {number}: {step.title}", step.note, planned.beside_command, *goals]
    lines = [_comment(redact_text("\n".join(filter(None, (*about, UNDO_WORDS[planned.undo_kind])))))]
    command = preview.command or ""
    by_hand = command.startswith("#") or HIDDEN in command or printable(command) != command
    if by_hand:
        why = "Secrets are hidden, so this is not the real command:\n" if HIDDEN in command else ""
        lines += [_comment(why + command.removeprefix("# ")), f"confirm 'Do step {number} by hand.'"]
    elif command:
        lines.append(command)
    if goals and not by_hand:
        lines.append(f"confirm 'Wait until step {number} is done.'")
    return "\n".join(lines)


def _comment(text: str) -> str:
    return "\n".join(f"# {line}".rstrip() for line in printable(text).split("\n"))
