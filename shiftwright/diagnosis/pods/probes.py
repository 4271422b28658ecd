"""Probes that fail: what they ask, what the kubelet got, and what to change."""

import re
from dataclasses import dataclass

from shiftwright.diagnosis.events import events_of, gist
from shiftwright.diagnosis.pods.failures import Failure
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot

PROBE_FIELDS = tuple(
    f"spec.{key}.{{livenessProbe,readinessProbe,startupProbe}}" for key in ("containers", "initContainers")
)
_FAILED = re.compile(r"(Liveness|Readiness|Startup) probe (?:failed|errored[^:]*):? *(.*)", re.DOTALL)


@dataclass(frozen=True)
class Probe:
    kind: str  # liveness, readiness or startup
    container: Obj  # empty when the whole pod was not read
    answer: str = ""  # empty when no event is left

    @property
    def spec(self) -> Obj:
        return self.container.get(f"{self.kind}Probe") or {}

    @property
    def allowance(self) -> int:
        """About how many seconds a container has before this probe has failed often enough."""
        tries = self.spec.get("periodSeconds", 10) * self.spec.get("failureThreshold", 3)
        return int(self.spec.get("initialDelaySeconds", 0) + tries)

    @property
    def port(self) -> str:
        port = next(filter(None, (dig(self.spec, how, "port") for how in ("httpGet", "tcpSocket", "grpc"))), "")
        dialled = re.search(r"dial tcp \S+:(\d+)", self.answer)
        return str(port or (dialled[1] if dialled else ""))

    @property
    def is_refused(self) -> bool:
        return "connection refused" in self.answer

    @property
    def mistake(self) -> tuple[str, str] | None:
        """What looks wrong in the probe itself, in words that follow "the probe", and the advice."""
        ports, field = self.container.get("ports") or [], f"{self.kind}Probe"
        known = {str(port.get(key)) for port in ports for key in ("containerPort", "name")}
        if self.port and ports and self.port not in known and (self.is_refused or not self.port.isdigit()):
            declared = ", ".join(str(port.get("containerPort")) for port in ports)
            fix = f"Set the port of {field} in the pod template to the one on which the program listens."
            return f"asks port {self.port}, where nothing listens; the container declares {declared}", fix
        if status := re.search(r"statuscode: (40[1345])", self.answer):
            fix = f"Set the path of {field} in the pod template to one that the program serves without a login."
            return f"gets HTTP {status[1]} for {dig(self.spec, 'httpGet', 'path', default='its path')}", fix
        if re.search(r"HTTP response to HTTPS client|malformed HTTP response", self.answer):
            return f"uses the wrong scheme for port {self.port}", f"Correct the scheme of {field} in the pod template."
        if re.search(r"executable file .*not found", self.answer):
            return "runs a command that is not in the image", f"Correct the command of {field} in the pod template."
        return None

    @property
    def outcome(self) -> str:
        """What it asks and gets, in words that follow "the probe"."""
        path = dig(self.spec, "httpGet", "path")
        asked = f" ({f'{path} on ' if path else ''}port {self.port})" if self.port else ""
        if self.is_refused:
            return f"finds nothing listening{asked}"
        if re.search(r"(?i)timeout|timed out|deadline exceeded", self.answer):
            within = f" within {self.spec.get('timeoutSeconds', 1)}s" if self.spec else ""
            return f"gets no answer{within}{asked}"
        return f"fails{asked}" + (f": {gist(self.answer, 140)}" if self.answer else "")

    @property
    def evidence(self) -> tuple[str, ...]:
        return (f"{self.kind.capitalize()} probe failed: {gist(self.answer, 300)}",) if self.answer else ()


def failing_probe(cluster: Snapshot, one: Failure, whole: Obj, *kinds: str) -> Probe | None:
    """The container's probe of one of those kinds that failed last, by the events."""
    for event in events_of(cluster, "Pod", one.pod, "Unhealthy"):
        found = _FAILED.match(event["message"])
        if found and found[1].lower() in kinds and is_about(event, one):
            return Probe(found[1].lower(), one.spec_in(whole), found[2].strip())
    return None


def is_about(event: Obj, one: Failure) -> bool:
    path = dig(event, "involvedObject", "fieldPath")
    return not path or path.endswith(f"{{{one.name}}}")
