"""What each pod requests of its node. Only the node pane decodes this."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from sys import intern

from msgspec import Struct, structs, to_builtins

from shiftwright.cluster.slim.shape import Fields, Shape, Slim
from shiftwright.diagnosis.scheduling.pods import is_finished, node_of, requests_key, requests_of
from shiftwright.model.address import Obj


class Requests(Struct, frozen=True, gc=False):
    node: str  # empty for a pod that is not bound, or has finished
    cpu: int  # in thousandths, as in model/quantity.py
    memory: int


class _Amounts(Fields, frozen=True, omit_defaults=True):
    cpu: str | float | None = None
    memory: str | float | None = None


class _Resources(Fields, frozen=True):
    requests: _Amounts | None = None


class _Container(Fields, frozen=True):
    resources: _Resources | None = None
    restart_policy: str | None = None


class _Spec(Fields, frozen=True):
    node_name: str = ""
    containers: tuple[_Container, ...] | None = None
    init_containers: tuple[_Container, ...] | None = None
    resources: _Resources | None = None
    overhead: _Amounts | None = None


class _Status(Fields, frozen=True):
    phase: str = ""


class _Pod(Slim, frozen=True):
    spec: _Spec = _Spec()
    status: _Status = _Status()


def _requests(pod: _Pod) -> Requests:
    node = "" if is_finished({"status": {"phase": pod.status.phase}}) else pod.spec.node_name
    return Requests(intern(node), *_summed(structs.replace(pod.spec, node_name="")))


@lru_cache(maxsize=512)  # replicas request the same
def _summed(spec: _Spec) -> tuple[int, int]:
    return _cpu_and_memory({"spec": to_builtins(spec)})


def _from_slim_pods(pods: Iterable[Obj]) -> Iterator[Requests]:
    known: dict[tuple[int, ...], tuple[int, int]] = {}
    for pod in pods:
        if (key := requests_key(pod)) not in known:
            known[key] = _cpu_and_memory(pod)
        yield Requests("" if is_finished(pod) else node_of(pod), *known[key])


def _cpu_and_memory(pod: Obj) -> tuple[int, int]:
    amounts = requests_of(pod)
    return amounts.get("cpu", 0), amounts.get("memory", 0)


REQUESTS = Shape("pods", _Pod, _requests, from_objects=_from_slim_pods)
