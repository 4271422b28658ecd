"""One way to remove one cause."""

from dataclasses import dataclass

from shiftwright.engine.step import Step
from shiftwright.model.address import Obj


@dataclass(frozen=True)
class Fix:
    name: str  # as `fix=` takes it: a cause id, or `taint:KEY`
    title: str
    steps: tuple[Step, ...] = ()
    tolerations: tuple[Obj, ...] = ()  # for the pod template, which is patched once for all fixes
    affects: tuple[str, ...] = ()  # who else notices
    risks: tuple[str, ...] = ()  # why it has to be chosen by name

    @property
    def cause(self) -> str:
        return self.name.partition(":")[0]
