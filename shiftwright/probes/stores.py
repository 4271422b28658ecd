"""How full OpenShift 3's etcd and Docker's storage pool are."""

import json
import re
from dataclasses import dataclass

from shiftwright.probes.probe import Output, Probe, RunAs

_ENTER = {
    "": (),
    "pod": ("/usr/local/bin/master-exec", "etcd", "etcd"),
    "container": ("docker", "exec", "etcd_container"),
}
_ASK = (
    'export ETCDCTL_API=3 PATH="$PATH:/usr/local/bin"; etcdctl "$@" endpoint status -w json && '
    'etcdctl "$@" member list -w json && etcdctl "$@" alarm list && echo end'
)
# Without --noflush, dmsetup would commit the pool's metadata.
_POOLS = 'PATH="$PATH:/usr/sbin:/sbin"; ! command -v dmsetup >/dev/null || dmsetup status --noflush --target thin-pool'
_POOL = re.compile(r"(?m)^(\S*docker\S*): \d+ \d+ thin-pool \d+ (\d+)/([1-9]\d*) (\d+)/([1-9]\d*) ")


@dataclass(frozen=True)
class EtcdMember:
    name: str  # empty for one that was added and has never started
    peer_url: str


@dataclass(frozen=True)
class EtcdState:
    size: int  # of this member's v3 database
    members: tuple[EtcdMember, ...]
    alarms: tuple[str, ...]


@dataclass(frozen=True)
class AskEtcd(Probe[EtcdState]):
    url: str
    tls: tuple[str, ...]  # the files of the CA, a client's certificate and its key; or none
    inside: str = ""  # `pod` or `container`, where etcdctl is not on the host

    run_as = RunAs.ROOT

    def argv(self) -> tuple[str, ...]:
        files = (f"--{flag}={path}" for flag, path in zip(("cacert", "cert", "key"), self.tls, strict=False))
        asking = ("sh", "-c", _ASK, "ask-etcd", f"--endpoints={self.url}", "--dial-timeout=10s", *files)
        return (*_ENTER[self.inside], *asking)

    def parse(self, output: Output) -> EtcdState:
        lines = output.text.splitlines()
        if lines[-1:] != ["end"]:  # master-exec ends with 0 when it finds no container
            raise self.unreadable(
                "the host has no etcdctl" if output.status == 127 else "etcdctl got no answer", output
            )
        try:
            size, listed = json.loads(lines[0])[0]["Status"]["dbSize"], json.loads(lines[1])["members"]
            members = tuple(EtcdMember(str(one.get("name", "")), ",".join(one["peerURLs"])) for one in listed)
            return EtcdState(int(size), members, tuple(dict.fromkeys(re.findall(r"alarm:(\w+)", output.text))))
        except (LookupError, TypeError, AttributeError):
            raise self.unreadable("etcdctl printed something unexpected", output) from None

    def __str__(self) -> str:
        return f"etcd's members, alarms and size on {self.host}"


@dataclass(frozen=True)
class ThinPool:
    name: str
    data: float  # the share that is used
    metadata: float


@dataclass(frozen=True)
class ThinPools(Probe[tuple[ThinPool, ...]]):
    """Docker's devicemapper pools. A host that uses overlay has none."""

    run_as = RunAs.ROOT

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", f"test -e /sys/module/dm_thin_pool || exit 0; {_POOLS}", "read-thin-pools")

    def parse(self, output: Output) -> tuple[ThinPool, ...]:
        if output.status != 0:
            raise self.unreadable(f"dmsetup ended with status {output.status}", output)
        rows = _POOL.findall(output.text)
        return tuple(
            ThinPool(name, int(data) / int(most), int(meta) / int(room)) for name, meta, room, data, most in rows
        )

    def __str__(self) -> str:
        return f"Docker's storage pool on {self.host}"


@dataclass(frozen=True)
class HasV2Keys(Probe[bool]):
    """Whether etcd's v2 store holds anything."""

    url: str
    identity: tuple[str, ...]  # the files of a client certificate and its key; or none

    run_as = RunAs.ROOT

    def argv(self) -> tuple[str, ...]:
        files = (word for pair in zip(("--cert", "--key"), self.identity, strict=False) for word in pair)
        quietly = ("-q", "--silent", "--show-error", "--insecure", "--noproxy", "*", "--max-time", "20")
        return ("curl", *quietly, *files, "--url", f"{self.url}/v2/keys/")

    def parse(self, output: Output) -> bool:
        if not re.match(r'\{"action":"get"', output.text):
            raise self.unreadable("etcd did not list them", output)
        return '"nodes":[{' in output.text

    def __str__(self) -> str:
        return f"the keys of etcd's v2 store on {self.host}"
