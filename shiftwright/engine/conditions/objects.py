"""Conditions on any API object."""

import json

from shiftwright.engine.changes.merge_patch import shows, touched
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.value import At
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import condition, dig, holds
from shiftwright.model.redaction import redact
from shiftwright.model.snapshot import Snapshot


class Gone(Condition):
    gone: At
    uid: str | None = None  # a later object of the same name does not count
    replaced: bool = False  # only what the step deleted counts, as a controller makes new ones

    @property
    def goal(self) -> str:
        return f"what was deleted of {self.gone} is gone" if self.replaced else f"{self.gone} is gone"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        found = cluster.all(self.gone)
        if self.replaced:
            found = [obj for obj in found if obj["metadata"].get("uid") in (written.before or {})]
        left = [obj for obj in found if self.uid in (None, obj["metadata"].get("uid"))]
        if not left:
            other = f"the earlier {self.gone} is gone; a newer one has its name, and was left alone"
            return Observation(True, other if found else self.goal)
        finalizers = dig(left[0], "metadata", "finalizers", default=[])
        held = f", held by {', '.join(finalizers)}" if finalizers else ""
        return Observation(False, f"{self.gone} is still there{held}")


class Shows(Condition):
    shows: At
    fields: Obj  # as a merge patch would set them; null for one that has to be absent

    @property
    def goal(self) -> str:
        return f"{self.shows} shows {self._brief(self.fields)}"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        found = touched(cluster.one(self.shows), self.fields)
        met = shows(found, self.fields)
        return Observation(met, self.goal if met else f"{self.shows} has {self._brief(found)}")

    def _brief(self, fields: Obj) -> str:
        return json.dumps(redact(fields, is_secret=self.shows.resource == "secrets"))


class HasCondition(Condition):
    has_condition: At
    type: str
    status: str = "True"

    @property
    def goal(self) -> str:
        return f"{self.has_condition} has {self.type}={self.status}"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        obj = cluster.one(self.has_condition)
        found, generation = condition(obj, self.type), dig(obj, "metadata", "generation", default=0)
        if found.get("observedGeneration", dig(obj, "status", "observedGeneration", default=generation)) < generation:
            return Observation(False, f"the status of {self.has_condition} is about an earlier generation")
        if found.get("status") == self.status:
            return Observation(True, self.goal)
        why = f": {found['message']}" if found.get("message") else ""
        return Observation(False, f"{self.has_condition} has {self.type}={found.get('status', 'nothing')}{why}")


class Rebooted(Condition):
    """The Node has a new boot id and is Ready.

    A Node stays Ready for a while after its host goes down, so only a new boot id proves anything.
    """

    rebooted: str
    boot: str | None  # the id when the plan was made; a Reboot's own state is newer

    @property
    def goal(self) -> str:
        return f"Node {self.rebooted} has booted anew and is Ready"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        node = cluster.one(Address("nodes", name=self.rebooted))
        if boot_of(node) in (None, dig(written.before, "boot", default=self.boot)):
            return Observation(False, f"Node {self.rebooted} reports no new boot")
        ready = holds(node, "Ready")
        return Observation(ready, self.goal if ready else f"Node {self.rebooted} has booted, and is not Ready")


def boot_of(node: Obj) -> str | None:
    return dig(node, "status", "nodeInfo", "bootID") or None
