"""A pod as a row. It mirrors printPod in Kubernetes 1.34's pkg/printers/internalversion."""

from collections.abc import Iterable, Iterator
from sys import intern

from msgspec import Struct, convert

from shiftwright.cluster.slim.shape import Condition, Fields, Slim, seconds
from shiftwright.model.address import Obj


class PodRow(Struct, frozen=True, gc=False):
    namespace: str
    name: str
    node: str  # empty until the pod is bound
    status: str
    ready: int
    total: int
    restarts: int
    created: float
    unhealthy: bool  # neither running and ready, nor Succeeded, nor a static pod's failed installer


class _Detail(Fields, frozen=True):
    reason: str = ""
    exit_code: int = 0
    signal: int = 0

    @property
    def ending(self) -> str:
        return self.reason or (f"Signal:{self.signal}" if self.signal else f"ExitCode:{self.exit_code}")


class _State(Fields, frozen=True):
    waiting: _Detail | None = None
    running: Fields | None = None
    terminated: _Detail | None = None


class _ContainerStatus(Fields, frozen=True):
    name: str = ""
    state: _State = _State()
    ready: bool = False
    started: bool | None = None
    restart_count: int = 0

    @property
    def succeeded(self) -> bool:
        return self.state.terminated is not None and self.state.terminated.exit_code == 0


class _InitContainer(Fields, frozen=True):
    name: str = ""
    restart_policy: str | None = None


class _Spec(Fields, frozen=True):
    node_name: str = ""
    containers: tuple[Fields, ...] | None = None
    init_containers: tuple[_InitContainer, ...] = ()


class _Status(Fields, frozen=True):
    phase: str = ""
    reason: str = ""
    conditions: tuple[Condition, ...] = ()
    init_container_statuses: tuple[_ContainerStatus, ...] = ()
    container_statuses: tuple[_ContainerStatus, ...] = ()

    def says(self, kind: str, status: str) -> bool:
        return any(condition.type == kind and condition.status == status for condition in self.conditions)


class SlimPod(Slim, frozen=True):
    spec: _Spec = _Spec()
    status: _Status = _Status()


def pod_row(pod: SlimPod) -> PodRow:
    status = pod.status
    sidecars = {container.name for container in pod.spec.init_containers if container.restart_policy == "Always"}
    stuck_at, inits = _initialisation(pod, sidecars)
    gated = any(c.type == "PodScheduled" and c.reason == "SchedulingGated" for c in status.conditions)
    word = stuck_at or ("SchedulingGated" if gated else status.reason or status.phase)
    ready = sum(bool(c.name in sidecars and c.started and c.ready and not c.succeeded) for c in inits)
    if stuck_at and not status.says("Initialized", "True"):
        restarts = sum(c.restart_count for c in inits)
    else:
        restarts = sum(c.restart_count for c in inits if c.name in sidecars)
        restarts += sum(c.restart_count for c in status.container_statuses)
        word, running = _containers(status, word)
        ready += running
    if pod.metadata.deletion_timestamp and status.reason == "NodeLost":
        word = "Unknown"
    elif pod.metadata.deletion_timestamp and status.phase not in ("Succeeded", "Failed"):
        word = "Terminating"
    total = len(pod.spec.containers or ()) + len(sidecars)
    is_over = status.phase == "Succeeded" or (status.phase == "Failed" and _is_installer(pod))
    healthy = is_over or (word == "Running" and ready == total and not status.says("Ready", "False"))
    return PodRow(
        namespace=intern(pod.metadata.namespace),
        name=pod.metadata.name,
        node=intern(pod.spec.node_name),
        status=intern(word),
        ready=ready,
        total=total,
        restarts=restarts,
        created=seconds(pod.metadata.creation_timestamp),
        unhealthy=not healthy,
    )


def rows_of_slim_pods(pods: Iterable[Obj]) -> Iterator[PodRow]:
    return (pod_row(convert(pod, SlimPod)) for pod in pods)


def _is_installer(pod: SlimPod) -> bool:
    """The operator retries with a new pod and keeps the failed one. If that goes on, the operator is Degraded."""
    is_control_plane = pod.metadata.namespace.startswith(("openshift-etcd", "openshift-kube-"))
    return is_control_plane and pod.metadata.name.startswith(("installer-", "revision-pruner-"))


def _initialisation(pod: SlimPod, sidecars: set[str]) -> tuple[str | None, tuple[_ContainerStatus, ...]]:
    """The word for the init container that the pod is at, if any, and the init containers reached so far."""
    statuses = pod.status.init_container_statuses
    for index, container in enumerate(statuses):
        ended, waiting = container.state.terminated, container.state.waiting
        if container.succeeded or (container.name in sidecars and container.started):
            continue
        if ended:
            word = ended.ending
        elif waiting and waiting.reason not in ("", "PodInitializing"):
            word = waiting.reason
        else:
            word = f"{index}/{len(pod.spec.init_containers)}"
        return f"Init:{word}", statuses[: index + 1]
    return None, statuses


def _containers(status: _Status, word: str) -> tuple[str, int]:
    """The word of the first container that has one, and how many run and are ready."""
    running = 0
    for container in reversed(status.container_statuses):
        state = container.state
        if state.waiting and state.waiting.reason:
            word = state.waiting.reason
        elif state.terminated:
            word = state.terminated.ending
        elif container.ready and state.running is not None:
            running += 1
    if word == "Completed" and running:
        word = "Running" if status.says("Ready", "True") else "NotReady"
    return word, running
