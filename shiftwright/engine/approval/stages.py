"""A plan as stages: manifests that can be applied together, and the steps that have to be done by hand."""

from dataclasses import dataclass, field

from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.engine.approval.manifests import (
    NoManifest,
    combined,
    identity_of,
    last_applied,
    manifest_for,
    patch_for,
    require_no_secret,
)
from shiftwright.engine.changes.api import Create, Patch
from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.changes.run_workflow import RunWorkflow, flattened
from shiftwright.engine.plan import Plan, PlannedStep
from shiftwright.model.address import Obj
from shiftwright.model.ownership import owner_of
from shiftwright.model.snapshot import Snapshot


@dataclass(frozen=True)
class Exported:
    manifest: Obj
    patch: Obj | None  # None for an object that the plan creates


@dataclass
class Stage:
    """Manifests by their object's address, or one step by hand. The next stage has to wait for its conditions."""

    steps: list[PlannedStep] = field(default_factory=list)
    objects: dict[str, Exported] = field(default_factory=dict)
    by_hand: str | None = None  # why it is no manifest

    @property
    def waits(self) -> bool:
        return any(planned.step.until or planned.step.steady for planned in self.steps)


def stages_of(plan: Plan, cluster: Snapshot) -> list[Stage]:
    stages: list[Stage] = []
    written: dict[str, Exported] = {}
    steps = list(flattened(plan.steps))
    for number, planned in enumerate(steps):
        change = planned.step.do
        if isinstance(change, RunWorkflow) and change.optional and _does_not_apply(plan, change):
            continue
        if not planned.writes and (change or not planned.step.note):  # at most a wait
            if stages:
                stages[-1].steps.append(planned)
            continue
        try:
            exported = _exported(planned, written, cluster)
            _require_lasting(planned, steps[number + 1 :])
        except NoManifest as why:
            stages.append(Stage([planned], by_hand=str(why)))
        else:
            assert change
            if not stages or stages[-1].by_hand or stages[-1].waits:
                stages.append(Stage())
            stages[-1].steps.append(planned)
            stages[-1].objects[change.subject] = written[change.subject] = exported
        cluster = change.simulate(cluster) if change else cluster
    return stages


def at_once(stages: list[Stage]) -> list[Stage]:
    """The first stages, up to a step by hand or a second write to an object. No single apply can stand for more."""
    seen: set[str] = set()
    for number, stage in enumerate(stages):
        if stage.by_hand or seen & stage.objects.keys():
            return stages[:number]
        seen |= stage.objects.keys()
    return stages


def owners_in_git(plan: Plan, cluster: Snapshot) -> list[str]:
    """The Argo CD applications and Flux objects that own something that the plan patches."""
    changes = (planned.step.do for planned in flattened(plan.steps) if planned.writes)
    found = (cluster.attempt(cluster.get, one.subject) for one in changes if isinstance(one, Patch | Mark))
    owners = (owner_of(obj) for obj in found if isinstance(obj, dict))
    return list(dict.fromkeys(owner.name for owner in owners if owner and owner.syncs_from_git))


def _exported(planned: PlannedStep, written: dict[str, Exported], cluster: Snapshot) -> Exported:
    change = planned.step.do
    if isinstance(change, Create):
        names = {"name": change.create.name} | ({"namespace": ns} if (ns := change.create.namespace) else {})
        exported = Exported(combined(change.manifest, {"metadata": names}), None)
    elif isinstance(change, Patch | Mark):
        obj, earlier = cluster.get(change.subject), written.get(change.subject)
        if obj is None or not (earlier or obj["metadata"].get("uid")):
            raise NoManifest("the object does not exist yet, and applying a manifest would create it")
        patch = patch_for(obj, change.fields)
        # An earlier stage's manifest will be the last applied one. Its nulls are kept, for the case that it is not.
        manifest = manifest_for(obj, earlier.manifest if earlier else last_applied(obj), patch)
        if earlier and earlier.patch:
            manifest, patch = combined(_nulls(earlier.manifest), manifest), combined(earlier.patch, patch)
            manifest = identity_of(obj) | manifest
        exported = Exported(manifest, None if earlier and not earlier.patch else patch)
    elif isinstance(change, RunWorkflow):
        raise NoManifest("its steps cannot be worked out yet, or it has none")
    else:
        raise NoManifest("it is an instruction" if isinstance(change, Ask | None) else "no manifest can do this")
    require_no_secret(exported.manifest)
    return exported


def _require_lasting(planned: PlannedStep, later: list[PlannedStep]) -> None:
    removed = {at for one in later if one.writes and one.step.do for at in one.step.do.targets(one.before).values()}
    if planned.step.do and planned.step.do.subject in removed:
        raise NoManifest("a later step removes the object, and a sync would create it again")


def _does_not_apply(plan: Plan, change: RunWorkflow) -> bool:
    return any((f.id, f.subject) == (NOT_APPLICABLE, change.run_workflow) for f in plan.findings)


def _nulls(fields: Obj) -> Obj:
    inner = {key: _nulls(value) for key, value in fields.items() if isinstance(value, dict)}
    return {key: None for key, value in fields.items() if value is None} | {k: v for k, v in inner.items() if v}
