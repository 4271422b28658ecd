"""Conditions on Services."""

from shiftwright.diagnosis.traffic.ports import port_on, ports_of
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.value import At
from shiftwright.model.address import Address
from shiftwright.model.objects import dig, labels_of, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import SlimPods
from shiftwright.text import some


class HasEndpoints(Condition):
    """The endpoints follow the Service as it is now: they are its own pods, with its own target ports."""

    has_endpoints: At

    @property
    def goal(self) -> str:
        return f"{self.has_endpoints} has ready endpoints on the pods and ports that it names"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        at = self.has_endpoints
        endpoints, in_namespace = Address("endpoints", at.namespace, at.name), SlimPods(at.namespace)
        cluster.want(at, endpoints, in_namespace)
        service = cluster.one(at)
        selector = dig(service, "spec", "selector", default={})
        pods = {name_of(pod): pod for pod in cluster.read(in_namespace) if selector.items() <= labels_of(pod).items()}
        ready = []
        for subset in dig(cluster.one(endpoints), "subsets", default=[]):
            has = {(port.get("name") or "", port.get("port")) for port in subset.get("ports") or ()}
            for address in subset.get("addresses") or ():
                pod = pods.get(dig(address, "targetRef", "name"))
                wanted = {(one.get("name") or "", port_on(pod or {}, one)) for one in ports_of(service)}
                if pod is None or has != {(name, number) for name, number in wanted if number}:
                    return Observation(False, f"the endpoints of {at} are still those from before the change")
                ready.append(name_of(pod))
        if not ready:
            return Observation(False, f"{at} has no ready endpoint")
        return Observation(True, f"{at} has ready endpoints on {some(sorted(ready))}")
