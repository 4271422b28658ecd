"""OpenShift 3's DeploymentConfigs: each change of the template gets the next numbered ReplicationController."""

from shiftwright.demo.controllers.reporting import fingerprint
from shiftwright.demo.controllers.rollouts import roll
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, annotations_of, dig, labels_of, merged, name_of, namespace_of, owned_by
from shiftwright.demo.store import Store

TEMPLATE = "practice.example/template"  # the real controller keeps the whole config in an annotation


def reconcile(world: World, config: Object) -> None:
    store, version = world.store, dig(config, "status", "latestVersion", default=0)
    newest = store.find("replicationcontrollers", f"{name_of(config)}-{version}", namespace_of(config))
    if not newest or (_follows_changes(config) and annotations_of(newest)[TEMPLATE] != _fingerprint(config)):
        config = store.patch("deploymentconfigs", config, {"status": {"latestVersion": version + 1}})
        newest = _revision(store, config, version + 1)
    roll(store, config, newest)


def _follows_changes(config: Object) -> bool:
    triggers = dig(config, "spec", "triggers", default=[{"type": "ConfigChange"}])
    return not config["spec"].get("paused") and any(trigger["type"] == "ConfigChange" for trigger in triggers)


def _fingerprint(config: Object) -> str:
    return fingerprint(config["spec"]["template"])


def _revision(store: Store, config: Object, version: int) -> Object:
    name = f"{name_of(config)}-{version}"
    own = {"deployment": name, "deploymentconfig": name_of(config)}
    template = merged(config["spec"]["template"], {"metadata": {"labels": own}})
    metadata = {
        "name": name,
        "namespace": namespace_of(config),
        "labels": labels_of(config) | {"openshift.io/deployment-config.name": name_of(config)},
        "annotations": {
            "openshift.io/deployment-config.name": name_of(config),
            "openshift.io/deployment-config.latest-version": str(version),
            TEMPLATE: _fingerprint(config),
        },
        "ownerReferences": owned_by(config),
    }
    spec = {"replicas": 0, "selector": config["spec"]["selector"] | own, "template": template}
    return store.create("replicationcontrollers", {"metadata": metadata, "spec": spec})
