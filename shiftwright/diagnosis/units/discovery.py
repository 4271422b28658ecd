"""Which of a host's units are its to run. Packages install more units than any one host uses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from shiftwright.diagnosis.hosts import Host
from shiftwright.diagnosis.units.roles import CONTROL_PLANE, PACEMAKER, UnitRole, is_pod, known_among, unit_role
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.static_pods import ReadStaticPods, StaticPod
from shiftwright.probes.systemd import ShowUnits, Unit, UnitFiles, is_unit_name
from shiftwright.probes.vitals import ReadVitals

_FAMILIES = {"etcd": (UnitRole.ETCD,), "master": CONTROL_PLANE, "node": (UnitRole.NODE,), "lb": (UnitRole.BALANCER,)}
_ALWAYS_REACHED = ("basic.target", "sysinit.target")
_MOST_LEVELS = 6


@dataclass(frozen=True)
class HostUnits:
    """What a host has to run, in start order. Static pods stand among the units."""

    host: Host
    units: Mapping[str, Unit]

    def with_role(self, *unit_roles: UnitRole) -> list[Unit]:
        return [unit for unit in self.units.values() if unit_role(unit.name) in unit_roles]

    @property
    def unfilled_roles(self) -> list[str]:
        if "kubelet.service" in self.units:  # its control plane is pods that only the API knows
            return []
        return [role for role in self.host.roles if role in _FAMILIES and not self.with_role(*_FAMILIES[role])]

    def is_pacemakers(self, unit: Unit) -> bool:
        return PACEMAKER in self.units and unit_role(unit.name) is UnitRole.MASTER

    def stays_down_at_boot(self, unit: Unit) -> bool:
        """Whether the unit is disabled, and not pulled in by a unit that is enabled."""
        pulling = (other for other in self.units.values() if unit.name in (*other.requires, *other.wants))
        pulled = any(other.file_state == "enabled" for other in pulling)
        return unit.disabled and not pulled and not self.is_pacemakers(unit)


def discover(cluster: Snapshot, host: Host, also: Sequence[str] = ()) -> HostUnits:
    """Find a host's units, and those of `also` that are installed. Raises `Unread` if the host does not answer."""
    installed = cluster.read(UnitFiles(host.name, tuple(also)))
    named = [name for name in also if name in installed]
    names = tuple(dict.fromkeys((*known_among(installed), *named)))
    shown = cluster.read(ShowUnits(host.name, names)) if names else {}
    pods = cluster.read(ReadStaticPods(host.name)) if may_have_pods(host, shown) else {}
    units = host_units_of(host, shown, pods, named).units
    lacking = failed_prerequisites(cluster, host.name, units)
    return HostUnits(host, {unit.name: unit for unit in _in_start_order(lacking)} | dict(units))


def needed_by(unit: Unit) -> list[str]:
    """The units without which this one does not start. Docker only wants its storage set-up, and fails without it."""
    storage = (name for name in unit.wants if name.endswith("-storage-setup.service") and unit.result != "success")
    return [name for name in (*unit.requires, *storage) if is_unit_name(name) and name not in _ALWAYS_REACHED]


def failed_prerequisites(cluster: Snapshot, host: str, units: Mapping[str, Unit]) -> list[Unit]:
    """The other units that keep some of these down: those that failed or cannot load, and those in between."""
    down, seen, level = list[Unit](), set(units), [unit for unit in units.values() if not unit.is_up]
    for _ in range(_MOST_LEVELS):
        names = tuple(dict.fromkeys(name for unit in level for name in needed_by(unit) if name not in seen))
        shown = cluster.attempt(cluster.read, ShowUnits(host, names)) if names else {}
        level = [] if isinstance(shown, Unread) else [unit for unit in shown.values() if not unit.is_up]
        down += level
        seen.update(names)
    at_fault = {unit.name for unit in down if unit.result != "success" or unit.load != "loaded"}
    for _ in down:
        at_fault |= {unit.name for unit in down if at_fault.intersection(needed_by(unit))}
    return [unit for unit in down if unit.name in at_fault]


def may_have_pods(host: Host, shown: Mapping[str, Unit]) -> bool:
    in_use = any(unit_role(name) in CONTROL_PLANE and _is_used(unit) for name, unit in shown.items())
    return "master" in host.roles and not in_use and "kubelet.service" not in shown


def host_units_of(
    host: Host, shown: Mapping[str, Unit], pods: Mapping[str, StaticPod], named: Iterable[str] = ()
) -> HostUnits:
    units = [unit for unit in shown.values() if unit.exists]
    ours = {unit.name for unit in units if _is_used(unit)} | set(named)
    for role, unit_roles in _FAMILIES.items():
        family = [unit for unit in units if unit_role(unit.name) in unit_roles]
        if any(_is_alive(unit) for unit in family):
            ours -= {unit.name for unit in family if _is_superseded(unit, family) and unit.name not in named}
        if role in host.roles:
            ours |= _likeliest(family, (*ours, *pods), unit_roles)
    ours |= {unit.name for unit in units if _twin(unit.name) in ours}
    for _ in units:
        ours |= {name for unit in units if unit.name in ours for name in _pulled_in(unit, shown)}
    if any(unit_role(name) is UnitRole.NODE for name in ours):
        for needed in (UnitRole.RUNTIME, *([UnitRole.DNS] if host.needs_dnsmasq else ())):
            ours |= _likeliest([unit for unit in units if unit_role(unit.name) is needed], ours, (needed,))
    ordered = _in_start_order([unit for unit in units if unit.name in ours])
    return HostUnits(host, {unit.name: unit for unit in (*ordered, *(_as_unit(*pod) for pod in pods.items()))})


def _likeliest(family: Sequence[Unit], filled: Iterable[str], unit_roles: Sequence[UnitRole]) -> set[str]:
    """The installed unit to examine for a role that the host needs, unless something fills that role."""
    if not family or any(unit_role(name) in unit_roles for name in filled):
        return set()
    return {min(family, key=lambda unit: (unit.masked, -unit.started_at)).name}


def look_at(cluster: Snapshot, host: str, name: str) -> Unit:
    """One unit or static pod."""
    if is_pod(name):
        return _as_unit(name, cluster.read(ReadStaticPods(host)).get(name, StaticPod()))
    return cluster.read(ShowUnits(host, (name,)))[name]


def process_of(unit: Unit) -> list[float]:
    """A value that differs from one start to the next. systemd 219 has no invocation id."""
    return [unit.last_pid, unit.started_at, unit.became_active_at]


def age_of(cluster: Snapshot, host: str, unit: Unit) -> float:
    """For how many seconds a unit that is up has been so."""
    if is_pod(unit.name):
        return cluster.read(ReadStaticPods(host))[unit.name].age
    vitals = cluster.read(ReadVitals(host))
    by_uptime = vitals.uptime - unit.became_active_at
    # Uptime runs on while a machine is suspended, and the clock can be set: the smaller age is the safe one.
    by_clock = (vitals.clock - unit.since).total_seconds() if unit.since else -1
    return min(by_uptime, by_clock) if by_clock >= 0 else by_uptime


def _as_unit(name: str, pod: StaticPod) -> Unit:
    active, sub = ("active", "running") if pod.pid else ("inactive", "dead")
    return Unit(name, active=active, sub=sub, file_state="static pod", main_pid=pod.pid, last_pid=pod.pid)


def _is_alive(unit: Unit) -> bool:
    """Whether the unit runs or tries to. The installer masks the single master's unit, and may leave it failed."""
    return unit.is_up or (unit.active != "inactive" and not unit.masked)


def _is_used(unit: Unit) -> bool:
    started_at_boot = unit.file_state.startswith("enabled") or any(name.endswith(".target") for name in unit.wanted_by)
    is_retired = unit.masked and unit_role(unit.name) not in (UnitRole.RUNTIME, UnitRole.DNS, UnitRole.BALANCER)
    return _is_alive(unit) or (started_at_boot and not is_retired)


def _is_superseded(unit: Unit, family: Sequence[Unit]) -> bool:
    """Whether the unit is stopped and not enabled, while another unit does its job."""
    return (
        not _is_alive(unit)
        and unit.disabled
        and not any(_twin(other.name) == unit.name for other in family if _is_alive(other))
    )


def _twin(name: str) -> str | None:
    """The other of the api and controllers pair."""
    other = {UnitRole.API: "controllers", UnitRole.CONTROLLERS: "api"}.get(unit_role(name))
    return other and f"{name.rpartition('-')[0]}-{other}.service"


def _pulled_in(unit: Unit, shown: Mapping[str, Unit]) -> list[str]:
    """The units that this one starts. A Wants= is stale if it names a master, or a masked unit whose job is done."""
    wanted = [shown[name] for name in unit.wants if name in shown and unit_role(name) not in CONTROL_PLANE]
    done = {UnitRole.ETCD, *(unit_role(other.name) for other in wanted if other.is_up)}
    current = (other.name for other in wanted if not (other.masked and unit_role(other.name) in done))
    return [*current, *filter(shown.__contains__, unit.requires)]


def _in_start_order(units: Sequence[Unit]) -> list[Unit]:
    waiting, ordered = sorted(units, key=lambda unit: unit_role(unit.name)), []
    while waiting:
        names = {unit.name for unit in waiting}
        ready = next((unit for unit in waiting if names.isdisjoint((*unit.after, *unit.requires))), waiting[0])
        waiting.remove(ready)
        ordered.append(ready)
    return ordered
