"""The file of a saved plan. This is a stored format: add to it, and change nothing that is there.

No step in it is ever carried out. `apply` plans again from its workflow and inputs, and only compares.
"""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, Literal

from pydantic import Field, ValidationError

from shiftwright.engine.plan import ClusterIdentity
from shiftwright.engine.value import Value
from shiftwright.model.address import Obj
from shiftwright.model.finding import BadInput
from shiftwright.model.pasted import trace_of_pasting

KIND = "shiftwright-plan"
FORMAT = 1
MAX_BYTES = 8 * 2**20
_SAVE_AGAIN = "Get the file again from whoever saved it, or save a new plan and have that approved."


class SavedFinding(Value):
    id: str
    subject: str
    summary: str


class SavedStep(Value):
    """A step with its secrets taken out."""

    title: str
    writes: bool
    diff: tuple[str, ...] = ()  # of a patch, or of the edit of a file
    instructions: str | None = None
    done_when: tuple[str, ...] = ()
    removes: dict[str, str] = Field(default_factory=dict)  # addresses by UID
    change: Obj | None = None  # None also for one that holds the content of a file
    before: Obj | None = None  # the fields that a patch names
    until: tuple[Obj, ...] = ()
    baselines: Obj = Field(default_factory=dict)  # what its conditions saw before the change, by their goals
    steady: float = Field(0, ge=0, le=86400)
    timeout: float = Field(300, gt=0, allow_inf_nan=False)
    hidden: str | None = None  # a fingerprint of what was taken out


class SavedPlan(Value):
    kind: Literal["shiftwright-plan"] = "shiftwright-plan"
    format: int = FORMAT
    digest: str = ""
    saved_at: datetime
    saved_by: str
    saved_with: str  # the release of shiftwright
    cluster: ClusterIdentity | None
    workflow: str
    runbook: str | None = None  # the file that it was read from
    inputs: dict[str, str]
    secret_inputs: tuple[str, ...] = ()  # their names
    accepted: tuple[str, ...] = ()  # the ids among `findings` that are waived
    findings: tuple[SavedFinding, ...] = ()  # all but the notes
    steps: tuple[SavedStep, ...]

    @property
    def origin(self) -> str:
        return f"{self.digest}, saved by {self.saved_by} on {self.saved_at:%Y-%m-%d %H:%M %Z}".strip()

    def sealed(self) -> "SavedPlan":
        return self.model_copy(update={"digest": digest_of(self._data)})

    def as_bytes(self) -> bytes:
        content = json.dumps(self._data, indent=2).encode() + b"\n"
        if len(content) > MAX_BYTES:
            summary = f"The saved plan would be over the limit of {MAX_BYTES >> 20} MiB"
            raise BadInput(self.workflow, summary, "Do the work in several smaller plans.")
        return content

    @property
    def _data(self) -> Obj:
        return {"kind": self.kind, "format": self.format} | self.model_dump(mode="json", exclude_defaults=True)


def digest_of(data: Obj) -> str:
    """A digest of the values, so that line ends, indentation and the order of keys do not matter."""
    values = canonical({key: data[key] for key in data if key != "digest"})
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]


def canonical(data: object) -> Any:
    """The same whichever tool has formatted the JSON: some sort the keys, or write 300.0 as 300, or the reverse."""
    return json.loads(json.dumps(data, sort_keys=True), parse_float=_number)


def read_plan(path: Path) -> SavedPlan:
    try:
        if path.exists() and not path.is_file():
            raise BadInput(str(path), f"{path} is not a file", "Name the file that --save-plan wrote.")
        with path.open("rb") as file:
            return plan_in(file, path)
    except (OSError, ValueError) as error:
        raise BadInput(str(path), f"Cannot read {path}: {getattr(error, 'strerror', error)}") from error


def plan_in(file: BinaryIO, path: Path) -> SavedPlan:
    if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        summary = f"{path} is over the limit of {MAX_BYTES >> 20} MiB"
        raise BadInput(str(path), summary, "Check that it is the right file.")
    try:
        return _validated(json.loads(content, object_pairs_hook=_without_repeats, parse_float=_number), path)
    except ValidationError as invalid:
        where = ".".join(map(str, (first := invalid.errors()[0])["loc"]))
        raise BadInput(str(path), f"{path} is damaged at {where}: {first['msg']}", _SAVE_AGAIN) from None
    except (ValueError, RecursionError) as error:
        summary = f"{path} is damaged, or is not a saved plan. {_why_not_json(error)}"
        raise BadInput(str(path), summary, f"A runbook is started with `shiftwright run`. {_SAVE_AGAIN}") from None


def _why_not_json(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "It is not Unicode text. If it is compressed, unpack it"
    if isinstance(error, json.JSONDecodeError):
        if not error.doc.strip():
            return "It is empty"
        if trace := trace_of_pasting(error.doc, error.lineno):
            return f"Line {trace.line} {trace.what}"
        if error.doc[error.pos :].startswith(("\r", "\n")):
            return f"Line {error.lineno} ends inside a text, as when a mail or a terminal wraps long lines"
        if error.doc.lstrip().startswith("{") and not error.doc[error.pos :].count("}"):
            return f"It is cut short, or has other text at its end, on line {error.lineno}"
    return f"It cannot be read as JSON: {error}"


def _validated(data: object, path: Path) -> SavedPlan:
    if not isinstance(data, dict) or data.get("kind") != KIND or type(data.get("format")) is not int:
        fix = "Make one with: shiftwright run WORKFLOW --plan --save-plan FILE"
        raise BadInput(str(path), f"{path} is not a saved plan", fix)
    if data["format"] > FORMAT:
        summary = f"{path} has format {data['format']}, and this shiftwright reads up to {FORMAT}"
        raise BadInput(str(path), summary, "Use the newer shiftwright that wrote it.")
    if data.get("digest") != digest_of(data):
        summary = f"{path} was edited or damaged after it was saved: its content does not have its digest"
        raise BadInput(str(path), summary, _SAVE_AGAIN)
    return SavedPlan.model_validate(data)


def _without_repeats(pairs: Sequence[tuple[str, Any]]) -> Obj:
    """A reviewer would read the first of two equal keys, and the parser take the last."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is there twice")
    return found


def _number(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number
