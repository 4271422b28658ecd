"""Objects put straight into a real API server's etcd, so that they keep their status and their times."""

import base64
import json
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener

from tests.builders import LONG_AGO
from tests.lab.cases import resource
from tests.lab.openshift import define, definition

_PREFIXES = {
    "nodes": "minions",
    "services": "services/specs",
    "endpoints": "services/endpoints",
    "ingresses.networking.k8s.io": "ingress",
    "replicationcontrollers": "controllers",
    "apiservices.apiregistration.k8s.io": "apiregistration.k8s.io/apiservices",
}
_BUILT_IN = {
    f"{name}.k8s.io"
    for names in (
        "admissionregistration apiextensions apiregistration certificates coordination discovery events",
        "flowcontrol.apiserver networking node rbac.authorization resource scheduling storage",
    )
    for name in names.split()
}


def is_custom(obj):
    group = obj["apiVersion"].rpartition("/")[0]
    return "." in group and group not in _BUILT_IN


def define_kinds(plane, objects):
    """Give the server a definition of each custom kind among the objects."""
    kinds = {resource(obj): obj for obj in objects if isinstance(obj, dict) and is_custom(obj)}
    define(
        plane,
        *(
            definition(
                name,
                obj["kind"],
                version=obj["apiVersion"].partition("/")[2],
                namespaced="namespace" in obj["metadata"],
            )
            for name, obj in kinds.items()
        ),
    )


@contextmanager
def stored(plane, objects):
    """They are there for the length of the block."""
    for obj in objects:
        metadata = {"uid": f"uid-{obj['metadata']['name']}", "creationTimestamp": LONG_AGO} | obj["metadata"]
        metadata.pop("resourceVersion", None)
        addresses = obj.get("status", {}).get("addresses", []) if obj["kind"] == "Node" else []
        assert all(one["address"].startswith("127.") for one in addresses if one["type"] == "InternalIP")
        _call(plane, "put", key=key_of(obj), value=json.dumps(obj | {"metadata": metadata}))
    try:
        yield
    finally:
        for obj in objects:
            _call(plane, "deleterange", key=key_of(obj))


def key_of(obj):
    plural, _, group = resource(obj).partition(".")
    prefix = f"{group}/{plural}" if is_custom(obj) else _PREFIXES.get(resource(obj), plural)
    return "/".join(filter(None, ("/registry", prefix, obj["metadata"].get("namespace"), obj["metadata"]["name"])))


def _call(plane, verb, **fields):
    body = json.dumps({name: base64.b64encode(text.encode()).decode() for name, text in fields.items()})
    request = Request(f"http://127.0.0.1:{plane.etcd_port}/v3/kv/{verb}", body.encode())
    build_opener(ProxyHandler({})).open(request).close()
