"""The health of a ClusterOperator, and whether the cluster is upgrading."""

import re
from enum import Enum, auto

from shiftwright.model.address import Obj
from shiftwright.model.objects import condition, dig, holds

_DEGRADED = ("Degraded", "Failing")  # the first operators of OpenShift 4 used the second name
_ERROR = re.compile(r"Error|Fail|Invalid")


class OperatorState(Enum):
    UNAVAILABLE = auto()
    DEGRADED = auto()
    RETRYING = auto()  # Progressing with a reason that names an error, as when it refuses its configuration
    UNKNOWN = auto()  # Available is missing or Unknown
    HEALTHY = auto()  # it may be rolling out a change


def operator_state(operator: Obj) -> OperatorState:
    """The first state that applies, in the order of `OperatorState`."""
    if condition(operator, "Available").get("status") == "False":
        return OperatorState.UNAVAILABLE
    if any(holds(operator, kind) for kind in _DEGRADED):
        return OperatorState.DEGRADED
    # The reason is one word in CamelCase, or the reasons of several controllers joined by `::`.
    if holds(operator, "Progressing") and _ERROR.search(condition(operator, "Progressing").get("reason") or ""):
        return OperatorState.RETRYING
    return OperatorState.HEALTHY if holds(operator, "Available") else OperatorState.UNKNOWN


def failing_conditions(operator: Obj) -> list[str]:
    """The types of the conditions by which the operator is unavailable or degraded."""
    unavailable = ["Available"] if operator_state(operator) is OperatorState.UNAVAILABLE else []
    return [*unavailable, *(kind for kind in _DEGRADED if holds(operator, kind))]


def unsettled_conditions(operator: Obj) -> list[str]:
    """The types of the true conditions that a change waits out. Here an ordinary rollout counts too."""
    return [kind for kind in (*_DEGRADED, "Progressing") if holds(operator, kind)]


def may_be_progressing(operator: Obj) -> bool:
    """Whether the operator reports anything but Progressing=False. This is the test of cluster-backup.sh."""
    return condition(operator, "Progressing").get("status") != "False"


def is_upgrading(version: Obj) -> bool:
    """Whether a ClusterVersion is Progressing, or its latest update is still `Partial`."""
    history = dig(version, "status", "history", default=[])
    return holds(version, "Progressing") or (bool(history) and history[0].get("state") == "Partial")
