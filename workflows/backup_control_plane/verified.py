"""Whether this cluster has a backup to fall back on."""

from shiftwright.engine.changes.seal_backup import Backup, NewestBackup
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.backup_control_plane.layout import fingerprint, read_layout


def verified_backup(cluster: Snapshot) -> Backup | None:
    """The newest complete backup from this bastion whose files are unchanged. `Unread` when no master answers."""
    authority = fingerprint(cluster, read_layout(cluster))
    return cluster.read(NewestBackup(authority)) if authority else None
