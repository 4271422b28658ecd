"""A whole workflow as one step of a runbook.

It is reviewed as planned on the cluster that the earlier steps would leave, and planned again when it is reached.
"""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, Self

from pydantic import Field

from shiftwright.engine.change import Change, Preview, StepContext
from shiftwright.engine.plan import PlannedStep
from shiftwright.engine.value import Json
from shiftwright.model.address import Access
from shiftwright.model.snapshot import Snapshot


class RunWorkflow(Change):
    """Run a built-in workflow. With `undo`, it takes back what the same part of the undone run did."""

    observable: ClassVar[bool] = False
    repeatable: ClassVar[bool] = True

    run_workflow: str
    inputs: dict[str, str]
    part: int  # names its journal, inside that of the run
    optional: bool = False  # whether to pass over it on a cluster that it does not apply to
    outlook: str | None = None  # its diffs, as they were reviewed
    undo: bool = False
    titles: tuple[str, ...] = ()  # of its steps, as they were reviewed
    removes: dict[str, str] | None = None  # the addresses, by UID, of what its steps were shown to remove
    contents: tuple[str, ...] = ()  # the digests of what those objects held, where a step depends on that
    planned: tuple[PlannedStep, ...] = Field((), exclude=True, repr=False)  # only for making and showing the plan

    def with_planned_steps(self, steps: Sequence[PlannedStep]) -> Self:
        """A copy that holds the steps that the workflow is expected to take."""
        writing = [planned for planned in steps if planned.writes]
        removing = filter(_targets, writing)
        return self.model_copy(
            update={
                "outlook": "\n".join(planned.shown for planned in writing) or None,
                "titles": tuple(planned.step.title for planned in writing),
                "removes": {uid: at for planned in writing for uid, at in _targets(planned).items()},
                "contents": tuple(filter(None, (getattr(planned.step.do, "content", None) for planned in removing))),
                "planned": tuple(steps),
            }
        )

    @property
    def inner_steps(self) -> Sequence[PlannedStep]:
        return self.planned

    @property
    def changes(self) -> list[Change]:
        return [planned.step.do for planned in self.planned if planned.writes and planned.step.do]

    @property
    def subject(self) -> str:
        return f"workflow {self.run_workflow}"

    def read(self, cluster: Snapshot) -> Json:
        return None

    def is_in_place(self, now: Json) -> bool:
        return False

    def preview(self, before: Json) -> Preview:
        if self.undo:
            command = f"# Takes back {self.subject}; planned and checked again when reached"
            return Preview(command=command, diff=self.outlook, undo="impossible")
        settings = [word for pair in self.inputs.items() for word in ("--set", "=".join(pair))]
        command = shlex.join(["shiftwright", "run", self.run_workflow, *settings])
        return Preview(
            command=f"{command}  # planned and checked again when reached", diff=self.outlook, undo="possible"
        )

    async def apply(self, run: StepContext, before: Json) -> None:
        await run.delegate(self)

    def inverse(self, before: Json, after: Json, cluster: Snapshot) -> Sequence[Change]:
        return [self.model_copy(update={"undo": True}).with_planned_steps(())]

    def targets(self, state: Json) -> Mapping[str, str]:
        return self.removes or {}

    def needs(self) -> Iterator[Access]:
        return (need for change in self.changes for need in change.needs())

    def simulate(self, cluster: Snapshot) -> Snapshot:
        for change in self.changes:
            cluster = change.simulate(cluster)
        return cluster


def _targets(planned: PlannedStep) -> Mapping[str, str]:
    return planned.step.do.targets(planned.before) if planned.step.do else {}


def flattened(steps: Sequence[PlannedStep]) -> Iterator[PlannedStep]:
    """As `innermost`, with a step for the wait that follows a workflow."""
    for planned in steps:
        if planned.parts:
            yield from flattened(planned.parts)
            if planned.step.until:
                yield PlannedStep(planned.step.model_copy(update={"do": None}), None, Preview(), writes=False)
        else:
            yield planned
