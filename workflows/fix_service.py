"""fix-service: correct a Service's selector or target port."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Self

from pydantic import Field, model_validator

from shiftwright.diagnosis.pods.workloads import about, listed, naming
from shiftwright.diagnosis.scheduling import is_finished
from shiftwright.diagnosis.traffic.index import is_serving, selector_of
from shiftwright.diagnosis.traffic.near_miss import labels_text
from shiftwright.diagnosis.traffic.ports import declared_ports, is_declared, port_on, port_text, ports_of, target_of
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.conditions.objects import Shows
from shiftwright.engine.conditions.services import HasEndpoints
from shiftwright.engine.inputs import Inputs, Option, Pick, Takes
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import BadInput, Finding, Ref, Severity, declare
from shiftwright.model.objects import dig, labels_of, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import SlimPods
from shiftwright.text import some

SERVICE_REACHES = declare(
    "service-reaches",
    "The pods that a Service will reach after `fix-service`. An error if there is none, or none has the named port. "
    "Waivable if they are of several workloads, none is Ready, or none declares the port's number.",
)
SERVICE_IN_USE = declare(
    "service-in-use", "`fix-service` would take requests from pods or endpoints that get them now. Waivable."
)

_LABEL = r"[\w./-]+=[\w.-]*"


def services(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    return (Option(qualified_name(one), labels_text(selector_of(one))) for one in cluster.all("services"))


class FixService(Inputs):
    """Correct a Service's selector or target port."""

    service: Annotated[str, Pick(services, free=True), Takes("Service")] = Field(
        pattern=r"^[a-z0-9-]+/[a-z0-9-]+$", description="The Service, as NAMESPACE/NAME"
    )
    selector: str = Field(
        "", pattern=rf"^({_LABEL}(,{_LABEL})*)?$", description="The whole new selector: KEY=VALUE,..."
    )
    port: str = Field("", description="The name or number of the Service's port to change, if it has several")
    target_port: str = Field("", pattern=r"^[a-z0-9-]{0,15}$", description="The name or number of the pods' port")

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.selector and not self.target_port:
            raise ValueError("give a selector, a target_port, or both")
        if self.target_port.isdecimal() and not 0 < int(self.target_port) < 65536:
            raise ValueError("a target_port is between 1 and 65535")
        return self

    @property
    def address(self) -> Address:
        return Address("services", *self.service.split("/"))

    def selector_for(self, service: Obj) -> dict[str, str]:
        return dict(label.split("=") for label in self.selector.split(",")) if self.selector else selector_of(service)

    def changed_port(self, service: Obj) -> tuple[Obj, Obj]:
        """The port as it is, and as it will be."""
        ports = [one for one in ports_of(service) if self.port in ("", one.get("name"), str(one.get("port")))]
        if len(ports) != 1:
            fix = f"Name one with --set port=NAME. It has {some(map(port_text, ports_of(service))) or 'none'}."
            raise BadInput("port", f"It is not clear which port of Service {self.service} is meant", fix)
        target = int(self.target_port) if self.target_port.isdecimal() else self.target_port
        return ports[0], ports[0] | {"targetPort": target}


def _selected(given: FixService, cluster: Snapshot, selector: dict[str, str]) -> list[Obj]:
    pods = cluster.read(SlimPods(given.address.namespace)) if selector else []
    return [pod for pod in pods if selector.items() <= labels_of(pod).items() and not is_finished(pod)]


def reaches_pods(given: FixService, cluster: Snapshot) -> Iterator[Finding]:
    """The Service will reach Ready pods of one workload."""
    service = cluster.one(given.address)
    selector, ref = given.selector_for(service), Ref.of("Service", service)
    pods = _selected(given, cluster, selector)

    def refusal(summary: str, fix: str, *, waivable: bool = True) -> Finding:
        evidence = (listed(pods),) if pods else ()
        return Finding(SERVICE_REACHES, Severity.ERROR, given.service, summary, evidence, fix, waivable, about=ref)

    if dig(service, "spec", "type") == "ExternalName":
        yield refusal("A Service of type ExternalName has no pods", "Change its externalName instead.", waivable=False)
        return
    if not pods:
        summary = f"No pod has the labels {labels_text(selector)}" if selector else "The Service has no selector"
        yield refusal(summary, f"See the labels: oc get pods -n {ref.namespace} --show-labels", waivable=False)
        return
    yield Finding(SERVICE_REACHES, Severity.INFO, given.service, f"It will reach {naming(pods)}", (listed(pods),))
    if given.selector and len({about([pod]) for pod in pods}) > 1:
        yield refusal("The selector matches pods of several workloads, which would share the requests", "Add a label.")
    if not any(map(is_serving, pods)):
        yield refusal("None of the pods is Ready, so the Service would still not answer", "Repair the pods first.")
    ports = [given.changed_port(service)[1]] if given.target_port else ports_of(service)
    if ports and not any(is_declared(pod, port) for pod in pods for port in ports):
        declared, is_number = declared_ports(pods[0]), any(port_on(pods[0], port) for port in ports)
        if declared or not is_number:
            summary = f"No container declares the port {some(str(target_of(port)) for port in ports)}"
            fix = (
                f"Give a target_port that the pods listen on. They declare {some(map(port_text, declared)) or 'none'}."
            )
            yield refusal(summary, fix, waivable=is_number)


def takes_nothing_away(given: FixService, cluster: Snapshot) -> Iterator[Finding]:
    """No pod or endpoint that gets the Service's requests loses them."""
    service = cluster.one(given.address)
    old, new = selector_of(service), given.selector_for(service)
    serving = list(filter(is_serving, _selected(given, cluster, old)))
    summary = None
    if dropped := [pod for pod in serving if not new.items() <= labels_of(pod).items()]:
        summary = f"The Service would stop sending requests to {naming(dropped)}"
    elif not old and new:
        summary = "Its endpoints were written by hand. They would be replaced, and undo cannot restore them"
        if not dig(cluster.get(Address.of("endpoints", service)), "subsets"):
            summary = None
    elif given.target_port:
        was, will = given.changed_port(service)
        if any(is_declared(pod, was) and port_on(pod, was) != port_on(pod, will) for pod in serving):
            summary = f"The pods declare port {target_of(was)}, which gets the requests now and would get no more"
    if summary:
        fix, ref = "Accept this only if that is what you want.", Ref.of("Service", service)
        yield Finding(SERVICE_IN_USE, Severity.ERROR, given.service, summary, fix=fix, waivable=True, about=ref)


def plan(given: FixService, cluster: Snapshot) -> Iterator[Step]:
    service = cluster.one(given.address)
    spec: Obj = {}
    if given.selector:
        spec["selector"] = dict.fromkeys(selector_of(service)) | given.selector_for(service)
    if given.target_port:
        was, will = given.changed_port(service)
        spec["ports"] = [will if port == was else port for port in ports_of(service)]
    what = " and ".join("the target port" if key == "ports" else "the selector" for key in spec)
    yield Step(
        title=f"Correct {what} of Service {given.service}",
        do=Patch(patch=given.address, merge={"spec": spec}),
        until=(Shows(shows=given.address, fields={"spec": spec}), HasEndpoints(has_endpoints=given.address)),
        timeout=120,
    )


WORKFLOW = Workflow(
    "fix-service",
    "Correct a Service",
    FixService,
    plan,
    checks=[reaches_pods, takes_nothing_away],
    in_menu=False,
    needs_api=True,
)
