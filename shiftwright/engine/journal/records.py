"""The lines of a run journal. This is a stored format: add to it, and change nothing that is there."""

from datetime import UTC, datetime
from operator import not_
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from shiftwright.cluster.answers import Question
from shiftwright.engine.change import Preview
from shiftwright.engine.plan import ClusterIdentity
from shiftwright.engine.value import Json
from shiftwright.model.finding import Finding

FORMAT = 1


class Stored(BaseModel):
    """Data in the line itself, or, when it holds secrets or file contents, in the side file with that hash."""

    value: Json = None
    file: str | None = Field(None, pattern="^[0-9a-f]{64}$")


class StoredStep(BaseModel):
    title: str
    note: str | None = None
    goals: tuple[str, ...] = ()
    watch: str | None = None
    writes: bool
    part: int | None = None  # set for a step that is a workflow, with a journal of its own
    preview: Preview
    step: Stored
    before: Stored


class Line(BaseModel):
    model_config = ConfigDict(frozen=True)

    event: str
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Approved(Line):
    """The first line: the plan as it was approved."""

    event: Literal["approved"] = "approved"
    format: int = FORMAT
    run: str
    workflow: str
    title: str
    inputs: dict[str, Any]  # redacted
    real_inputs: Stored | None = None  # where redaction changed them
    secrets: Stored | None = None  # the values that resume and undo have to hide
    operator: str
    cluster: ClusterIdentity | None
    inventory: str | None = None
    ssh_config: str | None = None
    ssh_nodes: bool = False
    timeout: float | None = None
    accepted: tuple[str, ...] = ()
    undoes: str | None = None
    runbook: str | None = None
    on_bastion: bool = False  # whether it changes nothing but files on the bastion
    saved_as: str | None = None  # the saved plan that it was held to
    unattended: bool = False  # approved with --yes
    findings: tuple[Finding, ...] = ()
    steps: tuple[StoredStep, ...]


class Started(Line):
    event: Literal["started"] = "started"
    operator: str
    pid: int
    lock: Literal["cluster", "local", "waived", "needless"]
    take_over: bool = False


class NotStarted(Line):
    """A runner could not start. The run stays as it was."""

    event: Literal["not-started"] = "not-started"
    findings: tuple[Finding, ...]


class Intent(Line):
    """A write is about to be sent. Synced to disk before the write is sent."""

    event: Literal["intent"] = "intent"
    step: int
    before: Stored
    preview: Preview | None = None  # where it differs from the plan's, as when a selector was resolved only now
    baselines: dict[str, Json] = Field(default_factory=dict, exclude_if=not_)  # of conditions, by their goals


class Failed(Line):
    """The write is known to have ended without success, so a resume may try it again."""

    event: Literal["failed"] = "failed"
    step: int
    attempted: bool = True  # False when it stopped before anything was sent


class Applied(Line):
    event: Literal["applied"] = "applied"
    step: int
    after: Stored
    uid: str | None = None  # of the object that was patched


class Skipped(Line):
    """There was nothing to write, so there is nothing to undo."""

    event: Literal["skipped"] = "skipped"
    step: int
    baselines: dict[str, Json] = Field(default_factory=dict, exclude_if=not_)  # of conditions, by their goals


class Observed(Line):
    event: Literal["waiting", "verified"]
    step: int
    text: str
    findings: tuple[Finding, ...] = ()
    seen: tuple[Json, ...] = ()


class Saved(Line):
    event: Literal["saved"] = "saved"
    step: int
    name: str
    file: str


class Waived(Line):
    """The operator chose to go on in spite of findings that the plan did not show."""

    event: Literal["waived"] = "waived"
    step: int
    operator: str
    findings: tuple[Finding, ...]


class Ended(Line):
    event: Literal["ended"] = "ended"
    status: Literal["done", "failed", "paused"]
    findings: tuple[Finding, ...] = ()
    question: Question | None = None


Record = Approved | Started | NotStarted | Intent | Failed | Applied | Skipped | Observed | Saved | Waived | Ended
RECORD: TypeAdapter[Record] = TypeAdapter(Annotated[Record, Field(discriminator="event")])
