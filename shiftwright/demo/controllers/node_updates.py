"""The machine-config daemon and its drain controller: a node is drained, rebooted and uncordoned."""

import uuid

from shiftwright.demo.controllers.control_plane import MASTER
from shiftwright.demo.controllers.draining import evict_all
from shiftwright.demo.controllers.joining import set_ready
from shiftwright.demo.controllers.reporting import event
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, annotations_of, condition_of, dig, holds, labels_of, name_of
from shiftwright.demo.store import Store

PREFIX = "machineconfiguration.openshift.io/"
PULL_SECRET_DIGITS = 8  # the end of a rendered configuration's name, which stands for the pull secret
LONGEST_DRAIN = 3600  # seconds
# In the past an update takes as long as a real one. In the present nobody should have to wait for that.
MASTER_REBOOT, WORKER_REBOOT, PRESENT_REBOOT = 25 * 60, 6 * 60, 4  # seconds


def noted(node: Object, key: str) -> str:
    return annotations_of(node).get(PREFIX + key, "")


def note(store: Store, node: Object, **values: str) -> Object:
    return store.patch("nodes", node, {"metadata": {"annotations": {PREFIX + key: one for key, one in values.items()}}})


def update(world: World, node: Object) -> None:
    store, name, wanted = world.store, name_of(node), noted(node, "desiredConfig")
    drain, uncordon = f"drain-{wanted}", f"uncordon-{wanted}"
    if wanted == noted(node, "currentConfig"):
        return
    if wanted[:-PULL_SECRET_DIGITS] == noted(node, "currentConfig")[:-PULL_SECRET_DIGITS]:
        note(store, node, state="Done", currentConfig=wanted)  # a pull secret needs no drain and no reboot
    elif noted(node, "desiredDrain") != drain:
        note(store, node, state="Working", desiredDrain=drain)
        store.patch("nodes", node, {"spec": {"unschedulable": True}})
    elif noted(node, "lastAppliedDrain") != drain:
        _drain(world, node)
    elif store.has_passed(_reboot_seconds(world, node), since=condition_of(node, "Ready")["lastTransitionTime"]):
        world.down.discard(name)
        set_ready(store, node, True)
        booted = {"spec": {"unschedulable": None}, "status": {"nodeInfo": {"bootID": str(uuid.uuid4())}}}
        store.patch("nodes", node, booted)
        note(store, node, state="Done", currentConfig=wanted, desiredDrain=uncordon, lastAppliedDrain=uncordon)


def _reboot_seconds(world: World, node: Object) -> float:
    if not world.store.is_in_the_past:
        return PRESENT_REBOOT * world.pace
    return MASTER_REBOOT if MASTER in labels_of(node) else WORKER_REBOOT


def _drain(world: World, node: Object) -> None:
    store, name = world.store, name_of(node)
    if not evict_all(store, node) and holds(node, "Ready"):
        world.down.add(name)
        set_ready(
            store, note(store, node, state="Working", reason="", lastAppliedDrain=noted(node, "desiredDrain")), None
        )
        return
    taints = dig(node, "spec", "taints", default=[])
    began = next((taint["timeAdded"] for taint in taints if taint["key"].endswith("/unschedulable")), store.now())
    if store.has_passed(LONGEST_DRAIN, since=began):
        reason = (
            f"failed to drain node: {name} after 1 hour. Please see machine-config-controller logs for more information"
        )
        note(store, node, state="Degraded", reason=reason)
        event(store, node, "machineconfigdaemon", "FailedToDrain", reason, every=LONGEST_DRAIN)
