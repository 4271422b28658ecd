"""The table from a command's words to its reply. A script is known by the name it is given, and never read."""

import hashlib
import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from shiftwright.demo.hosts import backups, network
from shiftwright.demo.hosts.fleet import Fleet
from shiftwright.demo.hosts.host import Host
from shiftwright.demo.hosts.journal import about
from shiftwright.demo.hosts.reply import Reply, unplayed
from shiftwright.demo.hosts.systemctl import systemctl
from shiftwright.demo.hosts.vitals import certificates, etcd_state, processes, vitals

CHANGED_MEANWHILE = 73


@dataclass(frozen=True)
class Call:
    host: Host
    fleet: Fleet
    read_input: Callable[[], Awaitable[bytes]]
    write: Callable[[str], None]  # for output that must not wait for the end
    seconds_to_start: float


async def answer(call: Call, argv: list[str]) -> Reply:
    host = call.host
    match argv:
        case ["env" | "sudo" | "-n" | "--", *rest]:
            return await answer(call, rest)
        case [assignment, *rest] if re.match(r"\w+=", assignment):
            return await answer(call, rest)
        case ["sh", "-c", _, "shiftwright-run", _, *rest] | ["sh", "-c", _, "shiftwright-follow", *rest]:
            call.write("shiftwright-begin\n")
            return await answer(call, rest)
        case ["true"] | ["sh", "-c", _, "read-static-pods" | "read-thin-pools" | "find-oom-kill", *_]:
            return Reply()
        case ["systemctl", "reboot"] | ["systemd-run", *_, "systemctl", "reboot"]:
            call.fleet.reboot(host, call.seconds_to_start)
            return Reply()
        case ["systemctl", *arguments]:
            return await systemctl(host, arguments, call.seconds_to_start)
        case ["journalctl", *arguments]:
            return await _journalctl(call, arguments)
        case ["curl", *_, url]:
            return network.health(host, call.fleet.hosts.values(), url)
        case ["cat", path]:
            return _cat(host, path)
        case ["dd", source, "bs=1M", "skip=0", _]:
            return _cat(host, source.removeprefix("if="))
        case ["rm", "-rf", "--", stage]:
            return backups.remove(host, stage)
        case ["sh", "-c", _, "write-file", path, old, new, suffix, *_]:
            return _write_file(host, path, old, None if new == "absent" else await call.read_input(), suffix)
        case ["sh", "-c", _, "validate-master-config", _]:
            await call.read_input()
            return Reply("[Note] Completed with no errors or warnings seen.\n")
        case ["sh", "-c", _, *words] if reply := _script(call, words):
            return reply
    return unplayed(argv)


def _script(call: Call, words: list[str]) -> Reply | None:
    host = call.host
    match words:
        case ["read-vitals", *folders]:
            return vitals(host, folders)
        case ["read-certificates", *folders]:
            return certificates(host, folders)
        case ["read-file", path, _]:
            return _read_file(host, path)
        case ["read-processes", _, *pids]:
            return processes(host, pids)
        case ["test-paths", *paths]:
            return Reply("ok\n" * len(paths))
        case ["list-backups", path]:
            return Reply("".join(f"{one}\n" for one in reversed(host.files) if one.startswith(f"{path}.")))
        case ["ask-etcd", *_]:
            return etcd_state(host)
        case ["read-readiness"]:
            return network.readiness(host)
        case ["resolve-name", name]:
            return network.resolve(call.fleet.hosts.values(), name)
        case ["list-packages", package, *_]:
            return Reply(f"{package}.x86_64 {call.fleet.world.scenario.openshift.removeprefix('v')}-1.el7 practice\n")
        case ["get-node", name]:
            node = call.fleet.world.store.find("nodes", name)
            return Reply(json.dumps(node)) if node else Reply(stderr=f'nodes "{name}" not found\n', status=1)
        case ["measure-paths", *paths]:
            return backups.measure(host, paths)
        case ["make-files", stage, *patterns]:
            return backups.make(host, stage, patterns)
        case ["list-files", stage]:
            return backups.listing(host, stage)
    return None


async def _journalctl(call: Call, arguments: list[str]) -> Reply:
    options = {word.partition("=")[0]: word.partition("=")[2] for word in arguments}
    lines = options.get("--lines", "1000")
    if not options.keys() & {"--unit", "_PID"} or not lines.isdecimal():
        return unplayed(["journalctl", *arguments])
    unit = options.get("--unit", "")
    wanted = about(unit if "." in unit else f"{unit}.service") if unit else lambda e: e["_PID"] == options["_PID"]
    async for entry in call.host.journal.read(wanted, int(lines), follow="--follow" in options):
        plain = "{SYSLOG_IDENTIFIER}[{_PID}]: {MESSAGE}".format_map(entry)
        call.write((json.dumps(entry) if options.get("--output") == "json" else plain) + "\n")
    return Reply()


def _cat(host: Host, path: str) -> Reply:
    return Reply(_text(host.files[path])) if path in host.files else _absent(f"cat: {path}")


def _read_file(host: Host, path: str) -> Reply:
    if path not in host.files:
        return _absent(f"stat: cannot stat '{path}'")
    return Reply(f"644:0:0:root:root:regular file\nsystem_u:object_r:etc_t:s0\n{_text(host.files[path])}")


def _write_file(host: Host, path: str, expected: str, content: bytes | None, backup_suffix: str) -> Reply:
    old = host.files.get(path)
    if expected != ("absent" if old is None else hashlib.sha256(old).hexdigest()):
        return Reply(stderr=f"{path} has changed\n", status=CHANGED_MEANWHILE)
    if old is not None:
        host.files[path + backup_suffix] = host.files.pop(path)
    if content is not None:
        host.files[path] = content
    return Reply()


def _absent(complaint: str) -> Reply:
    return Reply(stderr=f"{complaint}: No such file or directory\n", status=1)


def _text(content: bytes) -> str:
    return content.decode("utf-8", "surrogateescape")
