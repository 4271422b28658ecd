"""What has to hold before a backup is taken."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from shiftwright.diagnosis.operators import may_be_progressing
from shiftwright.engine.bastion.private_folder import FolderSpaceAt
from shiftwright.model import resources
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Ref, Remedy, Severity, declare
from shiftwright.model.ids import NOT_FOUND
from shiftwright.model.objects import condition, created_at, dig, moment
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote, size
from shiftwright.workflows.backup_control_plane.artifacts import checks_operators
from shiftwright.workflows.backup_control_plane.contents import read_contents
from shiftwright.workflows.backup_control_plane.etcd import Store
from shiftwright.workflows.backup_control_plane.layout import ETCDCTL

BACKUP_DURING_ROLLOUT = declare(
    "backup-during-rollout",
    "A control plane operator is Progressing, so the backup script would refuse. It blocks, waivably, but a waiver "
    "does not force the script.",
)
BACKUP_ETCD_DOWN = declare(
    "backup-etcd-down", "etcd runs on none of its hosts, so its current data cannot be saved. It blocks, waivably."
)
BACKUP_FOLDER = declare("backup-folder", "The folder that the backup goes to.")
BACKUP_FORCED = declare("backup-forced", "`force=true` skips the backup script's check for a rollout.")
BACKUP_INCOMPLETE = declare(
    "backup-incomplete",
    "A master or etcd host does not answer, or has no `master-config.yaml`. It blocks the backup, waivably.",
)
BACKUP_MAY_BE_REFUSED = declare(
    "backup-may-be-refused", "The control plane's ClusterOperators cannot be read, so the backup script may refuse."
)
BACKUP_NO_ROOM = declare(
    "backup-no-room",
    "A host has less than twice the backup's size free, or the bastion less than its size. It blocks, waivably.",
)
BACKUP_STOPS_API = declare(
    "backup-stops-api", "etcd is embedded in the master, so the API is down while its data is copied."
)
BACKUP_STORE = declare("backup-store", "Which of etcd's stores is saved, from which host, and why.")
BACKUP_TOO_EARLY = declare(
    "backup-too-early", "OpenShift 4 is less than a day old, so its certificates are about to rotate."
)

_OPERATORS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd")
_FORCE = "--set force=true skips the script's check, and gives a backup that may not restore cleanly."


def backup_checks(cluster: Snapshot, to: Path) -> Iterator[Finding]:
    yield from sources(cluster, to)
    yield from disk_space(cluster, to)


def sources(cluster: Snapshot, to: Path, *, force: bool = False) -> Iterator[Finding]:
    contents = read_contents(cluster, to)
    for host, gap in contents.gaps.items():
        fix = "Repair that first, or take a backup without it. Such a backup does not count for add-master."
        summary = f"The backup would lack the files of {host}"
        yield Finding(
            BACKUP_INCOMPLETE, Severity.ERROR, host, summary, (gap,), fix, waivable=True, about=Ref("Host", host)
        )
    if contents.store:
        yield from _etcd(contents.store)
        return
    yield from _first_day(cluster)
    if checks_operators(cluster, host := contents.artifacts[0].host):
        yield from [_forced(host)] if force else _rollouts(cluster, host)


def disk_space(cluster: Snapshot, to: Path) -> Iterator[Finding]:
    here = cluster.read(FolderSpaceAt(to))
    if here.obstacle:
        yield here.obstacle
        return
    contents = read_contents(cluster, to)
    measured = [(artifact.host, artifact.extent) for artifact in contents.artifacts if artifact.extent]
    # Twice the data, as the installer asks: a full disk under etcd takes the cluster down.
    needs = [(host, 2 * extent.size, extent.free) for host, extent in measured]
    for where, need, free in (*needs, ("the bastion", sum(extent.size for _, extent in measured), here.free)):
        if free < need:
            summary = f"The backup may need {size(need)} on {where}, which has {size(free)} free"
            fix = "Free some space there, but remove nothing of etcd's. If the disk under etcd fills up, etcd stops."
            yield Finding(BACKUP_NO_ROOM, Severity.ERROR, where, summary, fix=fix, waivable=True)
    yield Finding(BACKUP_FOLDER, Severity.INFO, str(contents.folder), f"The backup goes to {contents.folder}")


def _etcd(store: Store) -> Iterator[Finding]:
    member, host = store.source, store.source.server.name
    kind = " and ".join(f"v{api}" for api in store.apis) or "embedded"
    yield Finding(BACKUP_STORE, Severity.INFO, host, f"etcd's {kind} data is saved from {host}: {store.why}")
    if member.extent is None and store.apis[:1] != (3,):
        summary = f"{host} has no etcd data in {member.data}"
        yield Finding(NOT_FOUND, Severity.ERROR, host, summary, fix="Find where it is: shiftwright diagnose hosts")
    if not store.apis:
        if member.is_up:
            summary = f"etcd is embedded, so {member.unit} is stopped for the copy: the API is down until it is back"
            yield Finding(
                BACKUP_STOPS_API,
                Severity.WARNING,
                host,
                summary,
                ("Running pods are not touched.",),
                about=Ref("Host", host),
            )
        return
    if not member.is_up:
        summary = "etcd runs on none of its hosts, so its current data cannot be saved"
        down = Finding(BACKUP_ETCD_DOWN, Severity.ERROR, host, summary, waivable=True, about=Ref("Host", host))
        yield down.offering("Start it first", Remedy.of("repair-units", host=host))
    if not member.enter and not member.server.first(*ETCDCTL):
        fix = "It comes with the package etcd: yum install etcd"
        yield Finding(
            NOT_FOUND, Severity.ERROR, host, f"{host} has no etcdctl", fix=fix, waivable=True, about=Ref("Host", host)
        )


def _rollouts(cluster: Snapshot, host: str) -> Iterator[Finding]:
    """Predict the script's refusal. It asks the master's own API server, which may answer though ours does not."""
    addresses = [Address(resources.CLUSTER_OPERATORS, name=name) for name in _OPERATORS]
    cluster.want(*addresses)
    for name, address in zip(_OPERATORS, addresses, strict=True):
        if isinstance(operator := cluster.attempt(cluster.get, address), Unread):
            summary = (
                f"The script on {host} stops if the API is down or an operator is Progressing; neither is ruled out"
            )
            fix = f"If it stops and you cannot wait: {_FORCE}"
            yield Finding(BACKUP_MAY_BE_REFUSED, Severity.WARNING, host, summary, (operator.finding.summary,), fix)
            return
        if may_be_progressing(operator or {}):
            progressing = condition(operator or {}, "Progressing")
            state = "is Progressing" if dig(progressing, "status") == "True" else "does not say that it is settled"
            summary = f"The {name} operator {state}, so the script on {host} would refuse to take a backup"
            evidence = tuple(filter(None, [dig(progressing, "message")]))
            fix = f"Wait for the rollout: oc get clusteroperator {quote(name)}. If it is stuck: {_FORCE}"
            about, since = Ref("ClusterOperator", name), moment(dig(progressing, "lastTransitionTime"))
            yield Finding(
                BACKUP_DURING_ROLLOUT,
                Severity.ERROR,
                name,
                summary,
                evidence,
                fix,
                waivable=True,
                about=about,
                since=since,
            )


def _forced(host: str) -> Finding:
    summary = f"The script on {host} will not check for a rollout, and names its files __POSSIBLY_DIRTY__"
    fix = "Keep the last ordinary backup, and take another once the control plane has settled."
    return Finding(BACKUP_FORCED, Severity.WARNING, host, summary, fix=fix)


def _first_day(cluster: Snapshot) -> Iterator[Finding]:
    version = cluster.attempt(cluster.get, f"{resources.CLUSTER_VERSIONS}/version")
    installed = created_at(version) if isinstance(version, dict) else None
    if installed and cluster.now - installed < timedelta(hours=24):
        summary = "The cluster is less than a day old, so the backup holds certificates that expire within that day"
        fix = "Take another after the first certificate rotation, 24 hours after the install."
        yield Finding(BACKUP_TOO_EARLY, Severity.WARNING, "cluster", summary, fix=fix)
