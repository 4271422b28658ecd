"""From a finding to the workflow that fixes it."""

from shiftwright.model.finding import Finding
from shiftwright.screens.shell import OpenWorkflow


def remedy_of(finding: Finding) -> OpenWorkflow | None:
    """The message that opens the wizard with the remedy's inputs filled in. None if the finding has no remedy."""
    return OpenWorkflow(finding.remedy.workflow, dict(finding.remedy.inputs)) if finding.remedy else None
