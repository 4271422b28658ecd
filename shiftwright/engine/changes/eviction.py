"""Moving the pods off a node through the eviction API, which honours PodDisruptionBudgets."""

import shlex
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Self

from shiftwright.cluster.api.failures import Conflict, NamespaceTerminating, NotFound, Throttled
from shiftwright.diagnosis.drain.obstacles import budgets_in_the_way, evictable_pods, obstacles
from shiftwright.engine.change import Change, Preview, StepContext
from shiftwright.engine.changes.targets import by_uid, not_in_plan
from shiftwright.engine.ids import TIMEOUT
from shiftwright.engine.value import Json
from shiftwright.model.address import Access, Address, Obj
from shiftwright.model.finding import Finding, Problem, Ref, Severity
from shiftwright.model.objects import controller_of, is_deleting
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.text import some, span

_RETRY_SECONDS = 3


class Evict(Change):
    """Evict the pods that the cordoned node has when the step is reached. Its state is their addresses by UID."""

    evict: str
    flags: tuple[str, ...] = ()  # what `oc adm drain` needs to do the same

    @classmethod
    def of(cls, cluster: Snapshot, node: str) -> Self:
        release = cluster.platform.kubernetes_release
        flags = ["--delete-local-data" if release and release < (1, 20) else "--delete-emptydir-data"]
        if not all(map(controller_of, evictable_pods(cluster, node))):
            flags.append("--force")
        return cls(evict=node, flags=tuple(flags))

    @property
    def subject(self) -> str:
        return f"the pods of {self.evict}"

    @property
    def disrupts(self) -> str:
        return self.evict

    def read(self, cluster: Snapshot) -> Json:
        cluster.one(Address("nodes", name=self.evict))
        return by_uid("pods", self._pods(cluster))

    def is_in_place(self, now: Json) -> bool:
        return not now

    def drifted(self, planned: Json, now: Json) -> bool:
        return False

    def took_effect(self, before: Json, now: Json) -> bool:
        return not before.keys() & now.keys()

    def preview(self, before: Json) -> Preview:
        command = shlex.join(["oc", "adm", "drain", self.evict, "--ignore-daemonsets", *self.flags])
        return Preview(command=command, diff="\n".join(f"-{pod}" for pod in sorted(before.values())), undo="impossible")

    async def apply(self, run: StepContext, before: Json) -> None:
        waiting, deadline = dict(before), time.monotonic() + run.timeout
        while waiting := {uid: pod for uid, pod in waiting.items() if not await self._try_eviction(run, uid, pod)}:
            budgets = await run.reader.evaluate(lambda cluster: findings_of(self._budgets, cluster))
            named = next((finding for finding in budgets if finding.severity is Severity.ERROR), None)
            why = named.summary if named else f"The API server refuses for now to evict {some(waiting.values(), 3)}"
            if time.monotonic() > deadline:
                finding = named or Finding(TIMEOUT, Severity.ERROR, self.evict, why, about=Ref("Node", self.evict))
                summary = f"{self.evict} was not drained within {span(run.timeout)}. {why}"
                raise Problem(replace(finding, summary=summary, waivable=False))
            run.report(why, (replace(finding, severity=Severity.WARNING) for finding in budgets))
            await run.sleep(_RETRY_SECONDS)

    def needs(self) -> Iterator[Access]:
        yield Access("create", Address("pods"), "eviction")

    def guards(self, now: Json, cluster: Snapshot) -> Iterator[Finding]:
        """The pods can be evicted, and their controllers replace them."""
        return obstacles(cluster, self.evict, self._pods(cluster))

    def targets(self, state: Json) -> Mapping[str, str]:
        return dict(state)

    def unplanned(self, now: Json, reviewed: Mapping[str, str], cluster: Snapshot) -> Iterator[Finding]:
        return not_in_plan("pods", self._pods(cluster), reviewed, "evicted")

    def _pods(self, cluster: Snapshot) -> list[Obj]:
        return [pod for pod in evictable_pods(cluster, self.evict) if not is_deleting(pod)]

    def _budgets(self, cluster: Snapshot) -> Iterator[Finding]:
        return budgets_in_the_way(cluster, self.evict, self._pods(cluster))

    async def _try_eviction(self, run: StepContext, uid: str, pod: str) -> bool:
        kube, address = run.session.kube, Address.parse(pod)
        release = (await kube.platform()).kubernetes_release
        eviction = {
            "apiVersion": "policy/v1beta1" if release and release < (1, 22) else "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": address.name, "namespace": address.namespace},
            "deleteOptions": {"preconditions": {"uid": uid}},
        }
        try:
            await kube.post(address, "eviction", eviction)
        except Throttled:
            return False
        except (NotFound, Conflict, NamespaceTerminating):
            # It has gone by itself, or the conflict was over its budget's status, or its namespace will take it along.
            return all(found["metadata"]["uid"] != uid or is_deleting(found) for found in await kube.read(address))
        return True
