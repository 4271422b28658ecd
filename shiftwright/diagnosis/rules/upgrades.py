"""The ClusterVersion: an upgrade or installation that is refused, failing, stalled or under way."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.conditions import said_by, words_of
from shiftwright.diagnosis.edits import EDITS
from shiftwright.diagnosis.ids import UPGRADE_IN_PROGRESS
from shiftwright.diagnosis.namespaces import readable
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.diagnosis.upgrade.members import POOLS
from shiftwright.diagnosis.upgrade.messages import clause
from shiftwright.diagnosis.upgrade.progress import Progress, awaited_operators, progress_of
from shiftwright.diagnosis.upgrade.refusal import asks_for_another, is_running, refusal_of, refused, requested
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.needs import watch
from shiftwright.model.objects import condition, dig, holds, name_of, since
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some, span

VERSION_FAILING = declare("version-failing", "The ClusterVersion reports `Failing=True`.")
UPGRADE_STALLED = declare("upgrade-stalled", "An upgrade has stopped advancing, or an installation is overdue.")
UPGRADE_NOT_STARTED = declare("upgrade-not-started", "The cluster version operator has not seen a requested upgrade.")
INSTALLING = declare("installing", "No version was ever completed: the cluster is still being installed.")

_DIP = timedelta(minutes=5)  # for which `oc adm upgrade status` is silent about an operator
_OBJECT = re.compile(r'(deployment|daemonset) "?([\w.-]+)/([\w.-]+)', re.I)
_KINDS = {"deployment": "Deployment", "daemonset": "DaemonSet"}


@rule(Layer.OPERATORS, needs.VERSIONS, watch(resources.CLUSTER_VERSIONS, EDITS), needs.OPERATORS, POOLS, needs.NODES)
def cluster_version(cluster: Snapshot) -> Iterator[Finding]:
    for version in cluster.all(resources.CLUSTER_VERSIONS):
        if refusal := refusal_of(cluster, version):
            yield refused(cluster, version, refusal)
        progress = progress_of(cluster, version) if is_running(cluster, version) else None
        fails = holds(version, "Failing") and refusal.get("type") != "Failing"
        began = since(version, "Failing") or cluster.now
        is_passing = progress and (progress.is_installation or cluster.now - began < _DIP)
        if fails:
            yield _failing(version, progress)
        if progress and progress.is_stalled and not fails:
            yield _stalled(cluster, version, progress)
        elif progress and not progress.is_stalled and (is_passing or not fails):
            yield _under_way(version, progress)
        elif not progress and not refusal:
            yield from _not_started(version)


def _under_way(version: Obj, progress: Progress) -> Finding:
    summary = f"An upgrade is under way: nodes and operators restart in turn, for {progress.target}"
    if progress.is_installation:
        summary = f"The cluster is still being installed with {progress.target}: its operators start in turn"
    id, said = INSTALLING if progress.is_installation else UPGRADE_IN_PROGRESS, said_by(version, "Progressing")
    finding = Finding(id, Severity.INFO, "clusterversion", summary, said, about=Ref.of("ClusterVersion", version))
    return replace(finding, since=progress.started, is_planned=True, breaks=(links.UPGRADE,))


def _failing(version: Obj, progress: Progress | None) -> Finding:
    message = condition(version, "Failing").get("message") or "no reason is given"
    parts = [clause(re.sub(r" \(\d+ of \d+\)", "", part)) for part in message.split("\n* ")]
    parts = parts[1:] or parts
    state = f"{progress.name} cannot go on" if progress else "The cluster cannot reach or keep its version"
    awaited = awaited_operators(version, "Failing")
    workloads = (Ref(_KINDS[kind.lower()], name, namespace) for kind, namespace, name in _OBJECT.findall(message))
    webhooks = map(links.webhook, re.findall(r'webhook "([^"]+)"', message))
    return Finding(
        VERSION_FAILING,
        Severity.ERROR,
        "clusterversion",
        f"{state}: {parts[0]}",
        (*(f"Also: {part}" for part in parts[1:6]), *said_by(version, "Progressing")),
        "The cluster version operator keeps trying, and goes on once that is resolved. Its log has the whole error: "
        "oc logs -n openshift-cluster-version deployment/cluster-version-operator",
        about=Ref.of("ClusterVersion", version),
        since=since(version, "Failing"),
        caused_by=(
            *webhooks,
            *workloads,
            *map(links.operator, awaited),
            *_pools_behind(awaited),
            *map(links.managed_pods_of, _homes(awaited)),
            links.UPGRADE,
        ),
        may_follow=tuple(map(links.operator, words_of([message]))),
    )


def _stalled(cluster: Snapshot, version: Obj, progress: Progress) -> Finding:
    operators = [one for one in readable(cluster, resources.CLUSTER_OPERATORS) if name_of(one) in progress.awaited]
    said = {name_of(one): clause(condition(one, "Progressing").get("message") or "") for one in operators}
    overrides = [
        f"spec.overrides leaves {one.get('kind')} {one.get('namespace')}/{one.get('name')} unmanaged"
        for one in dig(version, "spec", "overrides", default=[])
        if one.get("unmanaged")
    ]
    age = span((cluster.now - (progress.moved or cluster.now)).total_seconds())
    state = f"has not ended after {age}" if progress.is_installation else f"is stalled, with no progress for {age}"
    waits = f": it waits for ClusterOperator {some(progress.awaited, 4)}" if progress.awaited else ""
    homes = _homes(progress.awaited)
    named = re.findall(r'(Deployment|DaemonSet) "/?([\w-]+)/([\w.-]+)"', " ".join(said.values()))
    return Finding(
        UPGRADE_STALLED,
        Severity.ERROR,
        "clusterversion",
        f"{progress.name} {state}{waits}",
        (
            *said_by(version, "Progressing"),
            *[f"{name}: {its}" for name, its in said.items() if its][:6],
            *overrides[:3],
        ),
        "Resolve what it waits for, and it goes on by itself. Do not force it, and do not try to go back.",
        about=Ref.of("ClusterVersion", version),
        since=progress.moved,
        caused_by=(
            links.managed_pods_of("openshift-cluster-version"),
            *map(links.operator, progress.awaited),
            *_pools_behind(progress.awaited),
            *(Ref(kind, name, namespace) for kind, namespace, name in named),
            *map(links.managed_pods_of, homes),
            *map(links.node_ready, words_of(said.values())),
        ),
        may_follow=(*map(links.pods_of, homes), links.ANY_POOL, links.NO_WORKERS),
    )


def _homes(operators: tuple[str, ...]) -> list[str]:
    return [f"openshift-{name}{end}" for name in operators for end in ("", "-operator")]


def _pools_behind(awaited: tuple[str, ...]) -> list[Ref]:
    return [Ref("MachineConfigPool", "master"), links.ANY_POOL] if "machine-config" in awaited else []


def _not_started(version: Obj) -> Iterator[Finding]:
    seen, target = dig(version, "status", "observedGeneration"), requested(version)
    if asks_for_another(version) and seen and seen < dig(version, "metadata", "generation", default=0):
        yield Finding(
            UPGRADE_NOT_STARTED,
            Severity.WARNING,
            "clusterversion",
            f"The upgrade to {target} was asked for, and Deployment cluster-version-operator has not taken it up",
            fix="If this lasts over a minute, see whether it runs: oc get deployment,pods -n openshift-cluster-version",
            about=Ref.of("ClusterVersion", version),
            caused_by=(links.managed_pods_of("openshift-cluster-version"),),
        )
