"""What feeds the unit pane: the hosts over SSH, and the API for the Nodes and the controllers' lease."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from shiftwright.cluster.live.host_watch import Contact, HostState
from shiftwright.cluster.live.unit_watch import UnitWatch
from shiftwright.cluster.slim.rows import NODES, NodeRow
from shiftwright.diagnosis.hosts import Host, hosts_of
from shiftwright.diagnosis.units.leader import active_controllers
from shiftwright.diagnosis.units.roles import UnitRole
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import SSH_NOT_ALLOWED
from shiftwright.model.platform import Flavour
from shiftwright.screens.shell import Shell
from shiftwright.screens.units.lines import FromApi, lines_of
from shiftwright.screens.units.listing import Line
from shiftwright.screens.widgets.pane import Health

# Controllers that lose the lease exit, so it is read only after one has come or gone, until another has taken over.
_LEASE_PAUSES = (10, 20, 30, 60, None)
_SSH_OFF = Finding(
    SSH_NOT_ALLOWED,
    Severity.UNKNOWN,
    "shiftwright",
    "SSH to nodes is off",
    fix="Start with --ssh-nodes, or name an inventory with -i.",
)


Put = Callable[[tuple[str, str], Line | None], None]


class UnitSource:
    def __init__(self, shell: Shell, put: Put, report: Callable[[Health], None], only: str | None = None) -> None:
        """Each line that changes goes to `put`. With `only`, no other host is contacted or shown."""
        self.watch = UnitWatch(shell.watches.hosts)
        self.hosts: dict[str, Host] = {}
        self.has_node_logs = False
        self._shell, self._put, self._report, self._only = shell, put, report, only
        self._places: dict[str, int] = {}
        self._lines: dict[str, list[Line]] = {}
        self._nodes: dict[str, NodeRow] = {}
        self._api = Health(loaded=shell.session.inventory is not None)  # of the list of hosts
        self._controllers: dict[str, int] = {}  # by host, the process of those that run
        self._controllers_changed = asyncio.Event()
        self._leader: str | None = None

    async def run(self) -> None:
        session = self._shell.session
        if session.target:
            await self._shell.load("cluster.live.watch")
        if session.inventory or session.options.ssh_nodes:
            await self._shell.load("cluster.ssh.remote")
        async with self.watch:
            self.watch.subscribe(self._changed)
            if session.inventory:
                self._cover(hosts_of(session.inventory))
            tasks = [asyncio.create_task(self._follow_lease())]
            tasks += [asyncio.create_task(self._follow_nodes())] if session.target else []
            try:
                await asyncio.gather(*tasks)
            finally:
                for task in tasks:
                    task.cancel()

    @property
    def oldest_poll(self) -> float | None:
        """When the live host that was polled longest ago answered."""
        live = (state for state in self.watch.states.values() if state.contact is Contact.LIVE)
        return min((state.read_at for state in live if state.read_at), default=None)

    def state_of(self, host: Host) -> HostState:
        return self.watch.states.get(host.name) or HostState(host)

    def failure_of(self, host: Host) -> Finding | None:
        return self.state_of(host).failure if host.ssh else _SSH_OFF

    def has_log_of(self, host: Host) -> bool:
        """Whether the API may serve its journal: an inventory also lists hosts that are no Node."""
        return self.has_node_logs and (not self._nodes or host.name in self._nodes)

    def line_of(self, host: Host, unit: str) -> Line | None:
        return next((line for line in self._lines.get(host.name, ()) if line.about == unit), None)

    def _cover(self, hosts: list[Host]) -> None:
        self.hosts = {host.name: host for host in hosts}
        self._places = {name: place for place, name in enumerate(self.hosts)}
        self.watch.cover(host for host in hosts if host.ssh and self._only in (None, host.name))
        for name in {*self._lines, *self.hosts}:
            self._draw(name)
        self._report_health()

    def _changed(self, state: HostState) -> None:
        name, known = state.host.name, dict(self._controllers)
        self._controllers.pop(name, None)
        for unit in state.host_units.with_role(UnitRole.CONTROLLERS) if state.contact is Contact.LIVE else ():
            self._controllers |= {name: unit.main_pid} if unit.is_up else {}
        if self._controllers != known:
            self._controllers_changed.set()
        self._draw(name)
        self._report_health()

    def _draw(self, name: str) -> None:
        lines = []
        if self._only in (None, name) and (host := self.hosts.get(name)):
            node = self._nodes.get(name) if self.has_node_logs else None
            role = "" if self._leader is None else "leader" if self._leader == name else "standby"
            lines = lines_of(self.state_of(host), self._places[name], FromApi(node.status if node else None, role))
        before = {line.key: line for line in self._lines.pop(name, ())}
        self._lines |= {name: lines} if lines else {}
        for key in before.keys() - {line.key for line in lines}:
            self._put(key, None)
        for line in lines:
            if before.get(line.key) != line:
                self._put(line.key, line)

    def _report_health(self) -> None:
        self._report(self._health())

    def _health(self) -> Health:
        states = self.watch.states.values()
        if not states:
            cannot_see = self._api.loaded and self.hosts and not self.has_node_logs
            scope = "no SSH without --ssh-nodes" if self.hosts else ""
            failure = self._api.failure or (_SSH_OFF if cannot_see else None)
            return Health(self._api.loaded and not cannot_see, failure, self._api.as_of, scope)
        contacts = Counter(state.contact for state in states)
        last_read = max((state.read_at for state in states if state.read_at), default=None)
        if contacts[Contact.LOST] == len(states):
            return Health(last_read is not None, next(iter(states)).failure, last_read)
        words = {Contact.LOST: "stale", Contact.CONNECTING: "connecting"}
        scope = ", ".join(f"{contacts[contact]} {word}" for contact, word in words.items() if contacts[contact])
        return Health(contacts[Contact.LIVE] > 0, scope=scope)

    async def _follow_nodes(self) -> None:
        from shiftwright.cluster.live.watch import Phase

        session, changed = self._shell.session, asyncio.Event()
        with self._shell.watches.following(Address("nodes"), NODES) as (nodes, _):
            unsubscribe = nodes.subscribe(lambda _: changed.set())
            try:
                while True:
                    state = nodes.state
                    if state.phase is Phase.LIVE:
                        with suppress(Problem):
                            self.has_node_logs = (await session.kube.platform()).flavour is Flavour.OPENSHIFT4
                    self._nodes = {row.name: row for row in nodes.rows.values() if state.phase is Phase.LIVE}
                    if session.inventory is None:
                        loaded = self._api.loaded or state.phase is Phase.LIVE
                        self._api = Health(loaded, state.finding, state.last_contact if state.finding else None)
                    is_listing = session.inventory is None and state.phase is Phase.LIVE
                    self._cover(self._hosts_among_nodes() if is_listing else list(self.hosts.values()))
                    await asyncio.sleep(1)
                    await changed.wait()
                    changed.clear()
            finally:
                unsubscribe()

    def _hosts_among_nodes(self) -> list[Host]:
        ssh, masters = self._shell.session.options.ssh_nodes, {"master", "control-plane"}
        hosts = (
            Host(name, ("master", "node") if masters.intersection(node.roles) else ("node",), ssh)
            for name, node in self._nodes.items()
        )
        return sorted(hosts, key=lambda host: (host.roles, host.name))

    async def _follow_lease(self) -> None:
        while True:
            for pause in _LEASE_PAUSES:
                self._controllers_changed.clear()
                await self._read_lease()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._controllers_changed.wait(), pause)
                    break

    async def _read_lease(self) -> None:
        masters, leader = list(self._controllers), None
        if len(masters) > 1:
            await self._shell.load("cluster.reader")
            with suppress(Problem):
                leader = await self._shell.reader.evaluate(partial(active_controllers, masters=masters))
        if leader != self._leader:
            self._leader = leader
            for name in self.hosts:
                self._draw(name)
