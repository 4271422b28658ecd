"""rollback-deployment: give a Deployment the pod template of an earlier revision, as `oc rollout undo` does."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import Field

from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.diagnosis.pods.revisions import is_serving, revision_of, revisions_in, template_changes, way_back
from shiftwright.diagnosis.pods.workloads import addressed
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.changes.merge_patch import merged, towards
from shiftwright.engine.conditions.pods import RolledOut
from shiftwright.engine.inputs import Inputs, Option, Pick, Takes
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.objects import dig
from shiftwright.model.resources import DEPLOYMENTS
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some

REVISION_UNPROVEN = declare(
    "revision-unproven", "No pod of the revision to go back to is available, so it is not known to work. Waivable."
)
REVISION_SERVES = declare("revision-serves", "Pods of the revision to go back to are still available.")


def _revisions(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    namespace, _, name = answers["deployment"].partition("/")
    revisions = revisions_in(cluster, namespace).get(name, [])
    for one in sorted(revisions, key=revision_of, reverse=True):
        images = some((c.get("image", "") for c in dig(one, "spec", "template", "spec", "containers", default=[])), 2)
        note = f"its pods serve: {images}" if is_serving(one) else images
        yield Option(str(revision_of(one)), note, chosen=one is way_back(revisions))


class RollbackDeployment(Inputs):
    """Take a Deployment back to an earlier revision."""

    deployment: Annotated[str, Takes("Deployment")] = Field(
        description="The Deployment, as NAMESPACE/NAME", pattern=r"^[a-z0-9-]+/[a-z0-9.-]+$"
    )
    revision: Annotated[int | None, Pick(_revisions)] = Field(
        None, description="The revision (default: the last that serves, or the one before)"
    )

    @property
    def address(self) -> Address:
        return Address(DEPLOYMENTS, *self.deployment.split("/"))


def _target(given: RollbackDeployment, cluster: Snapshot) -> Obj:
    """The ReplicaSet of the revision to go back to."""
    namespace, name = given.deployment.split("/")
    cluster.one(given.address)
    revisions = revisions_in(cluster, namespace).get(name, [])
    named = next((one for one in revisions if revision_of(one) == given.revision), None)
    if target := way_back(revisions) if given.revision is None else named:
        return target
    which = "earlier revision" if given.revision is None else f"revision {given.revision}"
    kept = f"It keeps the revisions: {some(str(revision_of(one)) for one in revisions) or 'none'}"
    summary = f"Deployment {given.deployment} has no {which}"
    raise Problem(Finding(NOT_APPLICABLE, Severity.ERROR, given.deployment, summary, (kept,)))


def is_not_paused(given: RollbackDeployment, cluster: Snapshot) -> Iterator[Finding]:
    """The Deployment is not paused."""
    if dig(deployment := cluster.one(given.address), "spec", "paused"):
        summary = f"Deployment {given.deployment} is paused, so no template would be rolled out"
        fix = f"Resuming it first rolls out its present template: oc rollout resume deployment {addressed(deployment)}"
        yield Finding(NOT_APPLICABLE, Severity.ERROR, given.deployment, summary, fix=fix)


def revision_works(given: RollbackDeployment, cluster: Snapshot) -> Iterator[Finding]:
    """Pods of that revision still serve."""
    target = _target(given, cluster)
    changes, revision = tuple(template_changes(cluster.one(given.address), target)), revision_of(target)
    if is_serving(target):
        yield Finding(REVISION_SERVES, Severity.INFO, given.deployment, f"Pods of revision {revision} serve", changes)
    else:
        summary = f"No pod of revision {revision} is available, so it is not known to work"
        fix = (
            "Only the pod template goes back. ConfigMaps, Secrets and data stay as they are, "
            "and an older program may damage data that a newer one has migrated."
        )
        yield Finding(REVISION_UNPROVEN, Severity.ERROR, given.deployment, summary, changes, fix, waivable=True)


def plan(given: RollbackDeployment, cluster: Snapshot) -> Iterator[Step]:
    target, present = _target(given, cluster), cluster.one(given.address)["spec"]["template"]
    wanted = merged(target["spec"]["template"], {"metadata": {"labels": {"pod-template-hash": None}}})
    yield Step(
        title=f"Take Deployment {given.deployment} back to revision {revision_of(target)}",
        do=Patch(patch=given.address, merge={"spec": {"template": towards(present, wanted)}}),
        until=(RolledOut(rolled_out=given.address),),
        timeout=600,
        watch=Address("pods", given.address.namespace),
    )


WORKFLOW = Workflow(
    "rollback-deployment",
    "Roll back a Deployment",
    RollbackDeployment,
    plan,
    checks=[is_not_paused, revision_works],
    in_menu=False,
    needs_api=True,
)
