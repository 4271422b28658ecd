"""Creating an object after the pattern of another."""

from shiftwright.diagnosis.address import Obj
from shiftwright.diagnosis.redaction import redact
from shiftwright.engine.change import Preview
from shiftwright.engine.changes.api import Create
from shiftwright.engine.diffs import as_yaml, text_diff
from shiftwright.engine.value import Json, Value


class _Pattern(Value):
    """A last base gives the first field, by which a stored change is told from a plain `Create`."""

    clone: Obj


class Clone(Create, _Pattern):
    """Reviewed as its difference from the pattern."""

    def preview(self, before: Json) -> Preview:
        diff = text_diff(self.subject, as_yaml(redact(self.clone)), as_yaml(redact(self.manifest)))
        return super().preview(before).model_copy(update={"diff": diff})
