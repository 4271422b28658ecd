"""What can go wrong, quietly, with a new infra set."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.ids import MACHINE_INVALID, NOT_APPLICABLE
from shiftwright.diagnosis.machines.controllers import controller_health, prerequisites
from shiftwright.diagnosis.machines.daemons import kept_off
from shiftwright.diagnosis.machines.differences import firewall_gap
from shiftwright.diagnosis.machines.index import MachineIndex
from shiftwright.diagnosis.machines.providers import AZURE, gpu_settings, provider_of, spot_settings
from shiftwright.diagnosis.machines.sets import (
    CLUSTER_LABEL,
    INFRA,
    MACHINES,
    SETS,
    members,
    node_labels,
    node_name,
    node_taints,
    provider_spec,
    ready_of,
    replicas_of,
    template_of,
)
from shiftwright.diagnosis.machines.webhook import refused
from shiftwright.diagnosis.machines.zones import zone_of, zones_around
from shiftwright.diagnosis.scheduling import taint_text
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Remedy, Severity, declare
from shiftwright.model.objects import dig, labels_of, name_of
from shiftwright.model.selectors import selects
from shiftwright.model.snapshot import Snapshot, Unread, findings_of
from shiftwright.text import count, some
from shiftwright.workflows.ids import SOURCE_UNPROVEN
from shiftwright.workflows.infra_machineset.ids import INSTANCE_TYPE
from shiftwright.workflows.infra_machineset.inputs import InfraMachineSet
from shiftwright.workflows.infra_machineset.manifests import LONGEST_NAME, POOL
from shiftwright.workflows.infra_machineset.zone_plans import ZonePlan, zone_plans

FEW_INFRA_NODES = declare("few-infra-nodes", "There will be fewer than three infra nodes.")
INFRA_EXISTS = declare(
    "infra-exists", "A zone has an infra MachineSet already. It blocks or warns if that set is not what was asked for."
)
NAME_TOO_LONG = declare(
    "name-too-long", "A new MachineSet's name was shortened, or may be too long for an Azure public IP."
)
NO_TAINT = declare("no-taint", "The new infra nodes get no taint, so applications will be scheduled on them.")
POOL_OVERLAP = declare("pool-overlap", "The new nodes would be in two custom MachineConfigPools.")
POOL_REBOOT = declare("pool-reboot", "A node that joins the infra MachineConfigPool may be drained and rebooted.")
SELECTOR_OVERLAP = declare("selector-overlap", "Another MachineSet's selector also matches the new Machines.")
ZONE_NO_SOURCE = declare(
    "zone-no-source", "No worker MachineSet can be cloned into the zone, as its subnet or the like cannot be computed."
)
ZONE_UNVERIFIED = declare(
    "zone-unverified", "No node of the cluster runs in the zone, so nothing proves that it can be used."
)
INHERITS_SPOT = declare("inherits-spot", "The MachineSet to clone uses spot instances.")
INHERITS_GPU = declare("inherits-gpu", "The MachineSet to clone has GPUs.")
INHERITS_MARKS = declare(
    "inherits-marks", "The MachineSet to clone has node labels or taints, which the new nodes inherit."
)

_LONGEST_IP_NAME = 63
_ANY_WORKER = {"kubernetes.io/os": "linux", "beta.kubernetes.io/os": "linux", "node-role.kubernetes.io/worker": ""}


def zones_exist(given: InfraMachineSet, cluster: Snapshot) -> Iterator[Finding]:
    """The zones exist, and a worker set can be carried to each"""
    nodes = cluster.attempt(cluster.all, "nodes")
    for plan in zone_plans(given, cluster):
        spec, source = provider_spec(plan.source), name_of(plan.source)
        zones = zones_around(cluster, spec, () if isinstance(nodes, Unread) else nodes)
        if unknown := zones.unknown(plan.zone, plan.zone):
            yield unknown
        elif plan.zone != zone_of(cluster, spec) and plan.zone not in zones.proven and not plan.existing:
            summary = f"Zone {plan.zone} is unverified: no node of this cluster runs there"
            evidence = (f"Nodes run in: {', '.join(sorted(zones.proven)) or 'no known zone'}",)
            fix = f"Check with {zones.provider.name} that it exists for your account, and offers this machine type."
            yield Finding(ZONE_UNVERIFIED, Severity.WARNING, plan.zone, summary, evidence, fix)
        if plan.manifest is None and not plan.existing and not unknown:
            bound = ", ".join(zones.provider.with_zone) or "the placement"
            summary = (
                f"{source} is not in {plan.zone}, and on {zones.provider.name} these change with the zone: {bound}"
            )
            evidence = ("Their values differ from one installation to the next, and cannot be computed.",)
            fix = f"Clone a worker set that is in {plan.zone}: leave out source=, or create one there first."
            yield Finding(ZONE_NO_SOURCE, Severity.ERROR, plan.zone, summary, evidence, fix)


def sources_work(given: InfraMachineSet, cluster: Snapshot) -> Iterator[Finding]:
    """The worker sets can be cloned"""
    for plan, manifest in _new(given, cluster):
        name, spec, about = name_of(plan.source), provider_spec(manifest), Ref.of("MachineSet", plan.source)
        if CLUSTER_LABEL not in labels_of(template_of(manifest)):
            summary = f"The template of {name} lacks the label {CLUSTER_LABEL}, so its Machines are ignored"
            yield Finding(
                MACHINE_INVALID, Severity.ERROR, name, summary, fix="Correct it, or name another source=", about=about
            )
        if not ready_of(plan.source):
            gap = firewall_gap(MachineIndex(cluster), plan.source)
            summary = f"{name} has no ready Machine, so nothing proves that its settings work"
            fix = "See why with: shiftwright diagnose machines" if replicas_of(plan.source) else None
            yield Finding(
                SOURCE_UNPROVEN, Severity.WARNING, name, summary, gap.evidence if gap else (), fix, about=about
            )
        extras = [*node_labels(plan.source), *map(taint_text, node_taints(plan.source))]
        for finding_id, settings, consequence in (
            (INHERITS_SPOT, spot_settings(spec), "spot instances, which the cloud may take away at any time"),
            (INHERITS_GPU, gpu_settings(spec), "GPUs, which infra components do not use"),
            (INHERITS_MARKS, extras, "these node labels and taints"),
        ):
            if settings:
                summary = f"From {name}, the new nodes inherit {consequence}: {', '.join(settings)}"
                yield Finding(
                    finding_id, Severity.WARNING, name, summary, fix="Name a plainer set with source=", about=about
                )
        yield from refused(cluster, manifest, f"Choose another instance_type= or source=, or correct {name}.")
        yield from _unproven_size(cluster, spec)


def names_are_free(given: InfraMachineSet, cluster: Snapshot) -> Iterator[Finding]:
    """The names are free, and short enough"""
    for plan, manifest in _new(given, cluster):
        name, spec, labels = name_of(manifest), provider_spec(manifest), labels_of(template_of(manifest))
        if name != plan.name:
            summary = f"{plan.name} is longer than {LONGEST_NAME} characters, so the set is called {name}"
            yield Finding(NAME_TOO_LONG, Severity.WARNING, name, summary)
        ip_name = f"{labels.get(CLUSTER_LABEL)}-{name}-xxxxx"
        if provider_of(spec) is AZURE and spec.get("publicIP") and len(ip_name) > _LONGEST_IP_NAME:
            summary = f"With publicIP, Azure may refuse a name as long as {ip_name}"
            yield Finding(NAME_TOO_LONG, Severity.WARNING, name, summary, fix="Clone a set without publicIP.")
        for other in cluster.all(SETS):
            if name_of(other) != name and selects(dig(other, "spec", "selector") or None, labels):
                summary = f"The selector of {name_of(other)} also matches the Machines of {name}"
                yield Finding(
                    SELECTOR_OVERLAP, Severity.WARNING, name_of(other), summary, about=Ref.of("MachineSet", other)
                )


def enough_nodes(given: InfraMachineSet, cluster: Snapshot) -> Iterator[Finding]:
    """No zone gets a second infra set, and the nodes will be enough"""
    plans = zone_plans(given, cluster)
    for plan in plans:
        if plan.existing:
            yield replace(_already_there(given, plan, plan.existing), about=Ref.of("MachineSet", plan.existing))
    present = sum(INFRA in labels_of(node) for node in cluster.all("nodes"))
    promised = sum(replicas_of(plan.existing) for plan in plans if plan.existing)
    total = max(present, promised) + (0 if given.save_to and present else given.replicas * len(_new(given, cluster)))
    if total < 3:
        evidence = ("The registry, the router and monitoring each need 2 nodes; Elasticsearch needs 3.",)
        summary, fix = f"There will be only {count(total, 'infra node')}", "Raise replicas=, or add zones."
        yield Finding(FEW_INFRA_NODES, Severity.WARNING, "infra nodes", summary, evidence, fix)


def machine_api_works(given: InfraMachineSet, cluster: Snapshot) -> Iterator[Finding]:
    """The Machine API is healthy, and has what the sets need"""
    if not given.save_to:
        yield from controller_health(cluster)
    for plan, _ in (new := _new(given, cluster)):
        yield from findings_of(prerequisites, cluster, plan.source, given.replicas * len(new))


def daemons_follow(given: InfraMachineSet, cluster: Snapshot) -> Iterator[Finding]:
    """The taint keeps applications off, and no DaemonSet that is needed"""
    nodes = _future_nodes(given, cluster)
    if nodes and not given.taint:
        summary = "Without a taint, applications will land on the infra nodes, which then need a subscription"
        yield Finding(NO_TAINT, Severity.WARNING, "infra nodes", summary, fix="Leave taint=true.")
    if any(node["spec"]["taints"] for node in nodes):
        found = (kept_off(daemonset, nodes, "the new nodes") for daemonset in cluster.all(resources.DAEMONSETS))
        yield from filter(None, found)


def pool_is_possible(given: InfraMachineSet, cluster: Snapshot) -> Iterator[Finding]:
    """The new nodes will be in one MachineConfigPool"""
    if not cluster.serves(POOL.resource):
        if given.pool:
            summary = "This cluster has no MachineConfigPools"
            yield Finding(NOT_APPLICABLE, Severity.ERROR, str(POOL), summary, fix="Leave pool=false.")
        return
    pools = {name_of(pool): dig(pool, "spec", "nodeSelector") for pool in cluster.all(POOL.collection)}
    if given.pool and "infra" not in pools:
        pools["infra"] = {"matchLabels": {INFRA: ""}}
        present = [name_of(node) for node in cluster.all("nodes") if INFRA in labels_of(node)]
        summary = "A node that joins the infra pool may be drained and rebooted"
        evidence = (f"These would join it too: {some(present)}",) if present else ()
        yield Finding(POOL_REBOOT, Severity.WARNING, str(POOL), summary, evidence)
    for node in _future_nodes(given, cluster):
        custom = sorted(
            name for name, selector in pools.items() if name != "worker" and selects(selector, labels_of(node))
        )
        if len(custom) > 1:
            summary = f"The new nodes would be in the pools {', '.join(custom)}, and a node may be in only one"
            yield Finding(POOL_OVERLAP, Severity.ERROR, str(POOL), summary, fix="Name a plainer set with source=")


def _new(given: InfraMachineSet, cluster: Snapshot) -> list[tuple[ZonePlan, Obj]]:
    return [(plan, plan.manifest) for plan in zone_plans(given, cluster) if plan.manifest and not plan.existing]


def _unproven_size(cluster: Snapshot, spec: Obj) -> Iterator[Finding]:
    provider = provider_of(spec)
    size = provider.size_of(spec)
    if provider.size and all(provider.size_of(provider_spec(other)) != size for other in cluster.all(SETS)):
        summary = f"No MachineSet uses {size}, so nothing proves that the zones offer it"
        fix = "Check its spelling, and that its processor is of the kind that the boot image is for."
        yield Finding(INSTANCE_TYPE, Severity.WARNING, size, summary, fix=fix)


def _already_there(given: InfraMachineSet, plan: ZonePlan, existing: Obj) -> Finding:
    name, spec = name_of(existing), provider_spec(existing)
    is_tainted = any(taint.get("key") == INFRA for taint in node_taints(existing))
    summary = f"{plan.zone or 'The cluster'} has the infra set {name} already"
    if (lacking := given.replicas - replicas_of(existing)) > 0:
        short = Finding(INFRA_EXISTS, Severity.ERROR, name, f"{summary}, with too few replicas")
        return short.offering("Grow it", Remedy.of("add-node", machineset=name, count=lacking))
    fix = (
        "To keep the set, give the instance_type= and taint= that it has. To change it, edit it and replace its "
        "Machines one at a time: each node is drained, and the data on its disks is lost."
    )
    if given.instance_type not in (None, size := provider_of(spec).size_of(spec)):
        return Finding(INFRA_EXISTS, Severity.ERROR, name, f"{summary}, of size {size}", fix=fix)
    if is_tainted != given.taint:
        severity, how = (Severity.ERROR, "with") if is_tainted else (Severity.WARNING, "without")
        return Finding(INFRA_EXISTS, severity, name, f"{summary}, {how} the infra taint", fix=fix)
    return Finding(INFRA_EXISTS, Severity.INFO, name, f"{summary}, so it gets no other")


def _future_nodes(given: InfraMachineSet, cluster: Snapshot) -> list[Obj]:
    """What each new set's nodes will look like, going by a node of its source."""
    nodes = []
    for plan, manifest in _new(given, cluster):
        linked = next(filter(None, map(node_name, members(plan.source, cluster.all(MACHINES)))), None)
        sibling = cluster.get(Address("nodes", name=linked)) if linked else None
        labels = _ANY_WORKER | (_automatic_labels(sibling) if sibling else {}) | node_labels(manifest)
        nodes.append({"metadata": {"name": plan.name, "labels": labels}, "spec": {"taints": node_taints(manifest)}})
    return nodes


def _automatic_labels(node: Obj) -> dict[str, str]:
    """The node's labels that a kubelet sets, without those that someone put on this one node."""
    prefixes = ("kubernetes.io/", "beta.kubernetes.io/", "topology.", "node.kubernetes.io/", "node.openshift.io/")
    return {key: value for key, value in labels_of(node).items() if key.startswith(prefixes)}
