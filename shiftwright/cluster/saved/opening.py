"""What `--from` reads: a snapshot, a must-gather, an Insights archive, or the saved output of `oc get`."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.cluster.gate import Gate
from shiftwright.cluster.options import Options
from shiftwright.cluster.saved.diagnostics import Diagnostics
from shiftwright.cluster.saved.files import SavedFile, check_size, files_under
from shiftwright.cluster.saved.flavour import flavour_of
from shiftwright.cluster.saved.insights import Insights, insights_roots
from shiftwright.cluster.saved.must_gather import gathered
from shiftwright.cluster.saved.objects import is_saved
from shiftwright.cluster.saved.oc_get import SavedObjects, by_resource, latest_moment
from shiftwright.diagnosis.hosts import SshToNodes
from shiftwright.inventory.model import TheInventory
from shiftwright.model.finding import BadInput, Finding, Severity, declare
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

FILE_SKIPPED = declare("file-skipped", "A file beside the saved objects was not read.")

T = TypeVar("T")

_MOST_NAMED = 20


def open_saved(path: Path, options: Options) -> Snapshot:
    """A snapshot has its own inventory. Other saved objects take the one that the operator named."""
    cluster = load_dump(path)
    if isinstance(cluster, SavedObjects):
        inventory = load_inventory(options.inventory, Gate(read_only=True)) if options.inventory else None
        cluster.record(TheInventory(), inventory)
        cluster.record(SshToNodes(), False)
    return cluster


def skipped_files(cluster: Snapshot) -> list[Finding]:
    """A finding that names the files which were not read, if there are any."""
    if not isinstance(cluster, SavedObjects) or not (names := cluster.skipped):
        return []
    summary = f"Skipped {count(len(names), 'file')}: {some(names, _MOST_NAMED)}"
    fix = "If one holds objects or is an archive, name it alone with --from."
    return [Finding(FILE_SKIPPED, Severity.INFO, names[0], summary, fix=fix)]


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
    roots = insights_roots(files)
    outside = [file for file in files if not file.name.startswith(tuple(roots))]
    if gather := gathered(outside):  # an Insights archive has folders that are named as a must-gather's
        gather.diagnostics = Diagnostics(outside)
        return gather
    if len(roots) > 1:
        raise BadInput(str(path), f"{path} holds {len(roots)} Insights archives: {some(roots)}", "Name one of them.")
    if roots:
        archive = Insights(files, roots[0])
        archive.skipped = [file.name for file in outside]
        archive.diagnostics = Diagnostics([file for file in files if file.name.startswith(roots[0])])
        return archive
    return _saved_output(path, files)


def _saved_output(path: Path, files: list[SavedFile]) -> Snapshot:
    from shiftwright.cluster.saved.snapshot_file import is_snapshot, snapshot_in  # which loads the network libraries

    read = [file for file in files if file.holds_objects]
    check_size(read, str(path))
    used: set[str] = set()

    def each_document() -> Iterator[tuple[str, Any]]:
        for file in read:
            for place, document in file.documents():
                if is_saved(document):
                    used.add(file.place)
                yield place, document

    documents = each_document()
    first = next(documents, ("", None))
    if len(read) == 1 and is_snapshot(document := first[1]):
        if any(more for _, more in documents):
            raise BadInput(str(path), f"{path} holds a snapshot and more after it", "Keep it in a file of its own.")
        return snapshot_in(document, str(path))
    saved = by_resource(chain([first], documents))
    skipped = [file.name + ".gz" * file.is_gzipped for file in files if file.name and file.place not in used]
    if not saved:
        raise _no_objects(path, files, skipped)
    cluster = SavedObjects(latest_moment(saved) or datetime.now(UTC), saved, flavour_of(saved))
    cluster.skipped = skipped
    return cluster


def _no_objects(path: Path, files: list[SavedFile], skipped: list[str]) -> BadInput:
    fix = "Save some with: oc get nodes,namespaces,daemonsets,pods -A -o yaml > FILE"
    evidence = [f"Skipped: {some(skipped, _MOST_NAMED)}"] if skipped else []
    if len(files) == 1 and files[0].holds_objects and (mistake := files[0].mistake()):
        evidence, fix = [*evidence, mistake[0]], mistake[1]
    elif skipped:
        unpack = "" if path.is_dir() else f"unpack {path.name} and "
        fix = f"If one of those is an archive, a snapshot or a link, {unpack}name it alone with --from.\n{fix}"
    return BadInput(str(path), f"{path} holds no Kubernetes objects", fix, evidence)
