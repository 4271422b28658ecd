"""What is known about a cluster at one moment, and what is not.

A rule simply asks for what it needs. What the snapshot lacks raises `Unread`, so that absent is never
taken for empty, and is noted in `wanted`. A live reader fetches the wanted sources and runs the rule
again until it asks for nothing new; with saved objects, `Unread` is the final answer.
"""

from collections.abc import Callable, Hashable, Iterable
from copy import copy
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar, cast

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


class Missing(Problem):
    """An object that has to exist is known not to."""

    def __init__(self, address: Address) -> None:
        where = f" -n {quote(address.namespace)}" if address.namespace else ""
        fix = f"Check the name: oc get {quote(address.resource)}{where}"
        super().__init__(Finding(NOT_FOUND, Severity.ERROR, str(address), f"{address} does not exist", fix=fix))


class Snapshot:
    """Answers by source. Rules must not change the objects they get."""

    def __init__(self, now: datetime, *, live: bool = False) -> None:
        self.now = now
        self.live = live  # False for saved objects: their age is unknown, and nothing more can be fetched
        self.left_out: tuple[str, ...] = ()  # what may exist beyond the saved objects, with no trace in them
        self.wanted: set[Source[Any]] = set()
        self.asked: set[Source[Any]] = set()  # whether or not there was an answer
        self._settled: dict[Hashable, Any] = {}
        self._answers: dict[Source[Any], Any] = {}
        self._failures: dict[Source[Any], Finding] = {}
        self._assumed: dict[Address, Obj | None] = {}
        self._assumed_answers: dict[Source[Any], Any] = {}

    def record(self, source: Source[T], answer: T) -> None:
        """Store an answer. That for an address is a list; for a name that does not exist, an empty one."""
        self._answers[source] = answer

    def record_failure(self, source: Source[Any], why: Finding) -> None:
        self._failures[source] = replace(why, severity=Severity.UNKNOWN)

    def read(self, source: Source[T]) -> T:
        self.asked.add(source)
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
        """`rule(self, *arguments)`, which is not run again once it has asked for nothing new."""
        key = rule, arguments
        if key in self._settled:
            return cast(T, self._settled[key])
        earlier = set(self.wanted)
        self.wanted.clear()
        try:
            result = rule(self, *arguments)
            if not self.wanted:
                self._settled[key] = result
            return result
        finally:
            self.wanted |= earlier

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
        if address not in self._answers:
            wider = next((a for a in (address.collection, Address(address.resource)) if a in self._answers), None)
            if wider is None:
                raise self._unread(address)
            self._answers[address] = within(address, self._answers[wider])
        return cast(list[Obj], self._answers[address])

    def _with_assumptions(self, address: Address, objects: list[Obj]) -> list[Obj]:
        assumed = {at: obj for at, obj in self._assumed.items() if at.resource == address.resource}
        if not assumed:
            return objects
        kept = [obj for obj in objects if Address.of(address.resource, obj) not in assumed]
        return kept + within(address, (obj for obj in assumed.values() if obj))

    def _unread(self, source: Source[Any]) -> Unread:
        if source in self._failures:
            return Unread(self._failures[source])
        self.wanted.add(source)
        fix = "Run this against the cluster itself."
        if isinstance(source, Address):
            where = f"-n {quote(source.namespace)}" if source.namespace else "-A"
            fix = f"Add it to the saved objects: oc get {quote(source.resource)} {where} -o yaml"
            fix += "\nIf that lists nothing, save with: shiftwright diagnose --save FILE"
        return Unread(Finding(NOT_COLLECTED, Severity.UNKNOWN, str(source), f"Not collected: {source}", fix=fix))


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
