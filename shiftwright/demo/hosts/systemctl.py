"""What `systemctl` prints and does."""

import asyncio

from shiftwright.demo.hosts.host import Host, Unit
from shiftwright.demo.hosts.journal import timestamp
from shiftwright.demo.hosts.reply import Reply, unplayed

EVENTS = ("ExecMainStart", "ExecMainExit", "InactiveExit", "ActiveEnter", "ActiveExit", "InactiveEnter")
SUB_STATES = {"active": "running", "inactive": "dead", "failed": "failed"}
ACTIONS = ("start", "stop", "restart", "enable", "disable", "reset-failed")


async def systemctl(host: Host, arguments: list[str], seconds_to_start: float) -> Reply:
    verb, *names = [word for word in arguments if not word.startswith("-")] or [""]
    names = [name if "." in name else f"{name}.service" for name in names]
    if verb == "list-unit-files":
        return Reply("".join(f"{unit.name:45} {_file_state(unit)}\n" for unit in host.units.values()))
    if verb == "show" and names:
        return Reply("\n".join(_show(host, name) for name in names))
    if verb == "daemon-reload":
        return Reply()
    if verb not in ACTIONS or len(names) != 1:
        return unplayed(["systemctl", *arguments])
    if not (unit := host.units.get(names[0])):
        return Reply(stderr=f"Failed to {verb} {names[0]}: Unit not found.\n", status=5)
    if verb in ("enable", "disable"):
        unit.enabled = verb == "enable"
        verb = verb if "--now" not in arguments else "start" if unit.enabled else "stop"
    if verb == "reset-failed" and unit.state == "failed":
        unit.state = "inactive"
    dependents = host.stop(unit) if verb in ("stop", "restart") else []
    if verb in ("start", "restart"):
        await asyncio.sleep(seconds_to_start)
        if not host.start(unit):
            said = f"Job for {unit.name} failed because the control process exited with error code.\n"
            return Reply(stderr=said, status=1)
        for dependent in dependents:
            host.start(dependent)
    return Reply()


def _file_state(unit: Unit) -> str:
    return "enabled" if unit.enabled else "disabled"


def _show(host: Host, name: str) -> str:
    shown: dict[str, object] = {"Id": name, "Names": name}
    if unit := host.units.get(name):
        shown |= _properties(host, unit)
    else:
        shown |= {"Description": name, "LoadState": "not-found", "ActiveState": "inactive", "SubState": "dead"}
    return "".join(f"{key}={value}\n" for key, value in shown.items() if value != "")


def _properties(host: Host, unit: Unit) -> dict[str, object]:
    shown: dict[str, object] = dict(unit.properties)
    command, failed = unit.properties["ExecStart"], unit.state == "failed"
    shown |= {
        "LoadState": "loaded",
        "ActiveState": unit.state,
        "SubState": SUB_STATES[unit.state],
        "UnitFileState": _file_state(unit),
        "NeedDaemonReload": "no",
        "Result": "exit-code" if failed else "success",
        "MainPID": unit.pid if unit.state == "active" else 0,
        "ExecMainPID": unit.pid,
        "ExecMainCode": int(unit.state != "active"),
        "ExecMainStatus": int(failed),
        "ExecStart": f"{{ path={command.split()[0]} ; argv[]={command} ; ignore_errors=no ; pid={unit.pid} }}",
    }
    for event in EVENTS:
        moment = unit.times.get(event, 0)
        shown[f"{event}Timestamp"] = timestamp(moment)
        shown[f"{event}TimestampMonotonic"] = host.journal.since_boot(moment)
    # systemd 219 spells this property in the singular, and counts no restarts.
    if file := shown.pop("EnvironmentFile", None):
        shown["EnvironmentFile" if host.systemd <= 219 else "EnvironmentFiles"] = f"{file} (ignore_errors=no)"
    return shown if host.systemd <= 219 else shown | {"NRestarts": 0}
