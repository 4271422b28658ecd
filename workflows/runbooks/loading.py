"""From a file to a Workflow. Every mistake that can be found without a cluster is found here."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import ValidationError

from shiftwright.engine.workflow import Find, Workflow
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding
from shiftwright.model.platform import Flavour
from shiftwright.model.selectors import parse_selector
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.checks import CHECKS, bound_checks
from shiftwright.workflows.runbooks.inputs import input_mistakes, inputs_model, values_of
from shiftwright.workflows.runbooks.placeholders import fill, names_in, uses
from shiftwright.workflows.runbooks.source import BadRunbook, Source, Where, read_source
from shiftwright.workflows.runbooks.steps import StepBuilder
from shiftwright.workflows.runbooks.validation_errors import mistakes_in, near_miss

_ADDRESS_KEYS = ("patch", "create", "delete", "rolled_out", "pods_of", "gone", "shows", "has_condition")
_MAY_BE_LISTS = ("delete", "gone")
_INTERPRETERS = ("sh", "bash", "dash", "ash", "ksh", "zsh", "csh", "su", "runuser", "python", "perl", "ruby")
_JOINERS = ("ssh", "eval", "watch")  # they join all their words into a script


def load_runbook(path: Path, find: Find, built_in: Sequence[str]) -> Workflow[Any]:
    source = read_source(path)
    runbook = _parsed(source)
    mistakes = [*input_mistakes(source, runbook), *_Review(source, runbook, find, built_in).mistakes()]
    if mistakes:
        raise BadRunbook(mistakes)

    def why_not_applicable(cluster: Snapshot) -> str | None:
        wanted = {3: Flavour.OPENSHIFT3, 4: Flavour.OPENSHIFT4}.get(runbook.openshift or 0)
        if wanted and cluster.platform.flavour is not wanted:
            return f"{runbook.id} is for {wanted}, and this is {cluster.platform}"
        return None

    return Workflow(
        runbook.id,
        runbook.title or runbook.id,
        inputs_model(runbook),
        lambda given, cluster: StepBuilder(values_of(given), cluster, find).steps(runbook),
        checks=bound_checks(runbook, find),
        why_not_applicable=why_not_applicable,
        needs_api=runbook.openshift == 4 or any(map(_needs_api, runbook.steps)),
        runbook=str(path.absolute()),
    )


def _needs_api(step: model.Step) -> bool:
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


class _Review:
    """What the schema cannot say."""

    def __init__(self, source: Source, runbook: model.Runbook, find: Find, built_in: Sequence[str]) -> None:
        self.source, self.runbook, self.find, self.built_in = source, runbook, find, built_in
        self.mistake: Callable[..., Finding] = source.mistake

    def mistakes(self) -> Iterator[Finding]:
        if self.runbook.id in self.built_in:
            yield self.mistake(["id"], f"{self.runbook.id} is a built-in workflow", "Choose another id.")
        used = uses({key: self.source.data.get(key) for key in ("checks", "steps")})
        if unknown := [(where, name) for where, name in used if name not in self.runbook.inputs]:
            for where, name in unknown:
                fix = (
                    f"{near_miss(name, self.runbook.inputs, 'The inputs are')} For the text itself, write $${{{name}}}."
                )
                yield self.mistake(where, f"There is no input {name}", fix)
            return
        for number, check in enumerate(self.runbook.checks):
            yield from self._check(("checks", number), check)
        for number, step in enumerate(self.runbook.steps):
            yield from self._step(("steps", number), step)

    def _check(self, where: Where, check: model.Check) -> Iterator[Finding]:
        if check.check not in CHECKS:
            fix = near_miss(check.check, CHECKS, "The checks are")
            yield self.mistake((*where, "check"), f"There is no check {check.check}", fix)
        elif (about := CHECKS[check.check].target) and not check.target:
            yield self.mistake(where, f"The check {check.check} needs a target: {about}")
        elif check.target and not about:
            yield self.mistake((*where, "target"), f"The check {check.check} takes no target")
        elif check.target and check.check == "exists":
            yield from self._address((*where, "target"), check.target, check)

    def _step(self, where: Where, step: model.Step) -> Iterator[Finding]:
        switches = [name for name, one in self.runbook.inputs.items() if one.type == "boolean"]
        if step.when is not None and step.when not in switches:
            fix = near_miss(step.when, switches, "The boolean inputs are")
            yield self.mistake((*where, "when"), f"{step.when} is not the name of a boolean input", fix)
        if step.undo and not isinstance(step.do, model.Plain):
            yield self.mistake((*where, "undo"), "Only run, patch, create and delete take an undo of their own")
        if step.undo and not isinstance(step.undo, model.Plain):
            yield self.mistake((*where, "undo"), "An undo is one of: run, patch, create, delete")
        parts = [(("do",), step.do), (("undo",), step.undo), *((("until", n), w) for n, w in enumerate(step.until))]
        for place, part in parts:
            if part:
                yield from self._part((*where, *place), part)

    def _part(self, where: Where, part: model.Strict) -> Iterator[Finding]:
        if (key := model.tag_of(type(part))) in _ADDRESS_KEYS:
            yield from self._address((*where, key), getattr(part, key), part)
        match part:
            case model.Run():
                yield from self._command((*where, "run"), [str(word) for word in part.run])
            case model.Edit() if not (part.set or part.flags or part.replace):
                yield self.mistake(where, "This edit changes nothing", "Add set, flags or replace.")
            case model.Edit(edit=path) | model.Restore(restore=path) if not path.startswith(("/", "${")):
                yield self.mistake((*where, key), f"{path} is not an absolute path")
            case model.Workflow():
                yield from self._workflow(where, part)
            case model.PodsOn():
                try:
                    parse_selector(self._sample(part.on_nodes))
                except ValueError as error:
                    yield self.mistake((*where, "on_nodes"), str(error))

    def _address(self, where: Where, text: str, part: model.Strict) -> Iterator[Finding]:
        try:
            address = Address.parse(self._sample(text))
            parse_selector(address.labels or "")
        except ValueError as error:
            yield self.mistake(where, str(error))
            return
        is_filtered = where[-1] in _MAY_BE_LISTS and (address.labels or address.fields)
        if address.name is None and not is_filtered:
            yield self.mistake(where, f"{text} names no object", "Write RESOURCE/NAME or NAMESPACE/RESOURCE/NAME.")
        if isinstance(part, model.Create) and not {"apiVersion", "kind"} <= part.manifest.keys():
            yield self.mistake((*where[:-1], "manifest"), "The manifest needs apiVersion and kind")
        body = part.manifest if isinstance(part, model.Create) else part.merge if isinstance(part, model.Patch) else {}
        if not isinstance(body.get("metadata", {}), dict):
            yield self.mistake(where[:-1], "metadata has to be a mapping of keys to values")

    def _command(self, where: Where, words: list[str]) -> Iterator[Finding]:
        if names_in(words[0]):
            yield self.mistake(where, "An input cannot name the program to run")
        if len(words) == 1 and " " in words[0]:
            yield self.mistake(where, "A command is a list of words", "As in: run: [systemctl, restart, crio]")
        for number, word in enumerate(words):
            programs = {PurePosixPath(earlier).name.rstrip("0123456789.") for earlier in words[:number]}
            option = next((earlier for earlier in reversed(words[:number]) if earlier != "--"), "")
            is_script = programs & set(_INTERPRETERS) and (option.startswith("-") or word.startswith("-"))
            if names_in(word) and (is_script or programs & set(_JOINERS)):
                fix = """Pass it as an argument: run: [sh, -c, 'echo "$1"', sh, "${name}"]"""
                yield self.mistake((*where, number), "An input cannot be a part of a script: it would be run", fix)

    def _workflow(self, where: Where, part: model.Workflow) -> Iterator[Finding]:
        if part.workflow not in self.built_in:
            fix = near_miss(part.workflow, self.built_in, "The built-in workflows are")
            yield self.mistake((*where, "workflow"), f"There is no built-in workflow {part.workflow}", fix)
            return
        form = {field.name: field for field in self.find(part.workflow).inputs.form()}
        for name in part.inputs.keys() - form.keys():
            fix = near_miss(name, form, "Its inputs are")
            yield self.mistake((*where, "with", name), f"{part.workflow} has no input {name}", fix)
        for name in (name for name, field in form.items() if field.required and name not in part.inputs):
            yield self.mistake((*where, "with"), f"{part.workflow} needs the input {name}")

    def _sample(self, text: str) -> str:
        return fill(text, dict.fromkeys(self.runbook.inputs, "x"))
