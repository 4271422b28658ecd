"""The runbook format, version 1. It is stored by users: add to it, and change nothing that is there."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

VERSION = 1
MAX_ITEMS = 200  # of one loop
MAX_NESTED_LOOPS = 2  # in one file
MAX_NESTED_RUNBOOKS = 4  # the outermost included
MAX_PLANNED_STEPS = 2000

Text = Annotated[str, Field(min_length=1)]
AddressText = Annotated[str, Field(description="RESOURCE/NAME, or NAMESPACE/RESOURCE/NAME")]
Host = Annotated[str, Field(description="A host of the inventory, or a Node")]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
Scalar = str | int | bool


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)


class Input(Strict):
    """One value that the operator gives. Without a default, it is required."""

    type: Literal["string", "integer", "boolean", "list", "secret", "file"] = "string"
    description: str = ""
    default: Scalar | list[str] | None = None
    pattern: str | None = Field(None, description="A regular expression that the whole value has to match")
    choices: list[Scalar] = Field(default_factory=list, description="The only values allowed")
    minimum: int | None = None
    maximum: int | None = None
    pick: Literal["nodes", "hosts", "namespaces", "pools"] | None = Field(None, description="What the wizard offers")
    secret: bool = Field(False, description="For a file: hide its content wherever it lands")


class Patch(Strict):
    """A JSON merge patch: null removes a key, and a list is replaced whole."""

    patch: AddressText
    merge: dict[str, Any] = Field(min_length=1)


class Create(Strict):
    """Create an object. Undo deletes it."""

    create: AddressText
    manifest: dict[str, Any]


class Delete(Strict):
    """Delete an object, or those of NAMESPACE/RESOURCE/*?labels=SELECTOR. This cannot be undone."""

    delete: AddressText


class Drain(Strict):
    """Cordon a node and evict its pods. Undo uncordons it."""

    drain: Text


class Uncordon(Strict):
    """Let pods run on a node again. After the runbook's own drain, a node that was cordoned before stays so."""

    uncordon: Text


class Run(Strict):
    """Run a command on a host, with no shell: each word arrives as it is."""

    run: list[str | int] = Field(min_length=1)
    host: Host
    root: bool = True


class Restart(Strict):
    """Save a unit's state and log, restart it, and verify that it stays up."""

    restart: Text = Field(description="A unit, or `node` for the node service under whichever name it has")
    host: Host


class Edit(Strict):
    """Edit a file on a host in one of three ways. Undo restores it."""

    edit: Text
    host: Host
    set: dict[str, Scalar] = Field(default_factory=dict, description="KEY=value lines of an environment file")
    flags: dict[str, Scalar] = Field(default_factory=dict, description="--flag=value words inside `variable`")
    variable: str = "OPTIONS"
    add: bool = Field(True, description="With false, `set` and `flags` change only what the file has already")
    replace: dict[str, str] = Field(default_factory=dict, description="Text that occurs once, and what replaces it")


class Restore(Strict):
    """Put a file on a host back as it was when the plan was made."""

    restore: Text
    host: Host


class Reboot(Strict):
    """Reboot a Node's host, and verify that it has booted anew and is Ready."""

    reboot: Text


class Ask(Strict):
    """A question. The run goes on at yes, and otherwise pauses."""

    ask: Text


class Workflow(Strict):
    """A built-in workflow, planned and checked when the step is reached; or a runbook, whose steps join the plan."""

    workflow: Text = Field(description="An id, or the path of a runbook from this file's folder")
    inputs: dict[str, Scalar] = Field(default_factory=dict, alias="with")
    optional: bool = Field(False, description="Pass over it where it does not apply")


class RolledOut(Strict):
    """A workload's pods are all new and Ready."""

    rolled_out: AddressText
    changed: bool = Field(False, description="Wait first for the workload to change, as after its operator's config")


class PodsOn(Strict):
    """A workload's pods are all Ready, on nodes that match a label selector."""

    pods_of: AddressText
    on_nodes: Text


class Gone(Strict):
    """An object, or every object of a list, no longer exists."""

    gone: AddressText


class Shows(Strict):
    """An object has these fields."""

    shows: AddressText
    fields: dict[str, Any] = Field(min_length=1)


class HasCondition(Strict):
    """An object has a status condition."""

    has_condition: AddressText
    type: Text
    status: Literal["True", "False", "Unknown"] | bool = "True"


class NodeReady(Strict):
    """A Node is Ready."""

    node_ready: Text


class Rebooted(Strict):
    """A Node has booted since the plan was made, and is Ready."""

    rebooted: Text


class UnitActive(Strict):
    """A unit has been up for ten seconds, and answers at its health endpoint if it has one."""

    unit_active: Text
    host: Host


class PoolUpdated(Strict):
    """A MachineConfigPool has rolled out a new configuration, and its nodes are Ready and not cordoned."""

    pool_updated: Text = Field(description='A pool, or "*" for all')
    changed: bool = Field(True, description="With false, the configuration that the pool has already will do")


class EtcdHealthy(Strict):
    """On OpenShift 4: if this Node runs a member of etcd, all members are healthy."""

    etcd_healthy: Text


Plain = Patch | Create | Delete | Run
"""The actions that are one change, and so can have, and be, an `undo`."""


def tag_of(kind: type[Strict]) -> str:
    """The first key of an action or condition, which tells its kind."""
    return next(iter(kind.model_fields))


def _one_of(union: Any) -> Any:
    """The union, told apart by the first key, so that a mistake is reported for the one kind that was meant."""
    kinds = get_args(union)

    def kind_of(data: Any) -> str | None:
        return next((kind.__name__ for kind in kinds if isinstance(data, dict) and tag_of(kind) in data), None)

    tagged = reduce(or_, (Annotated[kind, Tag(kind.__name__)] for kind in kinds))
    tags = " ".join(map(tag_of, kinds))
    return Annotated[tagged, Discriminator(kind_of, custom_error_type="kind", custom_error_message=tags)]


AnyAction = Plain | Drain | Uncordon | Restart | Edit | Restore | Reboot | Ask | Workflow
AnyWait = (
    RolledOut | PodsOn | Gone | Shows | HasCondition | NodeReady | Rebooted | UnitActive | PoolUpdated | EtcdHealthy
)
if TYPE_CHECKING:
    Action = AnyAction
    Wait = AnyWait
else:
    Action, Wait = _one_of(AnyAction), _one_of(AnyWait)


class Step(Strict):
    """With neither `do` nor `until`, it is a manual step that the operator confirms."""

    title: Text
    instructions: str | None = Field(None, description="Markdown, shown in the plan and while the step runs")
    when: str | None = Field(None, description="The name of a boolean input; the step is left out if it is false")
    do: Action | None = None
    until: list[Wait] = Field(default_factory=list)
    undo: Action | None = Field(None, description="For a command: the action that takes it back")
    timeout: Seconds = 300


class Check(Strict):
    """A built-in check. An error that it finds blocks the plan."""

    check: Text
    target: str | None = Field(None, description="The node, host or object that it is about")
    blocks: bool = Field(True, description="With false, its errors are shown as warnings")


class Loop(Strict):
    """Steps that are carried out for each item, one item at a time. The items are those that the plan shows."""

    for_each: Text = Field(description="RESOURCE/* or NAMESPACE/RESOURCE/*, with ?labels=SELECTOR; or ${a_list_input}")
    title: Text | None = None
    when: str | None = Field(None, description="The name of a boolean input; the loop is left out if it is false")
    item: str = Field("item", alias="as", description="The name that stands for the item")
    in_pool: Text | None = Field(None, description="For nodes: only those that this MachineConfigPool updates")
    optional: bool = Field(False, description="With no item, warn instead of blocking")
    checks: list[Check] = Field(default_factory=list, description="Made for each item")
    steps: list["Entry"] = Field(min_length=1, max_length=200)


def _step_or_loop(data: Any) -> str:
    return "Loop" if isinstance(data, dict) and data.keys() & {"for_each", "steps"} else "Step"


Entry = Annotated[Annotated[Step, Tag("Step")] | Annotated[Loop, Tag("Loop")], Discriminator(_step_or_loop)]
Loop.model_rebuild()


class Runbook(Strict):
    """A shiftwright runbook."""

    version: Literal[1, "1"] = 1
    id: str = Field(pattern="^[a-z0-9][a-z0-9-]*$", description="Lower-case letters, digits and dashes")
    title: str | None = Field(None, description="A few words, for the home screen")
    description: str = Field("", description="Markdown. Its first line is the summary")
    openshift: Literal[3, 4] | None = Field(None, description="The only major release that it applies to")
    inputs: dict[str, Input] = Field(default_factory=dict)
    checks: list[Check] = Field(default_factory=list)
    steps: list[Entry] = Field(min_length=1, max_length=200)
