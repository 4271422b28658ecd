"""allow-disruption: let a drain evict one pod under a PodDisruptionBudget."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

from pydantic import Field

from shiftwright.diagnosis.admission import admit
from shiftwright.diagnosis.drain.budgets import SCALABLE, is_protected, replica_helps
from shiftwright.diagnosis.drain.obstacles import covers
from shiftwright.diagnosis.pods.workloads import about
from shiftwright.diagnosis.scheduling import NodeIndex, is_finished, place, pod_from
from shiftwright.diagnosis.scheduling.volumes import claim_names
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.conditions.drains import AllowsDisruption
from shiftwright.engine.inputs import Inputs, Option, Pick, Takes
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow, guards_data
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.objects import dig, is_deleting, name_of, qualified_name
from shiftwright.model.resources import DISRUPTION_BUDGETS
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count

BUDGET_PROTECTED = declare("budget-protected", "The PodDisruptionBudget is the platform's, etcd's or an operator's.")
BUDGET_RELAXED = declare("budget-relaxed", "Relaxing a PodDisruptionBudget lets its application go below its minimum.")
NO_ROOM_MADE = declare("no-room-made", "The change would not make the PodDisruptionBudget allow a disruption.")
REPLICA_UNSAFE = declare("replica-unsafe", "A workload may not be made to run one more replica. Waivable.")


def full_budgets(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    budgets = cluster.all(DISRUPTION_BUDGETS)
    return (Option(qualified_name(one)) for one in budgets if not (_allows(one) or is_protected(one)))


class AllowDisruption(Inputs):
    """Let a drain evict one pod under a PodDisruptionBudget."""

    budget: Annotated[str, Pick(full_budgets), Takes("PodDisruptionBudget")] = Field(
        description="NAMESPACE/NAME", pattern=r"^[^/]+/[^/]+$"
    )
    how: Literal["add-replica", "relax"] = Field("add-replica", description="Run one more pod, or lower the minimum")

    @property
    def address(self) -> Address:
        namespace, name = self.budget.split("/")
        return Address(DISRUPTION_BUDGETS, namespace, name)


def _allows(budget: Obj) -> bool:
    return bool(dig(budget, "status", "disruptionsAllowed"))


def _to_scale(given: AllowDisruption, cluster: Snapshot) -> tuple[Address, Obj] | None:
    """The workload that gets a replica. None if the plan adds none."""
    budget = cluster.one(given.address)
    if given.how == "relax" or _allows(budget):
        return None
    pods = cluster.all(Address("pods", given.address.namespace))
    owners = {about([pod]) for pod in pods if covers(budget, pod) and not is_finished(pod) and not is_deleting(pod)}
    if len(owners) != 1 or (owner := owners.pop()).kind not in SCALABLE:
        summary = f"The pods of {given.budget} are not those of one Deployment, DeploymentConfig or StatefulSet"
        raise Problem(Finding(NO_ROOM_MADE, Severity.ERROR, given.budget, summary))
    address = Address(SCALABLE[owner.kind], owner.namespace, owner.name)
    return address, cluster.one(address)


def budget_may_change(given: AllowDisruption, cluster: Snapshot) -> Iterator[Finding]:
    """The budget guards no part of the platform, and the change makes room under it."""
    budget, name = cluster.one(given.address), f"PodDisruptionBudget {given.budget}"
    healthy, wanted = (dig(budget, "status", key, default=0) for key in ("currentHealthy", "desiredHealthy"))
    if is_protected(budget):
        summary, fix = f"{name} belongs to the platform, etcd or an operator", "Bring back the pods that it lacks."
        yield Finding(BUDGET_PROTECTED, Severity.ERROR, given.budget, summary, fix=fix)
    elif _allows(budget):
        yield Finding(NO_ROOM_MADE, Severity.INFO, given.budget, f"{name} allows a disruption already")
    elif not healthy or (given.how == "add-replica" and not replica_helps(budget)):
        summary = f"{name} would still allow 0 disruptions: {count(healthy, 'pod is', 'pods are')} Ready"
        yield Finding(NO_ROOM_MADE, Severity.ERROR, given.budget, summary, fix="See why: shiftwright diagnose upgrade")
    elif given.how == "relax":
        cost = "the application is down until its pod has started again" if healthy == 1 else "a quorum may be lost"
        summary = f"{name} will let its Ready pods fall to {healthy - 1}, where its owner wants {wanted}: {cost}"
        fix = "Ask its owner first, and undo this run once the drains are over."
        yield Finding(BUDGET_RELAXED, Severity.ERROR, given.budget, summary, fix=fix, waivable=True)


@guards_data
def replica_is_safe(given: AllowDisruption, cluster: Snapshot) -> Iterator[Finding]:
    """Nothing shows that the workload has to keep its number of replicas."""
    if not (found := _to_scale(given, cluster)):
        return
    address, workload = found
    reasons = []
    if address.plural == "statefulsets":
        reasons.append("a new member of a StatefulSet may have to be configured, and its PVC stays after an undo")
    if dig(workload, "spec", "strategy", "type") == "Recreate":
        reasons.append("its strategy is Recreate, which suggests that two of its pods must not run at once")
    for claim in claim_names(workload["spec"]["template"]):
        pvc = cluster.one(Address("persistentvolumeclaims", address.namespace, claim))
        if not {"ReadWriteMany", "ReadOnlyMany"} & set(dig(pvc, "spec", "accessModes", default=[])):
            reasons.append(f"only one node can mount its PVC {claim}")
    for scaler in cluster.all(Address("horizontalpodautoscalers.autoscaling", address.namespace)):
        target = dig(scaler, "spec", "scaleTargetRef", default={})
        if (SCALABLE.get(target.get("kind")), target.get("name")) == (address.resource, address.name):
            reasons.append(f"HorizontalPodAutoscaler {name_of(scaler)} sets its replicas: raise minReplicas there")
    if reasons:
        summary = f"One more replica of {qualified_name(workload)} is not safe: {'; '.join(reasons)}"
        yield Finding(REPLICA_UNSAFE, Severity.ERROR, qualified_name(workload), summary, waivable=True)


def replica_fits(given: AllowDisruption, cluster: Snapshot) -> Iterator[Finding]:
    """The new pod is admitted, and fits on a node."""
    if not (found := _to_scale(given, cluster)):
        return
    review = admit(cluster, pod_from(found[1]["spec"]["template"], str(found[0].namespace)))
    placement = place(NodeIndex(cluster), review.pod, 1)
    if review.refusals or placement.unplaced:
        rules = dict.fromkeys([*(one.rule for one in review.refusals), *(one.rule for one in placement.obstacles)])
        summary, fix = f"One more pod of {qualified_name(found[1])} could not run", "Make room for it first."
        yield Finding(NO_ROOM_MADE, Severity.ERROR, given.budget, summary, tuple(rules), fix, waivable=True)


def plan(given: AllowDisruption, cluster: Snapshot) -> Iterator[Step]:
    budget, until = cluster.one(given.address), (AllowsDisruption(allows_disruption=given.address),)
    if found := _to_scale(given, cluster):
        address, replicas = found[0], dig(found[1], "spec", "replicas", default=1) + 1
        scale = Patch(patch=address, merge={"spec": {"replicas": replicas}})
        yield Step(title=f"Scale {qualified_name(found[1])} to {replicas} replicas", do=scale, until=until)
    elif not _allows(budget):
        least = max(dig(budget, "status", "currentHealthy", default=0) - 1, 0)
        relax = Patch(patch=given.address, merge={"spec": {"minAvailable": least, "maxUnavailable": None}})
        yield Step(title=f"Set minAvailable of {given.budget} to {least}", do=relax, until=until)


WORKFLOW = Workflow(
    "allow-disruption",
    "Make room under a budget",
    AllowDisruption,
    plan,
    [budget_may_change, replica_is_safe, replica_fits],
    in_menu=False,
    needs_api=True,
)
