"""The documents that tell a client what the server is and what it serves."""

from shiftwright.demo.objects import Object
from shiftwright.demo.resources import Resource
from shiftwright.demo.scenario import Scenario

VERBS = ["create", "delete", "get", "list", "patch", "update", "watch"]
ALL = ("pods", "services", "replicationcontrollers", "daemonsets", "deployments", "replicasets", "statefulsets")
SUBRESOURCES: dict[str, Object] = {
    "status": {"verbs": ["get", "patch", "update"]},
    "approval": {"verbs": ["get", "patch", "update"]},
    "scale": {"verbs": ["get", "patch", "update"], "group": "autoscaling", "version": "v1", "kind": "Scale"},
    "eviction": {"verbs": ["create"], "group": "policy", "version": "v1", "kind": "Eviction"},
    "log": {"verbs": ["get"]},
    "proxy": {"verbs": ["get"]},
}


def documents(scenario: Scenario) -> dict[str, Object]:
    """By path, with no slash at either end."""
    roots: dict[str, list[Resource]] = {}
    for resource in scenario.resources:
        roots.setdefault(resource.root, []).append(resource)
    groups = {resource.group: _group(resource.group, roots) for resource in scenario.resources if resource.group}
    found = {
        "version": _version(scenario.kubernetes),
        "api": {"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": []},
        "apis": {"kind": "APIGroupList", "apiVersion": "v1", "groups": list(groups.values())},
        "openapi/v3": {"paths": {root: {"serverRelativeURL": f"/openapi/v3/{root}"} for root in roots}},
    }
    found |= {f"apis/{name}": {"kind": "APIGroup", "apiVersion": "v1"} | group for name, group in groups.items()}
    found |= {root: _resource_list(members) for root, members in roots.items()}
    found |= {f"openapi/v3/{root}": _openapi(members) for root, members in roots.items()}
    if "oapi/v1" in roots:
        found |= {"oapi": found["api"], "version/openshift": _version(scenario.openshift)}
    return found


def _version(version: str) -> Object:
    major, minor, *_ = version.lstrip("v").split(".")
    return {"major": major, "minor": minor, "gitVersion": version, "platform": "linux/amd64"}


def _group(name: str, roots: dict[str, list[Resource]]) -> Object:
    served = [members[0].api_version for members in roots.values() if members[0].group == name]
    versions = [{"groupVersion": version, "version": version.rpartition("/")[2]} for version in served]
    return {"name": name, "versions": versions, "preferredVersion": versions[0]}


def _resource_list(members: list[Resource]) -> Object:
    rows = []
    for resource in members:
        row = {"name": resource.plural, "singularName": "", "namespaced": resource.namespaced, "kind": resource.kind}
        verbs = ["create"] if resource.kind.endswith("Review") else VERBS
        verbs = ["get", "list"] if resource.kind.endswith("Metrics") else verbs
        names = {"singularName": resource.kind.lower(), "shortNames": resource.short}
        rows.append(row | names | {"verbs": verbs, "categories": ["all"] if resource.plural in ALL else []})
        rows += [row | {"name": f"{resource.plural}/{sub}"} | SUBRESOURCES[sub] for sub in resource.subresources]
    return {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": members[0].api_version, "resources": rows}


def _openapi(members: list[Resource]) -> Object:
    """No schemas: only what makes `kubectl create` leave validation to the server."""
    paths = {
        f"/{resource.root}/{resource.plural}/{{name}}": {
            "patch": {
                "x-kubernetes-group-version-kind": {
                    "group": resource.group,
                    "version": resource.api_version.rpartition("/")[2],
                    "kind": resource.kind,
                },
                "parameters": [{"name": "fieldValidation", "in": "query", "schema": {"type": "string"}}],
            }
        }
        for resource in members
    }
    return {"openapi": "3.0.0", "info": {"title": "Practice", "version": "1"}, "paths": paths}
