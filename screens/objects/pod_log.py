"""The log of one pod, with its containers and their previous runs."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import API_UNREACHABLE
from shiftwright.model.objects import dig, name_of
from shiftwright.model.sources import ContainerLog
from shiftwright.screens.objects.descriptions import containers_of
from shiftwright.screens.objects.log_choice import previous_run_failed, status_of, why_no_log
from shiftwright.screens.widgets.tail import KEPT_LINES, Tail

_STATUS_SECONDS = 3  # the kubelet reports a container's end a moment after its log has ended


class PodLog(Tail):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "container", "container", tooltip="the log of the next container"),
        Binding("p", "previous", "previous run", tooltip="the log from before the last restart, and back"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._pod: Obj = {}
        self._containers: list[str] = []  # the first is on show
        self._previous = False
        self._run: object = None  # changes when the container starts anew

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        possible = {"container": len(self._containers) > 1, "previous": bool(self._containers)}
        return possible.get(action, super().check_action(action, parameters))

    async def show_pod(self, pod: Obj) -> None:
        """Call it with each new version of the pod. The log is followed anew only if another run has begun."""
        if not self._pod or Address.of("pods", pod) != Address.of("pods", self._pod):
            containers = containers_of(pod)
            rule = partial(previous_run_failed, pod=pod, container=containers[0]) if containers else None
            self._previous = bool(rule and await self.shell.reader.evaluate(rule))
            self._containers, self._run = containers, None
            self.refresh_bindings()
        self._pod = pod
        if self._containers and self._run != self._current_run():
            self._follow()

    def mark_stale(self) -> None:
        if self._run is not None:
            self._run = None
            super().mark_stale()

    def action_container(self) -> None:
        self._containers.append(self._containers.pop(0))
        self._previous = False
        self._follow()

    def action_previous(self) -> None:
        self._previous = not self._previous
        self._follow()

    def _current_run(self) -> object:
        """A previous run stays on show while the container restarts, so that it can be read to its end."""
        status = status_of(self._pod, self._containers[0])
        return self._previous or (status.get("restartCount"), why_no_log(self._pod, self._containers[0]))

    def _follow(self) -> None:
        self._run = self._current_run()
        name, every = self._containers[0], containers_of(self._pod)
        which = f"{name} ({every.index(name) + 1} of {len(every)})" if len(every) > 1 and name in every else name
        about = f"{'previous ' if self._previous else ''}log of {name_of(self._pod)} · {which}"
        status = status_of(self._pod, name)
        if why := why_no_log(self._pod, name):
            self.say(about, why)
        elif self._previous and not dig(status, "lastState", "terminated") and not status.get("restartCount"):
            self.say(about, f"Container {name} has not restarted, so it has no previous run.")
        elif self.shell.saved:
            namespace = self._pod["metadata"]["namespace"]
            self.show_saved(about, ContainerLog(namespace, name_of(self._pod), name, self._previous))
        else:
            self.follow(about, partial(self._lines_of, Address.of("pods", self._pod), name, self._previous))

    async def _lines_of(self, pod: Address, container: str, previous: bool) -> AsyncGenerator[str, None]:
        try:
            async with aclosing(self.shell.session.kube.log(pod, container, tail=KEPT_LINES, previous=previous)) as log:
                async for line in log:
                    yield line
        except Problem as problem:
            # The API server passes on a kubelet's silence as a failure of its own.
            if not any("/containerLogs/" in line for line in problem.finding.evidence):
                raise
            summary = "The API server could not get the log from the kubelet of the pod's node"
            fix = "See whether the node is Ready and its kubelet runs. The pod's page leads to it."
            raise Problem(replace(problem.finding, summary=summary, fix=fix)) from None
        # The API server ends a log in the same way when its kubelet restarts.
        if not previous and _runs(self._pod, container):
            await asyncio.sleep(_STATUS_SECONDS)
            if any(_runs(one, container) for one in await self.shell.session.kube.read(pod)):
                summary = "The log was cut off, and its container still runs"
                raise Problem(Finding(API_UNREACHABLE, Severity.UNKNOWN, str(pod), summary))


def _runs(pod: Obj, container: str) -> bool:
    return dig(status_of(pod, container), "state", "running") is not None
