"""An operator's health, and an upgrade under way."""

import pytest

from shiftwright.diagnosis.operators import OperatorState, is_upgrading, operator_state, unsettled_conditions
from tests.builders import condition, operator

UP = condition("Available", True)


@pytest.mark.parametrize(
    ("conditions", "state", "unsettled"),
    [
        ([UP], OperatorState.HEALTHY, []),
        ([UP, condition("Progressing", True, reason="Rolling")], OperatorState.HEALTHY, ["Progressing"]),
        ([UP, condition("Progressing", True, reason="Ready::SyncError")], OperatorState.RETRYING, ["Progressing"]),
        ([UP, condition("Failing", True)], OperatorState.DEGRADED, ["Failing"]),
        ([condition("Available", False), condition("Degraded", True)], OperatorState.UNAVAILABLE, ["Degraded"]),
        ([condition("Available", "Unknown")], OperatorState.UNKNOWN, []),
    ],
)
def test_an_operators_state(conditions, state, unsettled):
    dns = operator("dns", *conditions)
    assert (operator_state(dns), unsettled_conditions(dns)) == (state, unsettled)


@pytest.mark.parametrize(
    ("progressing", "history", "expected"),
    [(True, [], True), (False, ["Partial", "Completed"], True), (False, ["Completed", "Partial"], False)],
)
def test_an_upgrade_is_under_way_until_its_latest_update_is_completed(progressing, history, expected):
    status = {"conditions": [condition("Progressing", progressing)], "history": [{"state": one} for one in history]}
    assert is_upgrading({"status": status}) is expected
