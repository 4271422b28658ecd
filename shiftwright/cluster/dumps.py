"""What `--from` reads: a snapshot, a must-gather, or the saved output of `oc get`."""

from collections.abc import Callable
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import TypeVar

from shiftwright.cluster.dump_files import check_size, files_under
from shiftwright.cluster.dump_flavour import flavour_of
from shiftwright.cluster.dump_gather import gathered
from shiftwright.cluster.dump_snapshot import SavedObjects, by_resource, latest_moment
from shiftwright.cluster.gate import Gate
from shiftwright.cluster.inventory import load_inventory
from shiftwright.cluster.options import Options
from shiftwright.cluster.snapshot_file import is_snapshot, snapshot_in
from shiftwright.diagnosis.finding import BadInput
from shiftwright.diagnosis.fleet import SshToNodes
from shiftwright.diagnosis.inventory.model import TheInventory
from shiftwright.diagnosis.snapshot import Snapshot

T = TypeVar("T")


def open_saved(path: Path, options: Options) -> Snapshot:
    """A snapshot has its own inventory. Other saved objects take the one that the operator named."""
    cluster = load_dump(path)
    if isinstance(cluster, SavedObjects):
        inventory = load_inventory(options.inventory, Gate(read_only=True)) if options.inventory else None
        cluster.record(TheInventory(), inventory)
        cluster.record(SshToNodes(), False)
    return cluster


def evaluate_saved(rule: Callable[[Snapshot], T], cluster: Snapshot, path: Path) -> T:
    try:
        return rule(cluster)
    except (TypeError, KeyError, AttributeError, ValueError) as error:
        summary = f"The objects in {path} are not as an API server writes them"
        fix = "Save them again with `oc get -o yaml`, and leave the file unedited."
        raise BadInput(str(path), summary, fix, [f"{type(error).__name__}: {error}"]) from error


def load_dump(path: Path) -> Snapshot:
    """In `oc get` output, a kind counts as collected when there is any object of it, or an empty list of that kind."""
    files = files_under(path)
    if gather := gathered(files):
        return gather
    files = [file for file in files if file.holds_objects]
    check_size(files, str(path))
    documents = (document for file in files for document in file.documents())
    first = next(documents, ("", None))
    if len(files) == 1 and is_snapshot(document := first[1]):
        return snapshot_in(document, str(path))
    saved = by_resource(chain([first], documents))
    if not saved:
        fix = "Save some with: oc get nodes,namespaces,daemonsets,pods -A -o yaml > FILE"
        raise BadInput(str(path), f"{path} holds no Kubernetes objects", fix)
    return SavedObjects(latest_moment(saved) or datetime.now(UTC), saved, flavour_of(saved))
