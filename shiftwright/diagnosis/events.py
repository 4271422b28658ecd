"""The events of an object that is already failing, and their messages cut down. Unread events count as none."""

import re
from datetime import datetime, timedelta

from shiftwright.model.address import Address, Obj
from shiftwright.model.needs import read
from shiftwright.model.objects import created_at, dig, moment, name_of
from shiftwright.model.snapshot import Snapshot, Unread

EVENTS = read(
    "events",
    "involvedObject",
    *("type", "reason", "message", "lastTimestamp", "eventTime", "series.lastObservedTime"),
    verbs=["list"],
)
WARNINGS = "type=Warning"

_CURRENT = timedelta(minutes=30)  # a controller that still fails says so again well within this
_IDS = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{12,}\b|\d+")
_WRAPPING = re.compile(r"rpc error: code = \w+ desc = |\(combined from similar events\): ")


def events_in(cluster: Snapshot, namespace: str, selector: str) -> dict[tuple[str, str], list[Obj]]:
    """The events that pass a field selector, newest first, by the kind and name of their object."""
    return cluster.once(_events_in, namespace, selector)


def _events_in(cluster: Snapshot, namespace: str, selector: str) -> dict[tuple[str, str], list[Obj]]:
    events = cluster.attempt(cluster.all, Address("events", namespace, fields=selector))
    index: dict[tuple[str, str], list[Obj]] = {}
    for event in () if isinstance(events, Unread) else sorted(events, key=lambda one: _at(cluster, one), reverse=True):
        about = event.get("involvedObject") or {}
        index.setdefault((about.get("kind", ""), about.get("name", "")), []).append(event)
    return index


def events_of(cluster: Snapshot, kind: str, obj: Obj, *reasons: str, selector: str = WARNINGS) -> list[Obj]:
    """The current events with one of the reasons, newest first, without those of an earlier object of that name."""
    its = events_in(cluster, obj["metadata"].get("namespace", ""), selector).get((kind, name_of(obj)), ())
    made = created_at(obj)
    first = max(filter(None, (made, cluster.now - _CURRENT)))
    return [one for one in its if one.get("reason") in reasons and one.get("message") and _at(cluster, one) >= first]


def _at(cluster: Snapshot, event: Obj) -> datetime:
    stamps = (dig(event, "series", "lastObservedTime"), event.get("lastTimestamp"), event.get("eventTime"))
    return next(filter(None, map(moment, stamps)), cluster.now)


def gist(message: str, most: int = 220) -> str:
    """A message on one line. Go's errors name their cause last, so a long one keeps its end."""
    text = " ".join(_WRAPPING.sub("", message).split())
    if len(text) <= most:
        return text
    end = text[-most:]
    return f"…{end.partition(': ')[2] if ': ' in end[: most // 2] else end}"


def without_ids(message: str, obj: Obj) -> str:
    """What the same error has in common on several objects."""
    names = (name_of(obj), obj["metadata"].get("namespace"))
    return _IDS.sub("#", re.sub(r"[a-z0-9-]+", lambda word: "#" if word[0] in names else word[0], message))
