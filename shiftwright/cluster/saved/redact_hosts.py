"""The hosts' answers, cut down for a snapshot. Files keep their line numbers, since findings name them."""

import json
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from shiftwright.diagnosis.units.command_line import outline, unit_files
from shiftwright.diagnosis.units.configuration import Config
from shiftwright.diagnosis.units.settings import assignments, service_settings
from shiftwright.diagnosis.units.traced import Letters, spelt
from shiftwright.model.objects import dig
from shiftwright.model.redaction import redact_text
from shiftwright.model.secret_values import HIDDEN
from shiftwright.probes.files import HostFile
from shiftwright.probes.probe import Probe
from shiftwright.probes.systemd import Unit

_READ_BY_NAME = re.compile(r"OPTIONS|BOOTSTRAP_CONFIG_NAME|ETCD_\w+_(URLS|FILE|DIR|BYTES)")
_SETTINGS = (("servingInfo", "bindAddress"), ("projectConfig", "defaultNodeSelector"), ("etcdClientInfo", "urls"))
_FLAG_AND_VALUE = re.compile(r"""(?<![\w-])(--?[\w-]+)([ \t]+)("[^"\n]*"(?=\s)|'[^'\n]*'(?=\s)|[^\s"'-][^\s"']*)""")
_ASSIGNMENT = re.compile(r""""(\w+)=[^"]*"|'(\w+)=[^']*'|(\w+)=(?:"[^"]*"|'[^']*'|\S)*""")
_SHORTEST_SECRET = 6


def redact_probes(answers: Mapping[Probe[Any], Any]) -> dict[Probe[Any], Any]:
    """Each host's answers are redacted together: a secret in one of its files may also stand in its journal."""
    by_host: dict[str, dict[Probe[Any], Any]] = {}
    for probe, answer in answers.items():
        by_host.setdefault(probe.host, {})[probe] = answer
    return {probe: answer for its in by_host.values() for probe, answer in _of_one_host(its).items()}


def _of_one_host(answers: Mapping[Probe[Any], Any]) -> dict[Probe[Any], Any]:
    units = [one for answer in answers.values() if isinstance(answer, Mapping) for one in answer.values()]
    files = [answer for answer in answers.values() if isinstance(answer, HostFile)]
    redactor = _Redactor([unit for unit in units if isinstance(unit, Unit)], files)
    return {probe: redactor.redacted(answer) for probe, answer in answers.items()}


class _Redactor:
    def __init__(self, units: list[Unit], files: list[HostFile]) -> None:
        self._unit_files = {path for unit in units for path in unit_files(unit)}
        self._variable_files = {"/etc/etcd/etcd.conf", *(one.path for unit in units for one in unit.environment_files)}
        values = [pair for unit in units for pair in unit.environment.items()]
        for file in (file for file in files if file.path in self._variable_files):
            values += [(name, spelt(value)) for name, value in assignments(file.text, file.path).items()]
        # A daemon may log one of these without its name.
        self._secrets = [value for name, value in values if _is_secret(name) and len(value) >= _SHORTEST_SECRET]
        lines = [command.line for unit in units for command in unit.exec_start]
        for file in (file for file in files if file.path in self._unit_files):
            lines += [spelt(value) for key, value in service_settings(file.text, file.path) if key == "ExecStart"]
        self._used = {name for line in lines for name in re.findall(r"\$\{?(\w+)", self._text(line))}

    def redacted(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, HostFile):
            return replace(value, content=self._text(self._file(value)).encode("utf-8", "replace"))
        if isinstance(value, Unit):
            variables = {name: text if self._is_read(name) else HIDDEN for name, text in value.environment.items()}
            helpers = tuple(replace(command, line=outline(command.line)) for command in value.exec_start_pre)
            value = replace(value, environment=variables, exec_start_pre=helpers)
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{field.name: self.redacted(getattr(value, field.name)) for field in fields(value)})
        if isinstance(value, Mapping):
            return {key: self.redacted(inner) for key, inner in value.items()}
        return tuple(map(self.redacted, value)) if isinstance(value, tuple | list) else value

    def _is_read(self, variable: str) -> bool:
        return not _is_secret(variable) and (variable in self._used or bool(_READ_BY_NAME.fullmatch(variable)))

    def _text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        text = _FLAG_AND_VALUE.sub(lambda one: one[1] + one[2] + HIDDEN if _is_secret(one[1]) else one[0], text)
        return redact_text(text).encode("utf-8", "replace").decode()

    def _file(self, file: HostFile) -> str:
        text = file.text
        if file.path in self._variable_files:
            variables = assignments(text, file.path)
            hidden = [f"{name}={HIDDEN}" for name in variables if not self._is_read(name)]
            kept = _only(text, [value for name, value in variables.items() if self._is_read(name)])
            return "\n".join([*kept, *hidden, ""])
        if file.path not in self._unit_files:
            return _skeleton(Config(file.path, file.content.decode("utf-8", "replace")))
        settings = list(service_settings(text, file.path))
        commands = _only(text, [value for key, value in settings if key == "ExecStart"])
        variables_only = _only(text, [value for key, value in settings if key == "Environment"])
        bare = (line if re.fullmatch(r"\s*(\[\w+\]|\w+\s*=)\s*", line) else "" for line in text.split("\n"))
        helpers = ("ExecStartPre=…" if re.match(r"\s*ExecStartPre\s*=\s*\S", line) else "" for line in text.split("\n"))
        lines = zip(commands, map(self._environment, variables_only), bare, helpers, strict=True)
        return "\n".join(next(filter(None, choices), "") for choices in lines)

    def _environment(self, line: str) -> str:
        def redacted(found: re.Match[str]) -> str:
            name = found[1] or found[2] or found[3]
            return found[0] if self._is_read(name) else f"{name}={HIDDEN}"

        key, rest = re.findall(r"(?s)^(\s*Environment\s*=)?(.*)", line)[0]
        return str(key) + _ASSIGNMENT.sub(redacted, rest)


def _is_secret(name: str) -> bool:
    return HIDDEN in redact_text(f"{name}=value")


def _only(text: str, values: list[Letters]) -> list[str]:
    """The text's lines, all blank but those on which the values stand."""
    spans = [(text.count("\n", 0, value[0].at), text.count("\n", 0, value[-1].at)) for value in values if value]
    return [line if any(a <= at <= b for a, b in spans) else "" for at, line in enumerate(text.split("\n"))]


def _skeleton(config: Config) -> str:
    """A configuration file with the same flaw, or with only the settings that rules read."""
    if config.error_line:
        return "\n" * (config.error_line - 1) + "]"
    if (data := config.data) is None:
        return "" if config.parses else "\x01"
    return json.dumps({part: {key: dig(data, part, key)} for part, key in _SETTINGS if dig(data, part) is not None})
