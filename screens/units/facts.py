"""What the page of one unit says about it."""

from collections.abc import Iterator

from rich.text import Text

from shiftwright.diagnosis.units.command_line import unit_files
from shiftwright.diagnosis.units.discovery import HostUnits
from shiftwright.diagnosis.units.fault import state_line
from shiftwright.diagnosis.units.roles import is_pod
from shiftwright.probes.static_pods import manifest_of
from shiftwright.probes.systemd import Unit
from shiftwright.screens.units.listing import Line
from shiftwright.screens.widgets.plain import BAD, QUIET, STRONG, WARN, plain
from shiftwright.screens.widgets.prose import Paragraph

# systemd gives these to every service.
_USUAL = ("sysinit.target", "basic.target", "system.slice", "systemd-journald.socket", "-.mount")


def fact(label: str, text: Text) -> Paragraph:
    return Paragraph(text, Text(label.ljust(9), QUIET))


def facts_of(line: Line, unit: Unit, host_units: HostUnits, command: str) -> Iterator[Paragraph]:
    process = f", process {unit.main_pid}" if unit.main_pid else ""
    restarts = "" if line.restarts in ("0", "-") else f", restarts {line.restarts}"
    word = "" if line.state == unit.active else f"{line.state}: "
    text = plain(f"{word}{state_line(unit).removeprefix('State: ')}{process}{restarts}")
    text.stylize(f"{STRONG} {line.tone}", 0, len(line.state))
    yield fact("State", text)
    if is_pod(unit.name):
        yield fact("Manifest", plain(manifest_of(unit.name)))
        return
    if line.to_enable:
        yield fact("At boot", Text("disabled, so it may stay down after a reboot (unit-disabled)", WARN))
    yield fact("Command", plain(command))
    files = [*unit_files(unit), *(file.path for file in unit.environment_files)]
    yield fact("Files", plain(" ".join(files) or "none"))
    if unit.needs_reload:
        yield fact("", Text("changed since systemd read them; systemctl daemon-reload is due", WARN))
    related = {"Requires": unit.requires, "Wants": unit.wants, "After": unit.after, "Used by": unit.required_by}
    for label, names in related.items():
        if shown := [_with_state(name, host_units) for name in sorted(names) if name not in _USUAL]:
            yield fact(label, Text(", ").join(shown))


def _with_state(name: str, host_units: HostUnits) -> Text:
    unit = host_units.units.get(name)
    return plain(f"{name} ({unit.active})", BAD) if unit and not unit.is_up else plain(name)
