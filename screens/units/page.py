"""One unit: what is wrong with it, its command line, files and dependencies, and its journal as it grows."""

import asyncio
from collections.abc import AsyncGenerator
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
from shiftwright.diagnosis.units.roles import display_name, is_pod
from shiftwright.diagnosis.units.survey import survey
from shiftwright.model.finding import Finding, Problem
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.journal import FollowJournal
from shiftwright.probes.static_pods import FollowPodLog
from shiftwright.probes.systemd import Unit
from shiftwright.screens.page import Page
from shiftwright.screens.units.facts import fact, facts_of
from shiftwright.screens.units.repair import repair_of
from shiftwright.screens.units.source import UnitSource
from shiftwright.screens.widgets.findings import render_finding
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
    ]

    def __init__(self, units: UnitSource, host: Host, unit: str) -> None:
        super().__init__(classes="-unit")
        self._units, self._host, self._unit = units, host, unit
        self._status, self._log = Prose(id="status", classes="frame"), Tail()
        self._command = "Reading…"
        self._cause: Finding | None = None
        self._source: object = None  # of the log that is being followed

    def body(self) -> ComposeResult:
        yield self._status
        yield self._log

    def on_mount(self) -> None:
        self._unsubscribe = self._units.watch.subscribe(self._changed)
        self._changed(self._units.state_of(self._host))
        self.shell.work(self, self._keep_reading, group="status")

    def on_unmount(self) -> None:
        self._unsubscribe()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "repair" or (self._host.ssh and not self.shell.session.gate.read_only)

    def action_repair(self) -> None:
        if line := self._units.line_of(self._host, self._unit):
            self.post_message(repair_of(line))

    def _changed(self, state: HostState) -> None:
        if state.host.name == self._host.name:
            self._show()
            self._follow_log(state)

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
