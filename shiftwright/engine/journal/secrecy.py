"""A run's secret inputs: finding them, keeping them out of its records, and knowing them again in a later process."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from shiftwright.engine.journal import records
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.plan import PlannedStep
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.redaction import redact_finding
from shiftwright.model.secret_values import HIDDEN, SHORTEST, hide_values, keep_secret

SECRET_TOO_SHORT = declare("secret-too-short", "A secret input is too short to be hidden everywhere.")


def secrets_in_steps(inputs: Mapping[str, Any], steps: Sequence[PlannedStep]) -> dict[str, str]:
    """The inputs that a step puts where a secret goes, but for those that name what a step acts on."""
    changes = [change for planned in steps for change in (planned.step.do, planned.step.undo) if change]
    names = {HIDDEN} | {part for change in changes for mark in "/ " for part in change.subject.split(mark)}
    return {
        name: value
        for name, value in inputs.items()
        if isinstance(value, str) and value not in names and any(change.conceals(value) for change in changes)
    }


def too_short(secrets: Mapping[str, str], steps: Sequence[PlannedStep]) -> Iterator[Finding]:
    """A warning for each secret that cannot be hidden by value, if the plan shows its text."""
    shown = [f"{p.step.title} {p.step.note or ''} {p.preview.diff or ''} {p.preview.command or ''}" for p in steps]
    for name, value in secrets.items():
        if len(value) < SHORTEST and any(value in text for text in shown):
            summary = f"The input {name} has under {SHORTEST} characters, so it is hidden only where a secret goes"
            fix = "If it is a secret, give a longer one, or share neither this plan nor the run's report."
            yield Finding(SECRET_TOO_SHORT, Severity.WARNING, name, summary, fix=fix)


def recall_secrets(journal: Journal) -> tuple[str, ...]:
    """Read a run's secret values from its side file, and hide them from now on."""
    approved = journal.records()[0]
    assert isinstance(approved, records.Approved)
    values = tuple(map(str, journal.load(approved.secrets))) if approved.secrets else ()
    keep_secret(values)
    return values


def without_secrets(record: records.Record) -> records.Record:
    """The line as it may be journalled and shown."""
    hidden: dict[str, Any] = {}
    if findings := getattr(record, "findings", None):
        hidden["findings"] = tuple(map(redact_finding, findings))
    if question := getattr(record, "question", None):
        hidden["question"] = replace(question, prompt=hide_values(question.prompt))
    return record.model_copy(update=hidden)
