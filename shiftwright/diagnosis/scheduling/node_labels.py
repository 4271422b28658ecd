"""Node selectors and required node affinity. Mirrors component-helpers/scheduling/corev1/nodeaffinity."""

import re
from collections.abc import Iterator, Mapping

from shiftwright.diagnosis.causes import NODE_AFFINITY, NODE_SELECTOR
from shiftwright.diagnosis.scheduling.obstacle import Obstacle
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig, labels_of, name_of
from shiftwright.model.selectors import meets
from shiftwright.text import quote

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
# By the kubelet, the cloud provider, a CSI driver or an operator.
_SET_BY_THE_PLATFORM = re.compile(r"([^/]+\.)?(kubernetes|k8s|openshift)\.io/|topology\.[^/]+/")


def label_obstacles(spec: Obj, node: Obj) -> Iterator[Obstacle]:
    """How a node fails the nodeName, nodeSelector and required node affinity of a pod spec."""
    name = name_of(node)
    if spec.get("nodeName") and spec["nodeName"] != name:
        fix = "Check nodeName in the pod template: the pod can run on that node only."
        yield Obstacle(
            NODE_SELECTOR, name, f"nodeName allows only the node {spec['nodeName']}", "", fix, edits_template=True
        )
    for key, value in unmatched(spec.get("nodeSelector") or {}, node).items():
        fix = _selector_fix(key)
        rule = f"nodeSelector wants {label_text(key, value)}"
        yield Obstacle(NODE_SELECTOR, name, rule, has_label(node, key), fix, key=key, edits_template=True)
    required = dig(spec, "affinity", "nodeAffinity", REQUIRED)
    if required is not None and (missed := missed_terms(required, node)) is not None:
        terms = required.get("nodeSelectorTerms") or []
        fix = "Compare affinity.nodeAffinity in the pod template with the nodes: oc get nodes --show-labels"
        notes = tuple(note for term in terms for note in _contradictions(term))
        yield Obstacle(
            NODE_AFFINITY, name, f"Node affinity wants {terms_text(required)}", missed, fix, notes, edits_template=True
        )


def _selector_fix(key: str) -> str:
    """The advice for a label that nodes lack. It names no node, as nothing shows which one is meant."""
    if key.startswith("node-role.kubernetes.io/"):
        choice = "Add a node of that role, or correct the nodeSelector in the pod template."
    elif _SET_BY_THE_PLATFORM.match(key):
        choice = "This label describes the node. Add such a node, or correct the nodeSelector in the pod template."
    else:
        choice = (
            "Correct the nodeSelector in the pod template, or add the label to a node that is meant for this pod. "
            "Other pods that select the label will go there too."
        )
    return f"{choice} See the nodes' values: oc get nodes -L {quote(key)}"


def unmatched(selector: Mapping[str, str], node: Obj) -> dict[str, str]:
    labels = labels_of(node)
    return {key: value for key, value in selector.items() if labels.get(key) != value}


def label_text(key: str, value: str) -> str:
    return f"{key}={value}" if value else f'{key}=""'


def has_label(node: Obj, key: str) -> str:
    labels = labels_of(node)
    return f"has {label_text(key, labels[key])}" if key in labels else f"has no label {key}"


def missed_terms(selector: Obj, node: Obj) -> str | None:
    """What the node has that fails a NodeSelector; None when it passes. An empty term matches nothing."""
    found = []
    for term in selector.get("nodeSelectorTerms") or []:
        expressions, fields = term.get("matchExpressions") or [], term.get("matchFields") or []
        missed = [has_label(node, each.get("key", "")) for each in expressions if not meets(each, labels_of(node))]
        missed += ["has another name" for each in fields if not meets(each, {"metadata.name": name_of(node)})]
        if (expressions or fields) and not missed:
            return None
        found += missed
    return ", ".join(dict.fromkeys(found)) or "an empty term matches no node"


def terms_text(selector: Obj) -> str:
    terms = (
        " and ".join(map(_requirement_text, [*(term.get("matchExpressions") or []), *(term.get("matchFields") or [])]))
        for term in selector.get("nodeSelectorTerms") or []
    )
    return ", or ".join(term or "(an empty term)" for term in terms) or "(no term)"


def _requirement_text(requirement: Obj) -> str:
    values = requirement.get("values")
    return f"{requirement.get('key')} {requirement.get('operator')}" + (
        f" [{', '.join(map(str, values))}]" if values else ""
    )


def _contradictions(term: Obj) -> Iterator[str]:
    expressions = term.get("matchExpressions") or []
    for key, values in {e["key"]: e.get("values") or [] for e in expressions if e.get("operator") == "In"}.items():
        about_key = [each for each in expressions if each["key"] == key]
        if not any(all(meets(each, {key: value}) for each in about_key) for value in values):
            yield f"No value of {key} can meet this: expressions in one term are ANDed. Use two terms for OR."
