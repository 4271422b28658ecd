"""A built-in workflow as a step of a runbook."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.engine.changes.run_workflow import RunWorkflow
from shiftwright.engine.plan import Checked, PlannedStep
from shiftwright.engine.planner import preview_steps
from shiftwright.engine.workflow import Find
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.placeholders import Given, as_text, fill


@dataclass(frozen=True)
class Nested:
    action: model.Workflow
    given: Given
    find: Find

    def change(self, cluster: Snapshot, part: int) -> RunWorkflow:
        """The change that runs the workflow. `cluster` is as the earlier steps would leave it."""
        id, optional = self.action.workflow, self.action.optional
        change = RunWorkflow(run_workflow=id, inputs=self._settings, part=part, optional=optional)
        return change.with_planned_steps(self._preview(cluster)[0])

    def findings(self, cluster: Snapshot, *, is_first: bool) -> Iterator[Finding]:
        """What its checks find. After other steps, the verdict that counts is the one when it is reached."""
        workflow = self.find(self.action.workflow)
        if reason := workflow.why_not_applicable(cluster):
            severity = Severity.INFO if self.action.optional else Severity.ERROR
            yield Finding(NOT_APPLICABLE, severity, workflow.id, reason)
            return
        inputs = workflow.inputs.from_text(self._settings)
        checks = workflow.checks_for(inputs, cluster)
        findings = [found for check in checks for found in findings_of(check, inputs, cluster)]
        for finding in (*findings, *(found for check in self._preview(cluster)[1] for found in check.findings)):
            if finding.severity is Severity.ERROR and not is_first:
                summary = f"{workflow.id} will stop, unless an earlier step changes this: {finding.summary}"
                yield replace(finding, severity=Severity.WARNING, summary=summary)
            elif is_first or finding.severity is not Severity.INFO:
                yield finding

    def _preview(self, cluster: Snapshot) -> tuple[list[PlannedStep], list[Checked]]:
        """The workflow's steps and their checks.

        Empty when the steps cannot be worked out yet. The run then shows them when it gets there, and asks.
        """
        workflow = self.find(self.action.workflow)
        inputs = workflow.inputs.from_text(self._settings)
        try:
            return (
                ([], [])
                if workflow.why_not_applicable(cluster)
                else preview_steps(workflow.plan(inputs, cluster), cluster)
            )
        except Problem:
            return [], []

    @property
    def _settings(self) -> dict[str, str]:
        filled = {name: fill(as_text(value), self.given) for name, value in self.action.inputs.items()}
        return {name: text for name, text in filled.items() if text}
