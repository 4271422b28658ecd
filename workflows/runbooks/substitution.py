"""A runbook's texts with the inputs filled in, each by the rules of the place where it stands."""

import re
from dataclasses import dataclass
from typing import Any

from shiftwright.diagnosis.hosts import Host, host_named
from shiftwright.diagnosis.units.discovery import discover
from shiftwright.diagnosis.units.roles import UnitRole, full_name, is_pod
from shiftwright.model.address import Address
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.files import checked_path
from shiftwright.probes.systemd import UnitFiles
from shiftwright.workflows.runbooks.placeholders import Given, as_text, fill, fill_data, fill_names

_PATH_PART = re.compile(r"(?!.*\.\.)[A-Za-z0-9_./:@-]*")
_LABEL_PART = re.compile(r"[A-Za-z0-9_./-]*")
# A file may be read as YAML, as an environment file or by a shell: these mean the same to all of them.
_FILE_PART = re.compile(r"[A-Za-z0-9_./:@=+-]*")
_FLAG_PART = re.compile(r"[A-Za-z0-9_./:@=+,-]*")


@dataclass(frozen=True)
class Substitution:
    given: Given
    cluster: Snapshot

    def text(self, text: str | int | bool) -> str:
        return fill(as_text(text), self.given)

    def data(self, data: Any) -> Any:
        return fill_data(data, self.given)

    def name(self, text: str) -> str:
        return fill_names(text, self.given, what="a name")

    def address(self, text: str) -> Address:
        return Address.parse(fill_names(text, self.given, what="an address"))

    def selector(self, text: str) -> str:
        return fill_names(text, self.given, what="a label selector", allowed=_LABEL_PART)

    def path(self, text: str) -> str:
        return checked_path(fill_names(text, self.given, what="a path", allowed=_PATH_PART))

    def in_file(self, text: str) -> str:
        return fill_names(text, self.given, what="a file's text", allowed=_FILE_PART)

    def flag_value(self, text: str | int | bool) -> str:
        return fill_names(as_text(text), self.given, what="a flag", allowed=_FLAG_PART)

    def host(self, text: str) -> str:
        return host_named(self.cluster, self.name(text))

    def unit(self, text: str, host: str) -> str:
        """The full name of a unit.

        `etcd`, `api` and `controllers` are static pods, on a host that has no such service.
        """
        name = self.name(text)
        if name == "node" and (units := discover(self.cluster, Host(host, ("node",))).with_role(UnitRole.NODE)):
            return units[0].name
        return name if is_pod(name) and full_name(name) not in self.cluster.read(UnitFiles(host)) else full_name(name)
