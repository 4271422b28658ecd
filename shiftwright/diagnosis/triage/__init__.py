"""Every rule that applies, across the API and the hosts, with consequences beneath their causes."""

from shiftwright.diagnosis.triage.linking import Linked
from shiftwright.diagnosis.triage.rules import Triage, triage

__all__ = ["Linked", "Triage", "triage"]
