"""A pod on its way through admission."""

from dataclasses import dataclass, field, replace

from shiftwright.diagnosis.scheduling import Obstacle
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, FindingId, Remedy, Severity
from shiftwright.model.ids import NOT_COLLECTED
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote


@dataclass(frozen=True)
class Refusal:
    """Something that stops the pod whichever node it is meant for."""

    cause: FindingId
    rule: str
    fix: str
    notes: tuple[str, ...] = ()
    key: str = ""
    offer: tuple[str, Remedy] | None = None  # the arguments of `Finding.offering`

    def on(self, node: str) -> Obstacle:
        return Obstacle(self.cause, node, self.rule, "", self.fix, self.notes, self.key, offer=self.offer)


@dataclass(frozen=True)
class Imposed:
    """A node selector that the pod's author did not write."""

    cause: FindingId
    origin: str
    text: str
    fix: str
    annotation: str = ""  # the namespace annotation that turns it off, when set to be empty

    def as_cause_of(self, obstacle: Obstacle) -> Obstacle:
        """An obstacle of the pod's nodeSelector, restated as coming from this selector."""
        rule = f"Pods also get the node selector {self.text}, from {self.origin}"
        return replace(obstacle, cause=self.cause, rule=rule, fix=self.fix, edits_template=False)


@dataclass
class Review:
    cluster: Snapshot
    pod: Obj  # as the plugins leave it
    copies: int
    refusals: list[Refusal] = field(default_factory=list)
    injected: dict[str, Imposed] = field(default_factory=dict)  # by nodeSelector key
    defaulted: dict[str, str] = field(default_factory=dict)  # the LimitRange that supplied a request, by resource
    unread: dict[FindingId, Finding] = field(default_factory=dict)  # by the cause that could not be ruled out

    @property
    def spec(self) -> Obj:
        spec: Obj = self.pod["spec"]
        return spec

    @property
    def namespace(self) -> str:
        return str(self.pod["metadata"]["namespace"])

    def inject(self, imposed: Imposed, labels: dict[str, str]) -> list[Refusal]:
        """Merge labels into the pod's nodeSelector. The same key with another value is refused."""
        own = self.spec["nodeSelector"] = self.spec.get("nodeSelector") or {}
        refusals = []
        for key, value in labels.items():
            if key not in own:
                own[key], self.injected[key] = value, imposed
            elif own[key] != value:
                rule = f"Pods are refused: {imposed.origin} sets {key}={value}, and the pod sets {key}={own[key]}"
                refusals.append(Refusal(imposed.cause, rule, imposed.fix, key=imposed.annotation))
        return refusals


def namespace_object(cluster: Snapshot, name: str) -> Obj:
    """The namespace of an object that exists. Only saved objects can lack it, and then it is unread."""
    if (namespace := cluster.get(Address("namespaces", name=name))) is None:
        fix = f"Add it to the saved objects: oc get namespace {quote(name)} -o yaml"
        raise Unread(Finding(NOT_COLLECTED, Severity.UNKNOWN, name, f"Not collected: namespaces/{name}", fix=fix))
    return namespace
