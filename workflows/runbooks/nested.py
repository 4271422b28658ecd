"""A built-in workflow as a step of a runbook."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from shiftwright.diagnosis.finding import Finding, Problem, Severity
from shiftwright.diagnosis.snapshot import Snapshot, findings_of
from shiftwright.engine.changes.parts import RunWorkflow
from shiftwright.engine.planner import outlook
from shiftwright.engine.workflow import Workflow
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.placeholders import Given, as_text, fill

Find = Callable[[str], Workflow[Any]]


@dataclass(frozen=True)
class Nested:
    action: model.Workflow
    given: Given
    find: Find

    def change(self, cluster: Snapshot, part: int) -> RunWorkflow:
        workflow = self.find(self.action.workflow)
        inputs = workflow.inputs.from_text(self._settings)
        try:
            shown = None if workflow.unfit(cluster) else outlook(workflow.plan(inputs, cluster), cluster)
        except Problem:  # an earlier step may make what it lacks
            shown = None
        return RunWorkflow(
            run_workflow=workflow.id,
            inputs=self._settings,
            part=part,
            optional=self.action.optional,
            outlook=shown or None,
        )

    def findings(self, cluster: Snapshot, *, is_first: bool) -> Iterator[Finding]:
        """What its own checks find now. After other steps, the verdict that counts is the one when it is reached."""
        workflow = self.find(self.action.workflow)
        if reason := workflow.unfit(cluster):
            severity = Severity.INFO if self.action.optional else Severity.ERROR
            yield Finding("not-applicable", severity, workflow.id, reason)
            return
        inputs = workflow.inputs.from_text(self._settings)
        for finding in (found for check in workflow.checks for found in findings_of(check, inputs, cluster)):
            if is_first:
                yield finding
            elif finding.severity is Severity.ERROR:
                # A risk that needs a waiver is seldom one that an earlier step removes.
                severity = Severity.WARNING if finding.waivable else Severity.INFO
                summary = f"{workflow.id} will stop, unless an earlier step changes this: {finding.summary}"
                yield replace(finding, severity=severity, summary=summary)

    @property
    def _settings(self) -> dict[str, str]:
        filled = {name: fill(as_text(value), self.given) for name, value in self.action.inputs.items()}
        return {name: text for name, text in filled.items() if text}
