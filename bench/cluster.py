"""A real API server and etcd, filled, and the writes that the measurements need."""

import json
import ssl
import time
import uuid
from base64 import b64decode, b64encode
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPSConnection

from bench import objects
from tests.lab.control_plane import ControlPlane

_PUTS_AT_ONCE = 100  # etcd takes 128 in a transaction
_EVENT_EVERY = 10  # pods


class Cluster:
    """Its writes are the admin's, which the audit log leaves out. For one thread at a time."""

    def __init__(self, plane, pods):
        self.plane, self.pods = plane, pods
        self.env = {"KUBECONFIG": str(plane.kubeconfig())}
        self._restarts = 0
        trust = ssl.create_default_context(cafile=plane.folder / "ca.crt")
        self._api = HTTPSConnection("127.0.0.1", plane.port, context=trust)
        self._etcd = HTTPConnection("127.0.0.1", plane.etcd_port)

    def send(self, method, path, body=None):
        kind = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": "Bearer admin-token", "Content-Type": f"application/{kind}"}
        try:
            return _exchange(self._api, method, path, body, headers)
        except (ConnectionError, ssl.SSLError):  # the server closes a connection that has been idle
            self._api.close()
            return _exchange(self._api, method, path, body, headers)

    def add_namespace(self, name):
        self.send("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        self.send("POST", f"/api/v1/namespaces/{name}/serviceaccounts", {"metadata": {"name": "default"}})

    def churn(self, per_second, seconds):
        """Raise the restart counts of pods all over the cluster, at an even pace. Returns the seconds it took."""
        began = time.monotonic()
        for tick in range(per_second * seconds):
            time.sleep(max(0, began + tick / per_second - time.monotonic()))
            self._restarts += 1
            self._report(self._restarts * 41 % self.pods)
        return time.monotonic() - began

    def fill(self):
        for number in range(-(-self.pods // objects.PODS_PER_NAMESPACE)):
            self.add_namespace(objects.namespace_name(number))
        for number in range(-(-self.pods // objects.PODS_PER_NODE)):
            self.send("POST", "/api/v1/nodes", objects.node(number))
        for number in range(0, self.pods, _EVENT_EVERY):
            self.send("POST", _within(number, "events"), objects.event(number))
        originals = {objects.is_crashing(number): self._original(number) for number in (0, 1)}
        self.plane.stop("kube-apiserver")
        for first in range(2, self.pods, _PUTS_AT_ONCE):
            numbers = range(first, min(first + _PUTS_AT_ONCE, self.pods))
            puts = [{"requestPut": _copy(number, *originals[objects.is_crashing(number)])} for number in numbers]
            _exchange(self._etcd, "POST", "/v3/kv/txn", {"success": puts})
        self.plane.start_api_server()
        self.send("GET", "/api/v1/pods?resourceVersion=0&labelSelector=none")  # waits for the server's cache

    def _original(self, number):
        """A pod as the API server stores it. Copying that within etcd takes seconds, where the API takes minutes."""
        made = self.send("POST", _within(number, "pods"), objects.pod(number))
        self._report(number)
        stored = _exchange(self._etcd, "POST", "/v3/kv/range", {"key": _key(number)})["kvs"][0]["value"]
        return b64decode(stored), objects.pod_names(number) | {"uid": made["metadata"]["uid"]}

    def _report(self, number):
        path = f"{_within(number, 'pods')}/{objects.pod_names(number)['name']}/status"
        self.send("PATCH", path, {"status": objects.pod_status(number, self._restarts)})


@contextmanager
def filled(folder, pods):
    with ControlPlane(folder, controllers=False) as plane:
        cluster = Cluster(plane, pods)
        cluster.fill()
        yield cluster


def _copy(number, stored, original):
    """Names of equal length leave the protobuf around them valid."""
    for part, name in (objects.pod_names(number) | {"uid": str(uuid.uuid4())}).items():
        stored = stored.replace(original[part].encode(), name.encode())
    return {"key": _key(number), "value": b64encode(stored).decode()}


def _key(number):
    return b64encode("/registry/pods/{namespace}/{name}".format_map(objects.pod_names(number)).encode()).decode()


def _within(number, resource):
    return f"/api/v1/namespaces/{objects.pod_names(number)['namespace']}/{resource}"


def _exchange(connection, method, path, body, headers=None):
    connection.request(method, path, body and json.dumps(body), headers or {})
    response = connection.getresponse()
    answer = response.read()
    if response.status >= 300:
        raise RuntimeError(f"{method} {path}: HTTP {response.status}: {answer[:500]!r}")
    return json.loads(answer)
