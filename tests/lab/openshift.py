"""Dressing the real control plane as OpenShift 4: its APIs exist, but none of its operators run.

The definitions made here accept any content. When SHIFTWRIGHT_CRDS names a folder of OpenShift's own
definitions, as `PLURAL.GROUP.yaml`, those are used wherever the folder has one.
"""

import os
from pathlib import Path

import yaml


def real_definition(resource):
    folder = os.environ.get("SHIFTWRIGHT_CRDS")
    path = Path(folder or "") / f"{resource}.yaml"
    return yaml.safe_load(path.read_text("utf-8")) if folder and path.exists() else None


def definition(resource, kind, *, version="v1", namespaced=False, subresources=None):
    plural, _, group = resource.partition(".")
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        "subresources": {"status": {}} if subresources is None else subresources,
    }
    return real_definition(resource) or {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        # The API server refuses a definition in a group under k8s.io without this annotation.
        "metadata": {"name": resource, "annotations": {"api-approved.kubernetes.io": "unapproved, for tests"}},
        "spec": {
            "group": group,
            "names": {"plural": plural, "kind": kind},
            "scope": "Namespaced" if namespaced else "Cluster",
            "versions": [served],
        },
    }


def define(plane, *definitions):
    plane.create(*definitions)
    plane.kubectl("wait", "--for=condition=Established", *(f"crd/{d['metadata']['name']}" for d in definitions))


def set_status(plane, resource, name, status, namespace="default"):
    patch = yaml.safe_dump({"status": status})
    plane.kubectl("patch", resource, name, "-n", namespace, "--subresource=status", "--type=merge", "-p", patch)


def set_version(plane, version):
    started = "2026-01-01T00:00:00Z"
    update = {"state": "Completed", "version": version, "image": "release", "verified": True}
    status = {
        "desired": {"version": version, "image": "release"},
        "history": [update | {"startedTime": started, "completionTime": started}],
        "conditions": [
            {"type": "Available", "status": "True", "lastTransitionTime": started},
            {"type": "Progressing", "status": "False", "lastTransitionTime": started},
        ],
        "observedGeneration": 1,
        "versionHash": "lab",
        "availableUpdates": [],
    }
    set_status(plane, "clusterversions", "version", status)


def become_openshift(plane, version="4.20.2"):
    define(
        plane,
        definition("clusterversions.config.openshift.io", "ClusterVersion"),
        definition("clusteroperators.config.openshift.io", "ClusterOperator"),
        definition("infrastructures.config.openshift.io", "Infrastructure"),
        definition("schedulers.config.openshift.io", "Scheduler"),
    )
    config = {"apiVersion": "config.openshift.io/v1"}
    spec = {"clusterID": "6f1c1d0e-7a52-4b0c-9d55-0c6f4f5a1b11"}
    plane.create(
        config | {"kind": "ClusterVersion", "metadata": {"name": "version"}, "spec": spec},
        config | {"kind": "Scheduler", "metadata": {"name": "cluster"}, "spec": {}},
    )
    set_version(plane, version)
