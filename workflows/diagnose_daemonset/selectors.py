"""Lifting a namespace's node selector, or exempting the namespace from the cluster's."""

from collections.abc import Iterator, Mapping

from shiftwright.diagnosis.admission.node_selectors import KUBE_SELECTOR, PROJECT_SELECTOR, project_selector
from shiftwright.diagnosis.causes import CLUSTER_NODE_SELECTOR
from shiftwright.diagnosis.daemonset import DaemonSet, Report, forecast
from shiftwright.diagnosis.daemonset.controller import IMPOSED_LABELS, OWN_LABELS, Selection, select
from shiftwright.diagnosis.daemonset.prediction import STALE
from shiftwright.diagnosis.scheduling import is_finished
from shiftwright.diagnosis.scheduling.node_labels import REQUIRED
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.step import Step
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import controller_of, dig, name_of
from shiftwright.model.resources import DAEMONSETS
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import some
from shiftwright.workflows.diagnose_daemonset.fix import Fix

_WORKLOADS = {
    "Deployment": resources.DEPLOYMENTS,
    "StatefulSet": resources.STATEFUL_SETS,
    "CronJob": resources.CRON_JOBS,
    "DeploymentConfig": resources.DEPLOYMENT_CONFIGS,
}
_PLATFORM_LABELS = ("kubernetes.io/os", "kubernetes.io/arch")
# Admission reads namespaces from a cache. A pod made before that has caught up gets the old selector.
_CACHE_SECONDS = 2


def selector_fixes(cluster: Snapshot, daemonset: DaemonSet, report: Report) -> Iterator[Fix]:
    obstacles = list(report.faults)
    if report.desired:
        obstacles += report.excluded_only_by(*IMPOSED_LABELS)
    if any(obstacle.key == STALE for obstacle in obstacles):
        obstacles += forecast(cluster, daemonset, namespace_aware=report.namespace_aware).faults
    for cause in dict.fromkeys(obstacle.cause for obstacle in obstacles):
        keys = {obstacle.key for obstacle in obstacles if obstacle.cause == cause}
        if cause in IMPOSED_LABELS and (annotations := sorted(keys & {PROJECT_SELECTOR, KUBE_SELECTOR})):
            yield _lift(cluster, daemonset, cause, annotations, report.namespace_aware)
        elif STALE in keys:
            yield Fix(cause, "Replace the unplaced pods that keep an old selector")


def _lift(cluster: Snapshot, daemonset: DaemonSet, cause: str, annotations: list[str], is_aware: bool) -> Fix:
    namespace = daemonset.namespace
    title = f"Lift the node selector of namespace {namespace}"
    if cause == CLUSTER_NODE_SELECTOR:
        title = f"Exempt namespace {namespace} from the cluster's default node selector"
    patch = _annotate(namespace, dict.fromkeys(annotations, ""))
    affects, risks = [], []
    try:
        if is_aware and annotations == [KUBE_SELECTOR] and (hidden := project_selector(cluster, namespace)).text:
            # Even when empty, this annotation overrides the other selectors. Let those apply if they leave a node.
            removal = _annotate(namespace, {KUBE_SELECTOR: None})
            keeps = bool(_within_selectors(select(removal.simulate(cluster), daemonset, namespace_aware=True)))
            patch = removal if keeps else patch
            affects.append(f"{hidden.text}, from {hidden.origin}, {'then applies' if keeps else 'stays overridden'}")
        daemonsets, others = _neighbours(cluster, daemonset)
        freed = some([*daemonsets, *others], 12)
        affects.append(f"It also frees the new pods of {freed}" if freed else "Nothing else runs in the namespace")
        risks += [f"the namespace runs more than DaemonSets: {some(others)}"] if others else []
        risks += _spreading(cluster, patch) if is_aware else ()
    except Unread as unread:
        risks.append(f"what else it changes is not known: {unread.finding.summary}")
    step = Step(title=title, do=patch, steady=_CACHE_SECONDS, watch=daemonset.pods_address)
    return Fix(cause, title, (step,), affects=tuple(affects), risks=tuple(risks))


def _annotate(namespace: str, annotations: Mapping[str, str | None]) -> Patch:
    return Patch(patch=Address("namespaces", name=namespace), merge={"metadata": {"annotations": dict(annotations)}})


def _spreading(cluster: Snapshot, patch: Patch) -> Iterator[str]:
    """The DaemonSets that the selector confines, rather than contradicts, and that would reach further nodes."""
    lifted = patch.simulate(cluster)
    for each in map(DaemonSet, cluster.all(Address(DAEMONSETS, patch.patch.name))):
        before, after = (select(view, each, namespace_aware=True) for view in (cluster, lifted))
        gained = [name for name in after.wanted if name not in before.wanted]
        if gained and (_within_selectors(before) or not _chooses_nodes(each.template_spec)):
            yield f"it spreads DaemonSet {each.address.name} to {some(gained)}, which the selector keeps it from"


def _within_selectors(selection: Selection) -> list[str]:
    """The nodes that pass both the template's labels and the namespace's."""
    labels = OWN_LABELS | IMPOSED_LABELS
    return [name for name, why in selection.exclusions.items() if not any(each.cause in labels for each in why)]


def _chooses_nodes(spec: Obj) -> bool:
    """Whether a pod template says more about its nodes than their system and architecture."""
    terms = dig(spec, "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms", default=[])
    needs = [each for term in terms for kind in ("matchExpressions", "matchFields") for each in term.get(kind) or []]
    keys = [*(spec.get("nodeSelector") or {}), *(each["key"] for each in needs if each["operator"] in ("In", "Exists"))]
    return bool(spec.get("nodeName")) or any(key.removeprefix("beta.") not in _PLATFORM_LABELS for key in keys)


def _neighbours(cluster: Snapshot, daemonset: DaemonSet) -> tuple[list[str], list[str]]:
    """The namespace's other DaemonSets, and its other workloads, also those with no pod at present."""
    namespace = daemonset.namespace
    cluster.want(*(Address(resource, namespace) for resource in ("pods", DAEMONSETS, *_WORKLOADS.values())))
    others = [(kind, name_of(o)) for kind, each in _WORKLOADS.items() for o in cluster.all(Address(each, namespace))]
    known = set(others)
    prefixes = tuple(f"{name}-" for _, name in others)
    for pod in cluster.all(Address("pods", namespace)):
        owner = controller_of(pod) or {"kind": "Pod", "name": name_of(pod)}
        is_named = (owner["kind"], owner["name"]) in known or (
            owner["kind"] != "Pod" and owner["name"].startswith(prefixes)
        )
        if owner["kind"] != "DaemonSet" and not is_finished(pod) and not is_named:
            others.append((owner["kind"], owner["name"]))
    siblings = (name_of(each) for each in cluster.all(Address(DAEMONSETS, namespace)))
    return (
        [f"DaemonSet {name}" for name in siblings if name != daemonset.address.name],
        [f"{kind} {name}" for kind, name in dict.fromkeys(others)],
    )
