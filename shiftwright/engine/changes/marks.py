"""Labels and annotations, which an object's controller leaves to others."""

from collections.abc import Iterable, Sequence

from pydantic import Field

from shiftwright.engine.change import Change, Preview, StepContext
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.value import At, Json
from shiftwright.model.address import Access, Obj
from shiftwright.model.snapshot import Snapshot


class Mark(Change):
    """Set labels and annotations.

    Unlike a patch, it can be planned for an object that does not exist yet. Until then its state is None.
    """

    mark: At
    labels: dict[str, str] = Field(default_factory=dict)
    annotations: dict[str, str] = Field(default_factory=dict)

    @property
    def subject(self) -> str:
        return str(self.mark)

    def read(self, cluster: Snapshot) -> Json:
        return self._patch.read(cluster) if cluster.get(self.mark) else None

    def is_in_place(self, now: Json) -> bool:
        return now is not None and self._patch.is_in_place(now)

    def drifted(self, planned: Json, now: Json) -> bool:
        return planned is not None and self._patch.drifted(planned, now)

    def preview(self, before: Json) -> Preview:
        return self._patch.preview(before or {})

    async def apply(self, run: StepContext, before: Json) -> None:
        await self._patch.apply(run, before)

    def inverse(self, before: Json, after: Json, cluster: Snapshot) -> Sequence[Change]:
        return self._patch.inverse(before, after, cluster) if cluster.get(self.mark) else ()

    def reverted_by(self, cluster: Snapshot) -> str | None:
        return self._patch.reverted_by(cluster)

    @property
    def fields(self) -> Obj:
        return self._patch.fields

    def needs(self) -> Iterable[Access]:
        return self._patch.needs()

    def simulate(self, cluster: Snapshot) -> Snapshot:
        return self._patch.simulate(cluster) if cluster.get(self.mark) else cluster

    @property
    def _patch(self) -> Patch:
        marks = {"labels": self.labels, "annotations": self.annotations}
        return Patch(patch=self.mark, merge={"metadata": {key: value for key, value in marks.items() if value}})
