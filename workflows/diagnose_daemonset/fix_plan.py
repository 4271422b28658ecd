"""The chosen fixes as steps, and the cluster that they would leave."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from shiftwright.diagnosis.causes import CONTROLLER_STALE
from shiftwright.diagnosis.daemonset import DaemonSet, Report, Verdict, explain, forecast
from shiftwright.diagnosis.daemonset.workload import is_placed, is_waiting, split_name
from shiftwright.engine.changes.api import Delete, Patch
from shiftwright.engine.conditions.daemonsets import DaemonPodsBound
from shiftwright.engine.step import Step
from shiftwright.model.objects import dig
from shiftwright.model.ownership import owner_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.diagnose_daemonset.account import account_fixes
from shiftwright.workflows.diagnose_daemonset.controllers import controller_fixes
from shiftwright.workflows.diagnose_daemonset.fix import Fix
from shiftwright.workflows.diagnose_daemonset.selectors import selector_fixes
from shiftwright.workflows.diagnose_daemonset.tolerations import toleration_fixes

RESYNC = "shiftwright/resync"


@dataclass(frozen=True)
class FixPlan:
    cluster: Snapshot
    daemonset: DaemonSet
    report: Report
    named: tuple[str, ...]  # the fixes asked for; with none, those of low risk are taken

    @classmethod
    def of(cls, cluster: Snapshot, daemonset: str, named: tuple[str, ...] = ()) -> "FixPlan":
        namespace, name = split_name(daemonset)
        report = explain(cluster, namespace, name)
        return cls(cluster, DaemonSet.read(cluster, namespace, name), report, named)

    @cached_property
    def offers(self) -> list[Fix]:
        finders = (account_fixes, selector_fixes, toleration_fixes, controller_fixes)
        offers = [fix for find in finders for fix in find(self.cluster, self.daemonset, self.report)]
        if not self._operator:
            return offers
        risk = f"it edits a DaemonSet that belongs to {self._operator}"
        return [replace(fix, risks=(*fix.risks, risk)) if self._needs_edit(fix) else fix for fix in offers]

    def is_default(self, fix: Fix) -> bool:
        return fix.name in self.report.causes and not fix.risks

    @cached_property
    def chosen(self) -> list[Fix]:
        return [fix for fix in self.offers if (fix.name in self.named if self.named else self.is_default(fix))]

    @cached_property
    def report_after(self) -> Report:
        """What new pods would meet after the chosen fixes."""
        return forecast_after(self.cluster, self.daemonset, self._changes(), self.report.namespace_aware)

    @cached_property
    def gaining(self) -> list[str]:
        """The nodes that have no pod, and would get one."""
        if not self.chosen:
            return []
        has = self.report.nodes_that_are(Verdict.PLACED)
        return sorted(set(self.report_after.nodes_that_are(Verdict.PLACED)) - set(has))

    @property
    def restarting(self) -> list[str]:
        """The nodes whose running pod a change to the template replaces."""
        is_rolling = dig(self.daemonset.obj, "spec", "updateStrategy", "type") != "OnDelete"
        if not is_rolling or not any(fix.tolerations for fix in self.chosen):
            return []
        return sorted(node for node, pod in self.daemonset.pods(self.cluster).items() if is_placed(pod))

    def steps(self) -> list[Step]:
        steps = [*self._changes(), *self._resync_steps()]
        if steps and self.gaining:
            bound = DaemonPodsBound(daemon_pods_of=self.daemonset.address, bound_on=tuple(self.gaining))
            steps[-1] = steps[-1].model_copy(update={"until": (*steps[-1].until, bound)})
        return steps

    @property
    def _operator(self) -> str | None:
        owner = owner_of(self.daemonset.obj)
        return owner.name if owner and owner.is_operator else None

    def _needs_edit(self, fix: Fix) -> bool:
        """Whether it works only by changing the DaemonSet. OpenShift's controller does not watch namespaces."""
        is_unnoticed = self.report.namespace_aware and fix.cause.endswith("-node-selector")
        return bool(fix.tolerations) or is_unnoticed or (fix.cause == CONTROLLER_STALE and not fix.steps)

    def _changes(self) -> Iterator[Step]:
        for fix in self.chosen:
            yield from fix.steps
        tolerations = list(self.daemonset.template_spec.get("tolerations") or [])
        if tolerating := [fix for fix in self.chosen if fix.tolerations]:
            for toleration in (each for fix in tolerating for each in fix.tolerations):
                tolerations += [] if toleration in tolerations else [toleration]
            patch = Patch(
                patch=self.daemonset.address, merge={"spec": {"template": {"spec": {"tolerations": tolerations}}}}
            )
            yield Step(title="; ".join(fix.title for fix in tolerating), do=patch, watch=self.daemonset.pods_address)

    def _resync_steps(self) -> Iterator[Step]:
        """What makes the controller act on the changes."""
        if not self.chosen or any(fix.cause == CONTROLLER_STALE and fix.steps for fix in self.chosen):
            return
        daemonset, pods = self.daemonset, self.daemonset.pods(self.cluster)
        has_stale_pods = any(is_waiting(pods.get(node)) for node in self.gaining)
        if has_stale_pods:
            unplaced = replace(daemonset.pods_address, fields="spec.nodeName=")
            yield Step(
                title="Delete the unplaced pods, which keep their old spec",
                do=Delete(delete=unplaced, owned_by=daemonset.uid),
                note="They run nowhere, so nothing is interrupted. The controller makes new ones.",
                watch=daemonset.pods_address,
            )
        elif not any(fix.tolerations for fix in self.chosen) and (
            any(map(self._needs_edit, self.chosen)) or (self.gaining and not self._operator)
        ):
            stamp = {"metadata": {"annotations": {RESYNC: self.cluster.local_now.isoformat(timespec="seconds")}}}
            yield Step(
                title="Make the controller look at the DaemonSet again",
                do=Patch(patch=daemonset.address, merge=stamp),
                note="It does not watch what was changed, and retries ever more slowly. An annotation restarts no pod.",
                watch=daemonset.pods_address,
            )


def forecast_after(cluster: Snapshot, daemonset: DaemonSet, steps: Iterable[Step], namespace_aware: bool) -> Report:
    for step in steps:
        cluster = step.do.simulate(cluster) if step.do else cluster
    return forecast(cluster, DaemonSet(cluster.one(daemonset.address)), namespace_aware=namespace_aware)
