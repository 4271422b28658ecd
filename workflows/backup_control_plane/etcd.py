"""OpenShift 3's etcd: how it runs, which of its two stores holds the cluster, and how to talk to it."""

import posixpath
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace

from shiftwright.diagnosis.units.discovery import discover
from shiftwright.diagnosis.units.roles import CONTROL_PLANE, SERVES_API, UnitRole
from shiftwright.diagnosis.units.settings import assignments
from shiftwright.diagnosis.units.traced import spelt
from shiftwright.inventory.model import TheInventory
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import NOT_FOUND
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.disk_usage import Extent, MeasurePaths
from shiftwright.probes.files import ReadFile
from shiftwright.probes.stores import HasV2Keys
from shiftwright.workflows.backup_control_plane.layout import (
    ETCD_CONF,
    ETCD_MANIFEST,
    ETCDCTL,
    MASTER_CONFIGS,
    ControlPlaneHost,
    Layout,
    master_config,
    storage_backend,
)

_SYSTEM_CONTAINER_DATA = "/var/lib/etcd/etcd.etcd"
# The installer's names, for where etcd.conf gives none. The peer certificate also serves as a client's.
_TLS = {
    ("--cacert", "--ca-file"): (("ETCD_TRUSTED_CA_FILE", "ETCD_CA_FILE"), "/etc/etcd/ca.crt"),
    ("--cert", "--cert-file"): (("ETCD_PEER_CERT_FILE",), "/etc/etcd/peer.crt"),
    ("--key", "--key-file"): (("ETCD_PEER_KEY_FILE",), "/etc/etcd/peer.key"),
}


@dataclass(frozen=True)
class Member:
    server: ControlPlaneHost
    unit: str | None  # None for a static pod
    is_up: bool
    data: str
    extent: Extent | None  # of its data
    enter: tuple[str, ...]  # the words before a command that has to run in its container
    settings: Mapping[str, str]
    tls: Mapping[tuple[str, str], str]

    @property
    def name(self) -> str:
        return self.settings.get("ETCD_NAME") or "default"

    @property
    def peer_url(self) -> str:
        return self._url("ETCD_INITIAL_ADVERTISE_PEER_URLS", "ETCD_LISTEN_PEER_URLS") or "http://localhost:2380"

    @property
    def client_url(self) -> str:
        return self._url("ETCD_ADVERTISE_CLIENT_URLS", "ETCD_LISTEN_CLIENT_URLS") or "http://localhost:2379"

    def etcdctl(self, api: int, *words: str, online: bool = True) -> str:
        """An etcdctl command for this member.

        `etcdctl2` and `etcdctl3` are functions of a login shell, so everything is spelt out.
        """
        files = self.tls.items() if self.client_url.startswith("https:") else ()
        way = [word for (v3, v2), path in files for word in (v3 if api == 3 else v2, path)]
        reach = (*way, "--endpoints", self.client_url) if online else ()
        program = "etcdctl" if self.enter else self.server.first(*ETCDCTL) or "etcdctl"
        command = f"ETCDCTL_API={api} {shlex.join((program, *reach, *words))}"
        return shlex.join((*self.enter, "/bin/sh", "-c", command)) if self.enter else command

    def _url(self, *variables: str) -> str | None:
        given = next(filter(None, map(self.settings.get, variables)), None)
        return given and given.partition(",")[0].replace("//0.0.0.0:", "//127.0.0.1:")


@dataclass(frozen=True)
class Store:
    members: list[Member]
    apis: tuple[int, ...]  # which stores to save, the likeliest first; none for embedded etcd, which is copied whole
    why: str

    @property
    def source(self) -> Member:
        return next((member for member in self.members if member.is_up), self.members[0])


def read_store(cluster: Snapshot, layout: Layout) -> Store:
    master, config = master_config(cluster, layout) or (layout.masters[0], None)
    if config and (folder := dig(config, "etcdConfig", "storageDirectory")):
        home = posixpath.dirname(master.first(*MASTER_CONFIGS) or "")
        return Store([_embedded(cluster, master, posixpath.join(home, str(folder)))], (), "etcdConfig is set")
    listed = [server for server in layout.servers if "etcd" in server.host.roles]
    servers = listed or [server for server in layout.servers if server.first(ETCD_CONF, ETCD_MANIFEST)]
    if not servers:
        summary = "No etcd was found: it is not embedded in the master, and no host that answers has it"
        fix = "Name the inventory with -i, with the etcd hosts in [etcd], and see that they answer."
        evidence = tuple(finding.summary for finding in layout.silent.values())
        raise Problem(Finding(NOT_FOUND, Severity.ERROR, "etcd", summary, evidence, fix))
    cluster.want(*(ReadFile(server.name, ETCD_CONF) for server in servers))
    members = [_member(cluster, server) for server in servers]
    if config is None:
        return Store(members, (3, 2), "no master-config.yaml tells which store is in use")
    if (backend := storage_backend(config)) == "etcd3":
        return _with_leftovers(cluster, Store(members, (3,), "storage-backend is etcd3"))
    if backend:
        return Store(members, (2,), f"storage-backend is {backend}")
    inventory = cluster.read(TheInventory())
    release = (layout.platform and layout.platform.openshift_release) or (inventory and inventory.release)
    if (release and release >= (3, 7)) or any(member.unit is None for member in members):
        return Store(members, (3, 2), "storage-backend is not set, though this release needs etcd3")
    return Store(members, (2,), "storage-backend is not set")


def _with_leftovers(cluster: Snapshot, store: Store) -> Store:
    """An upgraded cluster still has keys in the v2 store, and flannel goes on using it."""
    member = store.source
    identity = tuple(path for (flag, _), path in member.tls.items() if flag != "--cacert")
    has_keys = cluster.attempt(cluster.read, HasV2Keys(member.server.name, member.client_url, identity))
    if isinstance(has_keys, Unread):
        return replace(store, why=f"{store.why}; whether the v2 store holds keys too could not be read")
    return Store(store.members, (3, 2), f"{store.why}, and the v2 store holds keys too") if has_keys else store


def master_units(cluster: Snapshot, server: ControlPlaneHost) -> list[str]:
    """The master's units in start order. There are none where the control plane is static pods."""
    return [unit.name for unit in discover(cluster, server.host).with_role(*CONTROL_PLANE) if "." in unit.name]


def _embedded(cluster: Snapshot, server: ControlPlaneHost, data: str) -> Member:
    units = discover(cluster, server.host).with_role(*SERVES_API)
    if not units:
        summary = f"etcd is embedded in the master on {server.name}, which has no master unit to stop for the copy"
        raise Problem(Finding(NOT_FOUND, Severity.ERROR, server.name, summary, fix="shiftwright diagnose hosts"))
    data = posixpath.normpath(data)
    extent = cluster.read(MeasurePaths(server.name, (data,))).get(data)
    return Member(server, units[0].name, units[0].active != "inactive", data, extent, (), {}, {})


def _member(cluster: Snapshot, server: ControlPlaneHost) -> Member:
    file = cluster.read(ReadFile(server.name, ETCD_CONF))
    traced = assignments(file.text if file else "", ETCD_CONF)
    settings = {name: spelt(value) for name, value in traced.items()}
    data = posixpath.normpath(posixpath.join("/var/lib/etcd", settings.get("ETCD_DATA_DIR", "")))
    tls = {flags: next(filter(None, map(settings.get, names)), usual) for flags, (names, usual) in _TLS.items()}
    paths = (f"{data}/member", f"{_SYSTEM_CONTAINER_DATA}/member", *(path for path in tls.values() if path[0] == "/"))
    has = cluster.read(MeasurePaths(server.name, paths))
    playing = sorted(discover(cluster, server.host).with_role(UnitRole.ETCD), key=lambda unit: not unit.is_up)
    unit: str | None = playing[0].name if playing else "etcd.service"
    enter: tuple[str, ...] = ()
    if ETCD_MANIFEST in server.has:
        unit, enter = None, ("/usr/local/bin/master-exec", "etcd", "etcd")
    elif unit == "etcd_container.service":
        enter = ("docker", "exec", "etcd_container")
    elif paths[1] in has and (paths[0] not in has or data == _SYSTEM_CONTAINER_DATA):
        data, enter = _SYSTEM_CONTAINER_DATA, ("runc", "exec", "etcd")
    present = {flags: path for flags, path in tls.items() if path in has}
    return Member(
        server, unit, any(u.is_up for u in playing), data, has.get(f"{data}/member"), enter, settings, present
    )
