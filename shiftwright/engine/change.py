"""What every kind of change has to tell the planner and the runner.

A change reads the values that it touches: its *state*, as JSON. The state at plan time gives the
preview; the state when the step is reached has to be the same; the state after the write has to
show the change; and undo goes back to the state before it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol

from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.engine.changes.diffs import added_lines
from shiftwright.engine.ids import DRIFT
from shiftwright.engine.value import Json, Value
from shiftwright.model.address import Access, Obj
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.snapshot import Snapshot

if TYPE_CHECKING:
    from shiftwright.engine.plan import PlannedStep


class Preview(Value):
    """A change as the operator reviews it. Secrets are already taken out."""

    command: str | None = None
    diff: str | None = None
    object: Obj | None = None
    undo: Literal["possible", "impossible", "needless"] = "needless"

    @property
    def beside_command(self) -> str | None:
        """What to read with the command: the diff, unless the command spells out a new object.

        The diff of a clone is from its source, which stays as it is. So only the clone's own lines are given.
        """
        if self.object is None or not self.diff:
            return self.diff
        if "\n@@ -0,0 " in self.diff:
            return None
        return f"What the new object has, and its source has not:\n{added_lines(self.diff, self.object)}"


class StepContext(Protocol):
    """What the runner gives a change while it is applied."""

    session: Session
    reader: Reader
    step: int
    timeout: float
    patched_uid: str | None  # a patch sets it, so that undo can tell that object from a later one of its name

    @property
    def run(self) -> str:
        """The run's id."""

    @property
    def folder(self) -> Path:
        """The run's folder, for files that grow while the change is applied."""

    @property
    def is_stopping(self) -> Callable[[], bool]: ...

    def report(self, progress: str, findings: Iterable[Finding] = ()) -> None:
        """Say what a long change is doing now."""

    def save(self, name: str, content: bytes) -> None:
        """Keep evidence with the run, readable by its owner only."""

    async def sleep(self, seconds: float) -> None:
        """Sleep at a safe point: this raises when the run is asked to stop."""

    async def delegate(self, change: "Change") -> None:
        """Plan and apply the workflow that a change stands for."""


class Drifted(Problem):
    def __init__(self, subject: str, evidence: Iterable[str] = ()) -> None:
        summary = f"{subject} has changed since the plan was made, so it was left alone"
        fix = "Find out who changed it, then make a new plan."
        super().__init__(Finding(DRIFT, Severity.ERROR, subject, summary, tuple(evidence), fix))


class Change(Value, ABC):
    observable: ClassVar[bool] = True  # False when the state cannot tell whether it happened, as for a command
    repeatable: ClassVar[bool] = False  # True when applying it again is safe, though its outcome is not known
    on_bastion: ClassVar[bool] = False  # True when it changes nothing but the bastion's own files
    passing: ClassVar[bool] = False  # True when it has no inverse because it leaves nothing changed, as a restart
    private: ClassVar[bool] = False  # True when it or its state holds file contents, which stay out of the journal

    @property
    def destroys(self) -> bool:
        """Whether it destroys something that a step's own `undo` can only replace."""
        return False

    @property
    @abstractmethod
    def subject(self) -> str:
        """What it acts on, for messages."""

    @property
    def disrupts(self) -> str | None:
        """The node or host whose pods or daemons it stops for a while."""
        return None

    @property
    def inner_steps(self) -> "Sequence[PlannedStep]":
        """The steps that it stands for."""
        return ()

    @property
    def is_guarded(self) -> bool:
        """Whether `guards` has anything to examine."""
        return type(self).guards is not Change.guards

    @abstractmethod
    def read(self, cluster: Snapshot) -> Json:
        """The state."""

    @abstractmethod
    def is_in_place(self, now: Json) -> bool:
        """Whether this state leaves nothing to do."""

    @abstractmethod
    def preview(self, before: Json) -> Preview: ...

    @abstractmethod
    async def apply(self, run: StepContext, before: Json) -> None:
        """Make the change. Raise a Problem: of severity `unknown` when it may or may not have happened."""

    def drifted(self, planned: Json, now: Json) -> bool:
        """Whether the state differs from an earlier one in a way that the operator has not approved."""
        return bool(planned != now)

    def took_effect(self, before: Json, now: Json) -> bool:
        """Whether the change, applied to `before`, shows in `now`."""
        return self.is_in_place(now)

    def inverse(self, before: Json, after: Json, cluster: Snapshot) -> Sequence["Change"]:
        """The changes that lead back to `before`. Asked only when the preview says that undo is possible."""
        return ()

    def conceals(self, text: str) -> bool:
        """Whether it puts this text where a secret goes."""
        return False

    def needs(self) -> Iterable[Access]:
        """The API permissions that applying it takes."""
        return ()

    def checks(self, before: Json, cluster: Snapshot) -> Iterable[Finding]:
        """What the plan should say about this change. In an override, this line is the title of the check."""
        return ()

    def guards(self, now: Json, cluster: Snapshot) -> Iterable[Finding]:
        """Like `checks`, for what has to hold at the write: checked for the plan, and again directly before it."""
        return ()

    def targets(self, state: Json) -> Mapping[str, str]:
        """The objects that it removes for good: their addresses by UID."""
        return {}

    def unplanned(self, now: Json, reviewed: Mapping[str, str], cluster: Snapshot) -> Iterable[Finding]:
        """An error for each of its targets that is not among those that the plan showed."""
        return ()

    def is_by(self, run: str, now: Json) -> bool:
        """Whether a state that shows the change can be the work of this run, and not only of someone else."""
        return True

    def reverted_by(self, cluster: Snapshot) -> str | None:
        """The field manager that owns what the change wrote, where that is no longer as written."""
        return None

    def remarks(self, after: Json) -> Iterable[Finding]:
        """Warnings about the state that the write left."""
        return ()

    def simulate(self, cluster: Snapshot) -> Snapshot:
        """The cluster after the change, for planning the steps that follow it."""
        return cluster
