"""Where a cluster keeps its control plane, as its hosts tell. The API is not needed, and may be down."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from shiftwright.diagnosis.hosts import Host, all_hosts
from shiftwright.diagnosis.units.configuration import Config
from shiftwright.diagnosis.units.roles import PREFIXES
from shiftwright.inventory.model import TheInventory
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import NOT_FOUND
from shiftwright.model.objects import dig
from shiftwright.model.platform import Flavour, Platform
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.disk_usage import Extent, MeasurePaths
from shiftwright.probes.files import ReadFile

_SETTINGS = ("master", "master-api", "master-controllers", "node")
CONFIGURATION = (
    *("/etc/origin", "/etc/openshift", "/etc/etcd", "/etc/ansible/facts.d", "/etc/pki/ca-trust/source/anchors"),
    *(f"/etc/sysconfig/{prefix}-{part}" for prefix in PREFIXES for part in _SETTINGS),
    *(f"/etc/sysconfig/docker{part}" for part in ("", "-storage", "-storage-setup", "-network")),
    *("/etc/docker", "/etc/sysconfig/iptables", "/etc/sysconfig/flanneld", "/etc/cni"),
    *("/etc/dnsmasq.conf", "/etc/dnsmasq.d"),
)
MASTER_CONFIGS = ("/etc/origin/master/master-config.yaml", "/etc/openshift/master/master-config.yaml")
ETCD_CONF = "/etc/etcd/etcd.conf"
ETCD_MANIFEST = "/etc/origin/node/pods/etcd.yaml"
ETCDCTL = ("/usr/bin/etcdctl", "/usr/local/bin/etcdctl")
# 4.4 renamed the script, and kept the old name for a while.
BACKUP_SCRIPTS = ("/usr/local/bin/cluster-backup.sh", "/usr/local/bin/etcd-snapshot-backup.sh")
DISABLE_ETCD = "/usr/local/bin/disable-etcd.sh"
ETCD_DATA = "/var/lib/etcd/member"
SCRATCH = "/var/tmp"
PROXY_ENV = "/etc/mco/proxy.env"
KEEPALIVED = "/etc/kubernetes/manifests/keepalived.yaml"
PCS = "/usr/sbin/pcs"
_LANDMARKS = (
    *(*MASTER_CONFIGS, ETCD_CONF, ETCD_MANIFEST, *ETCDCTL, ETCD_DATA, SCRATCH),
    *(*BACKUP_SCRIPTS, DISABLE_ETCD, PROXY_ENV, KEEPALIVED, PCS),
)


@dataclass(frozen=True)
class ControlPlaneHost:
    """A master or etcd host that answers."""

    host: Host
    has: Mapping[str, Extent]

    @property
    def name(self) -> str:
        return self.host.name

    def first(self, *paths: str) -> str | None:
        return next((path for path in paths if path in self.has), None)


@dataclass(frozen=True)
class Layout:
    servers: list[ControlPlaneHost]
    silent: dict[str, Finding]  # the hosts that do not answer, and why
    platform: Platform | None

    @property
    def masters(self) -> list[ControlPlaneHost]:
        return [server for server in self.servers if "master" in server.host.roles]

    @property
    def is_openshift4(self) -> bool:
        if self.platform and self.platform.flavour is Flavour.OPENSHIFT4:
            return True
        return any(server.first(*BACKUP_SCRIPTS) and not server.first(*MASTER_CONFIGS) for server in self.masters)


def read_layout(cluster: Snapshot) -> Layout:
    """Find the masters and etcd hosts, and what they hold. Raises `Unread` when no master answers."""
    hosts = [host for host in all_hosts(cluster) if {"master", "etcd"} & set(host.roles)]
    if not any("master" in host.roles for host in hosts):
        inventory = cluster.read(TheInventory())
        summary = f"{inventory.path} has no host in [masters]" if inventory else "No Node is labelled as a master"
        fix = "Name the inventory that installed the cluster with -i. A hosted control plane is backed up by its host."
        raise Problem(Finding(NOT_FOUND, Severity.ERROR, "masters", summary, fix=fix))
    seen = {host: cluster.attempt(cluster.read, MeasurePaths(host.name, CONFIGURATION + _LANDMARKS)) for host in hosts}
    platform = cluster.attempt(lambda: cluster.platform)
    layout = Layout(
        [ControlPlaneHost(host, has) for host, has in seen.items() if not isinstance(has, Unread)],
        {host.name: has.finding for host, has in seen.items() if isinstance(has, Unread)},
        None if isinstance(platform, Unread) else platform,
    )
    if not layout.masters:
        raise Unread(layout.silent[hosts[0].name])
    return layout


def master_config(cluster: Snapshot, layout: Layout) -> tuple[ControlPlaneHost, dict[str, object]] | None:
    """The master-config.yaml of the first master that has a valid one."""
    for server in layout.masters:
        path = server.first(*MASTER_CONFIGS)
        file = cluster.read(ReadFile(server.name, path)) if path else None
        if file and (data := Config(file.path, file.content.decode("utf-8", "replace")).data):
            return server, data
    return None


def fingerprint(cluster: Snapshot, layout: Layout) -> str | None:
    """The digest of OpenShift 3's certificate authority, which also tells a rebuilt cluster of the same names apart.

    None where there is no such file, as on OpenShift 4.
    """
    server = layout.masters[0]
    config = server.first(*MASTER_CONFIGS)
    authority = cluster.read(ReadFile(server.name, f"{config.rpartition('/')[0]}/ca.crt")) if config else None
    return hashlib.sha256(authority.content).hexdigest() if authority else None


def storage_backend(config: dict[str, object]) -> str | None:
    given = dig(config, "kubernetesMasterConfig", "apiServerArguments", "storage-backend")
    return str(given[-1] if isinstance(given, list) else given) if given else None
