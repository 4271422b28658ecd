"""In every test, a rule may read only what it declares.

A field that it does not declare is missing in the findings pane and in a snapshot, although a fixture has it.
"""

import threading
from functools import cache

import pytest

from shiftwright.cluster.saved.redact_objects import is_saved_unnamed
from shiftwright.diagnosis.triage import run
from shiftwright.model.address import Address
from shiftwright.model.needs import METADATA, paths_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import POD_FIELDS, UNBOUND_POD_FIELDS, SlimPods

_now = threading.local()  # `rule`, while one runs; `faults`, the test's list


@pytest.fixture(autouse=True)
def only_declared_reads(monkeypatch):
    """Its value is the set of undeclared reads, which has to be empty when the test ends."""
    faults, findings_of_rule, read = set(), run.findings_of_rule, Snapshot.read

    def checked_rule(cluster, rule, namespace):
        _now.rule, _now.faults = rule, faults
        try:
            return findings_of_rule(cluster, rule, namespace)
        finally:
            _now.rule = None

    def checked_read(cluster, source):
        rule = getattr(_now, "rule", None)
        if not rule or not isinstance(source, Address | SlimPods):
            return read(cluster, source)
        if not _may_read(rule, source):
            faults.add(f"{rule.name} reads {source}")
        _now.rule = None  # one source may answer for another
        try:
            objects = read(cluster, source)
        finally:
            _now.rule = rule
        checked = vars(cluster).setdefault("checked", {})  # rules tell objects apart by identity
        for obj in objects:
            if (key := (id(obj), type(source))) not in checked:
                checked[key] = obj, _Checked(obj, _view(source, obj), ())
        return [checked[id(obj), type(source)][1] for obj in objects]

    monkeypatch.setattr(run, "findings_of_rule", checked_rule)
    monkeypatch.setattr(Snapshot, "read", checked_read)
    yield faults
    assert not faults, "Add these to watch(...) or read(...) in the rule's @rule(...):\n" + "\n".join(sorted(faults))


def _may_read(rule, source):
    if isinstance(source, SlimPods):
        return any(need.resource == "pods" and need.is_watched for need in rule.needs)
    verb, needs = "get" if source.name else "list", (need for need in rule.needs if need.resource == source.resource)
    return any(verb in need.verbs and (not need.names or source.name in need.names) for need in needs)


def _view(source, obj):
    if isinstance(source, Address):
        return source.resource
    return "slim pods" if obj.get("spec", {}).get("nodeName") else "unbound slim pods"


@cache
def _is_declared(rule, view, path):
    is_slim = view.endswith("slim pods")
    needs = [need for need in rule.needs if need.resource == ("pods" if is_slim else view)]
    fields = [field for need in needs if need.is_watched or not is_slim for field in need.fields]
    fields += POD_FIELDS if is_slim else METADATA
    fields += UNBOUND_POD_FIELDS if view == "unbound slim pods" else ()
    paths = [one for field in fields for one in paths_of(field)]
    if any(one[: len(path)] == path for one in paths):
        return True
    return any(one in (path[: len(one)], ("*",)) for one in paths) and is_saved_unnamed(path)


class _Checked(dict):
    def __init__(self, value, view, path):
        super().__init__(value)
        self.view, self.path = view, path

    def __getitem__(self, key):
        self._check(key)
        value = super().__getitem__(key)
        if type(value) is dict or (type(value) is list and value and type(value[0]) is dict):
            self[key] = value = self._wrapped(value, key)
        return value

    def __contains__(self, key):
        self._check(key)
        return super().__contains__(key)

    def get(self, key, default=None):
        return self[key] if key in self else default  # noqa: SIM401

    def _check(self, key):
        if (rule := getattr(_now, "rule", None)) and not _is_declared(rule, self.view, path := (*self.path, key)):
            _now.faults.add(f"{rule.name} reads {'.'.join(map(str, path))} of {self.view}")

    def _wrapped(self, value, key):
        if type(value) is list:
            return [self._wrapped(item, key) for item in value]
        return _Checked(value, self.view, (*self.path, key)) if type(value) is dict else value
