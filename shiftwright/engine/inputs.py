"""A workflow's inputs. One pydantic model yields the wizard's form and the keys of `--set`."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.fields import FieldInfo

from shiftwright.model.finding import BadInput
from shiftwright.model.secret_values import HIDDEN, keep_secret
from shiftwright.model.snapshot import Snapshot


@dataclass(frozen=True)
class Option:
    value: str
    note: str = ""
    chosen: bool = False  # part of what the workflow takes when the input is left out


@dataclass(frozen=True)
class Pick:
    """In `Annotated[...]`: offer values from the cluster, the likeliest first.

    `options` also gets the answers to the other inputs, as text, and the needed ones before it are among them.
    With `free`, other values may be typed.
    """

    options: Callable[[Snapshot, Mapping[str, str]], Iterable[Option]]
    free: bool = False


@dataclass(frozen=True)
class Asked:
    """In `Annotated[...]`: the wizard passes over the input where it has no use. `--set` takes it anywhere.

    Where `on` cannot be told, the input is asked for. With `needed`, it cannot be left empty once it is asked for.
    """

    on: Callable[[Snapshot], bool] | None = None
    after: Callable[[Mapping[str, str]], bool] = lambda _answers: True
    needed: bool = False


@dataclass(frozen=True, init=False)
class Takes:
    """In `Annotated[...]`: the input names an object of one of these kinds, or a `Host` or a `Unit`.

    The app then offers the workflow for such an object, filled in: as NAMESPACE/NAME, or as the name alone for a kind
    outside namespaces or in a fixed one. It does not if the input's `Pick` is not free and leaves the object out.
    """

    kinds: tuple[str, ...]

    def __init__(self, *kinds: str) -> None:
        object.__setattr__(self, "kinds", kinds)


@dataclass(frozen=True)
class Secret:
    """In `Annotated[...]`: the value is masked as it is typed, and hidden wherever it lands."""


@dataclass(frozen=True)
class FormField:
    name: str
    kind: Literal["text", "number", "switch", "list"]
    description: str
    required: bool
    default: str  # as it would be typed
    pick: Pick | None
    asked: Asked = Asked()
    secret: bool = False
    takes: tuple[str, ...] = ()

    def default_among(self, options: Iterable[Option] = ()) -> str:
        """What is taken when it is left out: the chosen options, its own value, or what its description says."""
        described = re.search(r"[Dd]efault: ([^.)]+)", self.description)
        chosen = ", ".join(option.value for option in options if option.chosen)
        return chosen or self.default or (described[1] if described else "")


class Inputs(BaseModel):
    """A workflow's inputs. Subclass it with one described field for each input. A list is a `tuple[str, ...]`."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _split_lists(cls, given: dict[str, Any]) -> dict[str, Any]:
        lists = {name for name, field in cls._by_name().items() if _kind(field) == "list"}
        return {
            name: [*dict.fromkeys(filter(None, map(str.strip, value.split(","))))]
            if name in lists and isinstance(value, str)
            else value
            for name, value in given.items()
        }

    @classmethod
    def form(cls) -> list[FormField]:
        return [
            FormField(
                name,
                _kind(field),
                field.description or "",
                field.is_required(),
                "" if field.is_required() else _shown_default(field),
                next((mark for mark in field.metadata if isinstance(mark, Pick)), _choices(field)),
                next((mark for mark in field.metadata if isinstance(mark, Asked)), Asked()),
                Secret() in field.metadata,
                next((mark.kinds for mark in field.metadata if isinstance(mark, Takes)), ()),
            )
            for name, field in cls._by_name().items()
        ]

    @classmethod
    def faults(cls, answers: Mapping[str, str]) -> dict[str, str]:
        """What is wrong with typed answers, by input; under "" what concerns several. A blank answer is left out."""
        try:
            cls.model_validate(_given(answers))
        except ValidationError as invalid:
            return {str(next(iter(e["loc"]), "")): cls._explain_safely(e) for e in reversed(invalid.errors())}
        return {}

    @classmethod
    def from_text(cls, answers: Mapping[str, str]) -> Self:
        if faults := cls.faults(answers):
            lines = [f"{name}: {fault}" if name else fault for name, fault in reversed(faults.items())]
            raise BadInput("--set", "; ".join(lines), "See the inputs with: shiftwright workflows")
        given = cls.model_validate(_given(answers))
        keep_secret(given.secret_values().values())
        return given

    def secret_values(self) -> dict[str, str]:
        """The values of the secret inputs by name, defaults included."""
        values = self.model_dump(by_alias=True)
        return {field.name: text for field in self.form() if field.secret and (text := _as_text(values[field.name]))}

    @classmethod
    def _by_name(cls) -> dict[str, FieldInfo]:
        return {field.alias or name: field for name, field in cls.model_fields.items()}

    @classmethod
    def _explain_safely(cls, error: Mapping[str, Any]) -> str:
        said, typed = cls._explain(error), str(error["input"])
        if any(field.secret and field.name in error["loc"] for field in cls.form()):
            return said.replace(repr(typed), "the value").replace(repr(typed.strip()), "the value")
        return said

    @classmethod
    def _explain(cls, error: Mapping[str, Any]) -> str:
        name = str(next(iter(error["loc"]), ""))
        match error["type"]:
            case "missing":
                return f"is needed ({cls._by_name()[name].description})"
            case "extra_forbidden":
                near = get_close_matches(name, cls._by_name(), 1)
                return f"no such input; did you mean {near[0]}?" if near else "no such input"
            case "string_pattern_mismatch":
                return f"{error['input']!r} is not valid ({cls._by_name()[name].description})"
            case "bool_parsing":
                return f"{error['input']!r} is neither true nor false"
            case "int_parsing":
                return f"{error['input']!r} is not a whole number"
        return str(error["msg"]).removeprefix("Value error, ").removeprefix("Input ")


def _given(answers: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in answers.items() if text.strip()}


def _kind(field: FieldInfo) -> Literal["text", "number", "switch", "list"]:
    if get_origin(field.annotation) is tuple:
        return "list"
    return "switch" if field.annotation is bool else "number" if field.annotation is int else "text"


def _choices(field: FieldInfo) -> Pick | None:
    if get_origin(field.annotation) is not Literal:
        return None
    return Pick(lambda _cluster, _answers: map(Option, get_args(field.annotation)))


def _shown_default(field: FieldInfo) -> str:
    default = _as_text(field.default)
    return HIDDEN if default and Secret() in field.metadata else default


def _as_text(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
