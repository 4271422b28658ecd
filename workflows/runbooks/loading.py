"""From a file to a Workflow. Every mistake that can be found without a cluster is found here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from shiftwright.engine.inputs import Inputs
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Find, Workflow
from shiftwright.model.finding import BadInput, Finding
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.expansion import expand
from shiftwright.workflows.runbooks.inputs import input_mistakes, inputs_model
from shiftwright.workflows.runbooks.placeholders import names_in, whole_name
from shiftwright.workflows.runbooks.plan_checks import bound_checks
from shiftwright.workflows.runbooks.review import Review
from shiftwright.workflows.runbooks.secret_inputs import secret_names
from shiftwright.workflows.runbooks.source import BadRunbook, Source, Where, read_source
from shiftwright.workflows.runbooks.tree import Loaded
from shiftwright.workflows.runbooks.validation_errors import mistakes_in, near_miss

Offered = Callable[[], Mapping[str, Path]]
"""The files of the shipped runbooks and the team's, by id."""


def load_runbook(path: Path, find: Find, built_in: Sequence[str], offered: Offered) -> Workflow[Any]:
    loaded = _Loader(find, built_in, offered).load(path, ())

    def plan(given: Inputs, cluster: Snapshot) -> list[Step]:
        expansion = cluster.once(expand, loaded, given, find)
        if expansion.problem:
            raise expansion.problem
        return expansion.steps

    return Workflow(
        loaded.runbook.id,
        loaded.runbook.title or loaded.runbook.id,
        loaded.inputs,
        plan,
        checks=bound_checks(loaded, find),
        why_not_applicable=loaded.why_not_applicable,
        needs_api=loaded.runbook.openshift == 4 or any(map(_needs_api, loaded.runbook.steps)),
        runbook=str(path.absolute()),
    )


@dataclass
class _Loader:
    find: Find
    built_in: Sequence[str]
    offered: Offered
    read: dict[Path, Loaded | BadInput] = field(default_factory=dict)  # each file once, however many steps name it

    def load(self, path: Path, outer: tuple[Path, ...]) -> Loaded:
        """`outer` holds the files that it is a step of, the outermost first."""
        source = read_source(path)
        runbook = _parsed(source)
        parts: dict[str, Loaded] = {}
        mistakes = list(input_mistakes(source, runbook))
        for where, name in _workflows(runbook.steps, ()):
            if name not in self.built_in:
                found = self._part(source, where, name, (*outer, path.resolve()))
                if isinstance(found, Loaded):
                    parts[name] = found
                else:
                    mistakes += found
        if mistakes := [*mistakes, *Review(source, runbook, self.find, self.built_in, parts).mistakes()]:
            raise BadRunbook(mistakes)
        secrets = secret_names(runbook, parts)
        return Loaded(runbook, inputs_model(runbook, secrets), secrets, parts)

    def _part(self, source: Source, where: Where, name: str, outer: tuple[Path, ...]) -> Loaded | list[Finding]:
        if names_in(name):
            return [source.mistake(where, "An input cannot name the workflow to run")]
        is_path = name.lower().endswith((".yaml", ".yml")) or "/" in name
        if (path := source.path.parent / name if is_path else self.offered().get(name)) is None:
            fix = near_miss(name, [*self.built_in, *self.offered()], "There are")
            return [source.mistake(where, f"There is no workflow or runbook {name}", fix)]
        try:
            real = path.resolve()
        except (OSError, RuntimeError, ValueError):
            return [source.mistake(where, f"{name} is not a path that can be followed")]
        chain = " > ".join(one.name for one in (*outer, real))
        if real in outer:
            return [
                source.mistake(where, f"A runbook cannot be a step of itself: {chain}", "Remove one of these steps.")
            ]
        if real not in self.read and len(outer) < model.MAX_NESTED_RUNBOOKS:
            try:
                self.read[real] = self.load(path, outer)
            except BadInput as bad:
                self.read[real] = bad
        found = self.read.get(real)
        if isinstance(found, BadRunbook):
            return [*found.mistakes, source.mistake(where, f"The runbook {name} has a mistake")]
        if isinstance(found, BadInput):
            return [source.mistake(where, found.finding.summary, "A path starts at this runbook's folder.")]
        if found is None or len(outer) + found.depth > model.MAX_NESTED_RUNBOOKS:
            return [source.mistake(where, f"Runbooks nest at most {model.MAX_NESTED_RUNBOOKS} deep: {chain}")]
        return found


def _workflows(steps: Sequence[model.Step | model.Loop], where: Where) -> Iterator[tuple[Where, str]]:
    for number, step in enumerate(steps):
        if isinstance(step, model.Loop):
            yield from _workflows(step.steps, (*where, "steps", number))
        elif isinstance(step.do, model.Workflow):
            yield (*where, "steps", number, "do", "workflow"), step.do.workflow


def _needs_api(step: model.Step | model.Loop) -> bool:
    if isinstance(step, model.Loop):
        return not step.when and (not whole_name(step.for_each) or any(map(_needs_api, step.steps)))
    on_objects = model.Patch | model.Create | model.Delete | model.Drain | model.Uncordon | model.Reboot
    waits_on_objects = any(not isinstance(wait, model.UnitActive) for wait in step.until)
    return not step.when and (isinstance(step.do, on_objects) or waits_on_objects)


def _parsed(source: Source) -> model.Runbook:
    version = source.data.get("version") if isinstance(source.data, dict) else None
    if type(version) is int and version > model.VERSION:
        summary = f"This runbook has version {version}, and this shiftwright reads up to {model.VERSION}"
        raise BadRunbook([source.mistake(["version"], summary, "Use a newer shiftwright.")])
    try:
        return model.Runbook.model_validate(source.data)
    except ValidationError as invalid:
        raise BadRunbook(mistakes_in(source, invalid)) from None
