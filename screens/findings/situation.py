"""The one evaluation of the rules that the verdict strip, the findings pane and the wall all show."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from shiftwright.model.address import Address
from shiftwright.model.finding import Finding
from shiftwright.model.sources import SlimPods
from shiftwright.screens.findings.timeline import Entry, Timeline
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.pane import Health
from shiftwright.text import count

if TYPE_CHECKING:
    from shiftwright.cluster.live.live_reader import LiveReader
    from shiftwright.diagnosis.overview import Overview


@dataclass(frozen=True)
class Situation:
    seen: "Overview | None" = None  # after a failure, the last that was known
    health: Health = field(default_factory=Health)
    is_api_lost: bool = False  # while hosts may still answer
    is_partial: bool = False  # the API or a host is lost, or has not answered yet
    is_connecting: bool = False  # to a host, for the first time
    timeline: tuple[Entry, ...] = ()
    last_contact: Callable[[], float | None] = field(default=lambda: None, compare=False)


def follow_rules(shell: Shell, namespace: str | None) -> None:
    """Keep `shell.situation` current for as long as the app runs, or until this is called again."""
    follower = _Follower(shell, namespace)
    shell.situation = Situation()
    shell.call_after_refresh(shell.work, shell, follower.run, group="rules", failed=follower.fail)


class _Follower:
    def __init__(self, shell: Shell, namespace: str | None) -> None:
        self._shell, self._namespace = shell, namespace
        self._scope = f"namespace {namespace}" if namespace else ""
        self._seen: Overview | None = None
        self._timeline = Timeline()

    async def run(self) -> None:
        shell = self._shell
        shell.situation = Situation()  # the last follower has only now been stopped
        session, watches = shell.session, shell.watches
        with ExitStack() as stack:
            with watches.turns.delaying_lists():
                await shell.load("cluster.live.watch", "cluster.live.live_reader", "diagnosis.overview")
                from shiftwright.cluster.live.live_reader import LiveReader
                from shiftwright.diagnosis.overview import overview

                rule = partial(overview, namespace=self._namespace)
                if saved := shell.saved:
                    seen = await saved.evaluate(rule)
                    seen = replace(seen, triage=saved.with_remarks(seen.triage))
                    shell.situation = Situation(seen, Health(loaded=True, scope=self._scope))
                    return
                reader: LiveReader = LiveReader(session, watches, on_loss=lambda: self._publish(reader))
                stack.callback(reader.close)
                await reader.subscribe_early(SlimPods(self._namespace), Address("nodes"))
            if session.inventory or session.options.ssh_nodes:
                await shell.load("cluster.ssh.remote")
            await reader.keep(rule, partial(self._publish, reader))

    def fail(self, finding: Finding) -> None:
        health = Health(self._seen is not None, finding)
        self._shell.situation = Situation(self._seen, health, timeline=tuple(self._timeline.entries))

    def _publish(self, reader: "LiveReader", seen: "Overview | None" = None) -> None:
        from shiftwright.cluster.live.host_watch import Contact

        failures = [state.failure for state in reader.hosts if state.contact is Contact.LOST]
        has_api = self._shell.session.target is not None and reader.lost is None
        notes = [
            "API stale" if reader.lost else "",
            f"{count(len(failures), 'host')} stale" if failures else "",
            f"{count(reader.connecting, 'host')} connecting" if reader.connecting else "",
        ]
        self._timeline.note_contact(reader.lost, time.time())
        failure = reader.lost or next(iter(failures), None)
        if failure and not has_api and len(failures) == len(reader.hosts):  # what was last known says more
            health = Health(self._seen is not None, failure, reader.last_contact, self._scope)
        else:
            self._seen = seen or self._seen
            health = Health(self._seen is not None, scope=", ".join(filter(None, (*notes, self._scope))))
            if seen:
                self._timeline.note(seen.triage.findings, seen.gaps, time.time(), is_settled=not reader.connecting)
        self._shell.situation = Situation(
            self._seen,
            health,
            is_api_lost=reader.lost is not None,
            is_partial=any(notes),
            is_connecting=reader.connecting > 0,
            timeline=tuple(self._timeline.entries),
            last_contact=lambda: reader.last_contact,
        )
