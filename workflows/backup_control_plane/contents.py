"""What one backup will hold, and where it goes."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from shiftwright.cluster.session import Session
from shiftwright.cluster.sources import Lookup
from shiftwright.engine.bastion.private_folder import FolderSpaceAt, failing_as
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.backup_control_plane import artifacts
from shiftwright.workflows.backup_control_plane.artifacts import Artifact
from shiftwright.workflows.backup_control_plane.etcd import Store, read_store
from shiftwright.workflows.backup_control_plane.layout import MASTER_CONFIGS, Layout, read_layout


@dataclass(frozen=True)
class Contents:
    folder: Path
    taken: datetime
    layout: Layout
    store: Store | None  # None on OpenShift 4
    artifacts: list[Artifact]
    copies: dict[str, Path]

    @property
    def gaps(self) -> dict[str, str]:
        """What it will lack, by host. On OpenShift 4 one master gives all there is."""
        if self.store is None:
            return {}
        bare = [server.name for server in self.layout.masters if not server.first(*MASTER_CONFIGS)]
        silent = {host: finding.summary for host, finding in self.layout.silent.items()}
        return silent | {host: f"{host} has no {MASTER_CONFIGS[0]}" for host in bare}


def stamp(moment: datetime) -> str:
    return f"{moment:%Y%m%dT%H%M%SZ}"


def read_contents(cluster: Snapshot, to: Path, *, force: bool = False) -> Contents:
    cluster.want(FolderSpaceAt(to))
    layout, stage = read_layout(cluster), f"shiftwright-backup-{stamp(cluster.local_now)}"
    folder = to if cluster.read(FolderSpaceAt(to)).is_empty else to / f"backup-{stamp(cluster.local_now)}"
    if layout.is_openshift4:
        whole = artifacts.by_vendors_script(cluster, layout, stage, force=force)
        return Contents(folder, cluster.local_now, layout, None, [whole], {})
    store = read_store(cluster, layout)
    files = [artifact for server in layout.servers if (artifact := artifacts.configuration(server, stage))]
    made = [*files, *artifacts.etcd_data(store, stage)]
    return Contents(folder, cluster.local_now, layout, store, made, cluster.read(InventoryFiles()))


@dataclass(frozen=True)
class InventoryFiles(Lookup[dict[str, Path]]):
    """The inventory with the variables beside it, by their names in the backup."""

    async def look_up(self, session: Session) -> dict[str, Path]:
        if session.inventory is None:
            return {}
        path = session.inventory.path.absolute()
        with failing_as(path, "read"):
            home = path if path.is_dir() else path.parent
            found = (
                path.rglob("*")
                if path.is_dir()
                else [path, *home.glob("group_vars/**/*"), *home.glob("host_vars/**/*")]
            )
            inside = {file.relative_to(home): file for file in sorted(found) if file.is_file()}
        return {f"inventory/{name}": file for name, file in inside.items() if ".git" not in name.parts}

    def __str__(self) -> str:
        return "the inventory's files"
