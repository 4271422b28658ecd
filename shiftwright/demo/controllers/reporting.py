"""How a controller tells what it did: conditions and events."""

import hashlib
import json

from shiftwright.demo.objects import Object, dig, name_of, namespace_of
from shiftwright.demo.store import NAME_LETTERS, Store


def fingerprint(value: object) -> str:
    digest = hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()
    return "".join(NAME_LETTERS[byte % len(NAME_LETTERS)] for byte in digest[:10])


def condition(kind: str, status: bool | None, reason: str = "", message: str = "") -> Object:
    said = {"type": kind, "status": "Unknown" if status is None else str(status), "reason": reason, "message": message}
    return {key: value for key, value in said.items() if value}


def report(store: Store, plural: str, item: Object, *conditions: Object, **status: object) -> Object:
    """Merge fields into the status. Conditions replace the old ones, and keep their time unless they flipped."""
    before = {(c["type"], c["status"]): c for c in dig(item, "status", "conditions", default=[])}
    timed = [
        c | {"lastTransitionTime": dig(before.get((c["type"], c["status"])), "lastTransitionTime") or store.now()}
        for c in conditions
    ]
    return store.patch(plural, item, {"status": status | ({"conditions": timed} if timed else {})})


def event(
    store: Store, about: Object, source: str, reason: str, message: str, every: int = 0, *, is_warning: bool = False
) -> None:
    """Record something once, or count it again `every` so many seconds."""
    uid, namespace = about["metadata"]["uid"], namespace_of(about) or "default"
    name = f"{name_of(about)}.{fingerprint([uid, reason, message])}"
    if known := store.find("events", name, namespace):
        if every and store.has_passed(every, since=known["lastTimestamp"]):
            store.patch("events", known, {"count": known["count"] + 1, "lastTimestamp": store.now()})
        return
    involved = {"apiVersion": about["apiVersion"], "kind": about["kind"], "name": name_of(about), "uid": uid}
    store.create(
        "events",
        {
            "metadata": {"name": name, "namespace": namespace},
            "involvedObject": involved | ({"namespace": namespace} if namespace_of(about) else {}),
            "type": "Warning" if is_warning or reason.startswith("Failed") else "Normal",
            "reason": reason,
            "message": message,
            "source": {"component": source},
            "count": 1,
            "firstTimestamp": store.now(),
            "lastTimestamp": store.now(),
        },
    )
