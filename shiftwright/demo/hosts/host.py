"""One host's units and files, and what starting and stopping does to them."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from shiftwright.demo.hosts.journal import Journal
from shiftwright.demo.objects import Object


@dataclass
class Unit:
    name: str
    properties: dict[str, str]  # as `systemctl show` names them
    log: list[str] = field(default_factory=list)  # what it says when it starts
    usage: list[str] = field(default_factory=list)  # its answer to an unknown flag; without one it takes any
    port: int | None = None  # of its health endpoint
    is_kubelet: bool = False
    enabled: bool = True
    state: str = "inactive"
    pid: int = 0
    argv: list[str] = field(default_factory=list)  # of its last start
    times: dict[str, float] = field(default_factory=dict)  # by systemd's name for the event

    @property
    def description(self) -> str:
        return self.properties["Description"]


class Host:
    def __init__(
        self, name: str, address: str, profile: Object, booted: float, on_kubelet: Callable[[bool], None]
    ) -> None:
        self.name, self.address = name, address
        self._on_kubelet: Callable[[bool], None] = lambda _: None  # booting is not news
        self.systemd: int = profile["systemd"]
        self.journal = Journal(name, booted)
        self.files: dict[str, bytes] = {
            path: text.replace("HOST_NAME", name).encode() for path, text in profile["files"].items()
        }
        self.units = {unit: Unit(unit, **given) for unit, given in profile["units"].items()}
        self._last_pid = 900
        for position, unit in enumerate(self.units.values(), 1):
            unit.enabled = unit.name not in profile.get("disabled", [])
            self.files[unit.properties["FragmentPath"]] = _unit_file(unit).encode()
            self.start(unit, booted + 2 * position)
        self._on_kubelet = on_kubelet
        if any(unit.is_kubelet and unit.state != "active" for unit in self.units.values()):
            on_kubelet(False)

    def boot(self) -> None:
        self.journal.booted = time.time() - 1
        for unit in self.units.values():
            unit.state, unit.times = "inactive", {}
        for unit in self.units.values():
            if unit.enabled:
                self.start(unit)

    def start(self, unit: Unit, moment: float | None = None) -> bool:
        if unit.state == "active":
            return True
        now = moment or time.time()
        for needed in f"{unit.properties.get('Requires', '')} {unit.properties.get('Wants', '')}".split():
            if needed in self.units:
                self.start(self.units[needed], now)
        self._last_pid += 137
        unit.pid = self._last_pid
        unit.times |= {"InactiveExit": now, "ExecMainStart": now, "ExecMainExit": 0}
        self.journal.write(now, unit.name, f"Starting {unit.description}...")
        argv = unit.argv = self._command_line(unit)
        complaint = _complaint(unit, argv)
        for line in complaint or unit.log:
            said = time.strftime(line.replace("HOST_NAME", self.name), time.gmtime(now))
            self.journal.write(now + 0.001, unit.name, said, pid=unit.pid, program=argv[0].rpartition("/")[2])
        self._settle(unit, now + 0.002, failed=bool(complaint))
        return not complaint

    def stop(self, unit: Unit) -> list[Unit]:
        """The other units that went down with it, because they require it."""
        if unit.state != "active":
            return []
        needing = [one for one in self.units.values() if unit.name in one.properties.get("Requires", "").split()]
        dependents = [down for one in needing if one.state == "active" for down in (one, *self.stop(one))]
        now = time.time()
        unit.state = "inactive"
        unit.times |= dict.fromkeys(("ActiveExit", "InactiveEnter", "ExecMainExit"), now)
        self.journal.write(now, unit.name, f"Stopping {unit.description}...")
        self.journal.write(now, unit.name, f"Stopped {unit.description}.")
        if unit.is_kubelet:
            self._on_kubelet(False)
        return dependents

    def _settle(self, unit: Unit, now: float, *, failed: bool) -> None:
        unit.state = "failed" if failed else "active"
        unit.times |= dict.fromkeys(("ExecMainExit", "InactiveEnter") if failed else ("ActiveEnter",), now)
        failure = (
            f"{unit.name}: main process exited, code=exited, status=1/FAILURE",
            f"Failed to start {unit.description}.",
            f"Unit {unit.name} entered failed state.",
        )
        for message in failure if failed else (f"Started {unit.description}.",):
            self.journal.write(now, unit.name, message)
        if unit.is_kubelet:
            self._on_kubelet(not failed)

    def _command_line(self, unit: Unit) -> list[str]:
        text = self.files.get(unit.properties.get("EnvironmentFile", ""), b"").decode("utf-8", "replace")
        variables = {key: value.strip("\"'") for key, value in re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE)}
        return re.sub(r"\$\{?(\w+)\}?", lambda used: variables.get(used[1], ""), unit.properties["ExecStart"]).split()


def _complaint(unit: Unit, argv: list[str]) -> list[str]:
    """Like the real binary of its day, it blames the first flag, whichever is the unknown one."""
    flags = [word.partition("=")[0] for word in argv if word.startswith("--")]
    known = re.findall(r"--[\w-]+(?==)", "\n".join(unit.usage))
    return [f"unknown flag: {flags[0]}", *unit.usage] if unit.usage and not set(flags) <= set(known) else []


def _unit_file(unit: Unit) -> str:
    def section(*keys: str) -> str:
        return "".join(f"{key}={unit.properties[key]}\n" for key in keys if key in unit.properties)

    head = section("Description", "After", "Before", "Requires", "Wants")
    service = section("Type", "EnvironmentFile", "ExecStart", "Restart", "WorkingDirectory")
    return f"[Unit]\n{head}\n[Service]\n{service}\n[Install]\nWantedBy=multi-user.target\n"
