"""Who depends on a Service. That decides whether a fault of it is an error."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.edits import last_edit
from shiftwright.diagnosis.pods.workloads import about
from shiftwright.diagnosis.traffic.backends import Backend
from shiftwright.diagnosis.traffic.calls import Call, calls_in
from shiftwright.diagnosis.traffic.index import Traffic, namespace_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, FindingId, Ref, Severity
from shiftwright.model.objects import dig, name_of, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some


@dataclass(frozen=True)
class Use:
    service: Obj
    backends: Sequence[Backend]  # those with no other Service to fall back on
    calls: Sequence[Call]

    @property
    def failed_calls(self) -> list[Call]:
        return [call for call in self.calls if call.has_failed]

    @property
    def is_routed(self) -> bool:
        """Whether it takes requests from outside the cluster."""
        return bool(self.backends) or dig(self.service, "spec", "type") == "LoadBalancer"

    @property
    def is_needed(self) -> bool:
        return self.is_routed or bool(self.failed_calls)

    def finding(self, cluster: Snapshot, id: FindingId, severity: Severity, what: str, *evidence: str) -> Finding:
        """A finding on the Service. `what` follows its name."""
        subject, failed = qualified_name(self.service), self.failed_calls
        users = [*dict.fromkeys([*map(str, self.backends), *(call.caller for call in failed)])]
        summary = f"Service {subject} {what}"
        if users and severity is Severity.ERROR:
            summary += f". Requests from {some(users, 3)} fail"
        evidence += tuple(f"{backend} sends requests to it" for backend in self.backends[:3])
        evidence += tuple(call.evidence for call in self.calls[:3]) + last_edit(cluster, "Service", self.service)
        finding = Finding(id, severity, subject, summary, evidence, about=Ref.of("Service", self.service))
        own = links.service(namespace_of(self.service), name_of(self.service))
        return replace(finding, breaks=(own, *(backend.source for backend in self.backends), *callers_of(failed)))


def callers_of(calls: Sequence[Call]) -> tuple[Ref, ...]:
    """What a finding breaks when it explains the failures in these callers' logs."""
    failed = [call for call in calls if call.has_failed]
    services = (links.service(*call.service) for call in failed if call.service)
    return tuple(dict.fromkeys([*(links.cause_of(about([call.pod])) for call in failed), *services]))


def uses_in(cluster: Snapshot, traffic: Traffic, namespace: str | None) -> list[Use]:
    calls: dict[tuple[str, str] | None, list[Call]] = {}
    for call in calls_in(cluster, namespace):
        calls.setdefault(call.service, []).append(call)

    def has_fallback(backend: Backend) -> bool:
        others = (traffic.service(backend.namespace, name) for name in backend.others)
        return any(other and traffic.ready_pods_of(other) for other in others)

    return [
        Use(
            service, [one for one in traffic.backends_to(service) if not has_fallback(one)], calls.get((home, name), [])
        )
        for home, services in traffic.services.items()
        for name, service in services.items()
    ]
