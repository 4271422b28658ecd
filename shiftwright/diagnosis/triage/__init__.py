"""Running every rule, and setting consequences beneath their causes."""

from shiftwright.diagnosis.triage.linking import Linked
from shiftwright.diagnosis.triage.run import Triage, triage

__all__ = ["Linked", "Triage", "triage"]
