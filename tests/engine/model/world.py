"""One seed's objects on the API server, and the test's own record of who wrote what."""

import itertools
import json
from dataclasses import dataclass

from tests.builders import namespace
from tests.diagnosis.machines.samples import request
from tests.engine.scenario import config_map
from tests.lab.masters import pod
from tests.lab.operators import Api

REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
NAMES = ("a", "ab", "b", "c", "d", "e")  # of ConfigMaps; one is the start of another
KEYS = ("x", "y", "z")
_numbers = itertools.count()


@dataclass(frozen=True)
class Thing:
    """An API object. `fields` holds its data and labels, as `data.x` and `labels.kind`."""

    uid: str
    fields: dict
    owner: str | None = None

    @classmethod
    def of(cls, obj):
        fields = fields_of(obj) | {one["type"]: "True" for one in obj.get("status", {}).get("conditions", [])}
        owners = obj["metadata"].get("ownerReferences", [{}])
        return cls(obj["metadata"]["uid"], fields, owners[0].get("uid"))

    @property
    def data(self):
        return {key: value for key, value in self.fields.items() if key.startswith("data.")}


def fields_of(obj):
    maps = {"data": obj.get("data"), "labels": obj.get("metadata", {}).get("labels")}
    return {f"{name}.{key}": value for name, values in maps.items() for key, value in (values or {}).items()}


def as_merge(fields):
    def part(name):
        return {key.removeprefix(name): value for key, value in fields.items() if key.startswith(name)}

    data, labels = part("data."), part("labels.")
    return ({"data": data} if data else {}) | ({"metadata": {"labels": labels}} if labels else {})


class Kubelet(Api):
    def ask(self, host, csr):
        headers = {"Authorization": "Bearer admin-token", "Content-Type": "application/json"}
        headers |= {"Impersonate-User": f"system:node:{host}", "Impersonate-Group": "system:nodes"}
        self._connection.request("POST", REQUESTS, json.dumps(csr), headers)
        response = self._connection.getresponse()
        content = response.read()
        assert response.status == 201, content


class World:
    """A namespace, a node and its CSRs. `things` is by address, as a plan spells it. Use it as a context manager."""

    def __init__(self, plane):
        self.api, self.things = Kubelet(plane), {}
        self.ns = self.node = f"model-{next(_numbers)}"
        self._root, self._serial = f"/api/v1/namespaces/{self.ns}", itertools.count(10)
        self._audit = (plane.folder / "audit.log").open("a+b")

    def __enter__(self):
        self.api("POST", "/api/v1/namespaces", namespace(self.ns))
        self.api("POST", f"{self._root}/serviceaccounts", {"metadata": {"name": "default"}})
        self.api("POST", "/api/v1/nodes", {"metadata": {"name": self.node}})
        return self

    def __exit__(self, *_):
        self._audit.close()
        for path in (REQUESTS, f"{self._root}/pods", "/api/v1/namespaces/kube-system/configmaps/shiftwright-lock"):
            self.api("DELETE", path)

    def at(self, name):
        return f"{self.ns}/configmaps/{name}"

    def new(self, word):
        """A name or value that has not been used."""
        return f"{word}{next(self._serial)}"

    def manifest(self, address, fields):
        manifest, merge = config_map(self.ns, address.rpartition("/")[2]), as_merge(fields)
        return manifest | merge | {"metadata": manifest["metadata"] | merge.get("metadata", {})}

    def create(self, address, fields):
        self.api("POST", f"{self._root}/configmaps", self.manifest(address, fields))

    def patch(self, address, fields):
        self.api("PATCH", self._path(address), as_merge(fields))

    def delete(self, address):
        self.api("DELETE", self._path(address))

    def add_pod(self, name, owner=None):
        """`owner` is the UID of a ReplicaSet. Each is called `web`, as one that was deleted and made again is."""
        reference = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": owner, "controller": True}
        owned = {"generateName": "web-", "ownerReferences": [reference]} if owner else {}
        self.api("POST", f"{self._root}/pods", pod(self.ns, name, self.node, **owned))

    def add_request(self, *, honest):
        """For the node's serving certificate. One that is not honest also names another host."""
        csr = request("serving", self.node, self.node, *([] if honest else ["other"]))
        metadata = {"name": self.new("csr-"), "labels": {"honest": str(honest)}}
        self.api.ask(self.node, csr | {"metadata": metadata})

    def changes(self):
        """Read everything again. Gives the address, the old and the new state of what differs."""
        paths = {f"{self.ns}/{plural}": f"{self._root}/{plural}" for plural in ("configmaps", "pods")}
        old, self.things = self.things, {}
        for prefix, path in (paths | {"csr": REQUESTS}).items():
            for obj in self.api("GET", path)["items"]:
                self.things[f"{prefix}/{obj['metadata']['name']}"] = Thing.of(obj)
        pairs = ((address, old.get(address), self.things.get(address)) for address in sorted(old | self.things))
        return [pair for pair in pairs if pair[1] != pair[2]]

    def engine_wrote(self):
        """The paths that the engine has written to since the last call, by the audit log, without those of its lock."""
        entries = map(json.loads, self._audit.readlines())
        paths = (entry["requestURI"] for entry in entries if entry["verb"] not in ("get", "list", "watch"))
        return [path for path in paths if "/selfsubject" not in path and "/kube-system/" not in path]

    def _path(self, address):
        return f"{REQUESTS}/{address[4:]}" if address.startswith("csr/") else f"/api/v1/namespaces/{address}"
