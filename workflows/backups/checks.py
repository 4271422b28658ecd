"""What has to hold before a backup is taken."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from shiftwright.diagnosis.finding import Finding, Severity
from shiftwright.diagnosis.objects import dig, moment
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.engine.private_folder import RoomAt
from shiftwright.text import size
from shiftwright.workflows.backups.contents import Contents, read_contents
from shiftwright.workflows.backups.etcd import Store
from shiftwright.workflows.backups.layout import ETCDCTL


def backup_checks(cluster: Snapshot, to: Path) -> Iterator[Finding]:
    yield from sources(cluster, to)
    yield from room(cluster, to)


def sources(cluster: Snapshot, to: Path) -> Iterator[Finding]:
    contents = read_contents(cluster, to)
    for host, gap in contents.gaps.items():
        fix = "Mend that first, or take a backup without it. Such a backup does not count for add-master."
        summary = f"The backup would lack the files of {host}"
        yield Finding("backup-incomplete", Severity.ERROR, host, summary, (gap,), fix, waivable=True)
    yield from _etcd(contents.store) if contents.store else _first_day(cluster, contents)


def room(cluster: Snapshot, to: Path) -> Iterator[Finding]:
    here = cluster.read(RoomAt(to))
    if here.obstacle:
        yield here.obstacle
        return
    contents = read_contents(cluster, to)
    measured = [(piece.host, piece.extent) for piece in contents.pieces if piece.extent]
    # Twice the data, as the installer asks: a full disk under etcd takes the cluster down.
    needs = [(host, 2 * extent.size, extent.free) for host, extent in measured]
    for where, need, free in (*needs, ("the bastion", sum(extent.size for _, extent in measured), here.free)):
        if free < need:
            summary = f"The backup may need {size(need)} on {where}, which has {size(free)} free"
            yield Finding("backup-no-room", Severity.ERROR, where, summary, fix="Make room there.", waivable=True)
    yield Finding("backup-folder", Severity.INFO, str(contents.folder), f"The backup goes to {contents.folder}")


def _etcd(store: Store) -> Iterator[Finding]:
    member, host = store.source, store.source.seat.name
    kind = " and ".join(f"v{api}" for api in store.apis) or "embedded"
    yield Finding("backup-store", Severity.INFO, host, f"etcd's {kind} data is saved from {host}: {store.why}")
    if member.extent is None and store.apis[:1] != (3,):
        summary = f"{host} has no etcd data in {member.data}"
        yield Finding("not-found", Severity.ERROR, host, summary, fix="Find where it is: shiftwright diagnose hosts")
    if not store.apis:
        if member.is_up:
            summary = f"etcd is embedded, so {member.unit} is stopped for the copy: the API is down until it is back"
            yield Finding("backup-stops-api", Severity.WARNING, host, summary, ("Running pods are not touched.",))
        return
    if not member.is_up:
        summary = "etcd runs on none of its hosts, so its current data cannot be saved"
        fix = f"Start it first: shiftwright run repair-units --set host={host}"
        yield Finding("backup-etcd-down", Severity.ERROR, host, summary, fix=fix, waivable=True)
    if not member.enter and not member.seat.first(*ETCDCTL):
        fix = "It comes with the package etcd: yum install etcd"
        yield Finding("not-found", Severity.ERROR, host, f"{host} has no etcdctl", fix=fix, waivable=True)


def _first_day(cluster: Snapshot, contents: Contents) -> Iterator[Finding]:
    version = cluster.attempt(cluster.get, "clusterversions.config.openshift.io/version")
    installed = moment(dig(version, "metadata", "creationTimestamp"))
    if installed and contents.taken - installed < timedelta(hours=24):
        summary = "The cluster is less than a day old, so the backup holds certificates that expire within that day"
        fix = "Take another after the first certificate rotation, 24 hours after the install."
        yield Finding("backup-too-early", Severity.WARNING, "cluster", summary, fix=fix)
