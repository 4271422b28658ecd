"""A question that the operator has to answer before the run goes on."""

from typing import ClassVar

from shiftwright.cluster.answers import Question
from shiftwright.engine.change import Change, Preview, StepContext
from shiftwright.engine.value import Json
from shiftwright.model.snapshot import Snapshot


class Ask(Change):
    """Ask a question.

    The run goes on at `yes`. With any other answer, or none, it pauses; `--yes` does not answer it.
    """

    observable: ClassVar[bool] = False
    repeatable: ClassVar[bool] = True

    ask: str

    @property
    def subject(self) -> str:
        return "the operator"

    def read(self, cluster: Snapshot) -> Json:
        return None

    def is_in_place(self, now: Json) -> bool:
        return False

    def preview(self, before: Json) -> Preview:
        return Preview(command=f"# Asks: {' '.join(self.ask.split())}")

    async def apply(self, run: StepContext, before: Json) -> None:
        await run.session.answers.decide(Question(f"step-{run.step + 1}", self.ask, ("no", "yes")))
