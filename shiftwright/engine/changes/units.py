"""Starting and restarting a unit or a static pod. Whether it came up is for the condition `UnitUp` to say."""

from collections.abc import Iterable
from operator import not_
from typing import Annotated, ClassVar

from pydantic import AfterValidator, Field

from shiftwright.diagnosis.ids import LAST_API_SERVER
from shiftwright.diagnosis.units.coming_back import comes_back
from shiftwright.diagnosis.units.discovery import look_at, process_of
from shiftwright.diagnosis.units.redundancy import restart_is_safe
from shiftwright.diagnosis.units.roles import UnitRole, display_name, full_name, is_pod, unit_role
from shiftwright.engine.change import Change, Preview, StepContext
from shiftwright.engine.changes.hosts import Fetch, Run
from shiftwright.engine.changes.on_host import host_checks, log_in, ssh_command, ssh_state_of
from shiftwright.engine.value import Json
from shiftwright.model.finding import BadInput, Finding
from shiftwright.model.redaction import redact_text
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.probes.systemd import ShowUnits
from shiftwright.probes.vitals import ReadVitals

# sudo's secure_path leaves this folder out.
_POD_TOOLS = "/usr/local/bin"


def _unit_or_pod(name: str) -> str:
    try:
        return name if is_pod(name) else full_name(name)
    except BadInput as bad:
        raise ValueError(bad.finding.summary) from None


UnitName = Annotated[str, AfterValidator(_unit_or_pod)]
"""A unit, or one of the static pods `etcd`, `api` and `controllers`. The unit of etcd is `etcd.service`."""


class RestartUnit(Change):
    """Restart a unit or a static pod.

    The state and log of the unit, and of those that restart with it, are first kept with the run.

    Its state tells the process that runs now from any later one.
    """

    observable: ClassVar[bool] = False
    passing: ClassVar[bool] = True

    restart_unit: UnitName
    host: str
    unless_up: bool = False  # leave it alone if it runs by the time that the step is reached
    api_may_stop: bool = Field(False, exclude_if=not_)  # the operator chose it, told that no other API server runs
    after_edit: bool = Field(False, exclude_if=not_)  # the run changes files on the host before it

    @property
    def subject(self) -> str:
        return f"{display_name(self.restart_unit)} on {self.host}"

    @property
    def disrupts(self) -> str:
        return self.host

    def read(self, cluster: Snapshot) -> Json:
        cluster.want(ReadVitals(self.host))
        unit, clock = look_at(cluster, self.host, self.restart_unit), cluster.read(ReadVitals(self.host)).clock
        state = {"up": unit.is_up, "process": process_of(unit), "clock": clock.timestamp()}
        return ssh_state_of(cluster, self.host) | state

    def is_in_place(self, now: Json) -> bool:
        return self.unless_up and bool(now["up"])

    def drifted(self, planned: Json, now: Json) -> bool:
        return False

    def preview(self, before: Json) -> Preview:
        return Preview(command=ssh_command(before, self._argv, root=True), undo="impossible")

    def checks(self, before: Json, cluster: Snapshot) -> Iterable[Finding]:
        """The hosts can be reached, and are this cluster's."""
        return host_checks(cluster, self.host, root=True)

    @property
    def is_guarded(self) -> bool:
        return not self.unless_up

    def guards(self, now: Json, cluster: Snapshot) -> Iterable[Finding]:
        """etcd keeps its quorum, an API server stays up, and the units will start again."""
        found = findings_of(restart_is_safe, cluster, self.host, self.restart_unit)
        yield from (finding for finding in found if not (self.api_may_stop and finding.id == LAST_API_SERVER))
        yield from comes_back(cluster, self.host, self.restart_unit, is_edited=self.after_edit)

    async def apply(self, run: StepContext, before: Json) -> None:
        await log_in(run, self.host, root=True)
        if is_pod(self.restart_unit):
            await self._keep_pod_log(run)
            await Run(run=self._argv, host=self.host).apply(run, before)
            return
        unit = (await run.session.hosts.probe(ShowUnits(self.host, (self.restart_unit,))))[self.restart_unit]
        for name in (unit.name, *(other for other in unit.required_by if unit_role(other) is not UnitRole.OTHER)):
            await Fetch(fetch=name, host=self.host).apply(run, before)
        if unit.result.startswith("start-limit") or (unit.active == "failed" and unit.restart_policy != "no"):
            await Run(run=("systemctl", "reset-failed", unit.name), host=self.host).apply(run, before)
        # A start can block for minutes, in which the run could neither be stopped nor say why it waits.
        await Run(run=(*self._argv, "--no-block"), host=self.host).apply(run, before)

    @property
    def _argv(self) -> tuple[str, ...]:
        if is_pod(self.restart_unit):
            return (f"{_POD_TOOLS}/master-restart", self.restart_unit)
        return ("systemctl", "restart", self.restart_unit)

    async def _keep_pod_log(self, run: StepContext) -> None:
        argv = (f"{_POD_TOOLS}/master-logs", self.restart_unit, self.restart_unit, "--tail", "5000")
        output = await run.session.hosts.run(self.host, argv, timeout=120)
        log = (output.stdout + output.stderr).decode("utf-8", "backslashreplace")
        run.save(f"log of {self.subject}", redact_text(log).encode())
