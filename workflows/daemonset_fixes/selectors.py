"""Lifting a namespace's node selector, or exempting the namespace from the cluster's."""

from collections.abc import Iterator

from shiftwright.diagnosis.address import Address
from shiftwright.diagnosis.admission.node_selectors import KUBE_SELECTOR, PROJECT_SELECTOR
from shiftwright.diagnosis.daemonset import DAEMONSETS, DaemonSet, Report, forecast
from shiftwright.diagnosis.daemonset.controller import IMPOSED_LABELS
from shiftwright.diagnosis.daemonset.prediction import STALE
from shiftwright.diagnosis.objects import controller_of, name_of
from shiftwright.diagnosis.scheduling import is_finished
from shiftwright.diagnosis.snapshot import Snapshot, Unread
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.step import Step
from shiftwright.text import some
from shiftwright.workflows.daemonset_fixes.fix import Fix

_WORKLOADS = {
    "Deployment": "deployments.apps",
    "StatefulSet": "statefulsets.apps",
    "CronJob": "cronjobs.batch",
    "DeploymentConfig": "deploymentconfigs.apps.openshift.io",
}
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
            yield _lift(cluster, daemonset, cause, annotations)
        elif STALE in keys:
            yield Fix(cause, "Replace the unplaced pods that keep an old selector")


def _lift(cluster: Snapshot, daemonset: DaemonSet, cause: str, annotations: list[str]) -> Fix:
    namespace = daemonset.namespace
    title = f"Lift the node selector of namespace {namespace}"
    if cause == "cluster-node-selector":
        title = f"Exempt namespace {namespace} from the cluster's default node selector"
    empty = {"metadata": {"annotations": dict.fromkeys(annotations, "")}}
    step = Step(
        title=title,
        do=Patch(patch=Address("namespaces", name=namespace), merge=empty),
        steady=_CACHE_SECONDS,
        watch=daemonset.pods_address,
    )
    try:
        daemonsets, others = _neighbours(cluster, daemonset)
    except Unread as unread:
        return Fix(cause, title, (step,), risks=(f"what else runs there is not known: {unread.finding.summary}",))
    affects = f"It also frees the new pods of {some([*daemonsets, *others], 12)}" if daemonsets or others else ""
    risks = (f"the namespace runs more than DaemonSets: {some(others)}",) if others else ()
    return Fix(cause, title, (step,), affects=(affects or "Nothing else runs in the namespace",), risks=risks)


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
