"""A runbook's `inputs` as the model that the wizard and `--set` use."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Annotated, Any, cast

from pydantic import AfterValidator, Field, create_model

from shiftwright.diagnosis.hosts import all_hosts
from shiftwright.engine.inputs import Inputs, Option, Pick, Secret, Takes
from shiftwright.model.finding import Finding
from shiftwright.model.objects import holds, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import printable
from shiftwright.workflows.runbooks.model import Input, Runbook, Scalar
from shiftwright.workflows.runbooks.placeholders import Given, as_text
from shiftwright.workflows.runbooks.secret_inputs import is_secret
from shiftwright.workflows.runbooks.source import Source

_TYPES: dict[str, type] = {"string": str, "integer": int, "boolean": bool}
_NAME = re.compile(r"[a-z][a-z0-9_]*")


def inputs_model(runbook: Runbook) -> type[Inputs]:
    # Under an alias, an input may have any name, also one that pydantic keeps for itself.
    fields: dict[str, Any] = {
        f"input_{name}": _field(name, one, secret=is_secret(name, runbook)) for name, one in runbook.inputs.items()
    }
    return create_model("RunbookInputs", __base__=Inputs, __doc__=runbook.description or runbook.title, **fields)


def values_of(given: Inputs) -> Given:
    return given.model_dump(by_alias=True)


def input_mistakes(source: Source, runbook: Runbook) -> Iterator[Finding]:
    for name, one in runbook.inputs.items():
        where = ("inputs", name)
        if not _NAME.fullmatch(name):
            yield source.mistake(where, f"The name of input {name} takes lower-case letters, digits and underscores")
        try:
            re.compile(one.pattern or "")
        except (re.error, RecursionError, OverflowError) as error:
            yield source.mistake((*where, "pattern"), f"The pattern is not a regular expression: {error}")
            continue
        offered = [("choices", choice) for choice in one.choices] + [("default", one.default)]
        for key, value in ((key, value) for key, value in offered if value is not None):
            if type(value) is not _TYPES[one.type]:
                fix = "Put it in quotes, or change the input's type." if one.type == "string" else None
                yield source.mistake((*where, key), f"{as_text(value)} is not of the type {one.type}", fix)
            elif value != "" and (fault := _fault(one, value)):
                yield source.mistake((*where, key), f"The {key} of {name} does not fit: {fault}")


def _field(name: str, one: Input, *, secret: bool) -> tuple[Any, Any]:
    marks: list[Any] = [AfterValidator(partial(_checked, one))]
    if secret:
        marks.append(Secret())
    if one.choices or one.pick:
        marks.append(Pick(partial(_options, one), free=not one.choices))
    if one.pick:
        marks.append(Takes(one.pick.removesuffix("s").capitalize()))
    default = ... if one.default is None else one.default
    parts = (_TYPES[one.type], *marks)
    annotation = cast(Any, Annotated)[parts]
    return annotation, Field(default, alias=name, description=one.description or name.replace("_", " ").capitalize())


def _checked(one: Input, value: Scalar) -> Scalar:
    if fault := _fault(one, value):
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
        case "namespaces":
            return [Option(name_of(namespace)) for namespace in cluster.all("namespaces")]
    return [Option(as_text(choice), chosen=choice == one.default) for choice in one.choices]
