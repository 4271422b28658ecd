"""What the engine may write, and what must hold when it says "done".

It knows the objects, who changed them, what the plan asks for, and the text that the operator saw. It reads no journal.
"""

import re
from collections import defaultdict

from shiftwright.engine.changes.api import Create, Delete, Patch
from shiftwright.engine.changes.certificates import ApproveCsr
from shiftwright.engine.changes.eviction import Evict
from shiftwright.engine.changes.marks import Mark
from tests.engine.model.plans import CACHE
from tests.engine.model.world import fields_of


def asked_of(change):
    """The address and the fields that a change sets; None for one that sets none."""
    if isinstance(change, Create):
        return str(change.create), fields_of(change.manifest)
    if isinstance(change, Patch):
        return str(change.patch), fields_of(change.merge)
    return (str(change.mark), fields_of({"metadata": {"labels": change.labels}})) if isinstance(change, Mark) else None


def differing(old, new):
    return [key for key in sorted(old.fields | new.fields) if old.fields.get(key) != new.fields.get(key)]


class Oracle:
    def __init__(self, world, changes):
        self.world, self.changes, self.start = world, changes, world.things
        self.past = defaultdict(list, {at: [thing.fields] for at, thing in world.things.items()})
        self.wanted = defaultdict(list)
        for at, fields in filter(None, map(asked_of, changes)):
            self.wanted[at].append(fields)
        self.plan_text = ""
        self.agreed = []  # the texts that the operator said yes to, each with the objects as they then were
        self.created = set()  # the UIDs of what the run created
        self.removed = {}  # the addresses of what the run deleted, by UID
        self.written = defaultdict(list)  # by address and field: the old and new values of the run's writes
        self.left = {}  # by address and field: the value from before the run, while the last write is the run's
        self.in_doubt = set()  # the addresses at which a runner died between its intent and its record
        self.has_approved = False

    def by_rival(self, at, old, new):
        if new:
            self.past[at].append(new.fields)
        for place in [place for place in self.left if place[0] == at]:
            if not (old and new and old.uid == new.uid) or place[1] in differing(old, new):
                del self.left[place]

    def by_run(self, at, old, new):
        if new is None:
            assert self._may_remove(at, old), f"{at} was destroyed, and the operator never saw it"
            self.removed[old.uid] = at
            self.left = {place: value for place, value in self.left.items() if place[0] != at}
            return
        self.past[at].append(new.fields)
        if old is None:
            assert new.fields in self.wanted[at], f"{at} was not created as planned"
            self.created.add(new.uid)
        elif at.startswith("csr/"):
            assert new.fields["labels.honest"] == "True", f"{at} names another host, and was approved"
            self.has_approved = True
        else:
            for key in differing(old, new):
                was, now = old.fields.get(key), new.fields.get(key)
                planned = [fields[key] for fields in self.wanted[at] if key in fields]
                assert now in planned, f"the plan does not set {key} of {at} to {now}"
                assert was in (None, *planned) or self._saw(at, key, was), f"{key}={was} of {at} was never reviewed"
                self.written[at, key].append((was, now))
                self.left.setdefault((at, key), was)

    def by_undo(self, at, old, new):
        assert old, f"undo created {at}"
        if new is None:
            assert old.uid in self.created, f"undo deleted {at}, which someone else made"
            for key, value in old.data.items():
                is_ours = any(fields.get(key) == value for fields in self.wanted[at])
                assert is_ours or self._waived(at, key, value), f"undo deleted {at} with someone's {key}={value}"
            return
        for key in differing(old, new):
            was, now, ours = old.fields.get(key), new.fields.get(key), self.written[at, key]
            if at in self.in_doubt and any(key in fields for fields in self.wanted[at]):
                continue
            assert now in [before for before, _ in ours], (
                f"undo set {key} of {at} to {now}, which the run never replaced"
            )
            is_ours = any(was in write for write in ours)
            assert is_ours or self._waived(at, key, was), f"undo overwrote someone's {key}={was} of {at}"

    def run_is_done(self, things, warned):
        """`warned` holds the subjects of the run's warnings."""
        expected, gone = defaultdict(dict), set()
        for change in self.changes:
            if asked := asked_of(change):
                expected[asked[0]] |= asked[1]
                gone.discard(asked[0])
            elif isinstance(change, Delete) and change.delete.name:
                expected.pop(at := str(change.delete), None)
                assert at not in things or things[at].uid != change.uid, f"done, but {at} is still there"
                gone |= {at} if change.uid is None and self._is_listed(at) else set()
            elif isinstance(change, Delete):
                for at in [at for at in expected if self._is_listed(at) or at in self.removed.values()]:
                    del expected[at]
            elif isinstance(change, Evict):
                stayed = [at for at, thing in self.start.items() if "/pods/" in at and things.get(at) == thing]
                assert not stayed, f"done, but {stayed} were not evicted"
            elif isinstance(change, ApproveCsr):
                assert self.has_approved, "done, but no request was approved"
        assert not gone & things.keys(), f"done, but {gone & things.keys()} exists"
        for at, fields in expected.items():
            assert at in things, f"done, but {at} is gone"
            lost = {key: value for key, value in fields.items() if things[at].fields.get(key) != value}
            assert not lost or at in warned, f"done, but {at} lacks {lost}"
        if any(isinstance(change, Delete) and not change.delete.name for change in self.changes):
            for at, thing in self.start.items():
                was_due = all(CACHE.items() <= fields.items() for fields in self.past[at])
                assert not (was_due and at in things and things[at].uid == thing.uid), f"done, but {at} was not deleted"

    def undo_is_done(self, things):
        stayed = [at for at, thing in things.items() if thing.uid in self.created]
        assert not stayed, f"undone, but {stayed} are still there"
        for (at, key), before in self.left.items():
            assert at not in things or things[at].fields.get(key) == before, f"undone, but {at} lacks {key}={before}"

    def all_is_as_at_the_start(self, things):
        kept = {at: thing for at, thing in self.start.items() if thing.uid not in self.removed and "csr/" not in at}
        assert kept == {at: thing for at, thing in things.items() if "csr/" not in at}

    def _is_listed(self, at):
        return f"-{at}" in self.plan_text.splitlines()

    def _may_remove(self, at, thing):
        answers = "\n".join(text for text, _ in self.agreed)
        if "/pods/" in at and not thing.owner:
            if not re.search(rf"Pod {at.replace('/pods/', '/')} on \S+ has no controller", answers):
                return False
        elif thing.owner and any(one.owner == thing.owner and self._is_listed(was) for was, one in self.start.items()):
            return True
        is_planned = thing.uid in self.created or (at in self.start and self.start[at].uid == thing.uid)
        if thing.owner and re.search(r"/pods/web-\d+ \(UID", answers):
            return True  # they agreed to evict a pod of this controller
        return (is_planned and self._is_listed(at)) or f"{at} (UID {thing.uid[:8]})" in answers

    def _saw(self, at, key, value, mark=""):
        return any(
            at in things and things[at].fields.get(key) == value and re.search(rf"{at}\b{mark}", text)
            for text, things in self.agreed
        )

    def _waived(self, at, key, value):
        return self._saw(at, key, value, mark=" has changed")
