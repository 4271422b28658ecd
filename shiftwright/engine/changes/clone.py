"""Creating an object after the pattern of another."""

from contextlib import suppress

from shiftwright.diagnosis.machines.future_nodes import with_nodes_of
from shiftwright.diagnosis.machines.sets import SETS
from shiftwright.engine.change import Preview
from shiftwright.engine.changes.api import Create
from shiftwright.engine.changes.diffs import as_yaml, text_diff
from shiftwright.engine.value import Json, Value
from shiftwright.model.address import Obj
from shiftwright.model.redaction import redact
from shiftwright.model.snapshot import Snapshot, Unread


class _Pattern(Value):
    """The object that is cloned.

    A last base gives the first field, by which a stored change is told from a plain `Create`.
    """

    clone: Obj


class Clone(Create, _Pattern):
    """Create an object, which is reviewed as its difference from the one that it is cloned from."""

    def preview(self, before: Json) -> Preview:
        diff = text_diff(self.subject, as_yaml(redact(self.clone)), as_yaml(redact(self.manifest)))
        return super().preview(before).model_copy(update={"diff": diff})

    def simulate(self, cluster: Snapshot) -> Snapshot:
        cluster = super().simulate(cluster)
        if self.create.resource == SETS.resource:
            with suppress(Unread):  # only the plans of later workflows need the nodes, and they say what they lack
                return with_nodes_of(cluster, self.manifest, self.clone)
        return cluster
