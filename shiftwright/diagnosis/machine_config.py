"""The files on a node that the machine-config operator owns."""

import json
from base64 import b64decode
from collections.abc import Iterator
from urllib.parse import unquote_to_bytes

from shiftwright.diagnosis.ids import MANAGED_ELSEWHERE, NOT_CHECKED
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.files import ReadFile

# The daemon's copy of the node's rendered MachineConfig. Unlike the object, it can be read while the API is down.
_CURRENT_CONFIG = "/etc/machine-config-daemon/currentconfig"
_UNITS = "/etc/systemd/system"
_MOST_BYTES = 8 * 2**20


def config_drift(cluster: Snapshot, host: str, path: str, content: bytes | None) -> Iterator[Finding]:
    """An error if a MachineConfig gives this file another content. The daemon then marks the node Degraded."""
    if (current := cluster.read(ReadFile(host, _CURRENT_CONFIG, _MOST_BYTES))) is None:
        return
    subject = f"{path} on {host}"
    try:
        owned = dict(_files_in(dig(json.loads(current.content), "spec", "config", default={})))
    except (ValueError, KeyError, TypeError, AttributeError):
        summary = f"{_CURRENT_CONFIG} on {host} is damaged, so it is not known whether a MachineConfig owns {path}"
        yield Finding(NOT_CHECKED, Severity.UNKNOWN, subject, summary)
        return
    if path in owned and owned[path] != content:
        summary = f"The machine-config operator owns {subject}. A change makes the node and its pool Degraded"
        fix = "Make the change in a MachineConfig, KubeletConfig or ContainerRuntimeConfig of the node's pool."
        yield Finding(MANAGED_ELSEWHERE, Severity.ERROR, subject, summary, fix=fix, waivable=True)


def _files_in(ignition: Obj) -> Iterator[tuple[str, bytes]]:
    for file in dig(ignition, "storage", "files", default=[]):
        kind, _, data = dig(file, "contents", "source", default="").partition(",")
        yield file["path"], b64decode(data) if kind.endswith(";base64") else unquote_to_bytes(data)
    for unit in dig(ignition, "systemd", "units", default=[]):
        if unit.get("contents"):
            yield f"{_UNITS}/{unit['name']}", unit["contents"].encode()
        for drop_in in unit.get("dropins") or []:
            yield f"{_UNITS}/{unit['name']}.d/{drop_in['name']}", (drop_in.get("contents") or "").encode()
