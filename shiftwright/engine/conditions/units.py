"""Waiting for a unit. It is active before its restart too, and for a moment in each turn of a crash loop."""

import re
from dataclasses import replace

from pydantic import Field

from shiftwright.diagnosis.hosts import Host
from shiftwright.diagnosis.units.discovery import HostUnits, age_of, failed_prerequisites, look_at, process_of
from shiftwright.diagnosis.units.fault import Fault, RepairKind, state_of, unit_on_host
from shiftwright.diagnosis.units.faults import STATIC_POD_DOWN, fault_of
from shiftwright.diagnosis.units.health import has_endpoint, health_of
from shiftwright.diagnosis.units.last_start import is_fatal, starts_in
from shiftwright.diagnosis.units.roles import display_name, full_name, is_pod
from shiftwright.diagnosis.units.unit_files import not_loaded
from shiftwright.engine.changes.units import UnitName
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.model.finding import Problem, Severity
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.journal import Journal
from shiftwright.probes.static_pods import PodLog
from shiftwright.probes.systemd import Unit, UnitFiles
from shiftwright.probes.vitals import ReadVitals
from shiftwright.text import span

STAYS_UP_SECONDS = 10
_TRIES = 3
_POD_SECONDS = 20  # until then, the newest log may be that of the container that was stopped
_WAITS_FOR_ANOTHER = re.compile(r"connection refused|i/o timeout|deadline exceeded|leaderelection|lease")


class UnitUp(Condition):
    """One process has run for `seconds`, and answers at its health endpoint if it has one.

    In a step that restarts it, that is a new process, and a start that has failed for good fails the step at once.
    """

    unit_up: UnitName
    host: str
    seconds: float = Field(STAYS_UP_SECONDS, ge=0)

    @property
    def goal(self) -> str:
        lasting = f"has stayed up for {span(self.seconds)}" if self.seconds else "is up"
        return f"{display_name(self.unit_up)} on {self.host} {lasting}"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        cluster.want(ReadVitals(self.host))
        unit = look_at(cluster, self.host, self.unit_up)
        who = unit_on_host(self.host, unit)
        if not unit.is_up:
            return self._down(cluster, unit, written)
        if written.before is not written.after and process_of(unit) == dig(written.before, "process"):
            return Observation(False, f"{who} has not restarted yet")
        if age_of(cluster, self.host, unit) < self.seconds:
            self._give_up_on_loop(cluster, unit, written)
            return Observation(False, f"{who} is up; watching that it stays so for {span(self.seconds)}")
        if not has_endpoint(unit.name):
            return Observation(True, self.goal)
        health = health_of(cluster, self.host, unit)
        if health.severity is Severity.INFO:
            return Observation(True, f"{self.goal}, and {health.summary}")
        if health.severity is Severity.WARNING:
            return Observation(True, f"{self.goal}; its health endpoint could not be asked", (health,))
        return Observation(False, health.summary)

    def _down(self, cluster: Snapshot, unit: Unit, written: Written) -> Observation:
        if not unit.exists:
            return Observation(False, f"{unit.name} is not installed on {self.host}")
        state = f"{unit_on_host(self.host, unit)} {state_of(unit)}"
        if cause := self._lasting_cause(cluster, unit, written):
            raise Problem(replace(cause.finding, severity=Severity.ERROR))
        if not self._failures(cluster, unit, written) or not (fault := self._fault(cluster, unit)):
            return Observation(False, state)
        if unit.active == "failed" or fault.repair_kind is not RepairKind.START:
            raise Problem(replace(fault.finding, severity=Severity.ERROR))
        self._give_up_on_loop(cluster, unit, written)
        return Observation(False, fault.finding.summary)

    def _lasting_cause(self, cluster: Snapshot, unit: Unit, written: Written) -> Fault | None:
        """Why a unit stays down after the step's restart, where no failed start of its own is there to count."""
        if (clock := dig(written.before, "clock")) is None:
            return None
        if not is_pod(unit.name):
            lacking = failed_prerequisites(cluster, self.host, {unit.name: unit})
            fresh = [one for one in lacking if one.active == "failed" and one.since and one.since.timestamp() >= clock]
            return self._fault(cluster, fresh[-1]) if fresh else None
        fault = self._fault(cluster, unit)
        if fault and fault.finding.id != STATIC_POD_DOWN:
            return fault
        has_had_time = (cluster.local_now - written.at).total_seconds() > _POD_SECONDS
        fatal = [*filter(is_fatal, cluster.read(PodLog(self.host, unit.name)))] if has_had_time else []
        return fault if fatal and not _WAITS_FOR_ANOTHER.search(fatal[-1]) else None

    def _give_up_on_loop(self, cluster: Snapshot, unit: Unit, written: Written) -> None:
        if self._failures(cluster, unit, written) >= _TRIES and (fault := self._fault(cluster, unit)):
            raise Problem(replace(fault.finding, severity=Severity.ERROR))

    def _fault(self, cluster: Snapshot, unit: Unit) -> Fault | None:
        return fault_of(cluster, {self.host: HostUnits(Host(self.host), {unit.name: unit})}, 0, self.host, unit)

    def _failures(self, cluster: Snapshot, unit: Unit, written: Written) -> int:
        """How many starts have failed since the step's change."""
        clock = dig(written.before, "clock")
        if clock is None or is_pod(unit.name) or process_of(unit) == dig(written.before, "process"):
            return 0
        starts = starts_in(cluster.read(Journal(self.host, unit.name)))
        return sum(start.failed for start in starts if start.entries[0].at.timestamp() >= clock)


class UnitEnabled(Condition):
    unit_enabled: UnitName
    host: str

    @property
    def goal(self) -> str:
        return f"{self.unit_enabled} on {self.host} is enabled"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        name = full_name(self.unit_enabled)
        state = cluster.read(UnitFiles(self.host, (name,))).get(name, "not installed")
        return Observation(state == "enabled", f"{self.unit_enabled} on {self.host} is {state}")


class UnitStopped(Condition):
    unit_stopped: UnitName
    host: str

    @property
    def goal(self) -> str:
        return f"{display_name(self.unit_stopped)} on {self.host} is stopped, and not enabled"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        unit = look_at(cluster, self.host, self.unit_stopped)
        if unit.active in ("inactive", "failed") and unit.file_state != "enabled":
            return Observation(True, self.goal)
        return Observation(False, f"{unit_on_host(self.host, unit)} is {unit.active} and {unit.file_state}")


class UnitLoaded(Condition):
    unit_loaded: UnitName
    host: str

    @property
    def goal(self) -> str:
        return f"systemd on {self.host} has loaded {self.unit_loaded} from today's files"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        unit = look_at(cluster, self.host, self.unit_loaded)
        if unit.load in ("error", "bad-setting"):
            raise Problem(not_loaded(cluster, self.host, unit))
        is_current = unit.load == "loaded" and not unit.needs_reload
        state = "has an older file loaded" if unit.needs_reload else f"is {unit.load}"
        return Observation(is_current, self.goal if is_current else f"{unit_on_host(self.host, unit)} {state}")
