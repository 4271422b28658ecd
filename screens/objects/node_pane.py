"""The nodes, with how much of each is requested and used."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from msgspec import structs

from shiftwright.cluster.live.row_cache import Change
from shiftwright.cluster.slim.rows import Load, NodeRow
from shiftwright.model.address import Address
from shiftwright.model.finding import Problem
from shiftwright.model.objects import dig, name_of
from shiftwright.screens.objects.object_pane import ObjectPane
from shiftwright.screens.panes.kind import ResourcePaneKind
from shiftwright.screens.panes.nodes import NODE_METRICS
from shiftwright.screens.widgets.pane import Health

if TYPE_CHECKING:
    from shiftwright.cluster.slim.requests import Requests

_METRICS_SECONDS, _NO_METRICS_SECONDS = 15.0, 120.0
_PODS = Address("pods")


class NodePane(ObjectPane[NodeRow]):
    """`sums_requests` has it follow every pod. A sum is shown only if all of them are known."""

    def __init__(self, kind: ResourcePaneKind[NodeRow], *, sums_requests: bool) -> None:
        super().__init__(kind, Address(kind.shape.resource), "")
        self._sums_requests = sums_requests
        self._cpu, self._memory = Counter[str](), Counter[str]()
        self._knows_pods: bool | None = None  # None until they have been listed or refused
        self._used: dict[str, tuple[int, int]] = {}
        self._may_be_in_sight = asyncio.Event()
        self._reported = Health()

    def on_mount(self) -> None:
        if self._sums_requests:
            self.call_after_refresh(self.shell.work, self, self._follow_pods, group="pods", failed=self._lose_pods)
        if not self.shell.saved:
            self.app.screen_change_signal.subscribe(self, lambda _: self._may_be_in_sight.set())
            self.call_after_refresh(self.shell.work, self, self._poll_metrics, group="metrics")

    def on_show(self) -> None:
        self._may_be_in_sight.set()

    def on_resize(self) -> None:
        self._may_be_in_sight.set()

    def report(self, health: Health) -> None:
        self._reported = health
        note = "requests unknown" if self._knows_pods is False and health.loaded and not health.failure else ""
        super().report(replace(health, scope=", ".join(filter(None, (health.scope, note)))))

    def completed(self, row: NodeRow) -> NodeRow:
        requested = (self._cpu[row.name], self._memory[row.name]) if self._knows_pods else None
        return structs.replace(row, requested=_load(row, requested), used=_load(row, self._used.get(row.name)))

    async def _follow_pods(self) -> None:
        with ExitStack() as stack:
            with self.shell.watches.turns.delaying_lists():
                await self.shell.load("cluster.live.watch", "cluster.slim.requests")
                from shiftwright.cluster.live.watch import Phase
                from shiftwright.cluster.slim.requests import REQUESTS

                if saved := self.shell.saved:
                    rows, limit = await saved.rows(_PODS, REQUESTS)
                    self._add([Change(key, None, row) for key, row in rows.items()])
                    self._know_pods(not limit)
                    return
                watch, running = stack.enter_context(self.shell.watches.following(_PODS, REQUESTS))

            def changed(changes: Sequence[Change["Requests"]]) -> None:
                self._add(changes)
                if not changes and (state := watch.state).phase is not Phase.LOADING:
                    self._know_pods(state.phase is Phase.LIVE and state.namespaces is None)

            changed([Change(key, None, row) for key, row in watch.rows.items()])
            changed(())
            stack.callback(watch.subscribe(changed))
            await asyncio.shield(running)

    def _add(self, changes: Sequence[Change["Requests"]]) -> None:
        pods = [(sign, pod) for _, old, new in changes for sign, pod in ((-1, old), (1, new)) if pod and pod.node]
        for sign, pod in pods:
            self._cpu[pod.node] += sign * pod.cpu
            self._memory[pod.node] += sign * pod.memory
        if self._knows_pods:
            self._complete_again({("", pod.node) for _, pod in pods})

    def _know_pods(self, knows: bool) -> None:
        self._knows_pods = knows
        self._complete_again(set(self.table.rows))
        self.report(self._reported)

    def _lose_pods(self, _: object) -> None:
        self._know_pods(False)

    async def _poll_metrics(self) -> None:
        await self.shell.load("cluster.live.watch", "cluster.reader", "model.quantity")
        from shiftwright.model.quantity import amount

        while True:
            used = {}
            self._may_be_in_sight.clear()
            if is_in_sight := self.screen.is_active and self.table.is_on_screen and self.table.size.height > 0:
                with suppress(Problem):
                    for one in await self.shell.reader.fetch(NODE_METRICS):
                        cpu, memory = (amount(dig(one, "usage", key)) for key in ("cpu", "memory"))
                        used[name_of(one)] = cpu, memory
            self._used = used
            self._complete_again(set(self.table.rows))
            if is_in_sight:
                await asyncio.sleep(_METRICS_SECONDS if used else _NO_METRICS_SECONDS)
            else:
                await self._may_be_in_sight.wait()

    def _complete_again(self, keys: set[tuple[str, str]]) -> None:
        for key in keys:
            if (row := self.table.rows.get(key)) and (new := self.completed(row)) != row:
                self.table.put(key, new)


def _load(node: NodeRow, amounts: tuple[int, int] | None) -> Load | None:
    if amounts is None or not (node.cpu and node.memory):
        return None
    return Load(100 * amounts[0] // node.cpu, 100 * amounts[1] // node.memory)
