"""Writing a cluster to disk in the layout of `oc adm must-gather`.

The paths are those of oc's pkg/cli/admin/inspect, and the choice of resources that of must-gather's `gather` script.
"""

from datetime import UTC, datetime

import yaml

CLUSTER_WIDE = "nodes,csr,clusteroperators,clusterversions,apiservices"
_IN_A_NAMESPACE = {"pods": "Pod", "secrets": "Secret", "events": "Event", "daemonsets.apps": "DaemonSet"}


def must_gather(plane, folder, namespaces):
    root = folder / "images-example-must-gather-sha256-0f3a"
    _write(folder / "timestamp", f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f} +0000 UTC m=+0.1\n")
    _write(root / "version", "openshift/must-gather\n4.20.2\n")
    _write(root / "monitoring/prometheus/rules.json", '{"status": "success"}')
    for obj in plane.get(f"{CLUSTER_WIDE},schedulers")["items"]:
        group, name = obj["apiVersion"].rpartition("/")[0] or "core", obj["metadata"]["name"]
        _write(root / f"cluster-scoped-resources/{group}/{obj['kind'].lower()}s/{name}.yaml", obj)
    everything = plane.get(",".join(_IN_A_NAMESPACE), "-A")["items"]
    for namespace in plane.get("namespaces")["items"]:
        if (name := namespace["metadata"]["name"]) not in namespaces:
            continue
        home, inside = root / "namespaces" / name, [obj for obj in everything if obj["metadata"]["namespace"] == name]
        _write(home / f"{name}.yaml", namespace)
        for resource, kind in _IN_A_NAMESPACE.items():
            plural, _, group = resource.partition(".")
            items = [obj for obj in inside if obj["kind"] == kind]
            listed = {"apiVersion": f"{group}/v1".lstrip("/"), "kind": f"{kind}List", "items": items, "metadata": {}}
            _write(home / (group or "core") / f"{plural}.yaml", listed)
        for pod in (obj for obj in inside if obj["kind"] == "Pod"):
            its = home / "pods" / pod["metadata"]["name"]
            _write(its / f"{its.name}.yaml", pod)
            if its.name == "well":  # no kubelet runs, so the cluster has no log of the others to compare with
                _write(its / "main/main/logs/current.log", "kind: not an object\n")
    return folder


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else f"---\n{yaml.safe_dump(content)}", "utf-8")
