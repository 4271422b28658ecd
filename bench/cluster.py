"""A real API server and etcd, filled, and the writes that the measurements need."""

import json
import random
import ssl
import time
import uuid
from base64 import b64decode, b64encode
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPSConnection
from itertools import groupby, islice

import msgspec

from bench import objects
from bench.objects import SINCE
from bench.pod_templates import pod_status
from bench.protobuf import stored_items
from bench.varied import Varied
from shiftwright.model.objects import controller_of, holds
from tests.lab.control_plane import ControlPlane
from tests.lab.openshift import become_openshift, define, definition
from tests.lab.stored import key_of

_PUTS_AT_ONCE = 40  # etcd takes 1.5 MB in a transaction
_EVENT_EVERY = 10  # pods
_LARGE_LISTS = (
    ("v1", "Pod", "/api/v1/pods"),
    ("v1", "Node", "/api/v1/nodes"),
    ("apps/v1", "Deployment", "/apis/apps/v1/deployments"),
)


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
            self._restart(self._restarts * 41)
        return time.monotonic() - began

    def store(self, values):
        """Put keys and values straight into etcd. That takes seconds, where the API takes minutes."""
        values = iter(values)
        self._etcd.close()  # it may have been idle
        while some := list(islice(values, _PUTS_AT_ONCE)):
            puts = [{"requestPut": {"key": _base64(key.encode()), "value": _base64(value)}} for key, value in some]
            _exchange(self._etcd, "POST", "/v3/kv/txn", {"success": puts})

    def fill(self):
        for number in range(-(-self.pods // objects.PODS_PER_NAMESPACE)):
            self.add_namespace(objects.namespace_name(number))
        for number in range(0, self.pods, _EVENT_EVERY):
            self.send("POST", _within(number, "events"), objects.event(number))
        self._fill()
        self.send("GET", "/api/v1/pods?resourceVersion=0&labelSelector=none")  # waits for the server's cache

    def _restart_with(self, values, *, cached=True):
        self.plane.stop("kube-apiserver")
        self.store(values)
        self.plane.api_flags["watch-cache"] = str(cached).lower()
        self.plane.start_api_server()


class VariedCluster(Cluster):
    def _fill(self):
        become_openshift(self.plane)
        define(self.plane, definition("routes.route.openshift.io", "Route", namespaced=True))
        self.objects = list(Varied(self.pods))
        self.running = [one for one in self.objects if one["kind"] == "Pod" and holds(one, "Ready")]
        owned = groupby(self.running, lambda pod: controller_of(pod)["name"])
        self.replicas = [pods for _, its in owned if controller_of((pods := list(its))[0])["kind"] == "ReplicaSet"]
        self._random = random.Random(0)
        self._restart_with(map(as_stored, self.objects), cached=False)
        self._restart_with([one for kind in _LARGE_LISTS for one in self._as_protobuf(*kind)])

    def crash(self, pods):
        crashing = (pod | {"status": pod_status(self._random, pod["spec"], "crashing")} for pod in pods)
        self.store(map(as_stored, crashing))

    def have_a_bad_day(self):
        """A fifth of the nodes are lost, a third of the Deployments crash, and a tenth have a pod that fits nowhere."""
        lost = {"conditions": [{"type": "Ready", "status": "Unknown", "lastTransitionTime": SINCE}]}
        nodes = [one for one in self.objects if one["kind"] == "Node"][::5]
        self.store(as_stored(node | {"status": node["status"] | lost}) for node in nodes)
        self.crash(pod for pods in self.replicas[::3] for pod in pods)
        self.store(as_stored(_unschedulable(pods[0])) for pods in self.replicas[1::10])

    def _as_protobuf(self, api_version, kind, path):
        """As the API server would store them. It also reads JSON from etcd, but more slowly."""
        headers = {"Authorization": "Bearer admin-token", "Accept": "application/vnd.kubernetes.protobuf"}
        self._api.close()
        self._api.request("GET", path, headers=headers)
        keys = sorted(key_of(one) for one in self.objects if one["kind"] == kind)
        return zip(keys, stored_items(self._api.getresponse().read(), api_version, kind), strict=True)

    def _restart(self, number):
        pod = self.running[number % len(self.running)]
        statuses = [one | {"restartCount": self._restarts} for one in pod["status"]["containerStatuses"]]
        path = "/api/v1/namespaces/{namespace}/pods/{name}/status".format_map(pod["metadata"])
        self.send("PATCH", path, {"status": {"containerStatuses": statuses}})


class UniformCluster(Cluster):
    def _fill(self):
        for number in range(-(-self.pods // objects.PODS_PER_NODE)):
            self.send("POST", "/api/v1/nodes", objects.node(number))
        originals = {objects.is_crashing(number): self._original(number) for number in (0, 1)}
        self._restart_with(_copy(number, *originals[objects.is_crashing(number)]) for number in range(2, self.pods))

    def _original(self, number):
        """A pod as the API server stores it."""
        made = self.send("POST", _within(number, "pods"), objects.pod(number))
        self._restart(number)
        stored = _exchange(self._etcd, "POST", "/v3/kv/range", {"key": _base64(_key(number).encode())})["kvs"][0][
            "value"
        ]
        return b64decode(stored), objects.pod_names(number) | {"uid": made["metadata"]["uid"]}

    def _restart(self, number):
        number %= self.pods
        path = f"{_within(number, 'pods')}/{objects.pod_names(number)['name']}/status"
        self.send("PATCH", path, {"status": objects.pod_status(number, self._restarts)})


FILLS = {"varied": VariedCluster, "uniform": UniformCluster}


@contextmanager
def filled(folder, pods, fill):
    with ControlPlane(folder, controllers=False) as plane:
        cluster = FILLS[fill](plane, pods)
        cluster.fill()
        yield cluster


def as_stored(obj):
    return key_of(obj), msgspec.json.encode(obj)


def _unschedulable(pod):
    metadata = pod["metadata"] | {"name": f"{pod['metadata']['name']}-new", "uid": str(uuid.uuid4())}
    spec = pod["spec"] | {"nodeName": "", "overhead": {"cpu": "64"}}
    refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": SINCE}
    return pod | {"metadata": metadata, "spec": spec, "status": {"phase": "Pending", "conditions": [refusal]}}


def _copy(number, stored, original):
    """Names of equal length leave the protobuf around them valid."""
    for part, name in (objects.pod_names(number) | {"uid": str(uuid.uuid4())}).items():
        stored = stored.replace(original[part].encode(), name.encode())
    return _key(number), stored


def _key(number):
    return "/registry/pods/{namespace}/{name}".format_map(objects.pod_names(number))


def _base64(value):
    return b64encode(value).decode()


def _within(number, resource):
    return f"/api/v1/namespaces/{objects.pod_names(number)['namespace']}/{resource}"


def _exchange(connection, method, path, body, headers=None):
    connection.request(method, path, body and json.dumps(body), headers or {})
    response = connection.getresponse()
    answer = response.read()
    if response.status >= 300:
        raise RuntimeError(f"{method} {path}: HTTP {response.status}: {answer[:500]!r}")
    return json.loads(answer)
