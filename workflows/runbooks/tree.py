"""A runbook as it was read, with its loops and the runbooks among its steps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from shiftwright.engine.inputs import Inputs
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.runbooks import model


@dataclass(frozen=True, eq=False)
class Loaded:
    runbook: model.Runbook
    inputs: type[Inputs]
    secrets: frozenset[str]  # the names of its secret inputs
    parts: Mapping[str, "Loaded"]  # the runbooks among its steps, by the name that `workflow` gives

    @property
    def depth(self) -> int:
        return 1 + max((part.depth for part in self.parts.values()), default=0)

    def part_at(self, step: model.Step) -> "Loaded | None":
        return self.parts.get(step.do.workflow) if isinstance(step.do, model.Workflow) else None

    def with_parts(self) -> list["Loaded"]:
        return [*dict.fromkeys([self, *(one for part in self.parts.values() for one in part.with_parts())])]

    def why_not_applicable(self, cluster: Snapshot) -> str | None:
        wanted = {3: Flavour.OPENSHIFT3, 4: Flavour.OPENSHIFT4}.get(self.runbook.openshift or 0)
        if wanted and cluster.platform.flavour is not wanted:
            return f"{self.runbook.id} is for {wanted}, and this is {cluster.platform}"
        return None


def entries(steps: Sequence[model.Step | model.Loop]) -> Iterator[model.Step | model.Loop]:
    """The steps and loops, with those inside the loops."""
    for step in steps:
        yield step
        if isinstance(step, model.Loop):
            yield from entries(step.steps)


def plain_steps(runbook: model.Runbook) -> list[model.Step]:
    return [step for step in entries(runbook.steps) if isinstance(step, model.Step)]
