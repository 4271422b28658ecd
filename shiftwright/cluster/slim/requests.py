"""What each pod requests of its node. Only the node pane decodes this."""

from functools import lru_cache
from sys import intern

from msgspec import Struct, structs, to_builtins

from shiftwright.cluster.slim.shape import Fields, Shape, Slim
from shiftwright.diagnosis.scheduling.pods import is_finished, requests_of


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
    amounts = requests_of({"spec": to_builtins(spec)})
    return amounts.get("cpu", 0), amounts.get("memory", 0)


REQUESTS = Shape("pods", _Pod, _requests)
