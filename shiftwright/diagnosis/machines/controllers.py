"""Whether the Machine API is running, and has what a MachineSet needs."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.machines.providers import BARE_METAL, provider_of, secret_references
from shiftwright.diagnosis.machines.sets import NAMESPACE, provider_spec
from shiftwright.diagnosis.operators import OperatorState, failing_conditions, operator_state
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import condition, dig, is_deleting, labels_of, name_of
from shiftwright.model.selectors import selects
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import count, quote

MACHINE_API_ABSENT = declare(
    "machine-api-absent", "The machine-api operator or its controllers' Deployment does not exist."
)
MACHINE_API_DOWN = declare(
    "machine-api-down", "The machine-api operator is unavailable or degraded, or its controllers have no pod."
)
NO_FREE_HOST = declare("no-free-host", "No BareMetalHost is available for a new Machine.")
SECRET_MISSING = declare("secret-missing", "A Secret that a MachineSet's providerSpec names does not exist.")

CONTROLLER_LOG = f"oc logs -n {NAMESPACE} deploy/machine-api-controllers -c machine-controller"
AUTOSCALERS = Address("machineautoscalers.autoscaling.openshift.io", NAMESPACE)
_OPERATOR = Address(resources.CLUSTER_OPERATORS, name="machine-api")
_CONTROLLERS = Address(resources.DEPLOYMENTS, NAMESPACE, "machine-api-controllers")
_HOSTS = Address("baremetalhosts.metal3.io", NAMESPACE)


def controller_health(cluster: Snapshot) -> Iterator[Finding]:
    """An error for what is known to be down, a warning for what is degraded or absent."""
    cluster.want(_OPERATOR, _CONTROLLERS)
    for address, faults in ((_OPERATOR, _operator_faults), (_CONTROLLERS, _deployment_faults)):
        obj = cluster.attempt(cluster.get, address)
        if isinstance(obj, Unread):
            yield obj.finding
        elif obj is None:
            summary = f"{address} does not exist, so no controller may be managing Machines"
            yield Finding(MACHINE_API_ABSENT, Severity.WARNING, str(address), summary)
        else:
            yield from faults(obj)


def autoscalers_of(cluster: Snapshot, name: str) -> list[Obj]:
    return [one for one in cluster.all(AUTOSCALERS) if dig(one, "spec", "scaleTargetRef", "name") == name]


def prerequisites(cluster: Snapshot, machineset: Obj, more: int) -> Iterator[Finding]:
    """What `more` new Machines of this set would find missing."""
    spec = provider_spec(machineset)
    for reference in secret_references(spec):
        address = Address("secrets", reference.get("namespace") or NAMESPACE, reference["name"])
        secret = cluster.attempt(cluster.get, address)
        if isinstance(secret, Unread):
            yield secret.finding
        elif secret is None:
            summary = f"The Secret {address.name} does not exist in {address.namespace}, and new Machines need it"
            fix = f"See what is there: oc get secrets -n {quote(str(address.namespace))}"
            yield Finding(SECRET_MISSING, Severity.WARNING, str(address), summary, fix=fix)
    if provider_of(spec) is BARE_METAL:
        free = [host for host in cluster.all(_HOSTS) if _is_free(host, spec.get("hostSelector") or {})]
        if len(free) < more:
            summary = f"{count(more, 'free BareMetalHost')} needed and {len(free)} found: a Machine waits without one"
            fix = f"Register a host. To see those that exist: oc get baremetalhosts -n {NAMESPACE}"
            yield Finding(NO_FREE_HOST, Severity.WARNING, name_of(machineset), summary, fix=fix)


def _operator_faults(operator: Obj) -> Iterator[Finding]:
    fix = "oc describe clusteroperator machine-api"
    messages = tuple(filter(None, (condition(operator, kind).get("message") for kind in failing_conditions(operator))))
    if (state := operator_state(operator)) is OperatorState.UNAVAILABLE:
        summary = "The machine-api operator is not available"
        finding = Finding(MACHINE_API_DOWN, Severity.ERROR, str(_OPERATOR), summary, messages, fix, waivable=True)
    elif state is OperatorState.DEGRADED:
        summary = "The machine-api operator is degraded"
        finding = Finding(MACHINE_API_DOWN, Severity.WARNING, str(_OPERATOR), summary, messages, fix)
    else:
        return
    # No `about`: this goes beneath the operator's own finding, and must not stand in for it.
    yield replace(finding, caused_by=(links.operator("machine-api"),))


def _deployment_faults(deployment: Obj) -> Iterator[Finding]:
    if not dig(deployment, "status", "availableReplicas"):
        summary = "machine-api-controllers has no available pod, so no Machine is created or updated"
        fix = f"oc get pods -n {NAMESPACE}"
        finding = Finding(MACHINE_API_DOWN, Severity.WARNING, str(_CONTROLLERS), summary, fix=fix)
        about, related = (
            Ref.of("Deployment", deployment),
            (links.managed_pods_of(NAMESPACE), links.operator("machine-api")),
        )
        yield replace(finding, about=about, caused_by=(about,), may_follow=related)


def _is_free(host: Obj, selector: Obj) -> bool:
    # The operators of a hostSelector's expressions are not a LabelSelector's, so only its labels are compared.
    return (
        selects({"matchLabels": selector.get("matchLabels")}, labels_of(host))
        and dig(host, "status", "provisioning", "state") in ("available", "ready")
        and not (dig(host, "spec", "consumerRef") or dig(host, "status", "errorMessage") or is_deleting(host))
    )
