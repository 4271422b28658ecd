"""Commands on the cluster's hosts, behind the gate. Every failure to get an answer is a Problem."""

import asyncio
import math
import shlex
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING, TypeVar

from shiftwright.cluster.answers import Answers
from shiftwright.cluster.api.failures import ApiFailure
from shiftwright.cluster.gate import Gate, HostRequest
from shiftwright.cluster.options import Options
from shiftwright.cluster.ssh.failures import HostFailure
from shiftwright.cluster.ssh.route import Destination, Route, route_to
from shiftwright.diagnosis.hosts import node_addresses
from shiftwright.inventory.model import Inventory, Login
from shiftwright.model.address import Address
from shiftwright.model.finding import BadInput
from shiftwright.model.ids import SSH_NOT_ALLOWED
from shiftwright.model.platform import Flavour
from shiftwright.model.redaction import redact_text
from shiftwright.probes.probe import Feed, Output, Probe, in_catalogue

if TYPE_CHECKING:
    from shiftwright.cluster.api.client import Kube
    from shiftwright.cluster.ssh.remote import Remote, Remotes

T = TypeVar("T")


class Hosts:
    """Connects to a host when it is first needed, and keeps that one connection."""

    def __init__(
        self, options: Options, gate: Gate, answers: Answers, inventory: Inventory | None, kube: "Kube | None"
    ) -> None:
        self._options, self._gate, self._answers = options, gate, answers
        self._logins = inventory.logins if inventory else {}
        self._kube = kube
        self._nodes: dict[str, Destination] = {}
        self._remotes: Remotes | None = None

    def learn(self, logins: Mapping[str, Login]) -> None:
        """How to reach hosts that the inventory has gained, or is about to."""
        self._logins = {**self._logins, **logins}

    async def probe(self, probe: Probe[T]) -> T:
        self._gate.permit(HostRequest(probe.host, type(probe).__name__, probe=in_catalogue(probe)))
        return await self._remote(probe.host).probe(probe)

    async def follow(self, feed: Feed[T]) -> AsyncGenerator[T, None]:
        """Items until the generator is closed, which ends the command on the host. Otherwise it ends in a Problem."""
        self._gate.permit(HostRequest(feed.host, type(feed).__name__, probe=in_catalogue(feed)))
        if proof := feed.permission_check():
            await self.probe(proof)
        async with aclosing(self._remote(feed.host).follow(feed)) as lines:
            async for line in lines:
                if (item := feed.parse(line)) is not None:
                    yield item

    async def run(
        self, host: str, argv: Sequence[str], *, root: bool = True, stdin: bytes = b"", timeout: float = 300
    ) -> Output:
        """Run it once, and never again by itself. After a Problem it may or may not have run."""
        self._gate.permit(HostRequest(host, f"running {redact_text(shlex.join(argv[:3]))[:60]}"))
        if not argv or any("\0" in word for word in argv):
            raise BadInput(host, f"The command for {host} is empty or holds a NUL character")
        return await self._remote(host).run(argv, root, stdin, max(1, math.ceil(timeout)))

    async def connect(self, host: str, *, root: bool) -> bool:
        """Log in and settle what sudo wants, so that questions come before a change rather than within it.

        True if it wants a terminal.
        """
        self._gate.permit(HostRequest(host, "logging in", probe=True))
        return await self._remote(host).prepare(root)

    def try_again(self, host: str) -> None:
        """Drop a failure that would stand for a while, and ask again what the operator declined or said no to."""
        self._answers.reopen()
        self._remote(host).link.forget_failure()

    async def route(self, host: str) -> Route:
        return await asyncio.to_thread(route_to, await self.destination(host), self._options.ssh_config, self._gate)

    async def destination(self, host: str) -> Destination:
        """From the inventory, else from the Node of that name, else just the name that the operator gave."""
        if host in self._logins:
            return Destination(host, self._logins[host])
        if self._kube and host not in self._nodes:
            try:
                await self._learn_node(self._kube, host)
            except ApiFailure:  # hosts matter most when the API is down
                return Destination(host, Login(host))
        if host in self._nodes and not self._options.ssh_nodes:
            summary = f"{host} is not in an inventory, and SSH to nodes is off"
            fix = "Allow it with --ssh-nodes, or name an inventory with -i."
            raise HostFailure(SSH_NOT_ALLOWED, host, summary, fix)
        return self._nodes.get(host) or Destination(host, Login(host))

    async def close(self) -> None:
        if self._remotes:
            await self._remotes.close()

    async def _learn_node(self, kube: "Kube", host: str) -> None:
        for node in await kube.read(Address("nodes", name=host)):
            address = next(iter(node_addresses(node, "InternalIP", "LegacyHostIP", "ExternalIP")), None)
            user = "core" if (await kube.platform()).flavour is Flavour.OPENSHIFT4 else None
            self._nodes[host] = Destination(host, Login(host), address, user)

    def _remote(self, host: str) -> "Remote":
        if self._remotes is None:
            from shiftwright.cluster.ssh.login import Logins
            from shiftwright.cluster.ssh.remote import Remotes

            self._remotes = Remotes(Logins(self._gate, self._answers), self.route)
        return self._remotes.get(host, self._logins.get(host) or Login(host))
