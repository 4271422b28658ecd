"""The Machines, Nodes, CSRs and events, indexed once. Each part is read only when a rule needs it."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property

from shiftwright.diagnosis.csr.requests import REQUESTS, Purpose, Request, node_requests
from shiftwright.diagnosis.machines.sets import MACHINES, NAMESPACE, SETS, addresses_of, has_worked, node_name, role_of
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import dig, moment, name_of
from shiftwright.model.snapshot import Snapshot, Unread

_EVENTS = Address("events", NAMESPACE)


class MachineIndex:
    """Lookups for the rules. With `few`, Nodes are read by name, for a wait that polls only a few of them."""

    def __init__(self, cluster: Snapshot, *, few: bool = False) -> None:
        self.cluster = cluster
        self._few = few

    @cached_property
    def machines(self) -> list[Obj]:
        return self.cluster.all(MACHINES)

    @cached_property
    def working(self) -> list[Obj]:
        """The Machines and sets that have given the cluster a node, outside the control plane."""
        sets = self.cluster.attempt(self.cluster.all, SETS)
        candidates = [*([] if isinstance(sets, Unread) else sets), *self.machines]
        return [obj for obj in candidates if has_worked(obj) and role_of(obj) != "master"]

    @cached_property
    def requests(self) -> list[Request]:
        return node_requests(self.cluster.all(REQUESTS))

    def requests_of(self, purpose: Purpose, *names: str) -> list[Request]:
        places = sorted(place for name in set(names) for place in self._places.get((purpose, name), ()))
        return [self.requests[place] for place in places]

    @cached_property
    def latest_pending(self) -> list[Request]:
        """The newest well-formed request of each node and purpose, where it is pending."""
        latest = {(request.purpose, request.node): request for request in self.requests if not request.faults()}
        return [request for request in latest.values() if request.is_pending]

    @cached_property
    def unknown_names(self) -> list[Request]:
        """Those of them that are for a client certificate, under a name that no Machine or Node has."""
        first = (request for request in self.latest_pending if request.purpose == "client")
        return [request for request in first if not self.machine_of(request.node) and not self.node(request.node)]

    @cached_property
    def recently_pending(self) -> int:
        """How many requests of the last hour wait for the approver."""
        waiting = (request for request in self.requests if request.is_pending and not request.is_renewal)
        return sum(not self.is_past(request.made, timedelta(hours=1)) for request in waiting)

    def node(self, name: str) -> Obj | None:
        return self.cluster.get(Address("nodes", name=name)) if self._few else self._nodes.get(name)

    def machine_of(self, node: str) -> Obj | None:
        """The Machine that is linked to a node of this name, or else the one that answers to it."""
        return self._by_name.get(node)

    def event_messages(self, obj: Obj, *reasons: str, since: datetime | None = None) -> list[str]:
        """The object's events of these reasons, newest first. None when events cannot be read."""
        own = [
            event
            for event in self._events.get(name_of(obj), ())
            if event.get("reason") in reasons
            and dig(event, "involvedObject", "uid") in (None, dig(obj, "metadata", "uid"))
            and not (since and (last := moment(_last_seen(event))) and last < since)
        ]
        own.sort(key=_last_seen, reverse=True)
        return list(dict.fromkeys(f"Event {event['reason']}: {event.get('message', '')}" for event in own))

    def unread_events(self) -> Iterator[str]:
        if isinstance(events := self.cluster.attempt(self.cluster.all, _EVENTS), Unread):
            yield f"Its events may say more, but were not read: {events.finding.summary}"

    def is_past(self, since: datetime | None, limit: timedelta) -> bool:
        return since is None or self.cluster.now - since > limit

    @cached_property
    def _places(self) -> dict[tuple[Purpose, str], list[int]]:
        places: dict[tuple[Purpose, str], list[int]] = {}
        for place, request in enumerate(self.requests):
            places.setdefault((request.purpose, request.node), []).append(place)
        return places

    @cached_property
    def _events(self) -> dict[str, list[Obj]]:
        events = self.cluster.attempt(self.cluster.all, _EVENTS)
        by_name: dict[str, list[Obj]] = {}
        for event in [] if isinstance(events, Unread) else events:
            by_name.setdefault(dig(event, "involvedObject", "name"), []).append(event)
        return by_name

    @cached_property
    def _nodes(self) -> dict[str, Obj]:
        return {name_of(node): node for node in self.cluster.all("nodes")}

    @cached_property
    def _by_name(self) -> dict[str, Obj]:
        answering = {name: machine for machine in self.machines for name in names_of(machine)}
        return answering | {node_name(machine): machine for machine in self.machines if node_name(machine)}


def _last_seen(event: Obj) -> str:
    return str(event.get("lastTimestamp") or event.get("eventTime") or "")


def names_of(machine: Obj) -> list[str]:
    """The names that its kubelet might ask under."""
    names = (name_of(machine), *addresses_of(machine, "InternalDNS", "Hostname"))
    return list(dict.fromkeys(name.lower().removesuffix(".") for name in names))


def began(obj: Obj) -> datetime | None:
    """The earliest time that the object shows. One that was restored is older than its creationTimestamp."""
    return min(moments(obj), default=None)


def moments(obj: Obj) -> list[datetime]:
    conditions = dig(obj, "status", "conditions", default=[])
    stamps = [dig(obj, "metadata", "creationTimestamp"), dig(obj, "status", "lastUpdated")]
    stamps += [entry.get("lastTransitionTime") for entry in conditions]
    return list(filter(None, (moment(str(stamp)) for stamp in stamps)))
