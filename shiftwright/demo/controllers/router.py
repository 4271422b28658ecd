"""The ingress operator, for routers behind a cloud's load balancer."""

from shiftwright.demo.controllers.operators import LINUX, place
from shiftwright.demo.controllers.reporting import condition, fingerprint, report
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, condition_of, dig, holds, name_of
from shiftwright.demo.store import Store

OWNER = "ingresscontroller.operator.openshift.io/deployment-ingresscontroller"
HASH = "ingresscontroller.operator.openshift.io/hash"
WORKERS = LINUX | {"node-role.kubernetes.io/worker": ""}
NOT_REMOTE = {"key": "node.openshift.io/remote-worker", "operator": "NotIn", "values": [""]}
STOCK_TOLERATION = {
    "key": "kubernetes.io/e2e-evict-taint-key",
    "operator": "Equal",
    "value": "evictTaintVal",
    "effect": "NoExecute",
}
# How long each may be False before the IngressController is Degraded.
GRACE_SECONDS = {
    "DeploymentAvailable": 30,
    "DeploymentReplicasMinAvailable": 60,
    "DeploymentReplicasAllAvailable": 3600,
}


def reconcile(world: World, controller: Object) -> None:
    store, name, given = world.store, name_of(controller), dig(controller, "spec", "nodePlacement", default={})
    placement = {
        "nodeSelector": dig(given, "nodeSelector", "matchLabels") or WORKERS,
        "tolerations": given.get("tolerations") or [STOCK_TOLERATION],
    }
    generation = fingerprint(placement)
    placement |= _spread(name, generation)
    if not (
        deployment := place(store, "openshift-ingress", f"deployments/router-{name}", placement, {HASH: generation})
    ):
        return
    parts = [condition("Admitted", True, "Valid"), *_availability(deployment), _rollout(deployment)]
    controller = report(
        store,
        "ingresscontrollers",
        controller,
        *parts,
        *_summary(store, controller, parts),
        observedGeneration=controller["metadata"]["generation"],
        availableReplicas=dig(deployment, "status", "availableReplicas", default=0),
    )
    if name == "default":
        report(store, "clusteroperators", store.get("clusteroperators", "ingress"), *_announced(controller))


def _spread(name: str, generation: str) -> Object:
    """Routers of one generation keep apart, and a new one prefers the node of an old one."""
    own = {"key": OWNER, "operator": "In", "values": [name]}
    same, other = ({"key": HASH, "operator": operator, "values": [generation]} for operator in ("In", "NotIn"))
    apart, beside = (
        {"labelSelector": {"matchExpressions": [own, one]}, "topologyKey": "kubernetes.io/hostname"}
        for one in (same, other)
    )
    required, preferred = (f"{how}DuringSchedulingIgnoredDuringExecution" for how in ("required", "preferred"))
    zones = {"maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone", "whenUnsatisfiable": "ScheduleAnyway"}
    return {
        "affinity": {
            "nodeAffinity": {required: {"nodeSelectorTerms": [{"matchExpressions": [NOT_REMOTE]}]}},
            "podAffinity": {preferred: [{"weight": 100, "podAffinityTerm": beside}]},
            "podAntiAffinity": {required: [apart]},
        },
        "topologySpreadConstraints": [zones | {"labelSelector": {"matchExpressions": [same]}}],
    }


def _availability(deployment: Object) -> list[Object]:
    wanted, available = deployment["spec"]["replicas"], dig(deployment, "status", "availableReplicas", default=0)
    counted, status = f"{available}/{wanted} of replicas are available", "The deployment has Available status condition"
    if enough := holds(deployment, "Available"):
        some = ("DeploymentAvailable", f"{status} set to True")
        least = ("DeploymentMinimumReplicasMet", "Minimum replicas requirement is met")
    else:
        why = "(reason: {reason}) with message: {message}".format_map(condition_of(deployment, "Available"))
        some = ("DeploymentUnavailable", f"{status} set to False {why}")
        least = ("DeploymentMinimumReplicasNotMet", counted)
    every = ("DeploymentReplicasAvailable", "All replicas are available")
    return [
        condition("DeploymentAvailable", enough, *some),
        condition("DeploymentReplicasMinAvailable", enough, *least),
        condition(
            "DeploymentReplicasAllAvailable",
            available >= wanted,
            *(every if available >= wanted else ("DeploymentReplicasNotAvailable", counted)),
        ),
    ]


def _rollout(deployment: Object) -> Object:
    """A Deployment does not count its terminating pods, so the rollout ends while old routers still drain."""
    wanted, fields = deployment["spec"]["replicas"], ("replicas", "updatedReplicas", "availableReplicas")
    total, updated, available = (dig(deployment, "status", field, default=0) for field in fields)
    if updated < wanted:
        state = f"{updated} out of {wanted} new replica(s) have been updated"
    elif total > updated:
        state = f"{total - updated} old replica(s) are pending termination"
    elif available < updated:
        state = f"{available} of {updated} updated replica(s) are available"
    else:
        idle = "Deployment is not actively rolling out"
        return condition("DeploymentRollingOut", False, "DeploymentNotRollingOut", idle)
    message = f"Waiting for router deployment rollout to finish: {state}...\n"
    return condition("DeploymentRollingOut", True, "DeploymentRollingOut", message)


def _summary(store: Store, controller: Object, parts: list[Object]) -> list[Object]:
    def summed(kind: str, reason: str, lead: str, bad: list[Object]) -> Object:
        listed = ", ".join(f"{one['type']}={one['status']} ({one['reason']}: {one['message']})" for one in bad)
        said = (reason, f"One or more {lead}: {listed}") if bad else ()
        return condition(kind, bool(bad) != (kind == "Available"), *said)

    def having(kind: str, status: str) -> list[Object]:
        return [one for one in parts if (one["type"], one["status"]) == (kind, status)]

    overdue = [
        before
        for kind, seconds in GRACE_SECONDS.items()
        if having(kind, "False") and (before := condition_of(controller, kind)).get("status") == "False"
        if store.has_passed(seconds, since=before["lastTransitionTime"])
    ]
    down, rolling = having("DeploymentAvailable", "False"), having("DeploymentRollingOut", "True")
    return [
        summed("Available", "IngressControllerUnavailable", "status conditions indicate unavailable", down),
        summed("Progressing", "IngressControllerProgressing", "status conditions indicate progressing", rolling),
        summed("Degraded", "DegradedConditions", "other status conditions indicate a degraded state", overdue),
    ]


def _announced(controller: Object) -> list[Object]:
    def why(kind: str) -> str:
        return "{reason}: {message}".format_map(condition_of(controller, kind))

    reports = 'The "default" ingress controller reports'
    available = condition("Available", True, "IngressAvailable", f"{reports} Available=True.")
    equal = "desired and current number of IngressControllers are equal"
    progressing = condition("Progressing", False, "AsExpected", equal)
    degraded = condition("Degraded", False, "IngressNotDegraded", f"{reports} Degraded=False.")
    if not holds(controller, "Available"):
        message = f"{reports} Available=False: {why('Available')}"
        available = condition("Available", False, "IngressUnavailable", message)
    if holds(controller, "Progressing"):
        message = f'ingresscontroller "default" is progressing: {why("Progressing")}.'
        progressing = condition("Progressing", True, "Reconciling", message)
    if holds(controller, "Degraded"):
        degraded = condition("Degraded", True, "IngressDegraded", f"{reports} Degraded=True: {why('Degraded')}.")
    return [available, progressing, degraded]
