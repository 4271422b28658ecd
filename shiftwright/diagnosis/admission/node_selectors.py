"""The node selectors of a namespace. Mirrors PodNodeSelector, and OpenShift's OriginPodNodeEnvironment."""

import re
from collections.abc import Iterator

from shiftwright.diagnosis.admission.master_config import default_in_master_config
from shiftwright.diagnosis.admission.review import Imposed, Refusal, Review, namespace_object
from shiftwright.diagnosis.causes import CLUSTER_NODE_SELECTOR, NAMESPACE_NODE_SELECTOR
from shiftwright.model.objects import annotations_of, dig
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote

PROJECT_SELECTOR = "openshift.io/node-selector"
KUBE_SELECTOR = "scheduler.alpha.kubernetes.io/node-selector"
_TERM = re.compile(r"\s*([\w./-]+)\s*=\s*([\w.-]*)\s*")


def kube_selector(cluster: Snapshot, namespace: str) -> Imposed | None:
    return _annotated(cluster, namespace, KUBE_SELECTOR)


def project_selector(cluster: Snapshot, namespace: str) -> Imposed:
    """OpenShift's annotation if it exists, even empty; else the cluster's default."""
    if annotated := _annotated(cluster, namespace, PROJECT_SELECTOR):
        return annotated
    where, text = _cluster_default(cluster)
    origin = f"the cluster's default node selector ({where})"
    return Imposed(CLUSTER_NODE_SELECTOR, origin, text, exemption(namespace), PROJECT_SELECTOR)


def exemption(namespace: str) -> str:
    return f"If the pod belongs there, exempt the namespace from the default. {_lift(namespace, PROJECT_SELECTOR)}"


def selector_in_force(cluster: Snapshot, namespace: str) -> Imposed:
    """The selector that OpenShift applies. Kubernetes' annotation overrides the others, even when empty."""
    return kube_selector(cluster, namespace) or project_selector(cluster, namespace)


def namespace_selector(review: Review) -> Iterator[Refusal]:
    cluster = review.cluster
    imposed = kube_selector(cluster, review.namespace)
    if imposed is None and cluster.platform.is_openshift:
        try:
            imposed = project_selector(cluster, review.namespace)
        except Unread as unread:
            review.unread[CLUSTER_NODE_SELECTOR] = unread.finding
    if imposed is None or not imposed.text:
        return
    terms = [_TERM.fullmatch(term) for term in imposed.text.split(",")]
    if all(terms):
        yield from review.inject(imposed, {term[1]: term[2] for term in terms if term})
    else:
        rule = f"Pods are refused: {imposed.origin} is {imposed.text!r}, and only KEY=VALUE terms are allowed"
        fix = f"Rewrite it as KEY=VALUE terms that select the same nodes, in {imposed.origin}."
        yield Refusal(imposed.cause, rule, fix, key=imposed.annotation)


def _annotated(cluster: Snapshot, namespace: str, annotation: str) -> Imposed | None:
    annotations = annotations_of(namespace_object(cluster, namespace))
    if annotation not in annotations:
        return None
    origin = f"the annotation {annotation} of namespace {namespace}"
    fix = f"If the selector is a mistake, correct it or clear it. {_lift(namespace, annotation)}"
    if annotation == KUBE_SELECTOR and cluster.platform.is_openshift:
        fix += f"\nWhile this annotation exists, even empty, {PROJECT_SELECTOR} and the cluster's default do not apply."
    return Imposed(NAMESPACE_NODE_SELECTOR, origin, annotations[annotation] or "", fix, annotation)


def _cluster_default(cluster: Snapshot) -> tuple[str, str]:
    """Where the default is set, and its value."""
    if cluster.platform.flavour is Flavour.OPENSHIFT3:
        return default_in_master_config(cluster)
    if cluster.platform.flavour is Flavour.MICROSHIFT:
        return "MicroShift has none", ""
    scheduler = cluster.get("schedulers.config.openshift.io/cluster")
    return "spec.defaultNodeSelector of Scheduler cluster", dig(scheduler, "spec", "defaultNodeSelector", default="")


def _lift(namespace: str, annotation: str) -> str:
    cost = "That affects every new pod of the namespace, and spreads all its DaemonSets"
    return f"{cost}: oc annotate namespace {quote(namespace)} {quote(annotation)}= --overwrite"
