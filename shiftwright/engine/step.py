"""One step of a plan."""

from functools import partial
from operator import not_
from typing import Annotated

from pydantic import BeforeValidator, Field, SerializeAsAny

from shiftwright.engine.change import Change
from shiftwright.engine.condition import Condition
from shiftwright.engine.item import Item
from shiftwright.engine.value import At, Value, deserialize

AnyChange = Annotated[
    SerializeAsAny[Change], BeforeValidator(partial(deserialize, Change, "shiftwright.engine.changes"))
]
AnyCondition = Annotated[
    SerializeAsAny[Condition], BeforeValidator(partial(deserialize, Condition, "shiftwright.engine.conditions"))
]


class Step(Value):
    """Make at most one change, then wait until its effect is seen.

    With no change, the step only waits; with a `note` too, it is an instruction whose outcome the run observes.
    """

    title: str
    do: AnyChange | None = None
    until: tuple[AnyCondition, ...] = ()
    note: str | None = None  # shown in the plan and while the step runs
    steady: float = 0  # seconds for which the conditions have to keep holding
    timeout: float = 300  # seconds, unless --timeout says otherwise
    watch: At | None = None  # the pods, nodes or Machines to show live beside the run
    undo: AnyChange | None = None  # only where the change's own inverse is wrong or missing
    undo_until: tuple[AnyCondition, ...] = ()
    undo_last: bool = False  # its undo follows those of the steps before it, as a restart follows its file
    items: tuple[Item, ...] = Field((), exclude_if=not_)  # of the loops that it is in, the outermost first
