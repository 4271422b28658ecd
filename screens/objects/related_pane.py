"""The rows on an object's page that lead to other objects: its owner, its node, its units and its pods."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from shiftwright.cluster.live.row_cache import Change
from shiftwright.cluster.live.watch import Phase
from shiftwright.cluster.slim.rows import PODS, PodRow
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem, Ref
from shiftwright.model.ids import SSH_NOT_ALLOWED
from shiftwright.model.sources import NodeLog
from shiftwright.screens.objects.reading import keep_reading
from shiftwright.screens.objects.relations import Link, host_of_node, links_of, pods_of
from shiftwright.screens.panes.pods import pod_status, pod_tone
from shiftwright.screens.units.listing import Line
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.pane import Health, Pane
from shiftwright.screens.widgets.plain import BAD, QUIET, UNSURE, WARN
from shiftwright.text import count

_REREAD_SECONDS = 10
_SHORT = {"PersistentVolumeClaim": "PVC", "PersistentVolume": "PV", "MachineConfigPool": "Pool"}


class RelatedPane(Pane[Link]):
    """Pods and units follow their watches. The other rows are read again every few seconds."""

    def __init__(self, ref: Ref) -> None:
        def note(link: Link) -> str:
            is_near = link.ref.namespace in (None, ref.namespace) or link.ref.kind == "Machine"
            return link.note if is_near else f"in {link.ref.namespace}, {link.note}"

        columns: list[Column[Link]] = [
            Column("", lambda link: _SHORT.get(link.ref.kind, link.ref.kind.partition(".")[0]), QUIET),
            Column("", lambda link: link.ref.name.rpartition("/")[2], least=26, keep_end=True),
            Column("", lambda link: link.state, lambda link: link.tone),
            Column("", note, QUIET, least=24),
        ]
        super().__init__(Listing("related object", columns, order=lambda link: (not _is_bad(link), link.place)))
        self._ref = ref
        self._obj: Obj = {}
        self._pods: list[Address] | None = None
        self._links: list[Link] = []
        self._sources: dict[object, Health] = {}

    def title_start(self) -> str:
        pods = [link for link in self.table.rows.values() if link.ref.kind == "Pod"]
        is_known = self.health.loaded and not self.health.failure
        if not pods and not (self._pods and is_known):
            return "related"
        unhealthy = sum(map(_is_bad, pods))
        return f"related: {count(len(pods), 'pod')}{f', {unhealthy} unhealthy' if unhealthy else ''}"

    def object_of(self, row: Link) -> Ref | None:
        return row.ref if row.ref.kind else None

    def on_table_chosen(self) -> None:
        self.action_open("page")

    @property
    def has_something_to_say(self) -> bool:
        return bool(self.table.rows or self._pods or self.health.failure)

    def follow(self, obj: Obj) -> None:
        """Call it with each new version of the object."""
        self._obj, pods = obj, pods_of(self._ref, obj)
        if pods != self._pods:
            self._pods, self._links, self._sources = pods, [], dict.fromkeys(["links", *pods], Health())
            self.table.replace({})
            self.shell.work(self, partial(self._follow, pods), group="watch", failed=self._failed)

    async def _follow(self, pods: list[Address]) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(keep_reading(self.shell, self.screen, self._read_links, _REREAD_SECONDS))
            tasks.create_task(self._follow_units())
            for address in pods:
                tasks.create_task(self._follow_pods(address))

    async def _read_links(self) -> None:
        rule = partial(links_of, ref=self._ref, obj=self._obj)
        links: list[Link] = await self.shell.reader.evaluate(rule)
        for gone in {link.ref for link in self._links} - {link.ref for link in links}:
            self._put(gone, None)
        for number, link in enumerate(links):
            self._put(link.ref, Link(link.ref, link.state, link.tone, link.note, (0, number)))
        self._links = links
        self._note("links", Health(loaded=True))

    async def _follow_pods(self, address: Address) -> None:
        if saved := self.shell.saved:
            try:
                rows, limit = await saved.rows(address, PODS)
            except Problem as problem:
                self._note(address, Health(failure=problem.finding))
                return
            self._put_pods([Change(key, None, row) for key, row in rows.items()])
            self._note(address, Health(loaded=True, scope=limit))
            return
        with self.shell.watches.following(address, PODS) as (watch, running):

            def changed(changes: Sequence[Change[PodRow]]) -> None:
                self._put_pods(changes)
                state, was_loaded = watch.state, self._sources.get(address, Health()).loaded
                scope = f"only {count(len(state.namespaces), 'namespace')}" if state.namespaces is not None else ""
                as_of = state.last_contact if state.finding else None
                self._note(address, Health(was_loaded or state.phase is Phase.LIVE, state.finding, as_of, scope))

            changed([Change(key, None, row) for key, row in watch.rows.items()])
            unsubscribe = watch.subscribe(changed)
            try:
                await asyncio.shield(running)
            finally:
                unsubscribe()

    def _put_pods(self, changes: Sequence[Change[PodRow]]) -> None:
        for (namespace, name), _, pod in changes:
            ref, link = Ref("Pod", name, namespace), None
            if pod:
                notes = [f"{pod.ready}/{pod.total} ready", count(pod.restarts, "restart") if pod.restarts else ""]
                notes += [pod.node] if self._ref.kind != "Node" else []
                link = Link(ref, pod_status(pod), pod_tone(pod), ", ".join(filter(None, notes)), (2,))
            self._put(ref, link)

    async def _follow_units(self) -> None:
        if self._ref.kind not in ("Node", "Host"):
            return
        if self.shell.saved:
            for unit in ("crio.service", "kubelet.service"):
                with suppress(Problem):
                    await self.shell.saved.fetch(NodeLog(self._ref.name, unit))
                    ref = Ref("Unit", f"{self._ref.name}/{unit}")
                    self._put(ref, Link(ref, note="its journal was saved", place=(1,)))
            return
        await self.shell.load("screens.units.source")
        from shiftwright.screens.units.source import UnitSource

        host = self._ref.name
        if self._ref.kind == "Node":
            host = await self.shell.reader.evaluate(partial(host_of_node, node=host))

        def report(health: Health) -> None:
            """Say why no unit is known, where no line of the host does."""
            why = health.failure if health.failure and health.failure.id == SSH_NOT_ALLOWED else None
            unknown = Ref("", "(units)")
            self._put(unknown, Link(unknown, "unknown", QUIET, f"{why.summary}. {why.fix}", (3,)) if why else None)

        def put(key: tuple[str, str], line: Line | None) -> None:
            ref = Ref("Unit", "/".join(key))
            if line is None:
                self._put(ref, None)
            elif line.unit:
                self._put(ref, Link(ref, line.state, line.tone, line.note, (1, *line.order)))
            elif line.about:  # a remark, such as why no unit is known
                self._put(ref, Link(Ref("", "(units)"), line.state or "unknown", line.tone, line.name.strip(), (1,)))

        await UnitSource(self.shell, put, report, only=host).run()

    def _put(self, ref: Ref, link: Link | None) -> None:
        key = ref.kind, ref.namespace or "", ref.name
        if self.table.rows.get(key) != link:
            self.table.put(key, link)

    def _note(self, source: object, health: Health) -> None:
        self._sources[source] = health
        every = self._sources.values()
        worst = next((one for one in every if one.failure), None) or next((one for one in every if one.scope), health)
        is_loaded = all(one.loaded or one.failure for one in every) and any(one.loaded for one in every)
        before = self.health
        self.report(Health(is_loaded, worst.failure, worst.as_of, worst.scope))
        if self.health != before:
            self.post_message(self.table.Changed())

    def _failed(self, finding: Finding) -> None:
        self._note("failure", Health(failure=finding))


def _is_bad(link: Link) -> bool:
    return link.tone in (BAD, WARN) or (link.tone == UNSURE and not link.ref.kind)
