"""From a finding to the workflow that mends it. The command that its `fix` spells out is the link."""

import re
import shlex

from shiftwright.model.finding import Finding
from shiftwright.screens.shell import OpenWorkflow

# A word as shlex.quote writes it, or a bare one up to the punctuation of the sentence around it.
_WORD = r"""(?:'[^']*'|"'"|[^\s'"`()])+"""
# A quoted word is passed over: a command inside one is some object's name, and no advice.
_QUOTED = r"""(?<!\w)'[^']*'(?:"'"'[^']*')*"""
_COMMAND = re.compile(rf"{_QUOTED}|shiftwright run ([a-z][a-z0-9-]*)((?: --set {_WORD})*)")
_PLACEHOLDER = re.compile("[A-Z/_]+")  # as in host=NAME


def remedy_of(finding: Finding) -> OpenWorkflow | None:
    """Post the result to open the wizard with its inputs filled in. None where the fix names no workflow."""
    if not (command := next((found for found in _COMMAND.finditer(finding.fix or "") if found[1]), None)):
        return None
    settings = (word.partition("=") for word in shlex.split(command[2].rstrip(".,;:"))[1::2])
    return OpenWorkflow(command[1], {name: value for name, _, value in settings if not _PLACEHOLDER.fullmatch(value)})
