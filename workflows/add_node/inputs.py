"""What the operator can choose, and what the cluster offers for it."""

import re
from collections.abc import Callable, Iterator, Mapping
from ipaddress import ip_address
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from shiftwright.cluster.ansible.inventory_file import InventoryNow
from shiftwright.diagnosis.csr.requests import REQUESTS, Request, node_requests, plain_address
from shiftwright.diagnosis.machines.advice import is_localhost
from shiftwright.diagnosis.machines.sets import SETS, provider_spec, ready_of, replicas_of, role_of
from shiftwright.diagnosis.machines.zones import zone_of
from shiftwright.diagnosis.scaleup.releases import NODE_GROUPS_SINCE, PACKAGED, release_to_install
from shiftwright.engine.bastion.private_folder import Folder
from shiftwright.engine.inputs import Asked, Inputs, Option, Pick, Takes
from shiftwright.model.objects import name_of
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count
from shiftwright.workflows.shared.scaleup.scale_up import NODE_GROUP, flavour_of

PLAYBOOK_DIR = "OpenShift 3: the folder of openshift-ansible, of the cluster's own release"
_DNS_NAME = r"[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*"
_LABEL_WORD = r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?"


def staged_in(group: str) -> Callable[[Snapshot, Mapping[str, str]], Iterator[Option]]:
    def options(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
        inventory = cluster.read(InventoryNow())
        return (Option(host, f"is in [{group}]") for host in (inventory.members(group) if inventory else ()))

    return options


def _is_openshift3(cluster: Snapshot) -> bool:
    return flavour_of(cluster) is Flavour.OPENSHIFT3


def _is_later(cluster: Snapshot) -> bool:
    return not _is_openshift3(cluster)


def _takes_labels(cluster: Snapshot) -> bool:
    inventory = cluster.read(InventoryNow())
    return _is_later(cluster) or not inventory or release_to_install(cluster, inventory) < NODE_GROUPS_SINCE


def _scales(answers: Mapping[str, str]) -> bool:
    return bool(answers.get("machineset"))


def _joins(answers: Mapping[str, str]) -> bool:
    return not _scales(answers)


def _node_groups(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    if inventory := cluster.read(InventoryNow()):
        names = [inventory.value(host, NODE_GROUP) for host in inventory.members("nodes")]
        for name in dict.fromkeys(name for name in names if isinstance(name, str)):
            yield Option(name, f"has {count(names.count(name), 'node')}")


def _sets(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    """The MachineSets to offer. Worker sets that work come first, the smallest at the top."""
    if _is_openshift3(cluster):
        return
    for one in sorted(cluster.all(SETS), key=lambda s: (role_of(s) != "worker", not ready_of(s), replicas_of(s))):
        facts = (role_of(one), zone_of(cluster, provider_spec(one)), f"{ready_of(one)}/{replicas_of(one)} ready")
        yield Option(name_of(one), ", ".join(filter(None, facts)))


def _asking(cluster: Snapshot) -> list[Request]:
    if _is_openshift3(cluster):
        return []
    return [r for r in reversed(node_requests(cluster.all(REQUESTS))) if r.is_pending and not r.faults()]


def _hosts(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    if _is_openshift3(cluster):
        return staged_in("new_nodes")(cluster, answers)
    asking = dict.fromkeys(request.node for request in _asking(cluster))
    return (Option(node, "is asking to join") for node in asking if not is_localhost(node))


def _addresses(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    """The addresses that the host's CSR names. None is chosen beforehand: the operator has to confirm each."""
    host = answers.get("host", "")
    named = (address for r in _asking(cluster) if r.node == host for address in r.foreign_addresses([host]))
    return (Option(address, "its CSR names this; is it the host's?") for address in dict.fromkeys(named))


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
_Address = Annotated[str, AfterValidator(_address)]
_Label = Annotated[str, AfterValidator(_label)]


class AddNode(Inputs):
    """Scale up a MachineSet, let a host join, or run 3.x's scale-up playbook."""

    machineset: Annotated[Name | None, Pick(_sets), Takes("MachineSet"), Asked(on=_is_later)] = Field(
        None, description="OpenShift 4: the MachineSet to scale up. Default: none, to let a host of your own join"
    )
    count: Annotated[int, Asked(after=_scales)] = Field(1, ge=1, le=100, description="Machines to add to it")
    host: Annotated[Name | None, Pick(_hosts, free=True), Asked(after=_joins, needed=True)] = Field(
        None, description="The host that is to join, by the name that its Node will have"
    )
    addresses: Annotated[tuple[_Address, ...], Pick(_addresses, free=True), Asked(_is_later, _joins)] = Field(
        (), description="OpenShift 4: the host's IP addresses and other names. Its CSR may name no others"
    )
    labels: Annotated[tuple[_Label, ...], Asked(_takes_labels, _joins)] = Field(
        (), description="KEY=VALUE, for the host's Node"
    )
    node_group: Annotated[
        Name | None, Pick(_node_groups, free=True), Asked(lambda cluster: not _takes_labels(cluster), _joins)
    ] = Field(None, description="OpenShift 3.10 and 3.11, instead of labels. Default: that of most compute nodes")
    playbook_dir: Annotated[Folder, Asked(_is_openshift3, _joins)] = Field(PACKAGED, description=PLAYBOOK_DIR)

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
