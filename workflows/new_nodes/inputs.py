"""What the operator can choose, and what the cluster offers for it."""

import re
from collections.abc import Iterator, Mapping
from ipaddress import ip_address
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from shiftwright.diagnosis.machines.requests import REQUESTS, Request, node_requests, plain_address
from shiftwright.diagnosis.machines.sets import SETS, provider_spec, ready_of, replicas_of, role_of
from shiftwright.diagnosis.machines.zones import zone_of
from shiftwright.diagnosis.objects import name_of
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.engine.inputs import Inputs, Option, Pick

_DNS_NAME = r"[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*"
_LABEL_WORD = r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?"


def _sets(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    """Worker sets that work come first, the smallest at the top."""
    for one in sorted(cluster.all(SETS), key=lambda s: (role_of(s) != "worker", not ready_of(s), replicas_of(s))):
        facts = (role_of(one), zone_of(cluster, provider_spec(one)), f"{ready_of(one)}/{replicas_of(one)} ready")
        yield Option(name_of(one), ", ".join(filter(None, facts)))


def _asking(cluster: Snapshot) -> list[Request]:
    return [r for r in reversed(node_requests(cluster.all(REQUESTS))) if r.is_pending and not r.faults()]


def _hosts(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    return (Option(node, "is asking to join") for node in dict.fromkeys(r.node for r in _asking(cluster)))


def _addresses(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    """Never chosen beforehand: the operator has to vouch for each."""
    host = answers.get("host", "")
    claimed = (address for r in _asking(cluster) if r.node == host for address in r.foreign_addresses([host]))
    return (Option(address, "its request claims this; is it so?") for address in dict.fromkeys(claimed))


def _name(text: str) -> str:
    if len(text) > 253 or not re.fullmatch(_DNS_NAME, name := plain_address(text)):
        raise ValueError(f"{text!r} is not a name of letters, digits, dashes and dots")
    return name


def _address(text: str) -> str:
    try:
        return str(ip_address(text))
    except ValueError:
        if re.fullmatch(r"[\d.]+", text) or not re.fullmatch(_DNS_NAME, plain_address(text)):
            raise ValueError(f"{text!r} is neither an IP address nor a DNS name") from None
        return plain_address(text)


def _label(text: str) -> str:
    if not re.fullmatch(rf"({_DNS_NAME}/)?{_LABEL_WORD}(=({_LABEL_WORD})?)?", text, re.ASCII):
        raise ValueError(f"{text!r} is not a label, KEY=VALUE")
    return text


Name = Annotated[str, AfterValidator(_name)]


class AddNode(Inputs):
    """Add a node: scale up a MachineSet, or let a host join by approving its certificate requests."""

    machineset: Annotated[Name | None, Pick(_sets)] = Field(None, description="MachineSet to scale up")
    count: int = Field(1, ge=1, le=100, description="Machines to add to it")
    host: Annotated[Name | None, Pick(_hosts, free=True)] = Field(
        None, description="Instead of a MachineSet: a host, by the name that its Node will have"
    )
    addresses: Annotated[tuple[Annotated[str, AfterValidator(_address)], ...], Pick(_addresses, free=True)] = Field(
        (), description="The host's IP addresses and other names. Its request may name no others"
    )
    labels: tuple[Annotated[str, AfterValidator(_label)], ...] = Field((), description="KEY=VALUE, for the host's Node")

    @model_validator(mode="after")
    def _one_route(self) -> Self:
        if bool(self.machineset) == bool(self.host):
            raise ValueError("give either machineset= or host=")
        if self.machineset and (self.addresses or self.labels):
            raise ValueError("addresses= and labels= go with host=; a MachineSet has its own")
        if self.host and self.count != 1:
            raise ValueError("count= goes with machineset=")
        return self

    @property
    def node_labels(self) -> dict[str, str]:
        return {key: value for key, _, value in (label.partition("=") for label in self.labels)}
