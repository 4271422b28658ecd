"""How many nodes, operators, pods and units are well, by the cheapest reads that can tell."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from msgspec import Struct, to_builtins

from shiftwright.cluster.api.client import Kube
from shiftwright.cluster.api.explain import not_an_api
from shiftwright.cluster.api.failures import Forbidden
from shiftwright.cluster.gate import ApiRequest
from shiftwright.cluster.session import Session
from shiftwright.cluster.slim.pod_rows import SlimPod, pod_row
from shiftwright.cluster.slim.rows import NODES, PODS
from shiftwright.cluster.slim.shape import Condition, Fields, Row, Shape, Slim
from shiftwright.diagnosis.hosts import Host
from shiftwright.diagnosis.operators import OperatorState, operator_state
from shiftwright.model import resources
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Severity, declare

NO_NAMESPACE = declare("no-namespace", "TODO")
OPERATOR_SILENT = declare(
    "operator-silent", "Unknown: a ClusterOperator whose `Available` condition is missing or `Unknown`."
)

# The server's own summary of each pod, as `oc get` asks for it: a hundredth of the bytes of the pods themselves.
_AS_TABLE = ",".join(
    (*(f"application/json;as=Table;g=meta.k8s.io;v={version}" for version in ("v1", "v1beta1")), "application/json")
)


class Tally(NamedTuple):
    total: int
    unhealthy: int
    gap: Finding | None = None  # why there may be more than were counted

    @classmethod
    def of(cls, troubles: Iterable[bool], gap: Finding | None = None) -> "Tally":
        each = list(troubles)
        return cls(len(each), sum(each), gap)


class _Conditions(Fields, frozen=True):
    conditions: tuple[Condition, ...] = ()


class _Operator(Slim, frozen=True):
    status: _Conditions = _Conditions()


class _Heading(Fields, frozen=True):
    name: str


class _Line(_Conditions, frozen=True):
    cells: tuple[Any, ...] = ()


class _Pods(Struct, rename="camel"):
    """A Table; or, from a server older than Kubernetes 1.10, the pods themselves."""

    kind: str
    column_definitions: tuple[_Heading, ...] | None = None
    rows: tuple[_Line, ...] | None = None
    items: tuple[SlimPod, ...] | None = None


def _is_troubled(operator: _Operator) -> bool | None:
    """None for one that does not say."""
    state = operator_state({"status": to_builtins(operator.status)})
    return None if state is OperatorState.UNKNOWN else state is not OperatorState.HEALTHY


_OPERATORS = Shape(resources.CLUSTER_OPERATORS, _Operator, _is_troubled)


async def rows_at(kube: Kube, address: Address, shape: Shape[Row]) -> list[Row]:
    """There are none of a resource that the cluster does not serve."""
    if (served := await kube.discovery.find(address.resource)) is None:
        return []
    return [shape.row(obj) async for page in kube.pages(served, address, shape.slim) for obj in page.items or ()]


async def nodes(kube: Kube) -> Tally:
    return Tally.of(node.unhealthy for node in await rows_at(kube, Address(NODES.resource), NODES))


async def operators(kube: Kube) -> Tally:
    each = await rows_at(kube, Address(_OPERATORS.resource), _OPERATORS)
    summary = "An operator does not say whether it is available"
    silent = Finding(OPERATOR_SILENT, Severity.UNKNOWN, "operators", summary, fix="See which: shiftwright diagnose")
    return Tally.of(map(bool, each), silent if None in each else None)


async def pods(kube: Kube, namespace: str | None) -> Tally:
    """Without a namespace, in all that the user may list. The rest is then a gap."""
    try:
        troubles = await _pod_troubles(kube, namespace)
        return Tally.of(troubles, await _absence_of(kube, namespace) if namespace and not troubles else None)
    except Forbidden as refusal:
        if namespace:
            raise
        allowed = []

        async def look_in(name: str) -> None:
            with suppress(Forbidden):
                allowed.append(await _pod_troubles(kube, name))

        await asyncio.gather(*map(look_in, await kube.visible_namespaces()))
        if not allowed:
            raise
        gap = replace(refusal.finding, fix="To count one namespace alone, name it with -n.")
        return Tally.of((trouble for troubles in allowed for trouble in troubles), gap)


async def _absence_of(kube: Kube, namespace: str) -> Finding | None:
    """The server lists no pods, without a word, in a namespace that does not exist."""
    with suppress(Forbidden):
        if not await kube.read(Address("namespaces", name=namespace)):
            summary = f"There is no namespace {namespace}"
            return Finding(NO_NAMESPACE, Severity.UNKNOWN, namespace, summary, fix="Check the name given with -n.")
    return None


async def units(session: Session, host: Host) -> Tally:
    """A role that no unit on the host plays counts as one that is down."""
    from shiftwright.cluster.reader import Reader
    from shiftwright.diagnosis.units.discovery import discover

    host_units = await Reader(session).evaluate(lambda cluster: discover(cluster, host))
    return Tally.of([*(not unit.is_up for unit in host_units.units.values()), *map(bool, host_units.unfilled_roles)])


async def _pod_troubles(kube: Kube, namespace: str | None) -> list[bool]:
    """Only whole pods show that their node is lost. Across the cluster, the count of nodes tells of that."""
    if namespace:
        return [pod.unhealthy for pod in await rows_at(kube, Address(PODS.resource, namespace), PODS)]
    address = Address(PODS.resource)
    if (served := await kube.discovery.find(address.resource)) is None:
        raise not_an_api(kube.target, "it does not serve pods")
    # Version 0 is the server's cache. Every pod of a cluster, from etcd, each few seconds, would be a load on it.
    query = {"includeObject": "None", "resourceVersion": "0"}
    request = ApiRequest("GET", served.path(address), query, accept=_AS_TABLE)
    found = kube.transport.decoded(request, await kube.transport.fetch(request, str(address)), _Pods)
    if found.kind == "PodList":
        return [pod_row(pod).unhealthy for pod in found.items or ()]
    if found.kind != "Table":
        raise not_an_api(kube.target, f"{request}: a {found.kind} in place of pods")
    headings = [heading.name.lower() for heading in found.column_definitions or ()]
    return [not _is_well(dict(zip(headings, line.cells, strict=False)), line) for line in found.rows or ()]


def _is_well(cells: dict[str, Any], line: _Line) -> bool:
    fractions = (str(cells.get(heading)).partition("/") for heading in ("ready", "readiness gates"))
    is_ready = all(ready == total for ready, slash, total in fractions if slash)
    return (cells.get("status") == "Running" and is_ready) or any(c.reason == "Succeeded" for c in line.conditions)
