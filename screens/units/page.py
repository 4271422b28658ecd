"""One unit: what is wrong with it, its command line, files and dependencies, and its journal as it grows."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.cluster.live.host_watch import Contact, HostState
from shiftwright.diagnosis.hosts import Host
from shiftwright.diagnosis.units.command_line import command_line
from shiftwright.diagnosis.units.roles import UnitRole, display_name, is_pod
from shiftwright.diagnosis.units.survey import survey
from shiftwright.model.finding import Finding, Problem, Ref
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.journal import FollowJournal
from shiftwright.probes.static_pods import FollowPodLog
from shiftwright.probes.systemd import Unit
from shiftwright.screens.page import Page
from shiftwright.screens.shell import OpenObject
from shiftwright.screens.units.facts import fact, facts_of
from shiftwright.screens.units.repair import repair_of
from shiftwright.screens.units.source import UnitSource
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.pane import Health
from shiftwright.screens.widgets.plain import BAD, STRONG, one_line, plain
from shiftwright.screens.widgets.prose import Paragraph, Prose
from shiftwright.screens.widgets.tail import Tail

_REREAD_SECONDS = 10  # a crash loop changes the unit every few seconds, and a file can change without it


class UnitPage(Page):
    ABOUT = (
        "The state and the journal follow by themselves; times are UTC. The command line is worked out from the "
        "files as they are now, which a running process may not have started with."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", "next pane"),
        Binding("x", "repair", "repair", tooltip="open repair-units for this unit, which can also enable it"),
        Binding("a", "actions", "actions", tooltip="the workflows that apply to this unit"),
        Binding("slash", "search", "search"),
    ]

    def __init__(self, ref: Ref, *, on_log: bool = False) -> None:
        super().__init__(classes="-unit -on-log" if on_log else "-unit")
        name, _, self._unit = ref.name.partition("/")
        self._ref, self._on_log, self._host = ref, on_log, Host(name, ssh=False)
        self._health, self._has_changed = Health(), asyncio.Event()
        self._status, self._log = Prose(id="status", classes="frame"), Tail()
        self._command = "Reading…"
        self._cause: Finding | None = None
        self._source: object = None  # of the log that is being followed

    def body(self) -> ComposeResult:
        yield self._status
        yield self._log

    def on_mount(self) -> None:
        self._units = UnitSource(self.shell, lambda *_: self._changed(), self._reported, only=self._host.name)
        self.shell.work(self, self._units.run, group="watch")
        self.shell.work(self, self._keep_reading, group="status")
        if self._on_log:
            self.set_focus(self._log)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "repair" or (self._host.ssh and not self.shell.session.gate.read_only)

    def action_repair(self) -> None:
        if line := self._units.line_of(self._host, self._unit):
            self.post_message(repair_of(line))

    def action_actions(self) -> None:
        self.post_message(OpenObject(self._ref, "actions"))

    async def action_search(self) -> None:
        await self._log.action_search()

    def _reported(self, health: Health) -> None:
        self._health = health
        self._changed()

    def _changed(self) -> None:
        if (host := self._units.hosts.get(self._host.name)) is None:
            unknown = plain(f"No host {self._host.name} is known." if self._health.loaded else "Reading…")
            self._status.show(render_finding(self._health.failure) if self._health.failure else [Paragraph(unknown)])
            return
        if host != self._host:
            self._host = host
            self.refresh_bindings()
        if self._unit == "kubelet.service":  # on OpenShift 3 the node service holds the kubelet
            self._unit = next((one.name for one in self._node_units(host)), self._unit)
        self._has_changed.set()
        self._show()
        self._follow_log(self._units.state_of(host))

    def _node_units(self, host: Host) -> Iterable[Unit]:
        state = self._units.state_of(host)
        return () if self._unit in state.units else state.host_units.with_role(UnitRole.NODE)

    def _show(self) -> None:
        state, line = self._units.state_of(self._host), self._units.line_of(self._host, self._unit)
        is_live, paragraphs = state.contact is Contact.LIVE, list[Paragraph]()
        if not is_live and (failure := self._units.failure_of(self._host)):
            paragraphs += render_finding(failure)
        elif self._cause and line and line.unhealthy:
            paragraphs += render_finding(replace(self._cause, evidence=()))
        if line and self._unit in state.units:
            paragraphs += facts_of(line, state.units[self._unit].unit, state.host_units, self._command)
        elif line:
            paragraphs.append(fact("State", plain(line.note, line.tone)))
        elif is_live:
            paragraphs.append(Paragraph(plain(f"{self._unit} is not among the units that are watched on this host.")))
        self._status.show(paragraphs)
        title = one_line(f"{display_name(self._unit)} on {self._host.name}", STRONG)
        is_stale = self._host.ssh and not is_live
        self._status.border_title = Text.assemble(("stale · ", f"{STRONG} {BAD}"), title) if is_stale else title

    async def _keep_reading(self) -> None:
        await self.shell.load("cluster.reader")
        while True:
            state, line = self._units.state_of(self._host), self._units.line_of(self._host, self._unit)
            if state.contact is Contact.LIVE and line and (watched := state.units.get(self._unit)):
                try:
                    self._command = await self.shell.reader.evaluate(partial(self._command_of, watched.unit))
                except Problem as problem:
                    self._command = problem.finding.summary
                self._show()
                with suppress(Problem):
                    self._cause = await self.shell.reader.evaluate(self._cause_of) if line.unhealthy else None
                self._show()
                await asyncio.sleep(_REREAD_SECONDS)
            else:
                self._has_changed.clear()
                await self._has_changed.wait()

    def _command_of(self, unit: Unit, cluster: Snapshot) -> str:
        return command_line(cluster, self._host.name, unit, editable=True).shown

    def _cause_of(self, cluster: Snapshot) -> Finding | None:
        """Diagnose this unit. The masters and etcd are examined too, since the cause may be there."""
        hosts = [one for one in self._units.hosts.values() if one == self._host or {"master", "etcd"} & set(one.roles)]
        faults = survey(cluster, hosts).faults
        return next((one.finding for one in faults if (one.host, one.unit.name) == (self._host.name, self._unit)), None)

    def _follow_log(self, state: HostState) -> None:
        watched = state.units.get(self._unit)
        if state.contact is Contact.LIVE and watched and is_pod(self._unit):
            source: object = ("pod", watched.unit.main_pid)
            title, lines = f"log of {display_name(self._unit)}", self._pod_log
        elif state.contact is Contact.LIVE:
            source, title, lines = "journal", "journal", self._journal
        elif self._units.has_log_of(self._host):
            source, title, lines = "api", "journal, through the API", self._node_log
        else:  # what was read stays, and is followed anew when the host is back
            source, title, lines = None, "", None
        if source != self._source and lines:
            self._log.follow(title, lines)
        self._source = source

    async def _journal(self) -> AsyncGenerator[str, None]:
        async with aclosing(self.shell.session.hosts.follow(FollowJournal(self._host.name, self._unit))) as entries:
            async for entry in entries:
                yield f"{entry.at:%m-%d %H:%M:%S} {'systemd: ' if entry.from_systemd else ''}{entry.message}"

    def _pod_log(self) -> AsyncGenerator[str, None]:
        return self.shell.session.hosts.follow(FollowPodLog(self._host.name, self._unit))

    def _node_log(self) -> AsyncGenerator[str, None]:
        from shiftwright.cluster.node_log import follow_node_log

        return follow_node_log(self.shell.session.kube, self._host.name, self._unit)
