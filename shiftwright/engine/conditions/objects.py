"""Conditions on any API object."""

from shiftwright.diagnosis.objects import dig
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.value import At


class Gone(Condition):
    gone: At
    uid: str | None = None  # a later object of the same name does not count

    @property
    def goal(self) -> str:
        return f"{self.gone} is gone"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        left = [obj for obj in cluster.all(self.gone) if self.uid in (None, obj["metadata"].get("uid"))]
        if not left:
            return Observation(True, self.goal)
        finalizers = dig(left[0], "metadata", "finalizers", default=[])
        held = f", held by {', '.join(finalizers)}" if finalizers else ""
        return Observation(False, f"{self.gone} is still there{held}")
