"""Waiting for etcd to have all its members again."""

from shiftwright.diagnosis.quorum import hosts_member, others_by_operator
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.model.address import Address
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot


class EtcdHealthy(Condition):
    """On OpenShift 4: the node runs no member, or all members are healthy by the measure of the quorum's guard."""

    etcd_healthy: str

    @property
    def goal(self) -> str:
        return f"all of etcd's members are healthy, if {self.etcd_healthy} runs one"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        if not hosts_member(cluster.one(Address("nodes", name=self.etcd_healthy))):
            return Observation(True, f"{self.etcd_healthy} runs no member of etcd")
        for node in filter(hosts_member, cluster.all("nodes")):
            others = others_by_operator(cluster, name_of(node))
            if not others.is_known or others.healthy < others.members - 1:
                state = "not all of etcd's members are healthy" if others.is_known else "etcd's health cannot be read"
                return Observation(False, ": ".join([state, *others.reasons[:1]]))
        return Observation(True, "all of etcd's members are healthy")
