"""Workloads arrive stopped, so that none starts on an empty volume."""

import json
from shlex import join

from shiftwright.model.address import Obj
from shiftwright.model.objects import dig, name_of

_SCALED = ("DeploymentConfig", "Deployment", "StatefulSet", "ReplicaSet", "ReplicationController")
_NOWHERE = "shiftwright.io/stopped"


def stop(obj: Obj) -> list[str]:
    """Change the object so that it runs nothing. Returns the commands that make it as it was."""
    kind, spec = obj["kind"], obj.get("spec") or {}
    oc, name = ("oc", "-n", obj["metadata"].get("namespace", "")), f"{kind.lower()}/{name_of(obj)}"

    def patch(merge: Obj) -> str:
        return join((*oc, "patch", name, "--type=merge", "-p", json.dumps({"spec": merge})))

    commands = []
    if kind in _SCALED:
        replicas, spec["replicas"] = spec.get("replicas", 1), 0
        commands += [join((*oc, "scale", name, f"--replicas={replicas}"))] if replicas else []
    if kind == "DeploymentConfig" and _has_hooks(spec) and not spec.get("paused"):
        spec["paused"] = True  # a hook, such as a database migration, runs even with no replicas
        commands.append(patch({"paused": False}))
    if kind == "DaemonSet":
        pod = spec["template"]["spec"]
        pod["nodeSelector"] = (pod.get("nodeSelector") or {}) | {_NOWHERE: "true"}
        commands.append(patch({"template": {"spec": {"nodeSelector": {_NOWHERE: None}}}}))
    if kind == "CronJob" and not spec.get("suspend"):
        spec["suspend"] = True
        commands.append(patch({"suspend": False}))
    return commands


def _has_hooks(spec: Obj) -> bool:
    return any(
        dig(spec, "strategy", way, hook)
        for way in ("rollingParams", "recreateParams")
        for hook in ("pre", "mid", "post")
    )
