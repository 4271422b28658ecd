"""Rebooting the host of a Node."""

from collections.abc import Iterable
from operator import not_
from typing import ClassVar

from pydantic import Field

from shiftwright.diagnosis.drain.node_can_go import control_plane_can_spare
from shiftwright.diagnosis.units.coming_back import comes_back
from shiftwright.engine.change import Change, Preview, StepContext
from shiftwright.engine.changes.hosts import Run
from shiftwright.engine.conditions.objects import boot_of
from shiftwright.engine.value import Json
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding
from shiftwright.model.snapshot import Snapshot, findings_of

# A plain `systemctl reboot` may cut the connection before it answers, which would leave its outcome unknown.
_SOON = ("systemd-run", "--on-active=3", "--timer-property=AccuracySec=1s", "systemctl", "reboot")


class Reboot(Change):
    """Reboot a host. Its state holds the Node's boot id, so that an earlier reboot is not taken for this one."""

    observable: ClassVar[bool] = False
    passing: ClassVar[bool] = True

    reboot: str
    host: str
    after_edit: bool = Field(False, exclude_if=not_)  # the run changes files on the host before it

    @property
    def subject(self) -> str:
        return self.host

    @property
    def disrupts(self) -> str:
        return self.reboot

    def read(self, cluster: Snapshot) -> Json:
        return self._command.read(cluster) | {"boot": boot_of(cluster.one(Address("nodes", name=self.reboot)))}

    def is_in_place(self, now: Json) -> bool:
        return False

    def drifted(self, planned: Json, now: Json) -> bool:
        return False

    def preview(self, before: Json) -> Preview:
        return self._command.preview(before)

    def checks(self, before: Json, cluster: Snapshot) -> Iterable[Finding]:
        """The hosts can be reached, and are this cluster's."""
        return self._command.checks(before, cluster)

    def guards(self, now: Json, cluster: Snapshot) -> Iterable[Finding]:
        """etcd keeps its quorum, an API server stays up, and the units will start again."""
        yield from findings_of(control_plane_can_spare, cluster, self.reboot)
        yield from comes_back(cluster, self.host, None, is_edited=self.after_edit)

    async def apply(self, run: StepContext, before: Json) -> None:
        await self._command.apply(run, before)

    @property
    def _command(self) -> Run:
        return Run(run=_SOON, host=self.host)
