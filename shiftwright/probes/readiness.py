"""The name, memory, network and packages of a host that is about to join OpenShift 3."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from shiftwright.model.address import Obj
from shiftwright.model.finding import BadInput
from shiftwright.probes.probe import Output, Probe, RunAs

_NAME = re.compile(r"[\w:][\w.:-]{0,252}")
_READ = "; ".join(
    (
        'PATH="$PATH:/usr/sbin:/sbin"',
        'echo "name $(uname -n)"',
        'echo "full $(hostname -f 2>/dev/null)"',
        r'sed -n "s/^MemTotal: *\([0-9]*\).*/memory \1/p" /proc/meminfo',
        r'ip -o addr show scope global | sed -n "s/.* inet6\{0,1\} \([^/ ]*\).*/address \1/p"',
        r'device=$(ip route | sed -n "s/^default.* dev \([^ ]*\).*/\1/p" | head -n 1)',
        'echo "device $device"',
        'echo "manager $(systemctl is-active NetworkManager 2>/dev/null)"',
        r'grep -Eis "^(NM_CONTROLLED|PEERDNS)=.?no" "/etc/sysconfig/network-scripts/ifcfg-$device" | sed "s/^/ifcfg /"',
        'nmcli -t -f DEVICE,STATE device 2>/dev/null | grep -qFx "$device:unmanaged" && echo "ifcfg unmanaged"',
        "echo end",
    )
)
_RESOLVE = (
    'command -v getent >/dev/null || exit 127; getent ahosts "$1" | cut -d " " -f 1 | sort -u | while read -r a; '
    'do echo "$a" $(getent hosts "$a" | tr -s " " | cut -s -d " " -f 2-); done'
)
# yum keeps what it downloads, so it is given a cache that goes with it.
_PACKAGES = (
    "command -v yum >/dev/null || exit 127; cache=$(mktemp -d) || exit; trap 'rm -rf \"$cache\"' EXIT; "
    'trap "exit 1" HUP TERM; yum -q --setopt=cachedir="$cache" --disableexcludes=all --showduplicates list "$@"'
)
_NO_WAY = {6: "its name does not resolve", 7: "the connection is refused, or has no route", 28: "nothing answers"}


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def _checked(name: str) -> None:
    if not is_name(name):
        raise BadInput(name, f"{name!r} is not a host's name or address")


@dataclass(frozen=True)
class Readiness:
    name: str
    full_name: str
    memory: int  # bytes
    addresses: tuple[str, ...]
    device: str  # that of the default route
    has_network_manager: bool
    opt_outs: tuple[str, ...]  # what keeps NetworkManager from the device or its resolvers


@dataclass(frozen=True)
class ReadReadiness(Probe[Readiness]):
    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _READ, "read-readiness")

    def parse(self, output: Output) -> Readiness:
        def every(key: str) -> tuple[str, ...]:
            return tuple(re.findall(rf"^{key} (\S+)", output.text, re.MULTILINE))

        name, full, memory, device, manager = (
            "".join(every(k)[:1]) for k in ("name", "full", "memory", "device", "manager")
        )
        if not name or not memory.isdecimal() or not output.text.rstrip().endswith("end"):
            raise self.unreadable("the host printed something unexpected", output)
        return Readiness(
            name.lower(),
            (full or name).lower(),
            int(memory) * 1024,
            every("address"),
            device,
            manager == "active",
            every("ifcfg"),
        )

    def __str__(self) -> str:
        return f"the name, memory and network of {self.host}"


@dataclass(frozen=True)
class Resolve(Probe[Mapping[str, tuple[str, ...]]]):
    """The addresses of a name as this host sees them, each with the names that it leads back to."""

    name: str

    def __post_init__(self) -> None:
        _checked(self.name)

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _RESOLVE, "resolve-name", self.name)

    def parse(self, output: Output) -> Mapping[str, tuple[str, ...]]:
        if output.status != 0:
            raise self.unreadable(f"getent ended with status {output.status}", output)
        return {words[0]: tuple(words[1:]) for words in map(str.split, output.text.lower().splitlines()) if words}

    def __str__(self) -> str:
        return f"the addresses of {self.name} on {self.host}"


@dataclass(frozen=True)
class ReachApi(Probe[str | None]):
    """Why this host cannot get to an API server; None when it can. Any answer counts, also a refusal."""

    name: str
    port: int

    def __post_init__(self) -> None:
        _checked(self.name)

    def argv(self) -> tuple[str, ...]:
        quietly = ("-q", "--silent", "--show-error", "--insecure", "--noproxy", "*", "--max-time", "5")
        return ("curl", *quietly, f"https://{self.name}:{self.port}/healthz")

    def parse(self, output: Output) -> str | None:
        if output.status and output.status not in _NO_WAY:
            why = "the host has no curl" if output.status == 127 else f"curl ended with status {output.status}"
            raise self.unreadable(why, output)
        return _NO_WAY.get(output.status)

    def __str__(self) -> str:
        return f"the path from {self.host} to {self.name}:{self.port}"


@dataclass(frozen=True)
class NodePackages(Probe[tuple[str, ...]]):
    """The versions of the node's package that are installed or available."""

    run_as = RunAs.ROOT_IF_POSSIBLE
    seconds = 180

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _PACKAGES, "list-packages", "atomic-openshift-node", "origin-node")

    def parse(self, output: Output) -> tuple[str, ...]:
        if output.status and not any("No matching Packages" in line for line in output.complaints):
            why = "the host has no yum" if output.status == 127 else f"yum ended with status {output.status}"
            raise self.unreadable(why, output)
        return tuple(dict.fromkeys(re.findall(r"^\S+-node\.\w+\s+(?:\d+:)?(\d+(?:\.\d+)+)", output.text, re.MULTILINE)))

    def __str__(self) -> str:
        return f"the packages available to {self.host}"


@dataclass(frozen=True)
class NodeFromMaster(Probe[Obj | None]):
    """A Node as a master's own `oc` shows it, for a bastion that has no kubeconfig."""

    name: str

    run_as = RunAs.ROOT

    def __post_init__(self) -> None:
        _checked(self.name)

    def argv(self) -> tuple[str, ...]:
        script = 'PATH="$PATH:/usr/local/bin" KUBECONFIG=/etc/origin/master/admin.kubeconfig oc get node "$1" -o json'
        return ("sh", "-c", script, "get-node", self.name)

    def parse(self, output: Output) -> Obj | None:
        if output.status == 1 and any(f'"{self.name}" not found' in line for line in output.complaints):
            return None
        try:
            node: Obj = json.loads(output.stdout)
            node["metadata"]["name"]
        except (ValueError, KeyError, TypeError):
            raise self.unreadable(f"oc ended with status {output.status}", output) from None
        return node

    def __str__(self) -> str:
        return f"Node {self.name}, from {self.host}"
