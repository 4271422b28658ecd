"""What a pod asks of its node. Mirrors k8s.io/component-helpers/resource and the API server's pod defaults."""

from copy import deepcopy

from shiftwright.model.address import Obj
from shiftwright.model.objects import dig, is_deleting
from shiftwright.model.quantity import Amounts, amounts, largest, spell, total


def pod_from(template: Obj, namespace: str) -> Obj:
    """A new pod from a template (or from another pod), with the defaults that the API server gives only to pods."""
    metadata = {key: dict(dig(template, "metadata", key, default={})) for key in ("labels", "annotations")}
    spec = deepcopy(template.get("spec") or {})
    pod = {"metadata": {"name": "", "namespace": namespace, **metadata}, "spec": spec}
    for container in containers_of(pod):
        if limits := dig(container, "resources", "limits"):
            container["resources"]["requests"] = limits | dig(container, "resources", "requests", default={})
        for port in container.get("ports") or []:
            if spec.get("hostNetwork") and not port.get("hostPort"):
                port["hostPort"] = port.get("containerPort")
    if limits := dig(spec, "resources", "limits"):
        asked = _of_containers(pod, "requests")
        implied = {name: f"{asked[name]}m" if name in asked else limit for name, limit in limits.items()}
        spec["resources"]["requests"] = implied | dig(spec, "resources", "requests", default={})
    return pod


def containers_of(pod: Obj) -> list[Obj]:
    """Init containers, then the others."""
    return [*dig(pod, "spec", "initContainers", default=[]), *dig(pod, "spec", "containers", default=[])]


def lasting_containers(pod: Obj) -> list[Obj]:
    """The containers that run for the pod's whole life: sidecars, then the main ones."""
    sidecars = filter(_is_sidecar, dig(pod, "spec", "initContainers", default=[]))
    return [*sidecars, *dig(pod, "spec", "containers", default=[])]


def is_waiting(pod: Obj) -> bool:
    """Whether it is Pending, with no node yet."""
    return not (node_of(pod) or is_finished(pod) or is_deleting(pod))


def node_of(pod: Obj) -> str:
    """The node that the pod is bound to; empty when there is none."""
    return str(dig(pod, "spec", "nodeName", default=""))


def is_finished(pod: Obj) -> bool:
    return dig(pod, "status", "phase") in ("Succeeded", "Failed")


def requests_of(pod: Obj) -> Amounts:
    own = _of_containers(pod, "requests") | amounts(dig(pod, "spec", "resources", "requests"))
    return total(own, amounts(dig(pod, "spec", "overhead")))


def requests_key(pod: Obj) -> tuple[int, ...]:
    """Equal for pods that share the parts that `requests_of` reads, as slim replicas do. Good while the pods exist."""
    return tuple(map(id, map(pod["spec"].get, ("containers", "initContainers", "resources", "overhead"))))


def limits_of(pod: Obj) -> Amounts:
    own = _of_containers(pod, "limits") | amounts(dig(pod, "spec", "resources", "limits"))
    overhead = amounts(dig(pod, "spec", "overhead"))
    return total(own, {name: value for name, value in overhead.items() if own.get(name)})


def request_sum(pod: Obj, resource: str) -> str:
    """How the pod's request comes about: `agent 2Gi + reloader 2Gi + overhead 120Mi`."""

    def asked(container: Obj) -> int:
        return amounts(dig(container, "resources", "requests")).get(resource, 0)

    options, sidecars = [[(c["name"], asked(c)) for c in lasting_containers(pod)]], []
    for container in dig(pod, "spec", "initContainers", default=[]):
        if _is_sidecar(container):
            sidecars.append((container["name"], asked(container)))
        else:
            options.append([*sidecars, (f"init container {container['name']}", asked(container))])
    terms = max(options, key=lambda option: sum(value for _, value in option))
    if resource in (dig(pod, "spec", "resources", "requests") or {}):
        terms = [("the pod as a whole", asked(pod["spec"]))]
    terms.append(("overhead", amounts(dig(pod, "spec", "overhead")).get(resource, 0)))
    return " + ".join(f"{name} {spell(resource, value)}" for name, value in terms if value)


def _is_sidecar(container: Obj) -> bool:
    return container.get("restartPolicy") == "Always"


def _of_containers(pod: Obj, side: str) -> Amounts:
    """The containers' peak requests or limits. An init container runs beside only the sidecars started before it."""
    sidecars: Amounts = {}
    peaks = []
    for container in dig(pod, "spec", "initContainers", default=[]):
        peaks.append(total(sidecars, amounts(dig(container, "resources", side))))
        if _is_sidecar(container):
            sidecars = peaks[-1]
    main = (amounts(dig(container, "resources", side)) for container in dig(pod, "spec", "containers", default=[]))
    return largest(total(sidecars, *main), *peaks)
