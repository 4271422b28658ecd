"""How a pod that has a node fails, by its status alone, and the form in which that is explained."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from datetime import timedelta

from shiftwright.diagnosis.ids import CONTAINER_START, CRASH_LOOP, IMAGE_PULL, POD_NOT_READY, POD_STUCK, POD_TERMINATING
from shiftwright.diagnosis.pods.workloads import is_older
from shiftwright.diagnosis.scheduling import is_finished
from shiftwright.diagnosis.scheduling.pods import containers_of
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import FindingId, Ref, Severity, declare
from shiftwright.model.objects import condition, dig, holds, is_deleting, name_of
from shiftwright.model.snapshot import Snapshot, Unread

CONTAINER_RESTARTS = declare(
    "container-restarts",
    "A container is Ready now, and was killed for its memory within the hour, or by its probe within 10 minutes, "
    "after earlier restarts.",
)

GRACE = timedelta(minutes=10)  # also how long a container has to run before the kubelet forgets its back-off
SHORT_GRACE = timedelta(minutes=2)  # for a fault whose cause is known
_PULL = (
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
)
_START = ("CreateContainerConfigError", "CreateContainerError", "RunContainerError", "PostStartHookError")


@dataclass(frozen=True)
class Failure:
    id: FindingId
    pod: Obj
    status: Obj  # of the container; empty when it is the pod as a whole

    @property
    def namespace(self) -> str:
        return str(self.pod["metadata"].get("namespace", ""))

    @property
    def name(self) -> str:
        return str(self.status.get("name", ""))

    @property
    def container(self) -> str:
        """As in `init container migrate`."""
        is_init = any(one.get("name") == self.name for one in dig(self.pod, "spec", "initContainers", default=[]))
        return f"{'init container' if is_init else 'container'} {self.name}"

    @property
    def image(self) -> str:
        return str(self.spec_in(self.pod).get("image", ""))

    @property
    def message(self) -> str:
        waiting = dig(self.status, "state", "waiting", default={})
        return ": ".join(filter(None, (waiting.get("reason"), waiting.get("message"))))

    def spec_in(self, pod: Obj) -> Obj:
        return next((one for one in containers_of(pod) if one.get("name") == self.name), {})

    def is_overdue(self, cluster: Snapshot) -> bool:
        return is_older(cluster, condition(self.pod, "Ready").get("lastTransitionTime"), GRACE)


@dataclass(frozen=True)
class Reason:
    """Why some pods fail."""

    says: str  # follows the names of the pods. A leading "is" is made to agree, and NODES stands for their nodes
    fix: str
    evidence: tuple[str, ...] = ()
    severity: Severity = Severity.ERROR
    shared: Hashable = None  # equal for the pods of other workloads that have the same cause
    of_template: bool = False  # whether an earlier pod template could be free of it
    caused_by: tuple[Ref, ...] = ()
    may_follow: tuple[Ref, ...] = ()


NODES = "\0"


def failures_of(cluster: Snapshot, pod: Obj) -> list[Failure]:
    """Nothing for a pod with no word from a kubelet, unless a finalizer holds it."""
    statuses = statuses_of(pod)
    if is_deleting(pod):
        is_held = (statuses and not is_finished(pod)) or pod["metadata"].get("finalizers")
        is_late = is_older(cluster, pod["metadata"]["deletionTimestamp"], GRACE)
        return [Failure(POD_TERMINATING, pod, {})] if is_held and is_late else []
    if not statuses or is_finished(pod):
        return []
    if found := [Failure(id, pod, one) for one in statuses if (id := _container_fault(cluster, one))]:
        return found
    ready = condition(pod, "Ready")
    if ready.get("status") != "False" or not is_older(cluster, ready.get("lastTransitionTime"), SHORT_GRACE):
        return []
    unready = next((one for one in statuses if not one.get("ready") and "running" in (one.get("state") or ())), {})
    return [Failure(POD_NOT_READY if pod["status"].get("phase") == "Running" else POD_STUCK, pod, unready)]


def may_fail(pod: Obj) -> bool:
    """False if the pod has no failure, however much time passes."""
    return is_deleting(pod) or not (is_finished(pod) or (holds(pod, "Ready") and all(map(_is_well, statuses_of(pod)))))


def _is_well(status: Obj) -> bool:
    return bool(status.get("ready")) and not status.get("lastState") and "waiting" not in (status.get("state") or ())


def _container_fault(cluster: Snapshot, status: Obj) -> FindingId | None:
    if _is_well(status):
        return None
    state = status.get("state") or {}
    reason = dig(state, "waiting", "reason")
    if reason in _PULL:
        return IMAGE_PULL
    if reason in _START:
        return CONTAINER_START
    if reason == "CrashLoopBackOff":
        return CRASH_LOOP
    # Between two waits, a container in a loop runs or has just ended.
    ended, restarts = ending_of(status), status.get("restartCount", 0)
    # The kubelet gives no time for a container that it lost, as in a reboot.
    if not ended.get("finishedAt"):
        return None
    is_looping = restarts >= 3 and not is_older(cluster, ended["finishedAt"], GRACE)
    if not status.get("ready"):
        return CRASH_LOOP if is_looping and ended.get("exitCode") else None
    is_oom = ended.get("reason") == "OOMKilled" and not is_older(cluster, ended["finishedAt"], timedelta(hours=1))
    return CONTAINER_RESTARTS if "running" in state and (is_looping or (is_oom and restarts >= 2)) else None


def statuses_of(pod: Obj) -> list[Obj]:
    status = pod.get("status") or {}
    return [*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())]


def waits_for(statuses: Iterable[Obj]) -> set[str]:
    """The reasons for which containers wait, other than those of an ordinary start."""
    reasons = {dig(one, "state", "waiting", "reason") for one in statuses}
    return reasons - {None, "ContainerCreating", "PodInitializing"}


def ending_of(status: Obj) -> Obj:
    ended: Obj = dig(status, "state", "terminated") or dig(status, "lastState", "terminated") or {}
    return ended


def whole_pod(cluster: Snapshot, pod: Obj) -> Obj:
    """The pod with all of its fields; empty when it cannot be read."""
    whole = cluster.attempt(cluster.get, Address("pods", pod["metadata"].get("namespace"), name_of(pod)))
    return {} if isinstance(whole, Unread) else whole or {}
