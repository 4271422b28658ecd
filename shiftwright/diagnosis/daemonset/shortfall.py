"""Why nodes that the controller wants have no bound pod: the prediction, corrected by what the cluster shows."""

from dataclasses import dataclass, replace

from shiftwright.diagnosis.admission import Refusal
from shiftwright.diagnosis.admission.node_selectors import PROJECT_SELECTOR, exemption
from shiftwright.diagnosis.admission.scc import missing_range
from shiftwright.diagnosis.admission.scc_rules import UID_RANGE
from shiftwright.diagnosis.causes import (
    CLUSTER_NODE_SELECTOR,
    CONTROLLER_STALE,
    LIMIT_RANGE,
    NAMESPACE_NODE_SELECTOR,
    NAMESPACE_TOLERATIONS,
    PRIORITY_CLASS,
    RUNTIME_CLASS,
    SERVICE_ACCOUNT,
    UNEXPLAINED,
)
from shiftwright.diagnosis.daemonset.controller import Selection
from shiftwright.diagnosis.daemonset.messages import refused_with, rejections, status_message
from shiftwright.diagnosis.daemonset.prediction import (
    DEFAULT_SCHEDULER,
    Predictor,
    scheduler_has_seen,
    scheduler_of,
    unscheduled,
)
from shiftwright.diagnosis.daemonset.under_way import FITS_NOW, GRACE
from shiftwright.diagnosis.daemonset.workload import DaemonSet, is_waiting
from shiftwright.diagnosis.scheduling import Obstacle, is_finished, requests_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Remedy
from shiftwright.model.objects import created_at, dig, is_deleting, labels_of
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote

# Objects that were read settle these, so an event that still blames one is older than its repair.
_SETTLED = {
    LIMIT_RANGE, NAMESPACE_NODE_SELECTOR, NAMESPACE_TOLERATIONS,
    PRIORITY_CLASS, RUNTIME_CLASS, SERVICE_ACCOUNT,
}  # fmt: skip


@dataclass(frozen=True)
class Shortfall:
    cluster: Snapshot
    daemonset: DaemonSet
    selection: Selection
    predictor: Predictor

    def of(self, names: list[str], pods: dict[str, Obj]) -> dict[str, list[Obstacle]]:
        """For each node its obstacles; none where the cause cannot be told."""
        found = self.predictor.for_new_pods(name for name in names if not is_waiting(pods.get(name)))
        if podless := [name for name in found if name not in pods]:
            reasons = self._not_created(any(found[name] for name in podless))
            for name in podless:
                found[name] += [reason.on(name) for reason in reasons]
        alike: dict[str, list[str]] = {}
        for name in names:
            if name not in found:
                alike.setdefault(_scheduling_key(pods[name]), []).append(name)
        for group in alike.values():
            found |= self.predictor.for_pod(pods[group[0]], group)
        for name in names:
            if name in pods:
                found[name] += [reason.on(name) for reason in self._observed(pods[name], found[name])]
        return {name: found[name] for name in names}

    def _observed(self, pod: Obj, predicted: list[Obstacle]) -> list[Refusal]:
        if is_deleting(pod) and not is_finished(pod):
            return []
        if is_waiting(pod) and not scheduler_has_seen(pod) and not pod["spec"].get("schedulingGates"):
            made = created_at(pod) or self.cluster.now
            is_overdue = self.cluster.live and self.cluster.now - made > GRACE
            is_custom = scheduler_of(pod["spec"]) != DEFAULT_SCHEDULER
            return [unscheduled(pod)] if is_custom or is_overdue or not predicted else []
        known = {obstacle.cause for obstacle in predicted}
        said = [reason for reason in rejections(pod) if reason.cause not in known]
        if self.predictor.unread:
            return said
        if predicted:
            return []
        fix = f"Read the pod's events: oc describe pod -n {quote(self.daemonset.namespace)} POD"
        said = said or [Refusal(UNEXPLAINED, "The pod is not placed", fix, (status_message(pod),))]
        return [replace(reason, notes=(*reason.notes, FITS_NOW)) for reason in said]

    def _not_created(self, has_obstacles: bool) -> list[Refusal]:
        """Why there is no pod at all, beyond the refusals that were predicted."""
        review, daemonset = self.predictor.review, self.daemonset
        if daemonset.is_manifest:
            return []
        message = self.cluster.attempt(daemonset.last_refusal, self.cluster)
        predicted = {refusal.cause for refusal in review.refusals}
        if isinstance(message, str):
            said = refused_with(message)
            if said.cause == NAMESPACE_NODE_SELECTOR and CLUSTER_NODE_SELECTOR in {*predicted, *review.unread}:
                fix = exemption(daemonset.namespace)
                said = replace(said, cause=CLUSTER_NODE_SELECTOR, fix=fix, key=PROJECT_SELECTOR)
            if said.key == UID_RANGE:
                if self.cluster.attempt(missing_range, review):  # still so, or not known
                    return [said]
            elif said.cause in review.unread or not (predicted or said.cause in _SETTLED):
                return [] if said.cause in predicted else [said]
            return (
                []
                if predicted
                else [self._stale(f"Its last attempt was refused, for a reason that has gone: {message}")]
            )
        # OpenShift 3's controller writes no status when a pod is refused, and makes no pod that would not fit.
        if self._is_openshift3 and has_obstacles:
            return []
        if self._is_openshift3 and daemonset.is_behind and isinstance(message, Unread):
            self.predictor.unread.append(message.finding)
            return [self._stale("A refused pod leaves the same status, and the events that would tell were not read.")]
        if daemonset.is_behind:
            return [self._stale()]
        if predicted or self.selection.unread:
            return []
        if daemonset.counted != len(self.selection.wanted):
            return [self._stale("This disagrees with the prediction, and nothing that was read excludes those nodes.")]
        if isinstance(refusal := self.cluster.attempt(missing_range, review), Refusal):
            return [refusal]
        if isinstance(message, Unread):
            self.predictor.unread.append(message.finding)
        return [] if review.unread or isinstance(message, Unread) else [self._stale()]

    @property
    def _is_openshift3(self) -> bool:
        return self.cluster.platform.flavour is Flavour.OPENSHIFT3

    def _stale(self, *notes: str) -> Refusal:
        daemonset = self.daemonset
        counts = (
            f"generation {dig(daemonset.obj, 'metadata', 'generation')}, observedGeneration "
            f"{daemonset.status('observedGeneration')}; DESIRED is {daemonset.status('desiredNumberScheduled')}, "
            f"and {len(self.selection.wanted)} of the nodes qualify"
        )
        fix = (
            "Any change to the DaemonSet, such as an annotation, makes the controller look again. If it does not, "
            "read the log of kube-controller-manager."
        )
        offer = None
        if self._is_openshift3:
            fix = "Restart the active master's controllers. On a single master the API may go down with them."
            remedy = Remedy.of("diagnose-daemonset", daemonset=daemonset, fix=CONTROLLER_STALE)
            offer = "With -i INVENTORY, this does it", remedy
        return Refusal(
            CONTROLLER_STALE, "The DaemonSet controller has not created the pods", fix, (counts, *notes), offer=offer
        )


def _scheduling_key(pod: Obj) -> str:
    """A key that is equal for pods that the scheduler treats alike, so that they are checked in one pass."""
    return repr((labels_of(pod), requests_of(pod), *map(pod["spec"].get, ("nodeSelector", "schedulingGates"))))
