"""The way from a Route or an Ingress to a Service, and from there to its pods.

traffic = traffic_in(cluster, namespace)      # a rule declares TRAFFIC for it
for backend in backends_of("Route", route):   # and traffic.backends_to(service) for the way back
    service = traffic.service(backend.namespace, backend.service)
    ports, pods = traffic.ports_for(backend, service), traffic.pods_of(service)
"""

from shiftwright.diagnosis.traffic.backends import Backend, admitting_routers, backends_of, hosts_of
from shiftwright.diagnosis.traffic.index import TRAFFIC, Traffic, is_serving, traffic_in
from shiftwright.diagnosis.traffic.ports import port_on, ports_of, target_of

__all__ = [
    "TRAFFIC",
    "Backend",
    "Traffic",
    "admitting_routers",
    "backends_of",
    "hosts_of",
    "is_serving",
    "port_on",
    "ports_of",
    "target_of",
    "traffic_in",
]
