"""The files without which a unit does not start, and who owns them."""

import posixpath
import re
from dataclasses import dataclass
from typing import Any

import yaml

from shiftwright.diagnosis.units.command_line import CommandLine
from shiftwright.diagnosis.units.fault import naming
from shiftwright.diagnosis.units.parts import CONTROL_PLANE, UnitRole, unit_role
from shiftwright.inventory.model import TheInventory
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.files import ReadFile

_NODE_CONFIG = "/etc/origin/node/node-config.yaml"


@dataclass(frozen=True)
class Config:
    path: str
    text: str | None  # None when the file does not exist

    @property
    def data(self) -> Any:
        return None if self.flaw else self._parsed()

    @property
    def flaw(self) -> str | None:
        """Completes "PATH ...". It never quotes the file, which holds secrets."""
        if self.text is None:
            return "does not exist"
        try:
            root = self._parsed()
        except yaml.MarkedYAMLError as error:
            return f"is not valid YAML at line {error.problem_mark.line + 1 if error.problem_mark else 1}"
        except (yaml.YAMLError, RecursionError):
            return "is not valid YAML"
        return None if isinstance(root, dict) else "holds no settings"

    def _parsed(self) -> Any:
        """Go's parser takes a tab for a blank wherever it does not indent, and PyYAML does not."""
        return yaml.load(re.sub(r"(?<=\S)[ \t]+", " ", self.text or ""), yaml.BaseLoader)


def config_of(cluster: Snapshot, host: str, command: CommandLine) -> Config | None:
    """The master's, node's or kubelet's configuration file."""
    unit = command.unit
    if unit_role(unit.name) not in (*CONTROL_PLANE, UnitRole.NODE):
        return None
    path = command.option("--config") or (_NODE_CONFIG if command.variable("BOOTSTRAP_CONFIG_NAME") else "")
    if not path or "\n" in path or "\0" in path:
        return None
    path = posixpath.join(unit.working_directory or "/", path)
    file = cluster.read(ReadFile(host, path)) if path.startswith("/") else None
    return Config(path, file.content.decode("utf-8", "replace") if file else None)


def broken_file(cluster: Snapshot, host: str, command: CommandLine) -> Finding | None:
    unit = command.unit
    needed = [file.path for file in unit.environment_files if not file.optional]
    if absent := next((path for path in needed if path not in command.files), None):
        config = Config(absent, None)
    elif not (found := config_of(cluster, host, command)) or not found.flaw:
        return None
    else:
        config = found
    summary = f"{naming(host, unit)} cannot start{' again' * unit.is_up}: {config.path} {config.flaw}"
    fix = f"Restore {config.path} from a backup, or from a host of the same role with its names changed."
    if config.text is not None:
        fix = "Correct it. If you restore it from a backup instead, keep a copy: later edits are only in this one."
    if owner := owner_of(cluster, command, config.path):
        fix = (
            f"The cluster writes this file from {owner}. Correct it there, and copy it to the host if its node is down."
        )
    kind = "missing" if config.text is None else "broken"
    return Finding(f"unit-config-{kind}", Severity.ERROR, naming(host, unit), summary, fix=fix)


def owner_of(cluster: Snapshot, command: CommandLine, path: str) -> str | None:
    """Where a file's content really lives, if the cluster would overwrite an edit to it."""
    if "kubelet.service" in (command.unit.name, *command.unit.required_by, *command.unit.before):
        return "a MachineConfig or KubeletConfig of the node's pool"
    inventory, group = cluster.read(TheInventory()), command.variable("BOOTSTRAP_CONFIG_NAME")
    if path.endswith("/node-config.yaml") and (group or (inventory and (inventory.release or (3, 0)) >= (3, 10))):
        return f"the ConfigMap {group or 'of its node group'} in the namespace openshift-node"
    return None
