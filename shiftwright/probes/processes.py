"""What a host's daemons were started with, who holds a port, and whom the kernel has killed."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from shiftwright.probes.probe import Output, Probe, RunAs

# The rest of a process's environment can hold secrets, and never leaves the host.
_READ = (
    'names=$1; shift; for p; do read -r stat <"/proc/$p/stat" || continue; '
    'printf "\\001%s %s\\002" "$p" "${stat##*) }"; cat "/proc/$p/cmdline"; printf "\\002"; '
    'grep -azE "^($names)=" "/proc/$p/environ"; done; printf "\\001end"'
)
_LISTENERS = 'PATH="$PATH:/usr/sbin:/sbin" exec ss -lntup "sport = :$1"'
_KILLED = 'journalctl --no-pager --quiet --dmesg --lines=5000 --output=cat | grep -m 1 -F "Killed process $1 ("'


@dataclass(frozen=True)
class Process:
    is_stopped: bool  # by SIGSTOP or a debugger
    command: str = field(repr=False)  # quoted as for a shell
    variables: tuple[str, ...] | None = field(repr=False)  # as NAME=VALUE; None if it has overwritten them


@dataclass(frozen=True)
class ReadProcesses(Probe[Mapping[str, Process]]):
    """Those of the processes that still run, by id, with the named variables of their environment."""

    pids: tuple[int, ...]
    variables: tuple[str, ...]

    run_as = RunAs.ROOT_IF_POSSIBLE

    def __post_init__(self) -> None:
        if not all(re.fullmatch(r"\w+", name) for name in self.variables):
            raise ValueError("not the name of a variable")

    def argv(self) -> tuple[str, ...]:
        names = "|".join(("PATH", *self.variables))
        return ("sh", "-c", _READ, "read-processes", names, *(f"{pid:d}" for pid in self.pids))

    def parse(self, output: Output) -> Mapping[str, Process]:
        if not output.as_root:
            raise self.unreadable("that needs root", output)
        if not output.text.endswith("\x01end"):
            raise self.unreadable("the host printed something unexpected", output)
        found = re.findall(r"\x01(\d+) (\w)[^\x02]*\x02([^\x01\x02]*)\x02([^\x01]*)", output.text)
        return {pid: _process(state, words, variables) for pid, state, words, variables in found if words}

    def __str__(self) -> str:
        return f"the processes of {self.host}"


def _process(state: str, words: str, variables: str) -> Process:
    others = tuple(one for one in variables.split("\0") if one and not one.startswith("PATH="))
    has_path = "\0PATH=" in f"\0{variables}"  # systemd gives one to every service
    return Process(state in "Tt", shlex.join(words.rstrip("\0").split("\0")), others if has_path else None)


@dataclass(frozen=True)
class Listeners(Probe[tuple[str, ...]]):
    """The processes that listen on a port, as in `nginx (pid 812)`."""

    port: int

    run_as = RunAs.ROOT

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _LISTENERS, "list-listeners", f"{self.port:d}")

    def parse(self, output: Output) -> tuple[str, ...]:
        if output.status != 0:
            raise self.unreadable(f"ss ended with status {output.status}", output)
        found = re.findall(r'\("([^"]+)",(?:pid=)?(\d+),', output.text)
        return tuple(dict.fromkeys(f"{name} (pid {pid})" for name, pid in found))

    def __str__(self) -> str:
        return f"what listens on port {self.port} of {self.host}"


@dataclass(frozen=True)
class OomKill(Probe[str]):
    """The kernel's line on killing a process for memory, since the boot. An empty one proves nothing."""

    pid: int

    run_as = RunAs.ROOT_IF_POSSIBLE

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _KILLED, "find-oom-kill", f"{self.pid:d}")

    def parse(self, output: Output) -> str:
        return output.text.strip()

    def __str__(self) -> str:
        return f"the kernel's log on {self.host}"
