"""The image registry's operator."""

from shiftwright.demo.controllers.operators import LINUX, place
from shiftwright.demo.controllers.reporting import condition, report
from shiftwright.demo.controllers.rollouts import is_rolled_out
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, condition_of, dig
from shiftwright.demo.store import Store

NAMESPACE = "openshift-image-registry"
PODS = {"labelSelector": {"matchLabels": {"docker-registry": "default"}}}
APART = PODS | {"namespaces": [NAMESPACE], "topologyKey": "kubernetes.io/hostname"}
SPREAD = [
    PODS | {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule"}
    for key in ("kubernetes.io/hostname", "node-role.kubernetes.io/worker", "topology.kubernetes.io/zone")
]
READY = ("Ready", "The registry is ready")


def reconcile(world: World, config: Object) -> None:
    store, spec = world.store, config["spec"]
    if spec.get("managementState") != "Managed":
        return
    placement = {
        "nodeSelector": LINUX | dig(spec, "nodeSelector", default={}),
        "tolerations": spec.get("tolerations"),
        "affinity": spec.get("affinity")
        or {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [APART]}},
        # The default spread goes when a selector is given, and comes back when the selector is taken away.
        "topologySpreadConstraints": spec.get("topologySpreadConstraints", None if "nodeSelector" in spec else SPREAD),
    }
    if not (deployment := place(store, NAMESPACE, "deployments/image-registry", placement)):
        return
    conditions = [*_health(store, config, deployment), *_node_ca(store.find("daemonsets", "node-ca", NAMESPACE))]
    report(
        store,
        "configs",
        config,
        *conditions,
        condition("Removed", False),
        observedGeneration=config["metadata"]["generation"],
        readyReplicas=dig(deployment, "status", "readyReplicas", default=0),
    )
    unions = [_union(kind, kind == "Available", conditions) for kind in ("Available", "Progressing", "Degraded")]
    report(store, "clusteroperators", store.get("clusteroperators", "image-registry"), *unions)


def _health(store: Store, config: Object, deployment: Object) -> list[Object]:
    done, degraded = is_rolled_out(deployment), condition("Degraded", False)
    if dig(deployment, "status", "availableReplicas"):
        some = ("MinimumAvailability", "The registry has minimum availability")
        available = condition("Available", True, *(READY if done else some))
        if (progress := condition_of(deployment, "Progressing")).get("reason") == "ProgressDeadlineExceeded":
            message = f"Registry deployment has timed out progressing: {progress['message']}"
            degraded = condition("Degraded", True, "ProgressDeadlineExceeded", message)
    else:
        message = "The deployment does not have available replicas"
        available, before = (
            condition("Available", False, "NoReplicasAvailable", message),
            condition_of(config, "Available"),
        )
        if before.get("status") == "False" and store.has_passed(60, since=before["lastTransitionTime"]):
            degraded = condition("Degraded", True, "Unavailable", message)
    rolling = ("DeploymentNotCompleted", "The deployment has not completed")
    return [available, condition("Progressing", not done, *(READY if done else rolling)), degraded]


def _node_ca(daemonset: Object | None) -> list[Object]:
    """One node that is down keeps the operator Progressing, through this DaemonSet."""
    short = bool(dig(daemonset, "status", "numberUnavailable"))
    reason, state = ("Unavailable", "deploying node pods") if short else ("AsExpected", "deployed")
    return [
        condition("NodeCADaemonAvailable", True, "AsExpected", "The daemon set node-ca has available replicas"),
        condition("NodeCADaemonProgressing", short, reason, f"The daemon set node-ca is {state}"),
    ]


def _union(kind: str, normal: bool, conditions: list[Object]) -> Object:
    """Unlike the control plane's operators, this one keeps the good parts' reasons and messages beside the bad."""
    parts = [one for one in conditions if one["type"].endswith(kind)]
    telling = [one for one in parts if one.get("reason", "AsExpected") != "AsExpected"]
    reason = "::".join(sorted(one["type"].removesuffix(kind) + one["reason"] for one in telling)) or "AsExpected"
    message = "\n".join(f"{one['type']}: {one['message']}" for one in parts if "message" in one)
    return condition(kind, normal == all(one["status"] == str(normal) for one in parts), reason, message)
