"""One pod, node or Machine: its status, its events, and a pod's log."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.cluster.slim.rows import EVENTS
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Problem
from shiftwright.model.objects import dig
from shiftwright.screens.objects.descriptions import containers_of, describe
from shiftwright.screens.objects.event_pane import EventPane
from shiftwright.screens.objects.listings import OWN_EVENT_LIST
from shiftwright.screens.page import Page
from shiftwright.screens.widgets.findings import told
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

    def __init__(self, address: Address) -> None:
        super().__init__()
        self._address, self._kind = address, address.plural.removesuffix("s").title()
        self._status = Prose([Paragraph(Text("Reading…", QUIET))], id="status", classes="frame")
        self._log = Tail() if address.resource == "pods" else None
        self._containers: list[str] = []
        self._previous = False
        self._life: object = None  # changes when a container starts anew

    def body(self) -> ComposeResult:
        about = f"involvedObject.kind={self._kind},involvedObject.name={self._address.name}"
        yield self._status
        yield EventPane(Address(EVENTS.resource, self._address.namespace, fields=about), EVENTS, OWN_EVENT_LIST)
        if self._log:
            yield self._log

    def on_mount(self) -> None:
        self._retitle()
        self.shell.work(self, self._keep_reading, group="status")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"container": len(self._containers) > 1, "previous": bool(self._containers)}.get(action, True)

    def on_table_changed(self) -> None:
        """Events leave to the log whatever room they do not need."""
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
                self._status.show([*told(problem.finding), *facts])
                self._retitle("stale")
                if self._log and self._life is not None:
                    self._life = None  # so that it is followed anew
                    self._log.lose()
            else:
                for obj in found:
                    described = describe({"kind": self._kind} | obj)
                    facts = [Paragraph(plain(f.text, f.tone), Text(f.label.ljust(11), QUIET)) for f in described]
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
        life = [(status.get("restartCount"), [*(status.get("state") or ())]) for status in statuses]
        if life != self._life and self._containers:
            self._life = life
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

    def _retitle(self, failure: str = "") -> None:
        name = "/".join(filter(None, (self._address.namespace, self._address.name)))
        title = one_line(f"{self._kind} {name}", STRONG)
        self._status.border_title = Text.assemble((f"{failure} · ", f"{STRONG} {BAD}"), title) if failure else title
