"""A practice cluster as its data files describe it.

`cluster.yaml` names the release and its resources, and lists the chapters of the cluster's past with their ages.
A chapter goes from plural to `NAMESPACE/NAME` to the object. `labels` and `annotations` stand for those in the
metadata; a workload gives `pod_labels` and `pod` in place of its selector and template, and comes with
its service account unless `account: missing`. Besides plurals there are `joined_hosts` (Nodes with no
Machine), `joining_hosts` (which ask to become one), `forged_requests`, `drained_nodes`, `rebooted_hosts` (whose
kubelet does not come back) and `deleted`. A healthy cluster lacks the chapters and host profiles under `faulty`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from importlib.resources import files
from typing import Any

import yaml

from shiftwright.demo.objects import Object, merged
from shiftwright.demo.resources import Resource, resources_in


@dataclass(frozen=True)
class Chapter:
    age: timedelta
    objects: tuple[tuple[str, Object], ...]
    is_timed: bool = False  # whether deadlines and retries are played at their own moments, up to the next chapter


@dataclass(frozen=True)
class Scenario:
    release: int
    name: str
    user: str
    kubernetes: str
    openshift: str
    default_node_selector: str  # of OpenShift 3, which keeps it in master-config.yaml and not in the API
    resources: tuple[Resource, ...]
    node: Object  # what all its nodes have in common
    chapters: tuple[Chapter, ...]
    logs: dict[str, list[str]]
    hosts: Object
    images: Object = field(default_factory=dict)  # by image, what goes wrong with it


def load_scenario(release: int, *, healthy: bool = False) -> Scenario:
    cluster = _read_asset(f"openshift{release}/cluster.yaml")
    left_out = cluster["faulty"] if healthy else []
    hosts = _read_asset(f"openshift{release}/hosts.yaml")
    return Scenario(
        release=release,
        name=cluster["name"],
        user=cluster["user"],
        kubernetes=cluster["kubernetes"],
        openshift=cluster["openshift"],
        default_node_selector=cluster.get("default_node_selector", ""),
        resources=resources_in(_read_asset("core.yaml") | cluster["resources"]),
        node=cluster["node"],
        chapters=tuple(
            Chapter(timedelta(**age), tuple(objects_in(_read_asset(f"openshift{release}/{name}.yaml"))))
            for name, age in cluster["chapters"].items()
            if name not in left_out
        ),
        logs=_read_asset("logs.yaml"),
        hosts=merged(hosts, {"profiles": dict.fromkeys(left_out)}),
    )


def _read_asset(path: str) -> Any:
    text = files("shiftwright.assets").joinpath(f"practice/{path}").read_text("utf-8")
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def objects_in(chapter: Object) -> Iterator[tuple[str, Object]]:
    for plural, members in chapter.items():
        for address, written in members.items():
            namespace, _, name = address.rpartition("/")
            body = dict(written or {})
            metadata = {"name": name, "namespace": namespace}
            metadata |= {key: body.pop(key) for key in ("labels", "annotations") if key in body}
            if "pod" in body:
                labels = body.pop("pod_labels", {"app": name})
                selector = labels if plural == "deploymentconfigs" else {"matchLabels": labels}
                template = {"metadata": {"labels": labels}, "spec": body.pop("pod")}
                if body.pop("account", None) != "missing" and (account := template["spec"].get("serviceAccountName")):
                    yield "serviceaccounts", {"metadata": {"name": account, "namespace": namespace}}
                body["spec"] = {"selector": selector, "template": template} | body.get("spec", {})
            yield plural, {"metadata": merged(body.pop("metadata", {}), metadata)} | body
