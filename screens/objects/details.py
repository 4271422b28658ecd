"""The page of one object: its status, its events, and a pod's log."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.cluster.slim.rows import EVENTS
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Problem
from shiftwright.model.objects import dig
from shiftwright.screens.objects.descriptions import all_facts, containers_of
from shiftwright.screens.objects.event_pane import EventPane
from shiftwright.screens.page import Page
from shiftwright.screens.panes.events import EVENTS_OF_ONE_OBJECT
from shiftwright.screens.panes.kind import ResourcePaneKind
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.plain import BAD, QUIET, STRONG, one_line, plain
from shiftwright.screens.widgets.prose import Paragraph, Prose
from shiftwright.screens.widgets.tail import Tail

_REREAD_SECONDS = 3


class Details(Page):
    ABOUT = "The status is read again every few seconds. Events and the log follow by themselves. Tab moves on."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", "next pane"),
        Binding("c", "container", "next container"),
        Binding("p", "previous", "previous log", tooltip="the log from before the last restart, and back"),
    ]

    def __init__(self, kind: ResourcePaneKind[Any], address: Address) -> None:
        super().__init__()
        self._address, self._kind, self._describe = address, kind.kind, kind.describe
        self._status = Prose([Paragraph(Text("Reading…", QUIET))], id="status", classes="frame")
        self._log = Tail() if address.resource == "pods" else None
        self._containers: list[str] = []
        self._previous = False
        self._container_states: object = None  # changes when a container starts anew

    def body(self) -> ComposeResult:
        about = f"involvedObject.kind={self._kind},involvedObject.name={self._address.name}"
        yield self._status
        yield EventPane(Address(EVENTS.resource, self._address.namespace, fields=about), EVENTS, EVENTS_OF_ONE_OBJECT)
        if self._log:
            yield self._log

    def on_mount(self) -> None:
        self._retitle()
        self.shell.work(self, self._keep_reading, group="status")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"container": len(self._containers) > 1, "previous": bool(self._containers)}.get(action, True)

    def on_table_changed(self) -> None:
        """Give the log the lines that the events do not need."""
        events = self.query_one(EventPane)
        is_whole = self.has_class("-with-log") and not events.health.failure
        events.styles.max_height = len(events.table.rows) + 3 if is_whole else None

    def action_container(self) -> None:
        self._containers.append(self._containers.pop(0))
        self._follow_log()

    def action_previous(self) -> None:
        self._previous = not self._previous
        self._follow_log()

    async def _keep_reading(self) -> None:
        await self.shell.load("cluster.reader")
        facts: list[Paragraph] = []
        while True:
            try:
                found = await self.shell.reader.fetch(self._address)
            except Problem as problem:
                self._status.show([*render_finding(problem.finding), *facts])
                self._retitle("stale")
                if self._log and self._container_states is not None:
                    self._container_states = None  # so that it is followed anew
                    self._log.mark_stale()
            else:
                for obj in found:
                    described = all_facts(obj, self._describe)
                    facts = [Paragraph(plain(f.text, f.tone), Text(f"{f.label:<11} ", QUIET)) for f in described]
                    self._notice_containers(obj)
                self._status.show(facts)
                self._retitle("" if found else "deleted")
            await asyncio.sleep(_REREAD_SECONDS)

    def _notice_containers(self, pod: Obj) -> None:
        if self._log is None or self.shell.saved or not dig(pod, "spec", "nodeName"):
            return
        self.add_class("-with-log")
        self.on_table_changed()
        self._containers = self._containers or containers_of(pod)
        statuses = [*dig(pod, "status", "containerStatuses", default=[])]
        statuses += dig(pod, "status", "initContainerStatuses", default=[])
        states = [(status.get("restartCount"), [*(status.get("state") or ())]) for status in statuses]
        if states != self._container_states and self._containers:
            self._container_states = states
            self._follow_log()
            self.refresh_bindings()

    def _follow_log(self) -> None:
        assert self._log
        name, total = self._containers[0], len(self._containers)
        about = name + (f" (one of {total})" if total > 1 else "") + (", before its restart" if self._previous else "")
        self._log.follow(f"log of {about}", partial(self._log_of, name))

    async def _log_of(self, container: str) -> AsyncGenerator[str, None]:
        try:
            async with aclosing(self.shell.session.kube.log(self._address, container, previous=self._previous)) as log:
                async for line in log:
                    yield line
        except Problem as problem:
            # The API server passes on a kubelet's silence as a failure of its own.
            if not any("/containerLogs/" in line for line in problem.finding.evidence):
                raise
            summary = "The API server could not get the log from the kubelet of the pod's node"
            fix = "See whether the node is Ready and its kubelet runs: n and u on the home screen."
            raise Problem(replace(problem.finding, summary=summary, fix=fix)) from None

    def _retitle(self, state: str = "") -> None:
        name = "/".join(filter(None, (self._address.namespace, self._address.name)))
        title = one_line(f"{self._kind} {name}", STRONG)
        self._status.border_title = Text.assemble((f"{state} · ", f"{STRONG} {BAD}"), title) if state else title
