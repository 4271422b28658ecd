"""Whether a host is fit to join. The scale-up playbooks check none of this.

A fault blocks where the first master shows how this cluster's hosts have to be, and is otherwise a warning.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from shiftwright.diagnosis.ids import HOST_NAME, NODE_EXISTS
from shiftwright.diagnosis.scaleup.masters import api_address
from shiftwright.diagnosis.scaleup.nodes import node_names, other_host_named, own_names, registered
from shiftwright.diagnosis.scaleup.releases import dotted, release_in, version_in
from shiftwright.inventory.model import Inventory, Release
from shiftwright.model.finding import Finding, FindingId, Ref, Severity, declare
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.readiness import NodePackages, ReachApi, Readiness, ReadReadiness, Resolve
from shiftwright.probes.vitals import ReadVitals
from shiftwright.text import size, some

HOST_API_PATH = declare(
    "host-api-path", "A new host cannot reach the API. Only a warning if the first master cannot either."
)
HOST_DISK = declare("host-disk", "A new host has less than 15 GB free in `/var`; a new master, less than 40.")
HOST_DNS = declare("host-dns", "A new host's name does not resolve to it and back, on itself or on the first master.")
HOST_MEMORY = declare("host-memory", "A new host has less than 8 GiB of memory; a new master, less than 16.")
HOST_NETWORK_MANAGER = declare(
    "host-network-manager",
    "NetworkManager would not write a new node's `resolv.conf`. Only a warning if the first master has the same fault.",
)
HOST_PACKAGES = declare(
    "host-packages",
    "A new host's repositories offer a newer release than the cluster runs. Only a warning if the version is pinned, "
    "or if they offer none.",
)

# GiB of memory and GB free in /var, from the installer's openshift_health_checker.
_NEEDS: dict[str, tuple[float, float]] = {"master": (16, 40), "node": (8, 15)}


@dataclass(frozen=True)
class NewHost:
    cluster: Snapshot
    inventory: Inventory  # with the host in it
    release: Release
    host: str
    role: str

    def name(self) -> Iterator[Finding]:
        self.cluster.read(ReadReadiness(self.host))
        for name in own_names(self.cluster, self.inventory, self.host)[:1]:
            fix = "Give it a name of its own with hostnamectl set-hostname, and the same in DNS."
            if other := other_host_named(self.inventory, name, self.host):
                summary = f"{self.host} calls itself {name}, and would take over the Node of {other}"
                yield self._found(HOST_NAME, summary, fix, blocks=True)
            elif name.partition(".")[0] == "localhost":
                yield self._found(HOST_NAME, f"{self.host} calls itself {name}", fix, blocks=True)
            else:
                yield from self._resolution(name)

    def node(self) -> Iterator[Finding]:
        if node := registered(self.cluster, node_names(self.cluster, self.inventory, self.host), self._master):
            summary = f"Node {name_of(node)} exists already, so the playbook sets up and restarts a host that is in use"
            yield self._found(
                NODE_EXISTS, summary, "That is expected after a failed scale-up. Otherwise, check the name."
            )

    def memory_and_disk(self) -> Iterator[Finding]:
        self.cluster.want(ReadVitals(self.host))
        memory, disk = _NEEDS[self.role]
        memory = self._number("openshift_check_min_host_memory_gb") or memory
        disk = self._number("openshift_check_min_host_disk_gb") or disk
        if (has := self.cluster.read(ReadReadiness(self.host)).memory) < (memory - 1) * 2**30:
            summary = f"{self.host} has {size(has)} of memory, and a {self.role} should have {memory:g} GiB"
            yield self._found(HOST_MEMORY, summary, "Add memory.")
        for one in self.cluster.read(ReadVitals(self.host)).disks:
            if "/var" in one.folders and one.free < disk * 10**9:
                summary = f"{self.host} has {size(one.free)} free in /var, and a {self.role} should have {disk:g} GB"
                yield self._found(HOST_DISK, summary, "Free some space, or enlarge the disk.")

    def network_manager(self) -> Iterator[Finding]:
        self.cluster.want(ReadReadiness(self._master))
        its = self.cluster.read(ReadReadiness(self.host))
        if self.release < (3, 2) or (its.has_network_manager and not its.opt_outs):
            return
        why = f"does not manage {its.device} ({some(its.opt_outs)})" if its.has_network_manager else "is not running"
        summary = f"NetworkManager on {self.host} {why}, so /etc/origin/node/resolv.conf would never be written"
        fix = "Let NetworkManager manage the default interface and its resolvers. Restarting it can drop SSH."
        model = self.cluster.attempt(self.cluster.read, ReadReadiness(self._master))
        is_usual = isinstance(model, Readiness) and model.has_network_manager and not model.opt_outs
        yield self._found(HOST_NETWORK_MANAGER, summary, fix, blocks=is_usual and self.release >= (3, 6))

    def path_to_api(self) -> Iterator[Finding]:
        name, port = api_address(self.inventory)
        if why := self.cluster.read(ReachApi(self.host, name, port)):
            summary = f"{self.host} cannot reach the API at {name}:{port}, so it could not ask to join: {why}"
            is_usual = self.cluster.attempt(self.cluster.read, ReachApi(self._master, name, port)) is None
            yield self._found(HOST_API_PATH, summary, "Check DNS, routes and firewalls between them.", blocks=is_usual)

    def packages(self) -> Iterator[Finding]:
        flags = ("containerized", "openshift_is_containerized", "openshift_is_atomic")
        if any(str(self.inventory.value(self.host, flag)).lower() in ("true", "yes") for flag in flags):
            return
        versions = self.cluster.read(NodePackages(self.host))
        offered = sorted({release for text in versions if (release := release_in(version_in(text)))})
        wanted, pinned = dotted(self.release), self.inventory.value(self.host, "openshift_pkg_version")
        fix = f"Enable only the repository of {wanted} on the host, and pin openshift_pkg_version."
        if offered[-1:] > [self.release]:
            summary = f"The repositories of {self.host} offer {dotted(offered[-1])}, and the cluster runs {wanted}"
            yield self._found(HOST_PACKAGES, summary, fix, blocks=not pinned or self.release not in offered)
        elif self.release not in offered:
            summary = f"No repository of {self.host} offers the node of {wanted}, unless the playbook enables one"
            yield self._found(HOST_PACKAGES, summary, fix)

    @property
    def _master(self) -> str:
        return self.inventory.members("masters")[0]

    def _resolution(self, name: str) -> Iterator[Finding]:
        own = self.cluster.read(ReadReadiness(self.host)).addresses
        fix = "Correct DNS or /etc/hosts. The masters reach a node by its name, as for `oc logs`."
        self.cluster.want(Resolve(self._master, name))
        for asker in (self.host, self._master):
            found = self.cluster.read(Resolve(asker, name))
            if not found:
                yield self._found(HOST_DNS, f"{name} does not resolve on {asker}", fix)
            elif not (right := [address for address in found if address in own]):
                summary = f"On {asker}, {name} resolves to {some(found)}, and the host has {some(own) or 'no address'}"
                yield self._found(HOST_DNS, summary, fix)
            elif not any(name in found[address] for address in right):
                yield self._found(HOST_DNS, f"On {asker}, {right[0]} does not resolve back to {name}", fix)

    def _number(self, variable: str) -> float | None:
        text = str(self.inventory.value(self.host, variable))
        return float(text) if text.replace(".", "", 1).isdecimal() else None

    def _found(self, id: FindingId, summary: str, fix: str, *, blocks: bool = False) -> Finding:
        return Finding(
            id,
            Severity.ERROR if blocks else Severity.WARNING,
            self.host,
            summary,
            fix=fix,
            waivable=blocks,
            about=Ref("Host", self.host),
        )
