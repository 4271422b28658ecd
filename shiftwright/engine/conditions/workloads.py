"""Conditions on workloads that move to other nodes, and on the operators that move them."""

from shiftwright.diagnosis.placement.health import reported_health, reporter_name
from shiftwright.diagnosis.placement.rollout import Destination, awaited, still_draining
from shiftwright.diagnosis.placement.targets import labels_text
from shiftwright.diagnosis.placement.workload import Workload
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.ids import HEALTH_UNKNOWN
from shiftwright.engine.value import At
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some


class Moved(Condition):
    """The workloads' new pods are Ready where they should be.

    The template is asked first: until its operator reacts, the old workload looks perfectly rolled out.
    """

    moved: tuple[Destination, ...]

    @property
    def goal(self) -> str:
        names = some(str(to.address.name) for to in self.moved)
        if not any(to.running for to in self.moved):
            return f"the change shows in the pod template of {names}"
        selectors = {labels_text(to.selector) for to in self.moved} - {""}
        where = f" on nodes with {selectors.pop()}" if len(selectors) == 1 else ""
        return f"the new pods of {names} are Ready{where}, and the old ones are gone or draining"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        cluster.want(*(to.address for to in self.moved))
        workloads = [(Workload.at(cluster, to.address), to) for to in self.moved]
        absent = [workload.name for workload, _ in workloads if not workload.obj]
        unchanged = [workload.name for workload, to in workloads if workload.obj and not to.shows_in(workload.pod_spec)]
        for workload, _ in workloads:
            cluster.attempt(workload.pods, cluster)  # so that the lists are fetched together
        rolling = [
            f"{workload.name}: {reason}"
            for workload, to in workloads
            if to.running and workload.name not in (*absent, *unchanged)
            if (reason := awaited(cluster, workload, to))
        ]
        silent = [f"{some(absent)} does not exist"] if absent else []
        silent += [f"the pod template of {some(unchanged)} is unchanged"] if unchanged else []
        if len(absent) + len(unchanged) == len(workloads):
            return Observation(False, f"no operator has reacted: {', and '.join(silent)}")
        if rolling or silent:
            return Observation(False, "; ".join([*rolling[:3], *silent]))
        left = [found for workload, to in workloads if to.running for found in still_draining(cluster, workload)]
        return Observation(True, self.goal, tuple(left))


class Healthy(Condition):
    """A ClusterOperator or a log store is healthy, by its own status."""

    healthy: At
    may_be_silent: bool = False  # for one that reported nothing before the change either

    @property
    def goal(self) -> str:
        return f"{reporter_name(self.healthy)} is healthy" + (", if it reports at all" if self.may_be_silent else "")

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        health = reported_health(cluster, self.healthy)
        if health.healthy is None and self.may_be_silent:
            summary = f"{health.text}, so only the pods can show that the move worked"
            return Observation(
                True, health.text, (Finding(HEALTH_UNKNOWN, Severity.WARNING, str(self.healthy), summary),)
            )
        return Observation(bool(health.healthy), health.text, health.unrelated)
