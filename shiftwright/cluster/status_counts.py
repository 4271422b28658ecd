"""How many nodes, operators, pods and units are unhealthy, by the cheapest reads that can tell."""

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
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.ids import OPERATOR_SILENT

NO_NAMESPACE = declare("no-namespace", "The namespace given with `-n` does not exist.")

# The server's own summary of each pod, as `oc get` asks for it: a hundredth of the bytes of the pods themselves.
_AS_TABLE = ",".join(
    (*(f"application/json;as=Table;g=meta.k8s.io;v={version}" for version in ("v1", "v1beta1")), "application/json")
)


class Count(NamedTuple):
    total: int
    unhealthy: int
    gap: Finding | None = None  # why there may be more than were counted

    @classmethod
    def of(cls, flags: Iterable[bool], gap: Finding | None = None) -> "Count":
        each = list(flags)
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


def _is_unhealthy(operator: _Operator) -> bool | None:
    """Whether the operator is unhealthy. None if it does not say."""
    state = operator_state({"status": to_builtins(operator.status)})
    return None if state is OperatorState.UNKNOWN else state is not OperatorState.HEALTHY


_OPERATORS = Shape(resources.CLUSTER_OPERATORS, _Operator, _is_unhealthy)


async def rows_at(kube: Kube, address: Address, shape: Shape[Row]) -> list[Row]:
    """List an address as rows. A resource that the cluster does not serve has none."""
    if (served := await kube.discovery.find(address.resource)) is None:
        return []
    return [shape.row(obj) async for page in kube.parts(served, address, shape.slim) for obj in page.items or ()]


async def nodes(kube: Kube) -> Count:
    return Count.of(node.unhealthy for node in await rows_at(kube, Address(NODES.resource), NODES))


async def operators(kube: Kube) -> Count:
    each = await rows_at(kube, Address(_OPERATORS.resource), _OPERATORS)
    summary = "An operator does not say whether it is available"
    silent = Finding(OPERATOR_SILENT, Severity.UNKNOWN, "operators", summary, fix="See which: shiftwright diagnose")
    return Count.of(map(bool, each), silent if None in each else None)


async def pods(kube: Kube, namespace: str | None) -> Count:
    """Count the pods of a namespace, or of all that the user may list. Any others are the gap."""
    try:
        flags = await _unhealthy_flags(kube, namespace)
        return Count.of(flags, await _absence_of(kube, namespace) if namespace and not flags else None)
    except Forbidden as refusal:
        if namespace:
            raise
        allowed = []

        async def look_in(name: str) -> None:
            with suppress(Forbidden):
                allowed.append(await _unhealthy_flags(kube, name))

        await asyncio.gather(*map(look_in, await kube.visible_namespaces()))
        if not allowed:
            raise
        gap = replace(refusal.finding, fix="To count one namespace alone, name it with -n.")
        return Count.of((flag for flags in allowed for flag in flags), gap)


async def _absence_of(kube: Kube, namespace: str) -> Finding | None:
    """A finding if the namespace does not exist. The server answers a list of its pods with an empty one."""
    with suppress(Forbidden):
        if not await kube.read(Address("namespaces", name=namespace)):
            summary = f"There is no namespace {namespace}"
            return Finding(
                NO_NAMESPACE,
                Severity.UNKNOWN,
                namespace,
                summary,
                fix="Check the name given with -n.",
                about=Ref("Namespace", namespace),
            )
    return None


async def units(session: Session, host: Host) -> Count:
    """Count a host's units. A role with no unit counts as one that is down."""
    from shiftwright.cluster.reader import Reader
    from shiftwright.diagnosis.units.discovery import discover

    host_units = await Reader(session).evaluate(lambda cluster: discover(cluster, host))
    return Count.of([*(not unit.is_up for unit in host_units.units.values()), *map(bool, host_units.unfilled_roles)])


async def _unhealthy_flags(kube: Kube, namespace: str | None) -> list[bool]:
    """Whether each pod is unhealthy. A lost node shows only in whole pods; cluster-wide, the node count has it."""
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
    return [not _is_healthy(dict(zip(headings, line.cells, strict=False)), line) for line in found.rows or ()]


def _is_healthy(cells: dict[str, Any], line: _Line) -> bool:
    fractions = (str(cells.get(heading)).partition("/") for heading in ("ready", "readiness gates"))
    is_ready = all(ready == total for ready, slash, total in fractions if slash)
    return (cells.get("status") == "Running" and is_ready) or any(c.reason == "Succeeded" for c in line.conditions)
