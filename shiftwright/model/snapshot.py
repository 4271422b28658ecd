"""What is known about a cluster at one moment, and what is not.

A rule simply asks for what it needs. What the snapshot lacks raises `Unread`, so that absent is never
taken for empty, and is noted in `wanted`. A live reader fetches the wanted sources and runs the rule
again until it asks for nothing new; with saved objects, `Unread` is the final answer.
"""

from collections.abc import Callable, Hashable, Iterable
from copy import copy
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple, TypeVar, cast

from shiftwright.model.address import Address, Obj, Source
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import NOT_COLLECTED, NOT_FOUND
from shiftwright.model.objects import labels_of
from shiftwright.model.platform import Platform, ServedAs, WhichPlatform
from shiftwright.model.selectors import has_fields, parse_selector, selects
from shiftwright.model.sources import SlimPods
from shiftwright.text import quote

T = TypeVar("T")


class Unread(Problem):
    """A source is not in the snapshot. The finding says why, and its severity is `unknown`."""

    def __init__(self, finding: Finding, *, pending: bool = False) -> None:
        super().__init__(finding)
        self.pending = pending  # it has not been tried yet: a reader will fetch it, and run the rule again


class Missing(Problem):
    """An object that has to exist is known not to."""

    def __init__(self, address: Address) -> None:
        where = f" -n {quote(address.namespace)}" if address.namespace else ""
        fix = f"Check the name: oc get {quote(address.resource)}{where}"
        super().__init__(Finding(NOT_FOUND, Severity.ERROR, str(address), f"{address} does not exist", fix=fix))


_CLOCK = Source[datetime]()  # among what a result asked for, if it depends on the time


class _Settled(NamedTuple):
    result: Any
    asked: set[Source[Any]]
    at: datetime
    lacked: frozenset[Source[Any]]  # what it asked for that had not been tried
    tried: int  # how many sources had been by then


class Snapshot:
    """Answers by source. Rules must not change the objects they get."""

    def __init__(self, now: datetime, *, live: bool = False) -> None:
        self._now = now
        self.server_ahead = timedelta(0)  # of this machine's clock
        self.live = live  # False for saved objects: their age is unknown, and nothing more can be fetched
        self.left_out: tuple[str, ...] = ()  # what may exist beyond the saved objects, with no trace in them
        self.wanted: set[Source[Any]] = set()
        self.asked: set[Source[Any]] = set()  # whether or not there was an answer
        self.refusal: Finding | None = None  # why nothing more will be fetched
        self._asking = [self.asked]  # and then one set for each `once` under way
        self._settled: dict[Hashable, _Settled] = {}
        self._answers: dict[Source[Any], Any] = {}
        self._failures: dict[Source[Any], Finding] = {}
        self._narrowed: dict[Address, list[Obj]] = {}
        self._indexes: dict[Address, dict[tuple[str | None, str | None], list[Obj]]] = {}
        self._assumed: dict[Address, Obj | None] = {}
        self._assumed_answers: dict[Source[Any], Any] = {}

    @property
    def now(self) -> datetime:
        """By the API server's clock, which dates the objects."""
        return self.local_now + self.server_ahead

    @now.setter
    def now(self, moment: datetime) -> None:
        self._now = moment

    @property
    def local_now(self) -> datetime:
        """By this machine's clock, which dates journals, backups, saved plans and the lock's heartbeat."""
        self._asking[-1].add(_CLOCK)
        return self._now

    def record(self, source: Source[T], answer: T) -> None:
        """Store an answer. That for an address is a list; for a name that does not exist, an empty one."""
        self._answers[source] = answer

    @property
    def unread(self) -> set[Source[Any]]:
        """The sources that were asked for and could not be read."""
        return self.asked & self._failures.keys()

    def lists(self) -> list[tuple[Address, list[Obj]]]:
        """The answers that are API objects."""
        answers = ((one.address if isinstance(one, SlimPods) else one, its) for one, its in [*self._answers.items()])
        return [(source, objects) for source, objects in answers if isinstance(source, Address)]

    def has_tried(self, source: Source[Any]) -> bool:
        return source in self._answers or source in self._failures

    def record_failure(self, source: Source[Any], why: Finding) -> None:
        self._failures[source] = replace(why, severity=Severity.UNKNOWN)

    def read(self, source: Source[T]) -> T:
        self._asking[-1].add(source)
        if isinstance(source, SlimPods):
            return cast(T, self._slim_pods(source))
        if isinstance(source, Address):
            return cast(T, self._with_assumptions(source, self._objects(source)))
        if source in self._assumed_answers:
            return cast(T, self._assumed_answers[source])
        if source not in self._answers:
            raise self._unread(source)
        return cast(T, self._answers[source])

    def want(self, *sources: Source[Any] | str) -> None:
        """Name sources that are about to be read, so that a live reader fetches them together."""
        for source in sources:
            self.attempt(self.read, Address.parse(source) if isinstance(source, str) else source)

    def once(self, rule: Callable[..., T], *arguments: Hashable) -> T:
        """`rule(self, *arguments)`, which is run again only if it lacked something, and more has been fetched."""
        key, tried = (rule, arguments), len(self._answers) + len(self._failures) + bool(self.refusal)
        if (settled := self._settled.get(key)) and not (settled.lacked and self.live and settled.tried != tried):
            self._asking[-1] |= settled.asked
            self.wanted |= settled.lacked
            return cast(T, settled.result)
        earlier = set(self.wanted)
        self.wanted.clear()
        self._asking.append(set())
        try:
            result = rule(self, *arguments)
            self._settled[key] = _Settled(result, self._asking[-1], self._now, frozenset(self.wanted), tried)
            return result
        finally:
            self.wanted |= earlier
            asked = self._asking.pop()
            self._asking[-1] |= asked

    def reuse(self, earlier: "Snapshot", longest: timedelta) -> None:
        """Take over each result of `once` whose sources have equal answers here. If it read `now`, only if recent."""
        before, now = earlier._answers | earlier._failures, self._answers | self._failures
        changed = {_topic(one) for one in before.keys() | now.keys() if before.get(one) != now.get(one)}
        for key, settled in earlier._settled.items():
            if (
                (_CLOCK not in settled.asked or self._now - settled.at < longest)
                and not (earlier.refusal or settled.lacked)
                and changed.isdisjoint(map(_topic, settled.asked))
            ):
                self._settled[key] = settled

    @staticmethod
    def attempt(read: Callable[..., T], *arguments: Any) -> T | Unread:
        """The result of a read, or its `Unread` as a value, for a rule that can go on without it."""
        try:
            return read(*arguments)
        except Unread as unread:
            return unread

    def all(self, address: Address | str) -> list[Obj]:
        """The objects at an address. A resource that the cluster does not serve has none."""
        return self.read(Address.parse(address))

    def get(self, address: Address | str) -> Obj | None:
        """The named object, or None when it is known not to exist."""
        return next(iter(self.all(address)), None)

    def one(self, address: Address | str) -> Obj:
        """The named object, which has to exist."""
        if (obj := self.get(address)) is None:
            raise Missing(Address.parse(address))
        return obj

    @property
    def platform(self) -> Platform:
        return self.read(WhichPlatform())

    def serves(self, resource: str) -> bool:
        return self.read(ServedAs(resource)) is not None

    def assuming(self, address: Address | str, obj: Obj | None) -> "Snapshot":
        """A view in which the named object is `obj`, or is gone: the cluster as a change would leave it."""
        view = copy(self)
        view._settled = {}
        view._assumed = {**self._assumed, Address.parse(address): obj}
        return view

    def assuming_answer(self, source: Source[T], answer: T) -> "Snapshot":
        """The same for what is not an API object, such as a file on a host."""
        view = copy(self)
        view._settled = {}
        view._assumed_answers = {**self._assumed_answers, source: answer}
        return view

    def _slim_pods(self, slim_pods: SlimPods) -> list[Obj]:
        if slim_pods in self._answers:
            return self._with_assumptions(slim_pods.address, self._answers[slim_pods])
        if SlimPods() in self._answers:
            return within(slim_pods.address, self._slim_pods(SlimPods()))
        whole = {slim_pods.address, Address("pods")}
        if slim_pods not in self._failures and (not self.live or whole & self._answers.keys()):
            return self.read(slim_pods.address)
        raise self._unread(slim_pods.address if slim_pods.address in self._failures else slim_pods)

    def _objects(self, address: Address) -> list[Obj]:
        if address in self._assumed:
            return []
        if address in self._answers:
            return cast(list[Obj], self._answers[address])
        wider = next((one for one in (address.collection, Address(address.resource)) if one in self._answers), None)
        if wider is None:
            raise self._unread(address)
        if self.live:
            self._asking[-1].add(wider)
        if address not in self._narrowed:
            self._narrowed[address] = within(address, self._index(wider).get((address.namespace, address.name), ()))
        return self._narrowed[address]

    def _index(self, wider: Address) -> dict[tuple[str | None, str | None], list[Obj]]:
        """The objects of a list by namespace and name, where None stands for any."""
        if wider not in self._indexes:
            index = self._indexes[wider] = {}
            for obj in self._answers[wider]:
                namespace, name = obj["metadata"].get("namespace"), obj["metadata"].get("name")
                for key in {(namespace, name), (namespace, None), (None, name), (None, None)}:
                    index.setdefault(key, []).append(obj)
        return self._indexes[wider]

    def _with_assumptions(self, address: Address, objects: list[Obj]) -> list[Obj]:
        assumed = {at: obj for at, obj in self._assumed.items() if at.resource == address.resource}
        if not assumed:
            return objects
        kept = [obj for obj in objects if Address.of(address.resource, obj) not in assumed]
        return kept + within(address, (obj for obj in assumed.values() if obj))

    def _unread(self, source: Source[Any]) -> Unread:
        if source in self._failures:
            return Unread(self._failures[source])
        if self.refusal:
            return Unread(self.refusal)
        self.wanted.add(source)
        fix = "Run this against the cluster itself."
        if isinstance(source, Address):
            where = f"-n {quote(source.namespace)}" if source.namespace else "-A"
            fix = f"Add it to the saved objects: oc get {quote(source.resource)} {where} -o yaml"
            fix += "\nIf that lists nothing, save with: shiftwright diagnose --save FILE"
        absent = Finding(NOT_COLLECTED, Severity.UNKNOWN, str(source), f"Not collected: {source}", fix=fix)
        return Unread(absent, pending=self.live)


def _topic(source: Source[Any]) -> Hashable:
    """What the sources have in common that may answer for each other."""
    address = source.address if isinstance(source, SlimPods) else source
    return address.resource if isinstance(address, Address) else source


def within(address: Address, objects: Iterable[Obj]) -> list[Obj]:
    selector = parse_selector(address.labels or "")
    return [
        obj
        for obj in objects
        if address.namespace in (None, obj["metadata"].get("namespace"))
        and address.name in (None, obj["metadata"].get("name"))
        and (not address.labels or selects(selector, labels_of(obj)))
        and (not address.fields or has_fields(address.fields, obj))
    ]


def findings_of(rule: Callable[..., Iterable[Finding]], *arguments: Any) -> list[Finding]:
    """Run a rule. If it stops at something unread or missing, that is its last finding."""
    findings: list[Finding] = []
    try:
        findings.extend(rule(*arguments))
    except Problem as problem:
        findings.append(problem.finding)
    return findings
