"""What a step waits for. A step is done when its effect is observed, never when its write is accepted."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime

from shiftwright.engine.value import Json, Value
from shiftwright.model.finding import Finding
from shiftwright.model.snapshot import Snapshot


@dataclass(frozen=True)
class Written:
    """When the step's change was made, and its state on either side. A step with no change has no state."""

    at: datetime
    before: Json = None
    after: Json = None
    baseline: Json = None  # the condition's own; None when no write was needed


@dataclass(frozen=True)
class Observation:
    met: bool
    text: str  # what was verified, or what is awaited and why; no running times, as each new text is journalled
    findings: tuple[Finding, ...] = ()  # causes of the wait, or warnings about the result
    seen: Json = None  # what undo will need to know, such as the name of the Machine that appeared


class Condition(Value, ABC):
    @property
    @abstractmethod
    def goal(self) -> str:
        """For the plan, completing "Done when ...": `3 pods are bound`."""

    @property
    def has_baseline(self) -> bool:
        return False

    def baseline(self, cluster: Snapshot) -> Json:
        """What tells the change's effect from the state before it. Read directly before the write, and journalled."""
        return None

    @abstractmethod
    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        """See whether the condition holds.

        Called on a fresh snapshot every second or two.

        Unread and Missing keep the step waiting. Any other Problem of severity `error` fails it at once.
        """
