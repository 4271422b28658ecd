"""The mistakes in a runbook that its schema cannot express."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import getitem
from pathlib import PurePosixPath

from shiftwright.engine.workflow import Find
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding
from shiftwright.model.selectors import parse_selector
from shiftwright.workflows.runbooks import model
from shiftwright.workflows.runbooks.checks import CHECKS
from shiftwright.workflows.runbooks.inputs import NAME
from shiftwright.workflows.runbooks.placeholders import fill, names_in, uses, whole_name
from shiftwright.workflows.runbooks.secret_inputs import TARGET_KEYS
from shiftwright.workflows.runbooks.source import Source, Where
from shiftwright.workflows.runbooks.tree import Loaded
from shiftwright.workflows.runbooks.validation_errors import near_miss

_ADDRESS_KEYS = ("patch", "create", "delete", "rolled_out", "pods_of", "gone", "shows", "has_condition")
_NAMING_KEYS = (*_ADDRESS_KEYS, *TARGET_KEYS, "for_each", "in_pool", "pool_updated")
_MAY_BE_LISTS = ("delete", "gone")
_DATA_KEYS = frozenset({"with", "merge", "manifest", "fields", "set", "flags", "replace"})
_INTERPRETERS = ("sh", "bash", "dash", "ash", "ksh", "zsh", "csh", "su", "runuser", "python", "perl", "ruby")
_JOINERS = ("ssh", "eval", "watch")  # they join all their words into a script


@dataclass(frozen=True)
class Review:
    source: Source
    runbook: model.Runbook
    find: Find
    built_in: Sequence[str]
    parts: Mapping[str, Loaded]  # a runbook that could not be read is missing, and is reported already
    items: tuple[str, ...] = ()  # the names that the loops around this place define

    @property
    def mistake(self) -> Callable[..., Finding]:
        return self.source.mistake

    def mistakes(self) -> Iterator[Finding]:
        if self.runbook.id in self.built_in:
            yield self.mistake(["id"], f"{self.runbook.id} is a built-in workflow", "Choose another id.")
        yield from self._block((), self.runbook)

    def _block(self, where: Where, block: model.Runbook | model.Loop) -> Iterator[Finding]:
        for number, check in enumerate(block.checks):
            place = (*where, "checks", number)
            yield from self._unknown(place) or self._check(place, check)
        for number, step in enumerate(block.steps):
            place = (*where, "steps", number)
            switches = [name for name, one in self.runbook.inputs.items() if one.type == "boolean"]
            if step.when is not None and step.when not in switches:
                fix = near_miss(step.when, switches, "The boolean inputs are")
                yield self.mistake((*place, "when"), f"{step.when} is not the name of a boolean input", fix)
            found = self._loop(place, step) if isinstance(step, model.Loop) else self._step(place, step)
            yield from self._unknown(place) or found

    def _unknown(self, where: Where) -> list[Finding]:
        """The placeholders that stand for nothing here. Those inside a loop are left to its own review."""
        known, mistakes = [*self.runbook.inputs, *self.items], []
        data = reduce(getitem, where, self.source.data)
        own = {key: value for key, value in data.items() if key not in ("steps", "checks")}
        for place, name in uses(own, where):
            if name not in known:
                hint = "It is known only in the steps of a for_each." if name == "item" and not self.items else None
                fix = f"{hint or near_miss(name, known, 'The inputs are')} For the text itself, write $${{{name}}}."
                mistakes.append(self.mistake(place, f"There is no input {name}", fix))
            elif self._type(name) in ("secret", "file") and place[-1] in _NAMING_KEYS and _DATA_KEYS.isdisjoint(place):
                summary = f"{name} is a {self._type(name)}, so it cannot name what a step acts on"
                mistakes.append(self.mistake(place, summary))
        return mistakes

    def _type(self, name: str | None) -> str | None:
        return self.runbook.inputs[name].type if name in self.runbook.inputs else None

    def _loop(self, where: Where, loop: model.Loop) -> Iterator[Finding]:
        if len(self.items) == model.MAX_NESTED_LOOPS:
            yield self.mistake((*where, "for_each"), f"Loops nest at most {model.MAX_NESTED_LOOPS} deep in one file")
            return
        if not NAME.fullmatch(loop.item):
            yield self.mistake((*where, "as"), "as takes lower-case letters, digits and underscores")
        elif loop.item in (*self.runbook.inputs, *self.items):
            summary = f"${{{loop.item}}} stands for an input or an outer loop's item already"
            yield self.mistake((*where, "as"), summary, "Give this loop's item another name, as in: as: node")
            return
        if fault := self._why_no_items(loop):
            fix = "Write RESOURCE/*?labels=SELECTOR, NAMESPACE/RESOURCE/*, or ${name} of an input with type: list"
            yield self.mistake((*where, "for_each"), fault, fix)
        elif loop.in_pool and not loop.for_each.startswith("nodes/"):
            yield self.mistake((*where, "in_pool"), "in_pool is only for a loop over nodes", "Write for_each: nodes/*")
        yield from replace(self, items=(*self.items, loop.item))._block(where, loop)

    def _why_no_items(self, loop: model.Loop) -> str | None:
        if name := whole_name(loop.for_each):
            return None if self._type(name) == "list" else f"{name} is not an input of the type list"
        path, asks, _ = loop.for_each.partition("?")
        try:
            address = Address.parse(self._sample(loop.for_each))
            parse_selector(address.labels or "")
        except ValueError as error:
            return str(error)
        if asks and not (address.labels or address.fields):
            return f"{loop.for_each} has no selector after the ?, so it would select everything"
        return None if path.endswith("/*") else f"{loop.for_each} is not a list of objects"

    def _check(self, where: Where, check: model.Check) -> Iterator[Finding]:
        if check.check not in CHECKS:
            fix = near_miss(check.check, CHECKS, "The checks are")
            yield self.mistake((*where, "check"), f"There is no check {check.check}", fix)
        elif (about := CHECKS[check.check].target) and not check.target:
            yield self.mistake(where, f"The check {check.check} needs a target: {about}")
        elif check.target and not about:
            yield self.mistake((*where, "target"), f"The check {check.check} takes no target")
        elif check.check == "pull-secret" and self._type(whole_name(check.target)) != "file":
            yield self.mistake((*where, "target"), "The target of pull-secret is ${name} of an input with type: file")
        elif check.target and check.check == "exists":
            yield from self._address((*where, "target"), check.target, check)

    def _step(self, where: Where, step: model.Step) -> Iterator[Finding]:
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
        if nested := self.parts.get(part.workflow):
            yield from self._handed_on((*where, "with"), part, nested)
        elif part.workflow in self.built_in:
            for name in (
                name
                for name, value in part.inputs.items()
                for _, used in uses(value)
                if self._type(used) in ("secret", "file")
            ):
                yield self.mistake((*where, "with", name), "A built-in workflow takes no secret and no file")
        else:
            return
        form = {field.name: field for field in (nested or self.find(part.workflow)).inputs.form()}
        for name in part.inputs.keys() - form.keys():
            fix = near_miss(name, form, "Its inputs are")
            yield self.mistake((*where, "with", name), f"{part.workflow} has no input {name}", fix)
        for name in (name for name, field in form.items() if field.required and name not in part.inputs):
            yield self.mistake((*where, "with"), f"{part.workflow} needs the input {name}")

    def _handed_on(self, where: Where, part: model.Workflow, nested: Loaded) -> Iterator[Finding]:
        """Only the outermost runbook reads files, and knows which values to hide."""
        for name, one in nested.runbook.inputs.items():
            own = self._type(whole_name(part.inputs.get(name)))
            wanted = "file" if one.type == "file" else "secret"
            fix = f"Add an input with type: {wanted} to this runbook, and write {name}: ${{its_name}}"
            if name in part.inputs and (one.type == "file") != (own == "file"):
                summary = f"{name} of {part.workflow} {'takes a file input' if wanted == 'file' else 'is no file'}"
                yield self.mistake((*where, name), summary, fix if wanted == "file" else None)
            elif name in nested.secrets and (name in part.inputs or one.default) and not own:
                yield self.mistake((*where, name), f"{name} of {part.workflow} is secret, so it takes an input", fix)

    def _sample(self, text: str) -> str:
        return fill(text, dict.fromkeys((*self.runbook.inputs, *self.items), "x"))
