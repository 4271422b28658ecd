"""The hosts that pods call: those in the failures that a log shows, and those that environment variables name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice

from shiftwright.diagnosis.edits import last_edit
from shiftwright.diagnosis.logs import MOST_LOGS, container_log
from shiftwright.diagnosis.namespaces import is_platform, objects_in
from shiftwright.diagnosis.pods.workloads import about
from shiftwright.diagnosis.traffic.index import TRAFFIC, Traffic, is_new, namespace_of, selector_of, traffic_in
from shiftwright.diagnosis.traffic.policies import POLICIES, policies_in
from shiftwright.diagnosis.traffic.ports import is_declared, main_ports, ports_of
from shiftwright.diagnosis.triage import needs
from shiftwright.model.address import Address, Obj
from shiftwright.model.needs import read
from shiftwright.model.objects import dig, holds, is_deleting, name_of
from shiftwright.model.resources import NETWORK_POLICIES
from shiftwright.model.settings import address_in
from shiftwright.model.snapshot import Snapshot

CALLS = (*TRAFFIC, *POLICIES, needs.LOGS, read("pods", "spec.containers.env.{name,value}", verbs=["get"]))
"""What `calls_in` reads."""

# As Go, glibc, Node.js, Java, Python, libpq, MySQL, curl, BusyBox and nginx put it.
_UNRESOLVED = re.compile(
    r"(?i)no such host|ENOTFOUND|EAI_AGAIN|UnknownHost|Unknown \w+ server host|name or service not known|NXDOMAIN"
    r"|name resolution|not (?:resolve|translate)|(?:unable|failed) to resolve|host not found|bad address"
    r"|lookup \S+.*:53"
)
_UNREACHED = re.compile(r"(?i)timed? ?out|deadline exceeded|refused|no route to host|unreachable|(?:not|'t|to) connect")
_NAME = r"([a-z0-9][a-z0-9-]*(?:\.[a-z0-9-]+)*)(?![\w-])"
_LOOKED_UP = re.compile(
    r"""(?:lookup|ENOTFOUND|EAI_AGAIN|HostException:|host name|server host|resolve(?: host:?)?|upstream|bad address)"""
    rf""" \\?["']?(?!host\b){_NAME}(?::(\d{{1,5}}))?"""
)
_DIALLED = re.compile(
    rf"""(?:://(?:[^/\s]*@)?|host=\\?["']?|(?:connect\w*|server) (?:to|at|on) (?!server )\\?["']?"""
    rf"""|(?<![\w./:-])(?=[a-z][a-z0-9.-]*:\d|\d+(?:\.\d+){{3}}:\d)){_NAME}(?:(?::|["']?,? port[= ])(\d{{1,5}}))?"""
)
_LAST_LINES, _LONGEST, _RECENT = 50, 1000, timedelta(days=1)


@dataclass(frozen=True)
class Call:
    pod: Obj
    host: str
    port: int | None
    service: tuple[str, str] | None  # the namespace and name that the host stands for, whether or not it exists
    evidence: str
    has_failed: bool = False  # the log says so. Otherwise it is only a setting
    is_unresolved: bool = False

    @property
    def caller(self) -> str:
        workload = about([self.pod])
        return f"{workload.kind} {workload}"


def calls_in(cluster: Snapshot, namespace: str | None) -> list[Call]:
    """The calls of one pod of each workload that there is reason to look at. A log's come before the settings."""
    return cluster.once(_calls_in, namespace)


def _calls_in(cluster: Snapshot, namespace: str | None) -> list[Call]:
    traffic = traffic_in(cluster, namespace)
    objects_in(cluster, NETWORK_POLICIES, namespace)  # one list, in place of one for each namespace
    by_address = {
        dig(service, "spec", "clusterIP"): (home, name)
        for home, services in traffic.services.items()
        for name, service in services.items()
    }

    def service_at(pod: Obj, host: str) -> tuple[str, str] | None:
        name, *rest = parts = host.split(".")
        if "svc" in rest[1:]:
            return parts[parts.index("svc", 2) - 1], parts[parts.index("svc", 2) - 2]
        if not rest and name != "localhost" and name[0].isalpha():
            return namespace_of(pod), name
        return (rest[0], name) if len(rest) == 1 and rest[0] in traffic.workloads else by_address.get(host)

    calls = []
    for pod, status in cluster.once(_callers, namespace):
        has_ended = "running" not in status.get("state", {}) and "terminated" not in status.get("state", {})
        lines = container_log(cluster, pod, status["name"], previous=has_ended)
        for line in reversed(lines[-_LAST_LINES:]):
            line = line[:_LONGEST]
            if (is_unresolved := bool(_UNRESOLVED.search(line))) or _UNREACHED.search(line):
                said = f"Pod {name_of(pod)} logs: {line.strip()[:300]}"
                found = (_LOOKED_UP.findall(line) if is_unresolved else []) or _DIALLED.findall(line)
                for host, port in found or ([("", "")] if is_unresolved else []):
                    service = service_at(pod, host) if host else None
                    calls.append(Call(pod, host, int(port) if port else None, service, said, True, is_unresolved))
        for name, (host, port) in _settings(cluster, pod):
            said = f"The variable {name} of pod {name_of(pod)} names {host}" + (f":{port}" if port else "")
            calls.append(Call(pod, host, port, service_at(pod, host), said))
    first: dict[object, Call] = {}
    for call in calls:
        first.setdefault((id(call.pod), call.service or call.host, call.has_failed), call)
    return list(first.values())


def _settings(cluster: Snapshot, pod: Obj) -> Iterator[tuple[str, tuple[str, int | None]]]:
    whole = cluster.attempt(cluster.get, Address.of("pods", pod))
    for container in dig(whole, "spec", "containers", default=[]):
        for variable in container.get("env") or ():
            if address := address_in(name := variable.get("name", ""), str(variable.get("value") or "")):
                yield name, address


def _callers(cluster: Snapshot, namespace: str | None) -> list[tuple[Obj, Obj]]:
    """Pods with the status of one container: first those that fail, then the neighbours of something doubtful."""
    traffic, looks_at_all = traffic_in(cluster, namespace), bool(namespace) or not cluster.live
    ranked = []
    for home in (home for home in traffic.workloads if not is_platform(home)):
        is_doubtful = _is_doubtful(cluster, traffic, home)
        for pods in traffic.workloads[home].values():
            if not (is_doubtful or looks_at_all) and all(holds(pod, "Ready") for pod in pods):
                continue
            started = (
                (pod, status)
                for pod in pods
                if not is_deleting(pod) and dig(pod, "spec", "nodeName") not in traffic.lost
                for status in _unfinished(pod)
            )
            if chosen := min(started, key=lambda one: bool(one[1].get("ready")), default=None):
                is_failing = not holds(chosen[0], "Ready") and not chosen[1].get("ready")
                if is_failing or is_doubtful or looks_at_all:
                    ranked.append(((not is_failing, not is_doubtful), chosen))
    return [chosen for _, chosen in islice(sorted(ranked, key=lambda one: one[0]), MOST_LOGS)]


def _unfinished(pod: Obj) -> Iterator[Obj]:
    """The statuses of the containers that run, or keep failing."""
    for key in ("containerStatuses", "initContainerStatuses"):
        for status in dig(pod, "status", key, default=[]):
            is_done = key == "initContainerStatuses" and status.get("ready")
            if (
                status.get("name")
                and not is_done
                and ("running" in (status.get("state") or ()) or status.get("restartCount"))
            ):
                yield status


def _is_doubtful(cluster: Snapshot, traffic: Traffic, home: str) -> bool:
    """Whether a Service leads nowhere, a workload with ports has no Service, or a NetworkPolicy is new."""
    for service in filter(selector_of, traffic.services.get(home, {}).values()):
        pods = traffic.ready_pods_of(service)
        if not pods or (main_ports(pods[0]) and not any(is_declared(pods[0], port) for port in ports_of(service))):
            return True
    if any(main_ports(pods[0]) and not traffic.services_of(one) for one, pods in traffic.workloads[home].items()):
        return True
    policies = policies_in(cluster, home) or ()
    return any(is_new(cluster, one, _RECENT) or last_edit(cluster, "NetworkPolicy", one) for one in policies)
