"""A move: one configuration object, the places in it that say where pods go, and the workloads that follow them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce

from shiftwright.diagnosis.admission import admit
from shiftwright.diagnosis.placement.capacity import Demand
from shiftwright.diagnosis.placement.rollout import Destination, awaited
from shiftwright.diagnosis.placement.targets import Targets, endures, joined
from shiftwright.diagnosis.placement.workload import Workload
from shiftwright.diagnosis.scheduling import label_obstacles, pod_from
from shiftwright.engine.change import Change
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.changes.merge_patch import towards
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import dig, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.shared.moves.inventory_selector import InventorySelector

_ADDED_BY_OPERATORS = ("kubernetes.io/os", "beta.kubernetes.io/os")
_SCHEDULING = ("nodeSelector", "tolerations", "affinity", "topologySpreadConstraints")


@dataclass(frozen=True)
class Placement:
    """A place in a configuration that takes `nodeSelector` and `tolerations`."""

    config: Obj
    path: tuple[str, ...]
    targets: Targets
    demands: Sequence[Demand] = ()
    pinned: bool = True  # False for a collector: it has to run on every node, so it gets tolerations only
    match_labels: bool = False  # whether nodeSelector is a LabelSelector rather than a plain map
    required: Obj = field(default_factory=dict)  # what the place has to hold besides, where the move creates it

    @property
    def workloads(self) -> list[Workload]:
        return [demand.workload for demand in self.demands]

    @property
    def old_selector(self) -> dict[str, str]:
        below = ("matchLabels",) if self.match_labels else ()
        return dict(dig(self.config, *self.path, "nodeSelector", *below, default={}))

    @property
    def old_tolerations(self) -> list[Obj]:
        return list(dig(self.config, *self.path, "tolerations", default=[]))

    @property
    def tolerations(self) -> list[Obj]:
        return joined(self.old_tolerations, self.targets.taints)

    @property
    def settings(self) -> Obj:
        """The fields as they are to be."""
        selector = {"matchLabels": self.targets.selector} if self.match_labels else self.targets.selector
        fields: Obj = {"nodeSelector": selector} if self.pinned else {}
        return self.required | fields | ({"tolerations": self.tolerations} if self.tolerations else {})

    @property
    def changes(self) -> bool:
        return any(dig(self.config, *self.path, key) != value for key, value in self.settings.items())

    def destination(self, cluster: Snapshot, workload: Workload) -> Destination:
        at, taints = str(workload.address), tuple(self.targets.taints)
        if not self.pinned:
            reached = [
                name_of(node) for node in self.targets.usable if not any(label_obstacles(workload.pod_spec, node))
            ]
            return Destination(at, tolerated=taints, nodes=tuple(reached))
        imposed = admit(cluster, pod_from({}, workload.namespace)).injected if self.old_selector else {}
        stays = (*self.targets.selector, *_ADDED_BY_OPERATORS, *imposed)
        dropped = {key: str(value) for key, value in self.old_selector.items() if key not in stays}
        return Destination(at, self.targets.selector, dropped, taints)

    def origin(self, cluster: Snapshot, workload: Workload) -> Destination:
        """Where an undo returns the workload to.

        The way back: what the move brings has to go again, and the pods have to run if they do now.
        """
        specs = [workload.pod_spec, *(pod["spec"] for pod in workload.pods(cluster))]
        selectors = [self.old_selector, *(spec.get("nodeSelector") or {} for spec in specs)]
        tolerations = [self.old_tolerations, *(spec.get("tolerations") or [] for spec in specs)]
        brought = self.targets.selector.items() if self.pinned else ()
        return Destination(
            str(workload.address),
            {key: value for key, value in selectors[1].items() if self.pinned and self.old_selector.get(key) == value},
            {key: value for key, value in brought if all(selector.get(key) != value for selector in selectors)},
            untolerated=tuple(t for t in self.targets.taints if not any(endures(held, t) for held in tolerations)),
            running=awaited(cluster, workload, Destination(str(workload.address))) is None,
            former={
                "labels": dig(workload.template, "metadata", "labels"),
                **{key: workload.pod_spec.get(key) for key in _SCHEDULING},
            },
        )

    def has_arrived(self, cluster: Snapshot, workload: Workload) -> bool:
        """Whether the workload runs where it should, and the move leaves it alone."""
        to = self.destination(cluster, workload)
        return not self.changes and to.shows_in(workload.pod_spec) and awaited(cluster, workload, to) is None


@dataclass(frozen=True)
class Move:
    title: str
    change: Callable[[], Change]  # worked out for the plan alone, not for each check
    parts: Sequence[Placement]
    reporters: Sequence[Address] = ()  # have to be healthy afterwards
    dependents: Sequence[Address] = ()  # have to be healthy afterwards if they are now
    note: str | None = None
    record: InventorySelector | None = None

    @property
    def changes(self) -> bool:
        return any(part.changes for part in self.parts)


Moves = Callable[[Snapshot, Targets], Sequence[Move]]
"""A component, as the moves that take it to the targets."""


def patching(address: Address, parts: Sequence[Placement]) -> Patch:
    """The merge patch that gives each part its settings, and takes the old selector keys away."""
    merge: Obj = {}
    for part in parts:
        for name, value in part.settings.items():
            place = reduce(lambda outer, key: outer.setdefault(key, {}), part.path, merge)
            place[name] = towards(dig(part.config, *part.path, name), value)
    return Patch(patch=address, merge=merge)
