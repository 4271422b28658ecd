"""A rule's cases: some objects, and the findings that they must give.

Each is a test by itself, on the objects as data. tests/diagnosis/rules/test_every_way.py also runs it live, from a
snapshot and in the findings pane.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from unittest.mock import patch

from shiftwright.cluster.saved.objects import resource_of
from shiftwright.diagnosis.hosts import SshToNodes
from shiftwright.diagnosis.triage import run, triage
from shiftwright.diagnosis.triage.rule import needs_of
from shiftwright.inventory.model import TheInventory
from shiftwright.model.address import Address
from shiftwright.model.finding import MEANINGS
from shiftwright.model.platform import Flavour, Platform, ServedAs, WhichPlatform
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import FiringAlerts, TlsCertificates
from tests.builders import namespace, tree

CASES = {}


@dataclass(frozen=True)
class Case:
    make: Callable
    finds: list
    says: tuple
    never: tuple

    def objects(self):
        """With a Namespace for each that is used and not given. A pair of a source and its answer passes as it is."""
        given = list(self.make())
        objects = [obj for obj in given if isinstance(obj, dict)]
        named = {obj["metadata"]["name"] for obj in objects if obj["kind"] == "Namespace"}
        used = {obj["metadata"].get("namespace") for obj in objects} - named - {None}
        return [*map(namespace, sorted(used)), *given]

    def check(self, findings, hints=()):
        found, first, text = tree(findings), text_of(findings[:1]), text_of(findings)
        assert found == self.finds, "\n".join([f"Expected {self.finds}, found {found}", *hints, text])
        for words in self.says:
            assert words in first, f"The first finding does not say {words!r}:\n{first}"
        for words in self.never:
            assert words not in text, f"A finding says {words!r}:\n{text}"

    def check_as_data(self):
        objects = self.objects()
        with patch.object(run, "_failure", _raise):  # the finding rule-failed leaves out the exception's message
            findings = triage(Objects(objects)).findings
        for one in (one for top in findings for _, one in [(0, top), *top.beneath()]):
            assert one.id in MEANINGS, f'Make the id with declare("{one.id}", MEANING), then run: make derived'
        self.check([finding.as_json() for finding in findings], _hints(objects, findings))


def _raise(cluster, rule, error):
    raise error


def _hints(objects, findings):
    """What may explain a finding that is missing, or that is not beneath its cause."""
    for name in sorted({resource(obj) for obj in objects if isinstance(obj, dict)}):
        if not needs_of(name):
            yield f"No rule declares the resource {name}"
    for one in findings:
        yield f"{one.id} ({one.severity}): about={one.about!r}, breaks={one.breaks}, caused_by={one.caused_by}"


def case(*finds, says=(), never=()):
    """Make a test of a function that returns objects, and pairs such as `(ContainerLog(...), lines)`.

    `finds` are the ids of the top findings, each alone or as (id, [consequences]). With none, the rules must be quiet.
    The first finding has to say each of `says`, and no finding any of `never`.
    """

    def register(make):
        its = CASES[f"{make.__module__.rpartition('.')[2]}.{make.__name__}"] = Case(make, list(finds), says, never)

        def test():
            its.check_as_data()

        return test

    return register


def text_of(findings):
    return "\n".join(
        "\n".join([one["summary"], *one["evidence"], one["fix"] or "", text_of(one["consequences"])])
        for one in findings
    )


def resource(obj):
    return resource_of(obj["apiVersion"], obj["kind"])


class Objects(Snapshot):
    """An OpenShift 4 cluster that holds these objects and no others."""

    def __init__(self, objects):
        super().__init__(datetime.now(UTC))
        self._held, objects = {}, list(objects)
        for source, answer in [(FiringAlerts(), []), *(pair for pair in objects if isinstance(pair, tuple))]:
            self.record(source, answer)
        objects = [obj for obj in objects if isinstance(obj, dict)]
        for obj in sorted(objects, key=lambda one: (one["metadata"].get("namespace", ""), one["metadata"]["name"])):
            self._held.setdefault(resource(obj), []).append(obj)
        self.record(TheInventory(), None)
        self.record(SshToNodes(), False)
        self.record(WhichPlatform(), Platform(Flavour.OPENSHIFT4, "v1.34.3", "4.20.2"))
        secrets = self._held.get("secrets", [])
        self.record(TlsCertificates(), [one for one in secrets if one.get("type") == "kubernetes.io/tls"])

    def read(self, source):
        if isinstance(source, Address):
            self.record(Address(source.resource), self._held.get(source.resource, []))
        elif isinstance(source, ServedAs):
            self.record(source, "v1" if source.resource in self._held else None)
        return super().read(source)
