"""When an edit is taken for the start of a fault."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from shiftwright.diagnosis.edits import edited_at

CLUSTER = SimpleNamespace(now=datetime(2026, 1, 9, 12, tzinfo=UTC))


def made(at, **edits):
    fields = [{"manager": manager, "time": f"2026-01-{time}:00:00Z"} for manager, time in edits.items()]
    return {"metadata": {"creationTimestamp": f"2026-01-{at}:00:00Z", "managedFields": fields}}


@pytest.mark.parametrize(
    ("edits", "pods", "hour"),
    [
        ({"kubectl-edit": "09T10"}, ["02T00", "09T11"], 10),
        ({"kubectl-edit": "09T10"}, ["09T11"], None),
        ({"kubectl-edit": "03T10"}, ["02T00"], None),
        ({"kubectl-patch": "09T08", "machine-config-controller": "09T11"}, [], 8),
        ({}, [], None),
    ],
)
def test_only_a_recent_edit_that_the_pods_did_not_follow_dates_a_fault(edits, pods, hour):
    at = edited_at(CLUSTER, made("01T00", **edits), *map(made, pods))
    assert (at and at.hour) == hour
