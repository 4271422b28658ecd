"""Taints, tolerations and cordons."""

from collections.abc import Iterable, Iterator

from shiftwright.diagnosis.causes import TAINT
from shiftwright.diagnosis.scheduling.obstacle import Obstacle
from shiftwright.model.address import Obj
from shiftwright.model.objects import annotations_of, dig, name_of
from shiftwright.model.resources import CONTROL_PLANE_LABELS
from shiftwright.text import quote

CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
_OF_THE_CONTROL_PLANE = (*CONTROL_PLANE_LABELS, "node-role.kubernetes.io/arbiter")
_SCALING_DOWN = "ToBeDeletedByClusterAutoscaler"


def tolerates(tolerations: Iterable[Obj] | None, taint: Obj) -> bool:
    return any(_mismatch(toleration, taint) is None for toleration in tolerations or [])


def untolerated(tolerations: Iterable[Obj] | None, node: Obj) -> list[Obj]:
    """The node's taints that keep a new pod off. PreferNoSchedule keeps nothing off."""
    held = list(tolerations or [])
    return [
        taint
        for taint in dig(node, "spec", "taints", default=[])
        if taint.get("effect") in ("NoSchedule", "NoExecute") and not tolerates(held, taint)
    ]


def is_condition(taint: Obj) -> bool:
    """Whether Kubernetes set the taint because of the node's state, so that the node is what needs repair."""
    return str(taint.get("key")).startswith(("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/"))


def is_dedication(taint: Obj) -> bool:
    """Whether an administrator set the taint to keep the node for certain pods."""
    return not is_condition(taint) and taint.get("key") not in (*_OF_THE_CONTROL_PLANE, _SCALING_DOWN)


def taint_text(taint: Obj) -> str:
    return f"{taint.get('key')}{'=' + taint['value'] if taint.get('value') else ''}:{taint.get('effect')}"


def toleration_text(toleration: Obj) -> str:
    value = "" if toleration.get("operator") == "Exists" else "=" + (toleration.get("value") or '""')
    return f"{toleration.get('key') or '(any key)'}{value}:{toleration.get('effect') or '(any effect)'}"


def taint_obstacles(spec: Obj, node: Obj) -> Iterator[Obstacle]:
    name, tolerations = name_of(node), spec.get("tolerations") or []
    for taint in untolerated(tolerations, node):
        if taint.get("key") == CORDON["key"] and dig(node, "spec", "unschedulable"):
            continue
        near = tuple(
            f"The toleration {toleration_text(toleration)} does not match it: {_mismatch(toleration, taint)}."
            for toleration in tolerations
            if toleration.get("key") == taint.get("key")
        )
        rule = f"The taint {taint_text(taint)} is not tolerated"
        fix, key = _taint_fix(taint, name), taint.get("key", "")
        yield Obstacle(TAINT, name, rule, "", fix, near, key=key, edits_template=is_dedication(taint))
    if dig(node, "spec", "unschedulable") and not tolerates(tolerations, CORDON):
        yield Obstacle(TAINT, name, "The node is cordoned", "", _cordon_fix(node), key=CORDON["key"])


def _taint_fix(taint: Obj, node: str) -> str:
    if is_dedication(taint):
        return "If the pod belongs on every node that has this taint, add a toleration to the pod template."
    if taint.get("key") in _OF_THE_CONTROL_PLANE:
        return "Only a node agent should tolerate this taint: other pods would compete with etcd. They need a worker."
    if taint.get("key") == _SCALING_DOWN:
        return "The cluster autoscaler is removing this node. The pod needs another."
    return f"Kubernetes sets this taint from the node's state. Repair the node: oc describe node {quote(node)}"


def _cordon_fix(node: Obj) -> str:
    if annotations_of(node).get("machineconfiguration.openshift.io/state") in ("Working", "Degraded"):
        return "The Machine Config Operator is updating this node, and uncordons it when it is done: oc get mcp"
    return f"Find out why it was cordoned. Once that work is over: oc adm uncordon {quote(name_of(node))}"


def _mismatch(toleration: Obj, taint: Obj) -> str | None:
    """Why a toleration does not cover a taint; None when it does. Mirrors Toleration.ToleratesTaint."""
    if toleration.get("key") and toleration["key"] != taint.get("key"):
        return "it is for another key"
    if toleration.get("effect") and toleration["effect"] != taint.get("effect"):
        return f"it covers only {toleration['effect']}"
    has, wants = toleration.get("value") or "", taint.get("value") or ""
    if toleration.get("operator") == "Exists" or has == wants:
        return None
    implied = "" if toleration.get("operator") else "with no operator it means Equal, and "
    return f'{implied}its value is "{has}" while the taint\'s is "{wants}"'
