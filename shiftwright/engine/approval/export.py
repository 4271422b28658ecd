"""Writing a plan as a folder for Git."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.engine.approval.change_request import change_request
from shiftwright.engine.approval.exported_plans import PLAN_FILE, remember
from shiftwright.engine.approval.saving import require_shareable, saved_form, write_new
from shiftwright.engine.approval.stages import Stage, at_once, stages_of
from shiftwright.engine.changes.diffs import as_yaml
from shiftwright.engine.plan import Plan
from shiftwright.engine.workflow import Workflow
from shiftwright.model.address import Address
from shiftwright.model.finding import BadInput, Finding, Severity, declare
from shiftwright.text import count, quote, some

MANUAL_STEP = declare("manual-step", "A step of an exported plan cannot be a manifest, and has to be done by hand.")
EXPORT_ORDER = declare("export-order", "An export has stages, each of which has to take effect before the next.")

REQUEST = "CHANGE-REQUEST.md"
_PARTIAL = "# Only a part of an object that exists. Never prune or delete it, and never apply it server-side.\n"
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


async def export(
    session: Session, workflow: Workflow[Any], plan: Plan, folder: Path
) -> tuple[list[str], list[Finding]]:
    """Write the folder. Returns the names of its files, and what has to be said about them."""
    require_shareable(plan)
    stages, saved = await Reader(session).evaluate(partial(stages_of, plan)), await saved_form(session, plan)
    places = _places(stages)
    files = {name: text.encode() for name, text in _manifests(stages, places)}
    files[REQUEST] = change_request(workflow, plan, saved, stages, places).encode(errors="replace")
    files[PLAN_FILE] = saved.as_bytes()
    _write(folder, files)
    return sorted(files), [*_remarks(stages, places, folder), *remember(saved, folder)]


def _places(stages: list[Stage]) -> list[str | None]:
    """The folder of each stage's manifests."""
    if sum(bool(stage.objects) for stage in stages) == 1 and at_once(stages):
        return ["." if stage.objects else None for stage in stages]
    width = len(str(len(stages)))
    return [f"stage-{number:0{width}}" if stage.objects else None for number, stage in enumerate(stages, 1)]


def _manifests(stages: list[Stage], places: list[str | None]) -> Iterator[tuple[str, str]]:
    for stage, place in zip(stages, places, strict=True):
        if place is None:
            continue
        names: list[str] = []
        for address, exported in stage.objects.items():
            at = Address.parse(address)
            name = re.sub(r"[^a-z0-9.-]", "-", f"{exported.manifest['kind']}-{at.name}".lower())[:200]
            names.append(f"{name}-{len(names)}.yaml" if f"{name}.yaml" in names else f"{name}.yaml")
            note = _PARTIAL if exported.patch else ""
            yield str(Path(place, names[-1])), note + as_yaml(exported.manifest)
            if exported.patch:
                yield str(Path(place, "patches", names[-1])), as_yaml(exported.patch)
        yield str(Path(place, _KUSTOMIZATIONS[0])), _kustomization(names)
    if (first := [place for place in places[: len(at_once(stages))] if place]) and first != ["."]:
        yield _KUSTOMIZATIONS[0], _kustomization(first)


def _kustomization(resources: list[str]) -> str:
    return as_yaml({"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": resources})


def _write(folder: Path, files: dict[str, bytes]) -> None:
    ours = {Path(name).parts[0] for name in files} | set(_KUSTOMIZATIONS)
    if taken := sorted(name for name in ours if os.path.lexists(folder / name)):
        summary = f"{folder} has {some(taken)} already, so nothing was written"
        raise BadInput("--export", summary, "Name a new folder, or one without them.")
    written: list[Path] = []
    try:
        for name, content in files.items():
            try:
                (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                summary = f"Cannot make the folder {path.parent}: {error.strerror}"
                raise BadInput("--export", summary, "Name another folder.") from error
            write_new(path, content, 0o666)
            written.append(path)
    except BadInput:
        for path in written:  # a part of a change must not be taken for the whole
            path.unlink(missing_ok=True)
        raise


def _remarks(stages: list[Stage], places: list[str | None], folder: Path) -> Iterator[Finding]:
    for number, stage in enumerate(stages, 1):
        if stage.by_hand:
            title = stage.steps[0].step.title
            summary = f"'{title}' is not among the manifests: {stage.by_hand}"
            yield Finding(MANUAL_STEP, Severity.WARNING, title, summary, fix=f"Do it as step {number} of {REQUEST}.")
    if (applied := [place for place in places if place]) and applied != ["."]:
        first = [place for place in places[: len(at_once(stages))] if place]
        whole = f"kubectl apply -k {quote(folder)}"
        rest = " at once, with no wait" * (len(first) > 1) + ", and no later step" * (len(first) < len(stages))
        evidence = f"{whole} applies {some(first)}{rest}" if first else f"So {whole} is not offered"
        summary = f"The change has {count(len(stages), 'step')}, each of which has to take effect before the next"
        fix = f"Apply or merge them one at a time, as {REQUEST} lists them."
        yield Finding(EXPORT_ORDER, Severity.WARNING, str(folder), summary, (evidence,), fix)
