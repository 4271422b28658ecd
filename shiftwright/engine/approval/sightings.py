"""Whether the steps of a plan show in the cluster, when no run of ours made them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Literal

from shiftwright.engine.approval.manifests import combined
from shiftwright.engine.change import Change
from shiftwright.engine.changes.api import Create, Patch
from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.changes.merge_patch import shows, without_empty_maps
from shiftwright.engine.condition import Observation, Written
from shiftwright.engine.conditions.objects import Rebooted, Shows
from shiftwright.engine.run.step_runner import observe
from shiftwright.engine.step import Step
from shiftwright.engine.value import Json
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.objects import dig
from shiftwright.model.redaction import redact, redact_text
from shiftwright.model.snapshot import Missing, Snapshot
from shiftwright.text import some

_LONGEST = 60


@dataclass(frozen=True)
class Awaited:
    step: Step
    before: Json  # the state of its change when it was planned, as far as that is known
    baselines: Obj  # of its conditions, by their goals
    is_redacted: bool = False  # whether its change lacks values that are hidden
    is_lost: bool = False  # whether its change is not known at all


@dataclass(frozen=True)
class Sighting:
    title: str
    state: Literal["verified", "waiting", "unknown"]  # unknown when the cluster can never show it
    text: str
    findings: tuple[Finding, ...] = ()
    has_failed: bool = False  # whether more waiting is of no use


def sightings(awaited: Sequence[Awaited], since: datetime, cluster: Snapshot) -> list[Sighting]:
    return [_sighting(one, awaited[number + 1 :], since, cluster) for number, one in enumerate(awaited)]


def _sighting(one: Awaited, later: Sequence[Awaited], since: datetime, cluster: Snapshot) -> Sighting:
    step, change = one.step, one.step.do
    is_passing = change is not None and _is_overwritten(change, later)
    is_visible = change is None or change.observable or isinstance(change, Ask) or Rebooted in map(type, step.until)
    try:
        if change and change.observable and not is_passing and (lack := _lack(change, one, later, cluster)):
            return Sighting(step.title, "waiting", redact_text(lack))
        written = partial(Written, since, one.before, one.before)
        conditions = [condition for condition in step.until if not (is_passing and isinstance(condition, Shows))]
        seen = [observe(condition, cluster, written(one.baselines.get(condition.goal))) for condition in conditions]
    except Problem as problem:
        is_final = problem.finding.severity is Severity.ERROR and not isinstance(problem, Missing)
        return Sighting(step.title, "waiting", redact_text(problem.finding.summary), (problem.finding,), is_final)
    findings = tuple(finding for observation in seen for finding in observation.findings)
    if unmet := [observation for observation in seen if not observation.met]:
        return Sighting(step.title, "waiting", _texts(unmet), findings)
    if one.is_lost or not is_visible:
        return Sighting(step.title, "unknown", "nothing that can be read shows whether it was done", findings)
    plain = "a later step changes it again" if is_passing else "the change shows" if change else "nothing to wait for"
    return Sighting(step.title, "verified", _texts(seen) or plain, findings)


def _texts(seen: Sequence[Observation]) -> str:
    return redact_text("; ".join(dict.fromkeys(observation.text for observation in seen)))


def _lack(change: Change, one: Awaited, later: Sequence[Awaited], cluster: Snapshot) -> str | None:
    """What is missing of the write, or None if it shows."""
    if not isinstance(change, Create | Patch | Mark):
        try:
            now = change.read(cluster)
        except Missing:  # the drained node itself is gone
            return None
        if change.is_in_place(now):
            return None
        planned, left = change.targets(one.before or {}), change.targets(now)
        if planned and not (left := {uid: at for uid, at in left.items() if uid in planned or at == uid}):
            return None
        return f"{next(iter(left.values()))} is still there" if left else f"{change.subject} does not show the change"
    if (obj := cluster.get(change.subject)) is None:
        # As a Machine that was marked for deletion. The later steps show whether it was meant to go.
        is_spent = isinstance(change, Mark) and one.before is not None and any(other.step.until for other in later)
        return None if is_spent else f"{change.subject} does not exist"
    is_secret = "/secrets/" in change.subject
    if isinstance(change, Create):
        is_there = (
            shows([redact(obj)], [change.fields]) if one.is_redacted else change.is_in_place(change.read(cluster))
        )
        return None if is_there else f"{change.subject} exists, but is not as planned"
    now = change.read(cluster)
    shown = redact(without_empty_maps(now), is_secret=is_secret)
    if one.is_redacted:  # only a visible difference proves anything
        if shown != one.before and shows(shown, change.fields):
            return None
    elif change.is_in_place(now) or (shown != one.before and shows(now, change.fields)):
        return None
    lacking = list(_differences(*(redact(part, is_secret=is_secret) for part in (now, change.fields))))
    return f"{change.subject} does not show the change" + (f": {some(lacking, 4)}" if lacking else "")


def _is_overwritten(change: Change, later: Sequence[Awaited]) -> bool:
    """Whether a later step gives the fields another value, as an uncordon does, or removes the object."""
    if not isinstance(change, Create | Patch | Mark):
        return False
    for one in later:
        if isinstance(other := one.step.do, Patch | Mark) and other.subject == change.subject:
            if combined(change.fields, other.fields) != combined(other.fields, change.fields):
                return True
        elif other and other.observable and change.subject in other.targets(one.before or {}).values():
            return True
    return False


def _differences(found: Json, wanted: Obj, path: str = "") -> Iterator[str]:
    for key, value in wanted.items():
        has = dig(found, key)
        if value and isinstance(value, dict) and isinstance(has, dict):
            yield from _differences(has, value, f"{path}{key}.")
        elif has is None and not shows(has, value):
            yield f"{path}{key} is not set"
        elif has is not None and has != value:
            is_short = max(len(json.dumps(one)) for one in (has, value)) <= _LONGEST
            instead = "removed" if value is None else json.dumps(value)
            yield f"{path}{key} " + (f"is {json.dumps(has)} and not yet {instead}" if is_short else "differs")
