"""The artifacts of a backup: on which host each is made, by what commands, and what files they have to leave."""

import posixpath
import re
from dataclasses import dataclass
from shlex import join, quote

from shiftwright.diagnosis.hosts import node_of_host
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import NOT_FOUND
from shiftwright.model.objects import holds
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.disk_usage import Extent
from shiftwright.probes.files import ReadFile
from shiftwright.workflows.backup_control_plane.etcd import Member, Store
from shiftwright.workflows.backup_control_plane.layout import (
    BACKUP_SCRIPTS,
    CONFIGURATION,
    ETCD_CONF,
    ETCD_DATA,
    MASTER_CONFIGS,
    PROXY_ENV,
    SCRATCH,
    ControlPlaneHost,
    Layout,
)

SNAPSHOT, V2_DATA, EMBEDDED_DATA = "snapshot.db", "etcd-v2.tar.gz", "etcd-embedded.tar.gz"
PACKAGES = "root/shiftwright-packages.txt"
COMBINED = "snapshot_db_kuberesources_*.tar.gz"
# The file is systemd's, with no quoting, so a shell must not source it.
EXPORT_PROXY = f'while read -r line; do case $line in [A-Z]*_PROXY=*) export "$line";; esac; done <{PROXY_ENV}'


@dataclass(frozen=True)
class Artifact:
    title: str
    host: str
    stage: str
    script: str
    yields: dict[str, tuple[str, ...]]
    extent: Extent | None  # the most that it will take, and the free space where it is made
    note: str | None = None


def archive_of(server: ControlPlaneHost) -> str:
    return f"config-{re.sub(r'[^A-Za-z0-9.-]', '_', server.name)}.tar.gz"


def configuration(server: ControlPlaneHost, stage_name: str) -> Artifact | None:
    if not (paths := [path for path in CONFIGURATION if path in server.has]):
        return None
    vital = tuple(path[1:] for path in (*MASTER_CONFIGS, ETCD_CONF) if path in server.has)
    # The slash makes tar follow a folder that is itself a link, as /etc/origin is after an upgrade from 3.0.
    words = [path[1:] + ("/." if path in CONFIGURATION[:3] else "") for path in paths]
    packing = ["tar", "-czf", archive_of(server), PACKAGES, "-C", "/", r"--transform=s,/\./,/,", *words]
    listing = f"mkdir -p root && {{ rpm -qa || echo 'rpm could not list the packages'; }} | sort >{PACKAGES}"
    script = f"{listing}\n{join(packing)}"
    extent = _in_scratch(server, sum(server.has[path].size for path in paths))
    title = f"Save the configuration and certificates of {server.name}"
    return Artifact(title, server.name, f"{SCRATCH}/{stage_name}", script, {archive_of(server): vital}, extent)


def etcd_data(store: Store, stage_name: str) -> list[Artifact]:
    member = store.source
    if not store.apis:
        return [_embedded(member, f"{posixpath.dirname(member.data)}/{stage_name}")]
    # A container sees only its data folder, and the free space there is what the installer asks for too.
    stage = f"{member.data}/{stage_name}"
    return [(_snapshot if api == 3 else _v2_store)(member, stage) for api in store.apis]


def by_vendors_script(cluster: Snapshot, layout: Layout, stage_name: str, *, force: bool) -> Artifact:
    """OpenShift 4's own script, on one master. What it takes and leaves has changed twice."""
    able = [server for server in layout.masters if server.first(*BACKUP_SCRIPTS)]
    if not able:
        summary = f"No master that answers has {BACKUP_SCRIPTS[0]}, or its older name"
        fix = "The etcd operator installs it: oc get clusteroperator etcd"
        raise Problem(Finding(NOT_FOUND, Severity.ERROR, BACKUP_SCRIPTS[0], summary, fix=fix))
    server = min(able, key=lambda one: not _is_ready(cluster, one))
    program, stage = server.first(*BACKUP_SCRIPTS) or "", f"{SCRATCH}/{stage_name}"
    target, files = stage, ["snapshot_*.db", "static_kuberesources_*.tar.gz"]
    if program == BACKUP_SCRIPTS[1] and (file := cluster.read(ReadFile(server.name, program))):
        if "kuberesources" not in file.text:
            target, files = f"{stage}/{SNAPSHOT}", [SNAPSHOT]
        elif "snapshot_db_kuberesources" in file.text and "static_kuberesources" not in file.text:
            files = [COMBINED]
    flags = ["--force"] if force and checks_operators(cluster, server.name) else []
    proxy = [EXPORT_PROXY] if PROXY_ENV in server.has else []  # it may have to pull etcdctl's image
    script = "\n".join([*proxy, f"{join([program, *flags, target])} </dev/null"])
    extent = _in_scratch(server, server.has[ETCD_DATA].size) if ETCD_DATA in server.has else None
    title = f"Save etcd and the static pods' resources with {posixpath.basename(program)} on {server.name}"
    return Artifact(title, server.name, stage, script, dict.fromkeys(files, ()), extent)


def checks_operators(cluster: Snapshot, host: str) -> bool:
    """Whether the host's script asks the API about rollouts, as it does from 4.6, unless it is given `--force`."""
    script = cluster.read(ReadFile(host, BACKUP_SCRIPTS[0]))
    return script is not None and "--force" in script.text


def _snapshot(member: Member, stage: str) -> Artifact:
    # A member that has lost the others would hand out its old state without a word.
    lines = member.etcdctl(3, "endpoint", "health"), member.etcdctl(3, "snapshot", "save", f"{stage}/{SNAPSHOT}")
    title = f"Save a snapshot of etcd's v3 store on {member.server.name}"
    return Artifact(title, member.server.name, stage, "\n".join(lines), {SNAPSHOT: ()}, member.extent)


def _v2_store(member: Member, stage: str) -> Artifact:
    database = quote(f"{member.data}/member/snap/db")
    lines = (
        member.etcdctl(2, "backup", "--data-dir", member.data, "--backup-dir", f"{stage}/v2", online=False),
        f"test ! -f {database} || cp -a {database} v2/member/snap/",
        f"tar -czf {V2_DATA} -C v2 member",
    )
    title = f"Save etcd's v2 store on {member.server.name}"
    return Artifact(title, member.server.name, stage, "\n".join(lines), {V2_DATA: ("member/wal/*.wal",)}, member.extent)


def _embedded(member: Member, stage: str) -> Artifact:
    """Copy embedded etcd's data while the master is stopped.

    A copy at rest holds both stores, and needs no etcdctl, which such a master often lacks.
    """
    unit, lines = member.unit, [f"cp -a {quote(member.data + '/.')} data"]
    if member.is_up:
        guard = f"trap 'systemctl start {unit}' EXIT; trap 'exit 1' HUP INT TERM PIPE"
        lines = [guard, f"systemctl stop {unit}", *lines, f"systemctl start {unit}", "trap - EXIT"]
    script = "\n".join([*lines, f"tar -czf {EMBEDDED_DATA} -C data ."])
    note = f"The API is down while {unit} is stopped for the copy. Running pods go on." if member.is_up else None
    title = f"Save the embedded etcd of {member.server.name}"
    return Artifact(title, member.server.name, stage, script, {EMBEDDED_DATA: ("*wal/*.wal",)}, member.extent, note)


def _in_scratch(server: ControlPlaneHost, size: int) -> Extent | None:
    return Extent(size, server.has[SCRATCH].free) if SCRATCH in server.has else None


def _is_ready(cluster: Snapshot, server: ControlPlaneHost) -> bool:
    node = cluster.attempt(node_of_host, cluster, server.name)
    return node is not None and not isinstance(node, Unread) and holds(node, "Ready")
