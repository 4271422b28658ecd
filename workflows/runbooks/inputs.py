"""A runbook's `inputs` as the model that the wizard and `--set` use."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from operator import attrgetter
from typing import Annotated, Any, ClassVar, cast

from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator, ValidationError, create_model

from shiftwright.diagnosis.hosts import all_hosts
from shiftwright.engine.inputs import Inputs, Option, Pick, Secret, Takes
from shiftwright.model.finding import BadInput, Finding
from shiftwright.model.objects import dig, holds, name_of
from shiftwright.model.resources import POOLS
from shiftwright.model.secret_values import SHORTEST
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, printable
from shiftwright.workflows.runbooks.files import File, read_file, secret_parts
from shiftwright.workflows.runbooks.model import Input, Runbook, Scalar, Workflow
from shiftwright.workflows.runbooks.placeholders import Given, as_text, fill, whole_name
from shiftwright.workflows.runbooks.source import Source

_TYPES: dict[str, type] = {"integer": int, "boolean": bool}  # of one value, where it is not text
NAME = re.compile(r"[a-z][a-z0-9_]*")


class RunbookInputs(Inputs):
    secret_files: ClassVar[frozenset[str]] = frozenset()

    def secret_values(self) -> dict[str, str]:
        """With the content of each secret file. Its path is no secret."""
        values = super().secret_values()
        for name, file in values_of(self).items():
            if name in self.secret_files and isinstance(file, File):
                values[f"{name} (its content)"] = file.content.strip()
                parts = (part for part in secret_parts(file.content) if len(part) >= SHORTEST)
                values |= {f"{name} (part {number})": part for number, part in enumerate(parts, 1)}
        return values


def inputs_model(runbook: Runbook, secrets: frozenset[str]) -> type[Inputs]:
    # Under an alias, an input may have any name, also one that pydantic keeps for itself.
    fields: dict[str, Any] = {
        f"input_{name}": _field(name, one, secret=name in secrets) for name, one in runbook.inputs.items()
    }
    made = create_model("Given", __base__=RunbookInputs, __doc__=runbook.description or runbook.title, **fields)
    made.secret_files = secrets
    return made


def values_of(given: Inputs) -> Given:
    return {name.removeprefix("input_"): value for name, value in given}


def passed_on(action: Workflow, given: Given, inputs: type[Inputs]) -> Given:
    """The inputs of a runbook that is a step. A file is handed on as it was read."""
    texts = {name: fill(as_text(value), given) for name, value in action.inputs.items()}
    handed = {name: given.get(whole_name(value) or "") for name, value in action.inputs.items()}
    files = {name: file for name, file in handed.items() if isinstance(file, File)}
    try:
        return values_of(inputs.model_validate({name: text for name, text in texts.items() if text.strip()} | files))
    except ValidationError:
        faults = inputs.faults({name: text for name, text in texts.items() if name not in files})
        said = "; ".join(f"{name}: {fault}" for name, fault in faults.items() if name not in files)
        summary = f"The runbook {action.workflow} does not take what its step gives it. {said}"
        raise BadInput(action.workflow, summary.strip(), "Correct the input, or the step's `with`.") from None


def input_mistakes(source: Source, runbook: Runbook) -> Iterator[Finding]:
    for name, one in runbook.inputs.items():
        where = ("inputs", name)
        if not NAME.fullmatch(name):
            yield source.mistake(where, f"The name of input {name} takes lower-case letters, digits and underscores")
        if one.secret and one.type != "file":
            yield source.mistake((*where, "secret"), "Only a file takes the key secret", "For text, write type: secret")
        if one.type in ("file", "secret"):
            unfit = ("choices", "pick", *(("default", "pattern") if one.type == "file" else ()))
            if stray := next((key for key in unfit if key in one.model_fields_set), None):
                yield source.mistake((*where, stray), f"An input of the type {one.type} takes no {stray}")
                continue
        try:
            re.compile(one.pattern or "")
        except (re.error, RecursionError, OverflowError) as error:
            yield source.mistake((*where, "pattern"), f"The pattern is not a regular expression: {error}")
            continue
        yield from _offer_mistakes(source, name, one)


def _offer_mistakes(source: Source, name: str, one: Input) -> Iterator[Finding]:
    where = ("inputs", name)
    fix: str | None
    if one.default is not None and isinstance(one.default, list) != (one.type == "list"):
        fix = "Write it as [first, second]." if one.type == "list" else "For a list, write type: list"
        yield source.mistake((*where, "default"), f"The default is not of the type {one.type}", fix)
        return
    defaults = one.default if isinstance(one.default, list) else [] if one.default is None else [one.default]
    for key, value in [*(("choices", choice) for choice in one.choices), *(("default", value) for value in defaults)]:
        if type(value) is not _TYPES.get(one.type, str):
            fix = None if one.type in _TYPES else "Put it in quotes, or change the input's type."
            yield source.mistake((*where, key), f"{as_text(value)} is not of the type {one.type}", fix)
        elif one.type == "list" and (value == "" or "," in as_text(value)):
            yield source.mistake((*where, key), "An item of a list cannot be empty, or hold a comma")
        elif value != "" and (fault := _fault(one, value)):
            yield source.mistake((*where, key), f"The {key} of {name} does not fit: {fault}")


def _field(name: str, one: Input, *, secret: bool) -> tuple[Any, Any]:
    description = one.description or name.replace("_", " ").capitalize()
    if one.type == "file":
        read = PlainValidator(partial(_file, secret)), PlainSerializer(attrgetter("path"), return_type=str)
        return cast(Any, Annotated)[(File, *read)], Field(alias=name, description=f"{description} (a file's path)")
    marks: list[Any] = [AfterValidator(partial(_checked, one))]
    if secret:
        marks.append(Secret())
    if one.choices or one.pick:
        marks.append(Pick(partial(_options, one), free=not one.choices))
    if one.pick:
        marks.append(Takes("MachineConfigPool" if one.pick == "pools" else one.pick.removesuffix("s").capitalize()))
    default: Any = tuple(one.default) if isinstance(one.default, list) else one.default
    parts = (tuple[str, ...] if one.type == "list" else _TYPES.get(one.type, str), *marks)
    return cast(Any, Annotated)[parts], Field(... if default is None else default, alias=name, description=description)


def _file(secret: bool, given: str | File) -> File:
    return given if isinstance(given, File) else read_file(given.strip(), secret=secret)


def _checked(one: Input, value: Scalar | tuple[str, ...]) -> Scalar | tuple[str, ...]:
    for item in value if isinstance(value, tuple) else [value]:
        if fault := _fault(one, item):
            raise ValueError(fault)
    return value


def _fault(one: Input, value: Scalar) -> str | None:
    text = as_text(value)
    if "\n" in text or printable(text) != text:
        return "it holds a line break or a control character"
    if one.choices and value not in one.choices:
        return f"{text!r} is not one of: {', '.join(map(as_text, one.choices))}"
    if one.pattern and not re.fullmatch(one.pattern, text):
        return f"{text!r} does not match {one.pattern}"
    if isinstance(value, int) and one.minimum is not None and value < one.minimum:
        return f"{value} is below {one.minimum}"
    if isinstance(value, int) and one.maximum is not None and value > one.maximum:
        return f"{value} is above {one.maximum}"
    return None


def _options(one: Input, cluster: Snapshot, answers: Mapping[str, str]) -> list[Option]:
    match one.pick if not one.choices else None:
        case "nodes":
            nodes = sorted(cluster.all("nodes"), key=lambda node: (holds(node, "Ready"), name_of(node)))
            return [Option(name_of(node), "Ready" if holds(node, "Ready") else "NotReady") for node in nodes]
        case "hosts":
            return [Option(host.name, ", ".join(host.roles)) for host in all_hosts(cluster)]
        case "pools":
            sizes = {name_of(pool): dig(pool, "status", "machineCount", default=0) for pool in cluster.all(POOLS)}
            return [Option(name, count(sizes[name], "node")) for name in sorted(sizes, key="master".__eq__)]
        case "namespaces":
            return [Option(name_of(namespace)) for namespace in cluster.all("namespaces")]
    defaults = one.default if isinstance(one.default, list) else [one.default]
    return [Option(as_text(choice), chosen=choice in defaults) for choice in one.choices]
