"""Pods that have a node, and do not run there."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.events import EVENTS, without_ids
from shiftwright.diagnosis.ids import CONTAINER_START, CRASH_LOOP, IMAGE_PULL, POD_NOT_READY, POD_STUCK, POD_TERMINATING
from shiftwright.diagnosis.logs import MOST_LOGS
from shiftwright.diagnosis.namespaces import not_ready_nodes, pods_in
from shiftwright.diagnosis.pods.crashes import IN_A_CRASH_LOOP, why_it_crashes
from shiftwright.diagnosis.pods.failures import NODES, Failure, Reason, failures_of, may_fail, whole_pod
from shiftwright.diagnosis.pods.probes import PROBE_FIELDS
from shiftwright.diagnosis.pods.pulls import is_bare, is_of_the_registry, pull_message, registry_of, why_no_image
from shiftwright.diagnosis.pods.revisions import REVISIONS, with_rollout
from shiftwright.diagnosis.pods.starts import why_not_started
from shiftwright.diagnosis.pods.stuck import NETWORK_NAMESPACES, telling_event, why_stuck
from shiftwright.diagnosis.pods.unready import why_not_ready, why_still_there
from shiftwright.diagnosis.pods.workloads import about, broken_with, listed, naming, subject_of, workload_of
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.diagnosis.storage.drivers import NODE_PLUGINS
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import holds, moment, qualified_name, since
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some

_FIRST_READ = (CRASH_LOOP, POD_STUCK, POD_NOT_READY)  # the order in which logs and whole pods are given out


@rule(
    Layer.PODS,
    needs.NODES,
    watch("pods", "metadata.finalizers"),
    read("pods", "spec", "status", *PROBE_FIELDS),
    read("configmaps", verbs=["get"]),
    read("persistentvolumeclaims", "spec.{volumeName,accessModes}", verbs=["get"]),
    needs.LOGS,
    EVENTS,
    NODE_PLUGINS,
    *REVISIONS,
    namespaced=True,
)
def containers(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    """Find pods that do not run. Those on a NotReady node, and those with no word from a kubelet, are left out."""
    yield from pods_in(cluster, namespace).gaps
    failures = [one for pod in cluster.once(_may_fail_in, namespace) for one in failures_of(cluster, pod)]
    pulls = (one for one in failures if one.id == IMAGE_PULL)
    silent = {registry_of(one.image) for one in pulls if is_of_the_registry(pull_message(cluster, one))}
    groups: dict[Hashable, list[Failure]] = {}
    for one in failures:
        groups.setdefault((one.id, _symptom(cluster, one, silent)), []).append(one)
    ranked = sorted(groups, key=lambda key: _rank(groups[key][0]))
    detailed = set(ranked[:MOST_LOGS])
    faults: dict[Hashable, tuple[Reason, list[Failure]]] = {}
    for key, alike in groups.items():
        if reason := _reason(cluster, alike, is_detailed=key in detailed):
            faults.setdefault((alike[0].id, reason.shared or key), (reason, []))[1].extend(alike)
    # A program that cannot reach another is more likely a consequence than a cause.
    by_pods: dict[Hashable, list[tuple[Reason, list[Failure]]]] = {}
    for key, (reason, alike) in sorted(faults.items(), key=lambda fault: bool(fault[1][0].caused_by)):
        same_pods = frozenset(qualified_name(one.pod) for one in alike)
        by_pods.setdefault(same_pods if alike[0].id == CRASH_LOOP else key, []).append((reason, alike))
    for (reason, alike), *others in by_pods.values():
        for other, (one, *_) in others:
            reason = _with_another(reason, other, one.container)
        yield _finding(cluster, reason, alike)


def _may_fail_in(cluster: Snapshot, namespace: str | None) -> list[Obj]:
    """It does not read the clock, so a monitor goes over all pods only when one has changed."""
    pods, lost = pods_in(cluster, namespace).objects, not_ready_nodes(cluster)
    return [pod for pod in pods if may_fail(pod) and node_of(pod) not in lost]


def _with_another(reason: Reason, other: Reason, container: str) -> Reason:
    """The reason, with that of a further container of the same pods."""
    fix = reason.fix if other.fix in reason.fix else f"{reason.fix}\nFor {container}: {other.fix}"
    says = f"{reason.says.rstrip('.')}. {container[0].upper()}{container[1:]} fails too"
    evidence = (*reason.evidence, f"Also: {other.says.removeprefix(f'{IN_A_CRASH_LOOP}: ')}", *other.evidence)
    related = (*reason.may_follow, *other.may_follow, *other.caused_by)
    return replace(reason, says=says, fix=fix, evidence=evidence, may_follow=related)


def _rank(one: Failure) -> int:
    return _FIRST_READ.index(one.id) if one.id in _FIRST_READ else len(_FIRST_READ)


def _symptom(cluster: Snapshot, one: Failure, silent_registries: set[str]) -> Hashable:
    """What the pods have in common that one of them can be examined for."""
    if one.id == IMAGE_PULL:
        registry, said = registry_of(one.image), pull_message(cluster, one)
        is_registrys = registry in silent_registries and (is_bare(said) or is_of_the_registry(said))
        return registry if is_registrys else one.image
    kind, name = workload_of(one.pod)
    workload = (one.namespace, one.image) if kind == "Pod" else (kind, name)
    if one.id == POD_STUCK:
        return workload, one.name, without_ids(telling_event(cluster, one).get("message", ""), one.pod)
    if one.id == CONTAINER_START:
        return workload, one.name, without_ids(one.message, one.pod)
    return workload, one.name, tuple(one.pod["metadata"].get("finalizers") or ()) if one.id == POD_TERMINATING else ()


def _reason(cluster: Snapshot, alike: list[Failure], *, is_detailed: bool) -> Reason | None:
    one = max(alike, key=lambda each: (each.is_overdue(cluster), each.status.get("restartCount", 0)))
    if one.id == IMAGE_PULL:
        return why_no_image(cluster, alike)
    if one.id == CONTAINER_START:
        return why_not_started(one)
    if one.id == POD_TERMINATING:
        return why_still_there(cluster, one)
    explain = {POD_STUCK: why_stuck, POD_NOT_READY: why_not_ready}.get(one.id, why_it_crashes)
    return explain(cluster, one, whole_pod(cluster, one.pod) if is_detailed else {}, with_log=is_detailed)


def _finding(cluster: Snapshot, reason: Reason, alike: list[Failure]) -> Finding:
    id, pods = alike[0].id, list({qualified_name(one.pod): one.pod for one in alike}.values())
    nodes = list(dict.fromkeys(filter(None, map(node_of, pods))))
    says = reason.says.replace(NODES, some(nodes, 3))
    says = f"are {says.removeprefix('is ')}" if pods[1:] and says.startswith("is ") else says
    evidence = (*reason.evidence, listed(pods), *([f"On {some(nodes)}"] if nodes else []))
    began = min(filter(None, (since(pod, "Ready") for pod in pods if not holds(pod, "Ready"))), default=None)
    breaks = broken_with(pods)
    if id == POD_TERMINATING:
        began = moment(pods[0]["metadata"]["deletionTimestamp"])
        breaks += tuple({links.deletion_in(one.namespace): None for one in alike})
    elif alike[0].namespace in NETWORK_NAMESPACES and workload_of(pods[0])[0] == "DaemonSet":
        breaks += tuple(map(links.pod_network, nodes))
    # Pressure may explain a pod that does not get Ready, unless the same fails on other nodes too.
    is_local = len(nodes) == 1 and id in (POD_STUCK, POD_NOT_READY) and reason.severity is Severity.WARNING
    finding = Finding(id, reason.severity, subject_of(pods), f"{naming(pods)} {says}", evidence, reason.fix)
    finding = replace(finding, about=about(pods), since=began, breaks=breaks, caused_by=reason.caused_by)
    finding = replace(finding, may_follow=(links.node_pressure(nodes[0]),) if is_local else reason.may_follow)
    return with_rollout(cluster, finding, pods) if reason.of_template else finding
