"""What proves that a scale-up playbook has worked. Its own exit status does not."""

from collections.abc import Sequence

from shiftwright.diagnosis.hosts import Host
from shiftwright.diagnosis.scaleup.nodes import registered
from shiftwright.diagnosis.units.configuration import master_config
from shiftwright.diagnosis.units.discovery import discover
from shiftwright.diagnosis.units.faults import fault_of
from shiftwright.diagnosis.units.leader import active_controllers
from shiftwright.diagnosis.units.roles import CONTROL_PLANE, UnitRole, display_name
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.conditions.nodes import unfinished
from shiftwright.engine.conditions.units import STAYS_UP_SECONDS, UnitUp
from shiftwright.model.finding import Finding, FindingId, Severity, declare
from shiftwright.model.objects import dig, name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.files import ReadFile
from shiftwright.probes.health import AskHealth
from shiftwright.probes.readiness import ReadReadiness
from shiftwright.text import some, span

BALANCER_UNVERIFIED = declare("balancer-unverified", "After a master was added, the load balancer could not be asked.")
LEADER_UNVERIFIED = declare(
    "leader-unverified",
    "No lease could be read that says which master's controllers are active. Up to 3.6 it is only in etcd.",
)

_PARTS = {
    "master": CONTROL_PLANE,
    "etcd": (UnitRole.ETCD,),
    "node": (UnitRole.RUNTIME, UnitRole.OPENVSWITCH, UnitRole.NODE),
}
_HAPROXY = "/etc/haproxy/haproxy.cfg"


class HostJoined(Condition):
    host_joined: str
    names: tuple[str, ...]  # those that its Node may have
    labels: dict[str, str]
    master: str  # whose `oc` is asked when the API cannot be

    @property
    def goal(self) -> str:
        return f"the Node of {self.host_joined} is Ready" + (" and labelled" if self.labels else "")

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        if (node := registered(cluster, self.names, self.master)) is None:
            return Observation(False, f"no Node is registered as {' or '.join(self.names)}")
        lack = unfinished(node, self.labels)
        return Observation(lack is None, lack or f"Node {name_of(node)} is Ready")


class RoleUp(Condition):
    """The units or static pods of a role are up, whatever the playbook has called them."""

    role_up: str
    host: str

    @property
    def goal(self) -> str:
        return f"the {self.role_up} services on {self.host} have stayed up for {span(STAYS_UP_SECONDS)}"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        # Static pods are looked for only on masters.
        roles = ("master", "etcd") if self.role_up == "etcd" else (self.role_up,)
        host_units = discover(cluster, Host(self.host, roles))
        if self.role_up in host_units.unfilled_roles:
            return Observation(False, f"{self.host} has no {self.role_up} unit or static pod")
        units, seen = host_units.with_role(*_PARTS[self.role_up]), []
        for unit in units:
            if not unit.is_up and (fault := fault_of(cluster, {self.host: host_units}, 0, self.host, unit)):
                return Observation(False, fault.finding.summary)
            seen.append(UnitUp(unit_up=unit.name, host=self.host).observe(cluster, Written(written.at)))
        if waiting := next((one for one in seen if not one.met), None):
            return waiting
        warnings = tuple(finding for one in seen for finding in one.findings)
        return Observation(True, f"up on {self.host}: {some(display_name(unit.name) for unit in units)}", warnings)


class Balanced(Condition):
    balanced: tuple[str, ...]  # the new masters
    url: str
    asker: str
    balancers: tuple[str, ...]  # the hosts of [lb]

    @property
    def goal(self) -> str:
        return f"{self.url} answers" + (f", and HAProxy lists {some(self.balanced)}" if self.balancers else "")

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        for balancer in self.balancers:
            file = cluster.read(ReadFile(balancer, _HAPROXY))
            lines = [line.split() for line in (file.text if file else "").lower().splitlines()]
            servers = {words[2].rpartition(":")[0] for words in lines if words[2:] and words[0] == "server"}
            for master in self.balanced:
                its = cluster.read(ReadReadiness(master))
                if servers.isdisjoint((master.lower(), its.name, its.full_name, *its.addresses)):
                    return Observation(False, f"{_HAPROXY} on {balancer} has no server line for {master}")
        if isinstance(reply := cluster.attempt(cluster.read, AskHealth(self.asker, self.url)), Unread):
            return _unverified(BALANCER_UNVERIFIED, self.url, "the balancer could not be asked", [reply.finding])
        return Observation(reply.healthy, self.goal if reply.healthy else f"{self.url} {reply.said}")


class OneLeader(Condition):
    one_leader: tuple[str, ...]  # the masters
    lease_in_etcd: bool  # as up to 3.6

    @property
    def goal(self) -> str:
        return "one master's controllers are active, and the others stand by"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        for master in self.one_leader if self.lease_in_etcd else ():
            config = master_config(cluster, master).data
            if dig(config, "controllerLeaseTTL") in (None, "0") and not dig(config, "controllerConfig", "election"):
                return Observation(False, f"the controllers on {master} hold no election: controllerLeaseTTL is unset")
        if active := active_controllers(cluster, self.one_leader):
            return Observation(True, f"the controllers on {active} hold the lease")
        if self.lease_in_etcd:
            text = "every master's controllers hold an election; its winner is known only to etcd"
            return _unverified(LEADER_UNVERIFIED, "masters", text, [])
        lock = cluster.attempt(cluster.get, "kube-system/configmaps/openshift-master-controllers")
        if lock is None or isinstance(lock, Unread):
            text = "no lease could be read that says which controllers are active"
            return _unverified(LEADER_UNVERIFIED, "masters", text, [lock.finding] if lock else [])
        return Observation(False, "no master's controllers have renewed the lease")


def _unverified(id: FindingId, subject: str, text: str, causes: Sequence[Finding]) -> Observation:
    evidence = tuple(cause.summary for cause in causes)
    return Observation(True, text, (Finding(id, Severity.WARNING, subject, text[0].upper() + text[1:], evidence),))
