"""The files without which a unit does not start, and who owns them."""

import json
import posixpath
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import yaml

from shiftwright.diagnosis.units.command_line import CommandLine
from shiftwright.diagnosis.units.fault import cannot_start, repair_of, unit_finding, unit_on_host
from shiftwright.diagnosis.units.ids import UNIT_CONFIG_BROKEN
from shiftwright.diagnosis.units.roles import CONTROL_PLANE, UnitRole, is_pod, unit_role
from shiftwright.inventory.model import TheInventory
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.files import HostFile, ListBackups, ReadFile

UNIT_CONFIG_MISSING = declare(
    "unit-config-missing", "A unit's environment file or configuration is missing. A warning while the unit still runs."
)

MASTER_CONFIG = "/etc/origin/master/master-config.yaml"
_MOST_BACKUPS = 10
_DOCKER_CONFIG = "/etc/docker/daemon.json"
_NODE_CONFIG = "/etc/origin/node/node-config.yaml"


@dataclass(frozen=True)
class Config:
    path: str
    text: str | None  # None when the file does not exist

    @property
    def data(self) -> Any:
        """The settings, with every value as text. None for a file that is missing or broken."""
        return self._parsed if isinstance(self._parsed, dict) else None

    @property
    def parses(self) -> bool:
        return not isinstance(self._parsed, Exception)

    @property
    def error_line(self) -> int | None:
        """The line of the error, if the parser names one."""
        if isinstance(error := self._parsed, json.JSONDecodeError):
            return error.lineno
        if not isinstance(error, yaml.MarkedYAMLError):
            return None
        return error.problem_mark.line + 1 if error.problem_mark else 1

    @property
    def flaw(self) -> str | None:
        """What is wrong, as the words that follow the path. They never quote the file, which holds secrets."""
        if self.text is None:
            return "does not exist"
        if not self.parses:
            language = "JSON" if self.path.endswith(".json") else "YAML"
            return f"is not valid {language}" + (f" at line {self.error_line}" if self.error_line else "")
        return "holds no settings" if self.data is None else None

    @cached_property
    def _parsed(self) -> object:
        """The document, or its error. Go's parser takes a tab for a space unless it indents, and PyYAML does not."""
        try:
            if self.path.endswith(".json"):
                return json.loads(self.text) if self.text and self.text.strip() else {}
            return yaml.load(re.sub(r"(?<=\S)[ \t]+", " ", self.text or ""), yaml.BaseLoader)
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            return error


def master_config(cluster: Snapshot, host: str) -> Config:
    return _read(cluster, host, MASTER_CONFIG)


def _read(cluster: Snapshot, host: str, path: str) -> Config:
    file = cluster.read(ReadFile(host, path))
    return Config(path, file.content.decode("utf-8", "replace") if file else None)


def config_of(cluster: Snapshot, host: str, command: CommandLine) -> Config | None:
    """The master's, node's or kubelet's configuration file, or Docker's if it has one."""
    unit = command.unit
    if unit.name == "docker.service":
        config = cluster.attempt(_read, cluster, host, _DOCKER_CONFIG)
        return config if isinstance(config, Config) and config.text is not None else None
    if unit_role(unit.name) not in (*CONTROL_PLANE, UnitRole.NODE):
        return None
    if is_pod(unit.name):
        return master_config(cluster, host)
    path = command.option("--config") or (_NODE_CONFIG if command.variable("BOOTSTRAP_CONFIG_NAME") else "")
    if not path or "\n" in path or "\0" in path:
        return None
    path = posixpath.join(unit.working_directory or "/", path)
    return _read(cluster, host, path) if path.startswith("/") else Config(path, None)


def flawed_file(cluster: Snapshot, host: str, command: CommandLine) -> Config | None:
    """The first of a unit's files that is missing or does not parse."""
    needed = [file.path for file in command.unit.environment_files if not file.optional]
    if absent := next((path for path in needed if path not in command.files), None):
        return Config(absent, None)
    config = config_of(cluster, host, command)
    return config if config and config.flaw else None


def broken_file(cluster: Snapshot, host: str, command: CommandLine) -> Finding | None:
    if not (config := flawed_file(cluster, host, command)):
        return None
    unit = command.unit
    summary = f"{unit_on_host(host, unit)} {cannot_start(unit)}: {config.path} {config.flaw}"
    fix = f"Restore {config.path} from a backup, or from a host of the same role with its names changed."
    if config.text is not None:
        fix = "Correct it. If you restore it from a backup instead, keep a copy: later edits are only in this one."
    id = UNIT_CONFIG_MISSING if config.text is None else UNIT_CONFIG_BROKEN
    finding = unit_finding(id, Severity.ERROR, host, unit, summary, fix=fix)
    if owner := managed_from(cluster, command, config.path):
        fix = (
            f"The cluster writes this file from {owner}. Correct it there, and copy it to the host if its node is down."
        )
        return replace(finding, fix=fix)
    backups = cluster.attempt(cluster.read, ListBackups(host, config.path))
    if isinstance(backups, tuple) and backups:
        return finding.offering(
            "To review the newest backup beside it, and put it back", repair_of(host, restore="true")
        )
    return finding


def good_backup(cluster: Snapshot, host: str, path: str) -> HostFile | None:
    """The newest backup of a file that is not flawed itself."""
    for backup in cluster.read(ListBackups(host, path))[:_MOST_BACKUPS]:
        file = cluster.read(ReadFile(host, backup))
        is_structured = path.endswith((".yaml", ".yml", ".json"))
        if file and file.content.strip() and not (is_structured and Config(path, file.text).flaw):
            return file
    return None


def managed_from(cluster: Snapshot, command: CommandLine, path: str) -> str | None:
    """Where a file's content really lives, if the cluster would overwrite an edit to it."""
    if "kubelet.service" in (command.unit.name, *command.unit.required_by, *command.unit.before):
        return "a MachineConfig or KubeletConfig of the node's pool"
    inventory, group = cluster.read(TheInventory()), command.variable("BOOTSTRAP_CONFIG_NAME")
    if path.endswith("/node-config.yaml") and (group or (inventory and (inventory.release or (3, 0)) >= (3, 10))):
        return f"the ConfigMap {group or 'of its node group'} in the namespace openshift-node"
    return None
