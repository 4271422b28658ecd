"""What ansible-playbook has printed so far, read as it grows. The stock output is alike from 2.0 to 2.19."""

import json
import re
from collections import Counter, deque
from dataclasses import dataclass, field

from shiftwright.text import some

_HEADING = re.compile(r"(PLAY|TASK|RUNNING HANDLER):? \[(.*)\] \**")
_RESULT = re.compile(r"(ok|changed|fatal|failed): \[([^\]\s]+)(?: -> [^\]]*)?\](.*)")
_RETRY = re.compile(r"FAILED - RETRYING: .*\((\d+) retries left\)")
_RECAP = re.compile(r"(\S+)\s+: ok=(\d+)\s+changed=(\d+)\s+unreachable=(\d+)\s+failed=(\d+)")
_ERROR = re.compile(r"ERROR[!:] ?(.*)|\[ERROR\]: (.*)")
_LONGEST = 100_000
_MOST_LINES = 500


@dataclass
class Failure:
    task: str
    host: str
    unreachable: bool
    printed: str = field(repr=False)
    lead_up: tuple[str, ...] = field(default=(), repr=False)  # what the tasks just before it printed, the last first

    @property
    def message(self) -> str:
        """What the module said, without the rest of its result."""
        text = self.printed.partition("=> ")[2]
        try:
            result, _ = json.JSONDecoder().raw_decode(text)
        except (ValueError, RecursionError):
            return text
        keys = ("msg", "stderr", "module_stderr", "reason", "censored", "stdout", "module_stdout")
        return "\n".join(str(result[key]) for key in keys if isinstance(result, dict) and result.get(key)) or text


@dataclass
class Transcript:
    task: str = ""
    tasks: int = 0
    retries_left: str | None = None
    counts: dict[str, Counter[str]] = field(default_factory=dict)
    changed: dict[str, dict[str, None]] = field(default_factory=dict)  # by host, the tasks that changed it
    errors: list[str] = field(default_factory=list)  # Ansible's own, such as a playbook that it cannot parse
    _failures: list[Failure] = field(default_factory=list)
    _survivors: set[str] = field(default_factory=set)
    _counted: set[tuple[str, str]] = field(default_factory=set)
    _growing: Failure | None = None
    _rest: bytes = b""
    _recent: deque[list[str]] = field(default_factory=lambda: deque([[]], maxlen=4))  # the lines of the last tasks

    def feed(self, printed: bytes) -> None:
        *lines, self._rest = (self._rest + printed).split(b"\n")
        for line in lines:
            self._read(line.decode("utf-8", "replace").rstrip())

    @property
    def failures(self) -> list[Failure]:
        """The last of each host, but for those that were ignored or rescued."""
        return list({one.host: one for one in self._failures if one.host not in self._survivors}.values())

    @property
    def progress(self) -> str:
        if not self.tasks:
            return "Ansible is reading the playbook"
        retrying = f" (retrying, {self.retries_left} left)" if self.retries_left else ""
        return "\n".join([f"task {self.tasks}: {self.task}{retrying}", *self.tallies])

    @property
    def tallies(self) -> list[str]:
        failed = {one.host: "unreachable" if one.unreachable else "failed" for one in self.failures}
        hosts = sorted(self.counts, key=lambda host: (host not in failed, -self.counts[host]["changed"]))
        lines = [
            f"{host}: {self.counts[host]['ok']} ok, {self.counts[host]['changed']} changed"
            + (f", {failed[host]}" if host in failed else "")
            for host in hosts[:6]
        ]
        return [*lines, f"also {some(hosts[6:], 3)}"] if hosts[6:] else lines

    def _read(self, line: str) -> None:
        if len(self._recent[-1]) < _MOST_LINES:
            self._recent[-1].append(line[:_LONGEST])
        if heading := _HEADING.match(line):
            self._recent.append([])
            self._growing, self._counted, self.retries_left = None, set(), None
            if heading[1] != "PLAY":
                self.task, self.tasks = heading[2][:200], self.tasks + 1
        elif result := _RESULT.match(line):
            self._result(*result.groups())
        elif line == "...ignoring" and self._failures:
            ignored, self._growing = self._failures[-1], None
            self._failures = [one for one in self._failures if (one.host, one.task) != (ignored.host, ignored.task)]
        elif retry := _RETRY.match(line):
            self.retries_left = retry[1]
        elif recap := _RECAP.match(line):
            self._growing, self.counts[recap[1]] = None, Counter(ok=int(recap[2]), changed=int(recap[3]))
            if recap[4] == recap[5] == "0":
                self._survivors.add(recap[1])
        elif error := _ERROR.match(line):
            self.errors.append(error[1] or error[2] or "")
        elif self._growing and len(self._growing.printed) < _LONGEST:
            self._growing.printed += f"\n{line}"
        # What follows a result can quote other tasks and items, whose words would pass for the cause.
        if line.endswith("}") and not line.startswith(" "):
            self._growing = None

    def _result(self, word: str, host: str, rest: str) -> None:
        counts, self._growing = self.counts.setdefault(host, Counter()), None
        if word in ("fatal", "failed"):
            self.errors.clear()  # Since 2.19 each failure is printed as an error first, also one that is ignored.
            # A loop's closing line only says that items failed; theirs say why.
            if not re.search(r'"msg": "(One or more items failed|All items completed)', rest):
                lead_up = tuple("\n".join(lines) for lines in reversed(self._recent))[1:]
                self._growing = Failure(self.task, host, "UNREACHABLE!" in rest, rest, lead_up)
                self._failures.append(self._growing)
            return
        for kind in {"ok", word} - {kind for counted, kind in self._counted if counted == host}:
            counts[kind] += 1
            self._counted.add((host, kind))
        if word == "changed":
            self.changed.setdefault(host, {})[self.task] = None
