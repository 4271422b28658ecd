"""Playing the cluster: first its past, all at once, and then its present, a beat at a time."""

import asyncio
from collections.abc import Callable
from datetime import timedelta

from shiftwright.demo.controllers import (
    budgets,
    control_plane,
    daemonsets,
    deployment_configs,
    draining,
    endpoints,
    housekeeping,
    joining,
    machines,
    node_updates,
    operators,
    pods,
    pools,
    registry,
    rollouts,
    router,
    scheduler,
    upgrades,
)
from shiftwright.demo.controllers.reporting import event, report
from shiftwright.demo.controllers.world import Kubelet, World
from shiftwright.demo.objects import Object, dig, name_of, namespace_of
from shiftwright.demo.refusal import Refusal

EVENT_LIFE = timedelta(hours=3)
# Effects come before their causes, so that each step of a chain is there to be seen for one beat.
STAND_INS: tuple[tuple[str, Callable[[World, Object], None]], ...] = (
    ("namespaces", housekeeping.furnish),
    ("pods", pods.run),
    ("certificatesigningrequests", joining.sign),
    ("machines", machines.machine),
    ("machinesets", machines.machine_set),
    ("nodes", housekeeping.taint_by_state),
    ("nodes", node_updates.update),
    ("machineconfigpools", pools.reconcile),
    ("clusterversions", upgrades.reconcile),
    ("pods", scheduler.schedule),
    ("daemonsets", daemonsets.reconcile),
    ("replicasets", rollouts.replica_set),
    ("replicationcontrollers", rollouts.replica_set),
    ("statefulsets", rollouts.stateful_set),
    ("deployments", rollouts.deployment),
    ("deploymentconfigs", deployment_configs.reconcile),
    ("configs", registry.reconcile),
    ("ingresscontrollers", router.reconcile),
    ("dnses", operators.dns),
    ("clusteroperators", operators.monitoring),
    ("clusteroperators", control_plane.operate),
    ("clusteroperators", control_plane.authentication),
    ("lokistacks", operators.loki),
    ("clusterlogforwarders", operators.collector),
    ("poddisruptionbudgets", budgets.count),
    ("services", endpoints.reconcile),
)


def beat(world: World) -> None:
    store = world.store
    housekeeping.collect_garbage(world)
    for kubelet in world.kubelets.values():
        joining.join(world, kubelet)
    for plural, stand_in in STAND_INS:
        for item in store.all(plural):
            try:
                stand_in(world, item)
            except (Refusal, AttributeError, LookupError, TypeError, ValueError) as error:
                # Nothing validates what a user creates, and one malformed object must not stop the rest.
                event(store, item, "practice", "FailedPractice", f"The practice cluster cannot play this: {error!r}")


def settle(world: World) -> None:
    version = None
    while version != world.store.version:
        version = world.store.version
        beat(world)


async def play_present(world: World, seconds_per_beat: float) -> None:
    while True:
        version = world.store.version
        beat(world)
        await world.store.changed_or_due(version)
        await asyncio.sleep(seconds_per_beat)


def play_past(world: World) -> None:
    store = world.store
    chapters = world.scenario.chapters
    for chapter, end in zip(chapters, [*(one.age for one in chapters[1:]), timedelta()], strict=True):
        store.ago = chapter.age
        for plural, item in chapter.objects:
            _introduce(world, plural, item)
        settle(world)
        while store.skip_to_alarm(end if chapter.is_timed else chapter.age):
            settle(world)
        if chapter.age > EVENT_LIFE:
            for plural in ("events", joining.REQUESTS):
                for expired in store.all(plural):
                    store.remove(plural, expired)
    store.ago = timedelta()
    store.history.clear()


def _introduce(world: World, plural: str, item: Object) -> None:
    """Create an object of the data files, or change one that an earlier chapter brought."""
    store = world.store
    if plural == "forged_requests":
        joining.ask(store, name_of(item), [], **item["spec"])
    elif plural in ("joined_hosts", "joining_hosts"):
        own = {key: item[key] for key in item.keys() & {"metadata", "spec"}}
        node = joining.new_node(world, name_of(item), item["address"], item["cpus"], own)
        if plural == "joining_hosts":
            world.kubelets[name_of(item)] = Kubelet(node, approved_for_it=False)
        else:
            joining.set_ready(store, store.create("nodes", node), True)
    elif plural == "drained_nodes":
        while draining.evict_all(store, store.get("nodes", name_of(item))):
            settle(world)
    elif plural == "rebooted_hosts":
        world.booted[name_of(item)] = store.now()
        joining.set_ready(store, store.get("nodes", name_of(item)), None)
    elif plural == "deleted":
        store.delete(item["plural"], item)
    elif store.find(plural, name_of(item), namespace_of(item)):
        store.patch(plural, item, item)
    elif conditions := dig(item, "status", "conditions"):
        report(store, plural, store.create(plural, item), *conditions)
    else:
        store.create(plural, item)
