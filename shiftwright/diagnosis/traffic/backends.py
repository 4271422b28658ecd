"""The Services and hosts that a Route or an Ingress names."""

from dataclasses import dataclass

from shiftwright.model.address import Obj
from shiftwright.model.finding import Ref
from shiftwright.model.objects import dig


@dataclass(frozen=True)
class Backend:
    """One Service that a Route or an Ingress sends requests to."""

    source: Ref  # the Route or Ingress
    service: str
    port: int | str | None  # as it is written there
    others: tuple[str, ...] = ()  # the Services with which it shares a Route's requests

    @property
    def namespace(self) -> str:
        return self.source.namespace or ""

    def __str__(self) -> str:
        return f"{self.source.kind} {self.source}"


def backends_of(kind: str, obj: Obj) -> list[Backend]:
    """`kind` is Route or Ingress. A Service with the weight 0 gets no requests, and is left out."""
    source, spec = Ref.of(kind, obj), obj.get("spec") or {}
    if kind == "Route":
        targets = [spec.get("to") or {}, *(spec.get("alternateBackends") or ())]
        names = [one["name"] for one in targets if one.get("name") and one.get("weight") != 0]
        port = dig(spec, "port", "targetPort")
        return [Backend(source, name, port, tuple(one for one in names if one != name)) for name in names]
    paths = (path for rule in spec.get("rules") or () for path in dig(rule, "http", "paths", default=[]))
    found = []
    for one in filter(None, (spec.get("defaultBackend"), spec.get("backend"), *(p.get("backend") for p in paths))):
        name = dig(one, "service", "name") or one.get("serviceName")  # the second before networking.k8s.io/v1
        port = dig(one, "service", "port", "number") or dig(one, "service", "port", "name") or one.get("servicePort")
        if name and port != "use-annotation":  # an action of AWS's load balancer controller
            found.append(Backend(source, name, port))
    return list(dict.fromkeys(found))


def hosts_of(kind: str, obj: Obj) -> list[str]:
    parts = [obj.get("spec") or {}] if kind == "Route" else dig(obj, "spec", "rules", default=[])
    return list(dict.fromkeys(part["host"] for part in parts if part.get("host")))


def admissions(route: Obj) -> list[tuple[str, Obj]]:
    """Each router's name, with its `Admitted` condition."""
    return [
        (entry.get("routerName") or "", said)
        for entry in dig(route, "status", "ingress", default=[])
        for said in entry.get("conditions") or ()
        if said.get("type") == "Admitted"
    ]


def admitting_routers(route: Obj) -> list[str]:
    return [router for router, said in admissions(route) if said.get("status") == "True"]
