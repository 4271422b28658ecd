"""Every kind of source: how it is fetched, and what of it a snapshot may hold."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from shiftwright.cluster.alerts import firing_alerts
from shiftwright.cluster.container_log import container_lines, in_time
from shiftwright.cluster.node_log import latest_lines
from shiftwright.cluster.saved.redact_hosts import redact_probes
from shiftwright.cluster.saved.redact_objects import redact_inventory, redact_objects
from shiftwright.cluster.session import Session
from shiftwright.cluster.slim.lists import TlsSecret, certificate_of, read_slim
from shiftwright.cluster.slim.pods import PodParts, slim_pod
from shiftwright.diagnosis.hosts import SshToNodes
from shiftwright.inventory.model import TheInventory
from shiftwright.model.address import Access, Address, Source
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import NOT_COLLECTED
from shiftwright.model.platform import ServedAs, WhichPlatform
from shiftwright.model.redaction import redact
from shiftwright.model.sources import (
    ContainerLog,
    EtcdInfo,
    FiringAlerts,
    NodeLog,
    SlimPods,
    TlsCertificates,
    VisibleNamespaces,
)
from shiftwright.probes.probe import Probe

T = TypeVar("T")
Answers = Mapping[Any, Any]


class Lookup(Source[T], ABC):
    """A source of a workflow that reads itself, such as a file on the bastion. It is never saved."""

    @abstractmethod
    async def look_up(self, session: Session) -> T:
        """Raises Problem when it cannot be read."""


@dataclass(frozen=True)
class SourceKind:
    """`redact` gets all the answers of its kind, and returns those that may be saved. Without it, none is."""

    fetch: Callable[[Session, Any], Awaitable[Any]]
    redact: Callable[[Answers], Answers] | None = None
    from_api: bool = True  # whether it needs the API server
    stored_as: str | None = None  # in a snapshot, if not under the name of its class


def public(answers: Answers) -> Answers:
    """The redactor for answers that hold no secret."""
    return answers


def redact_texts(answers: Answers) -> Answers:
    """The redactor for logs and other JSON of no fixed shape."""
    return {source: redact(answer) for source, answer in answers.items()}


async def _at_hand(value: T) -> T:
    return value


async def _only_saved(session: Session, source: Source[Any]) -> None:
    raise Problem(Finding(NOT_COLLECTED, Severity.UNKNOWN, str(source), f"Only a must-gather holds {source}"))


KINDS: dict[type, SourceKind] = {
    Address: SourceKind(lambda session, address: session.kube.read(address), redact_objects),
    Access: SourceKind(lambda session, access: session.kube.allowed(access), public),
    WhichPlatform: SourceKind(lambda session, _: session.kube.platform(), public),
    ServedAs: SourceKind(lambda session, source: session.kube.served_as(source.resource), public),
    VisibleNamespaces: SourceKind(lambda session, _: session.kube.visible_namespaces(), public),
    SlimPods: SourceKind(
        lambda session, pods: read_slim(session.kube, pods.address, PodParts, slim_pod),
        redact_objects,
        stored_as="Census",
    ),
    TlsCertificates: SourceKind(
        lambda session, secrets: read_slim(session.kube, secrets.address, TlsSecret, certificate_of), public
    ),
    NodeLog: SourceKind(
        lambda session, log: in_time(log, latest_lines(session.kube, log.node, log.unit)), redact_texts
    ),
    ContainerLog: SourceKind(lambda session, log: in_time(log, container_lines(session.kube, log)), redact_texts),
    FiringAlerts: SourceKind(lambda session, _: firing_alerts(session.kube), redact_texts),
    EtcdInfo: SourceKind(_only_saved, redact_texts, from_api=False),  # etcdctl needs exec, which counts as a write
    TheInventory: SourceKind(lambda session, _: _at_hand(session.inventory), redact_inventory, from_api=False),
    SshToNodes: SourceKind(lambda session, _: _at_hand(session.options.ssh_nodes), public, from_api=False),
    Probe: SourceKind(lambda session, probe: session.hosts.probe(probe), redact_probes, from_api=False),
    Lookup: SourceKind(lambda session, lookup: lookup.look_up(session), from_api=False),
}


def kind_of(source: type) -> SourceKind:
    return next(KINDS[base] for base in source.__mro__ if base in KINDS)
