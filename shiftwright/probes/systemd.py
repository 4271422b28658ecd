"""A host's units, as systemd 219 and later show them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from shiftwright.model.finding import BadInput
from shiftwright.probes.probe import Output, Probe
from shiftwright.text import quote, some

STEADY_SECONDS = 60  # a process that dies younger than this never really ran

# Listing every unit file holds up systemd itself, on a struggling host for longer than systemctl waits.
# Every host has the last of these, so an empty list is a failure.
_CLUSTER_UNITS = (
    *("etcd*", "*openshift-*", "origin-*", "kubelet.*", "docker.*", "crio.*", "cri-o.*"),
    *("openvswitch.*", "dnsmasq.*", "haproxy.*", "pacemaker.*", "systemd-journald.*"),
)
_UNIT_NAME = re.compile(r"[A-Za-z0-9:_.@\\][A-Za-z0-9:_.@\\-]{0,240}\.(service|socket|target|timer|mount|path)")
_COMMAND = re.compile(r"\{ path=(.*?) ; argv\[\]=(.*) ; ignore_errors=(yes|no) ;(?:.* status=(\d{1,3}))?")
_ENVIRONMENT_FILE = re.compile(r"(.*) \(ignore_errors=(yes|no)\)")
_STAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?= UTC)")
_EXIT_CODES = {1: "exited", 2: "killed", 3: "dumped"}  # CLD_* of waitid(2)
_ENTERED = {
    "active": "ActiveEnter",
    "reloading": "ActiveEnter",
    "activating": "InactiveExit",
    "deactivating": "ActiveExit",
}


def is_unit_name(name: str) -> bool:
    return bool(_UNIT_NAME.fullmatch(name))


def checked_unit(name: str) -> str:
    """A full unit name. systemctl would take anything else for a pattern, a path or an option."""
    if not is_unit_name(name):
        raise BadInput(name, f"{name!r} is not the name of a systemd unit", "Give it in full, as in etcd.service.")
    return name


@dataclass(frozen=True)
class Command:
    """One Exec line. Variables are not expanded, and systemd shows no quotes, so a blank may be within a word."""

    path: str
    line: str = field(repr=False)
    may_fail: bool = False
    status: int = 0  # of its last run


@dataclass(frozen=True)
class EnvironmentFile:
    path: str
    optional: bool = False


@dataclass(frozen=True)
class Unit:
    """A unit's state. Times named `..._at` count seconds from the host's boot, and are 0 for never."""

    name: str
    load: str = "loaded"  # or not-found, masked, error, bad-setting
    active: str = "inactive"
    sub: str = "dead"
    result: str = "success"
    file_state: str = ""  # enabled, disabled, static, masked and so on
    description: str = ""
    since: datetime | None = None  # by the host's clock
    restarts: int | None = None  # automatic ones; systemd 219 does not count them
    restart_policy: str = "no"
    kind: str = ""  # Type=
    main_pid: int = 0
    last_pid: int = 0  # of the latest main process, living or not
    exit_code: str | None = None  # how that one ended: exited, killed or dumped
    exit_status: int = 0  # its status, or the signal
    started_at: float = 0
    exited_at: float = 0
    became_active_at: float = 0
    left_active_at: float = 0
    invocation: str | None = None
    exec_start: tuple[Command, ...] = ()
    exec_start_pre: tuple[Command, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    environment_files: tuple[EnvironmentFile, ...] = ()
    working_directory: str | None = None
    requires: tuple[str, ...] = ()  # with Requisite= and BindsTo=
    wants: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    part_of: tuple[str, ...] = ()
    required_by: tuple[str, ...] = ()  # with BoundBy= and ConsistsOf=: what stops and restarts with it
    wanted_by: tuple[str, ...] = ()
    fragment: str | None = None
    drop_ins: tuple[str, ...] = ()
    needs_reload: bool = False

    @property
    def exists(self) -> bool:
        return self.load != "not-found"

    @property
    def masked(self) -> bool:
        return self.load == "masked"

    @property
    def disabled(self) -> bool:
        """Whether it needs `systemctl enable`. A static unit is neither enabled nor disabled."""
        return self.file_state == "disabled"

    @property
    def is_of_old_systemd(self) -> bool:
        """Whether its systemd is older than 235, as RHEL 7's is."""
        return self.restarts is None

    @property
    def is_up(self) -> bool:
        return self.active in ("active", "reloading")

    @property
    def awaits_restart(self) -> bool:
        return self.sub.startswith("auto-restart")

    @property
    def crash_looping(self) -> bool:
        """Whether one look shows a crash loop. With Restart=always, systemd calls it `activating`, never `failed`."""
        if self.awaits_restart:
            never_ready = self.became_active_at < self.started_at or not self.started_at
            return never_ready or (self.restarts != 0 and self.exited_at - self.started_at < STEADY_SECONDS)
        ran_steadily = self.left_active_at - self.became_active_at >= STEADY_SECONDS
        just_died = ran_steadily and self.started_at - self.left_active_at < STEADY_SECONDS
        return self.active == "activating" and (self.restarts or 0) >= 2 and not just_died


@dataclass(frozen=True)
class UnitFiles(Probe[Mapping[str, str]]):
    """The installed services that can be a cluster's, and those of `also`: `{"etcd.service": "enabled"}`."""

    also: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in self.also:
            checked_unit(name)

    def argv(self) -> tuple[str, ...]:
        options = ("--type=service", "--full", "--no-legend", "--no-pager")
        return ("systemctl", "list-unit-files", *options, *_CLUSTER_UNITS, *self.also)

    def parse(self, output: Output) -> Mapping[str, str]:
        rows = (line.split() for line in output.text.splitlines())
        files = {row[0]: row[1] for row in rows if len(row) > 1 and _UNIT_NAME.fullmatch(row[0])}
        if output.status != 0 or not files:
            raise self.unreadable("systemctl listed none", output, "On the host, try: systemctl list-unit-files")
        return files

    def __str__(self) -> str:
        return f"the services of {self.host}"


@dataclass(frozen=True)
class ShowUnits(Probe[Mapping[str, Unit]]):
    """The named units, by the names and in the order given. One that is not installed has `exists` false."""

    units: tuple[str, ...]

    def __post_init__(self) -> None:
        if not self.units:
            raise ValueError("without a unit, systemctl shows the manager")
        for name in self.units:
            checked_unit(name)

    def argv(self) -> tuple[str, ...]:
        # No -p: RHEL 7.3 and later stop, without a word, at the first unit that lacks a property asked for.
        return ("env", "TZ=UTC", "systemctl", "show", "--no-pager", "--", *self.units)

    def parse(self, output: Output) -> Mapping[str, Unit]:
        shown = {name: block for block in _blocks(output.text) for name in block.words("Id", "Names")}
        if missing := [name for name in self.units if name not in shown]:
            fix = f"On the host, try: systemctl show {quote(missing[0])}"
            raise self.unreadable(f"systemctl did not show {some(missing)}", output, fix)
        return {name: _unit(name, shown[name]) for name in self.units}

    def __str__(self) -> str:
        return f"the state of {some(self.units, 3)} on {self.host}"


class _Block(dict[str, list[str]]):
    """The properties of one unit. A key can come several times, and an empty one is left out."""

    def one(self, key: str, default: str = "") -> str:
        return self[key][-1] if key in self else default

    def each(self, *keys: str) -> list[str]:
        return [value for key in keys for value in self.get(key, ())]

    def words(self, *keys: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(word for value in self.each(*keys) for word in _words(value)))

    def number(self, key: str) -> int:
        return int(value) if re.fullmatch("[0-9]{1,20}", value := self.one(key)) else 0

    def seconds(self, event: str) -> float:
        return self.number(f"{event}TimestampMonotonic") / 1e6

    def commands(self, key: str) -> tuple[Command, ...]:
        found = (_COMMAND.match(value) for value in self.each(key))
        return tuple(Command(parts[1], parts[2], parts[3] == "yes", int(parts[4] or 0)) for parts in found if parts)


def _words(value: str) -> list[str]:
    """Split a property into words. Newer releases quote those with spaces or backslashes; 219 quotes nothing."""
    found = re.findall(r'"((?:[^"\\]|\\.)*)"(?!\S)|(\S+)', value)
    return [plain or re.sub(r'\\([\\"$`])', r"\1", quoted) for quoted, plain in found]


def _blocks(text: str) -> Iterator[_Block]:
    block = _Block()
    for line in [*text.split("\n"), ""]:
        key, equals, value = line.partition("=")
        if equals:
            block.setdefault(key, []).append(value)
        elif not line and {"Id", "LoadState", "ActiveState", "SubState"} <= block.keys():
            yield block
            block = _Block()


def _since(block: _Block) -> datetime | None:
    event = _ENTERED.get(block.one("ActiveState"), "InactiveEnter")
    stamp = _STAMP.search(block.one(f"{event}Timestamp"))
    try:
        return datetime.fromisoformat(stamp[0]).replace(tzinfo=UTC) if stamp else None
    except ValueError:
        return None


def _unit(name: str, block: _Block) -> Unit:
    files = (_ENVIRONMENT_FILE.fullmatch(value) for value in block.each("EnvironmentFile", "EnvironmentFiles"))
    assignments = (word.partition("=") for value in block.each("Environment") for word in _words(value))
    return Unit(
        name=name,
        load=block.one("LoadState"),
        active=block.one("ActiveState"),
        sub=block.one("SubState"),
        result=block.one("Result", "success"),
        file_state=block.one("UnitFileState"),
        description=block.one("Description"),
        since=_since(block),
        restarts=block.number("NRestarts") if "NRestarts" in block else None,
        restart_policy=block.one("Restart", "no"),
        kind=block.one("Type"),
        main_pid=block.number("MainPID"),
        last_pid=block.number("ExecMainPID"),
        exit_code=_EXIT_CODES.get(block.number("ExecMainCode")),
        exit_status=block.number("ExecMainStatus"),
        started_at=block.seconds("ExecMainStart"),
        exited_at=block.seconds("ExecMainExit"),
        became_active_at=block.seconds("ActiveEnter"),
        left_active_at=block.seconds("ActiveExit"),
        invocation=block.one("InvocationID") or None,
        exec_start=block.commands("ExecStart"),
        exec_start_pre=block.commands("ExecStartPre"),
        environment={key: value for key, equals, value in assignments if equals},
        environment_files=tuple(EnvironmentFile(found[1], found[2] == "yes") for found in files if found),
        working_directory=block.one("WorkingDirectory").lstrip("!-") or None,
        requires=block.words("Requires", "Requisite", "BindsTo"),
        wants=block.words("Wants"),
        after=block.words("After"),
        before=block.words("Before"),
        part_of=block.words("PartOf"),
        required_by=block.words("RequiredBy", "BoundBy", "ConsistsOf"),
        wanted_by=block.words("WantedBy"),
        fragment=block.one("FragmentPath") or None,
        drop_ins=block.words("DropInPaths"),
        needs_reload=block.one("NeedDaemonReload") == "yes",
    )
