"""A whole workflow as one step of a runbook.

It is planned and checked when it is reached, since earlier steps may make the nodes that it needs.
"""

import shlex
from collections.abc import Sequence
from typing import ClassVar

from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.engine.change import Acting, Change, Preview
from shiftwright.engine.value import Json


class RunWorkflow(Change):
    """With `undo`, it takes back what the same part of the undone run did."""

    observable: ClassVar[bool] = False
    repeatable: ClassVar[bool] = True

    run_workflow: str
    inputs: dict[str, str]
    part: int  # names its journal, inside that of the run
    optional: bool = False  # whether to pass over it on a cluster that it does not apply to
    outlook: str | None = None  # its diff as things stood when the runbook was planned
    undo: bool = False

    @property
    def subject(self) -> str:
        return f"workflow {self.run_workflow}"

    def read(self, cluster: Snapshot) -> Json:
        return None

    def is_in_place(self, now: Json) -> bool:
        return False

    def preview(self, before: Json) -> Preview:
        if self.undo:
            return Preview(command=f"# Takes back {self.subject}; planned and checked when reached", undo="impossible")
        settings = [word for pair in self.inputs.items() for word in ("--set", "=".join(pair))]
        command = shlex.join(["shiftwright", "run", self.run_workflow, *settings])
        return Preview(
            command=f"{command}  # planned and checked again when reached", diff=self.outlook, undo="possible"
        )

    async def apply(self, run: Acting, before: Json) -> None:
        await run.delegate(self)

    def inverse(self, before: Json, after: Json, cluster: Snapshot) -> Sequence[Change]:
        return [self.model_copy(update={"undo": True, "outlook": None})]
