"""A cluster whose objects differ as much, and weigh as much, as those in the must-gather of an OpenShift 4.18."""

import random
import uuid
from base64 import b64encode
from itertools import count

import trustme

from bench import objects
from bench.objects import SINCE
from bench.pod_templates import pod_status, pod_template, with_managed_fields

DAEMONSETS = 11  # of the 40 pods on each node
_REPLICAS = {1: 75, 2: 23, 3: 12, 4: 3, 6: 20}  # how often each occurs
_FINISHED, _STATEFUL, _WITH_BUDGET, _WITH_ROUTE = 0.4, 0.02, 0.33, 0.12  # shares of the workloads
_OPERATORS = 33


class Varied:
    """Iterate over it for the objects. They are the same each time, but for the certificate."""

    def __init__(self, pods):
        self._pods, self._nodes = pods, -(-pods // objects.PODS_PER_NODE)
        self._random, self._numbers = random.Random(0), count()
        self._certificate = b64encode(trustme.CA().issue_cert("*.apps.example.com").cert_chain_pems[0].bytes()).decode()

    def __iter__(self):
        yield from map(self._node, range(self._nodes))
        yield from map(self._operator, range(_OPERATORS))
        daemons = min(DAEMONSETS, (self._pods - 1) // self._nodes)
        for number in range(daemons):
            yield from self._daemonset(f"agent{number:02}")
        left, namespaces = self._pods - daemons * self._nodes, -(-self._pods // objects.PODS_PER_NAMESPACE)
        for number in count():
            if not left:
                return
            name, namespace = f"web{number:05}", objects.namespace_name(number % namespaces)
            replicas = min(left, *self._random.choices(list(_REPLICAS), list(_REPLICAS.values())))
            make = self._finished if self._random.random() < _FINISHED else self._application
            yield from make(name, namespace, replicas)
            left -= replicas

    def _object(self, api_version, kind, name, namespace=None, *, metadata=None, **rest):
        uid = str(uuid.UUID(int=self._random.getrandbits(128)))
        own = {"name": name, "uid": uid, "creationTimestamp": SINCE, "generation": 1}
        own |= {"namespace": namespace} if namespace else {}
        return with_managed_fields({"apiVersion": api_version, "kind": kind, "metadata": own | (metadata or {})} | rest)

    def _node(self, number):
        node = objects.node(number)
        images = [{"names": [f"images.example.com/base@sha256:{self._random.randbytes(32).hex()}"]} for _ in range(50)]
        addresses = [{"type": "InternalIP", "address": f"127.1.{number // 250}.{number % 250 + 1}"}]
        status = node["status"] | {"images": images, "addresses": addresses}
        return self._object("v1", "Node", objects.node_name(number), metadata=node["metadata"], status=status)

    def _operator(self, number):
        status = {"conditions": _conditions(Available=True, Progressing=False, Degraded=False)}
        return self._object("config.openshift.io/v1", "ClusterOperator", f"operator{number:02}", spec={}, status=status)

    def _pod(self, name, owner, template, node=None, *, finished=False):
        number, kept = next(self._numbers), {key: owner[key] for key in ("apiVersion", "kind")}
        reference = kept | {"name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"], "controller": True}
        address = f"10.{128 + (number >> 16)}.{number >> 8 & 255}.{number & 255}"
        network = f"{address} {self._random.randbytes(6).hex(':')}" + " route 10.128.0.0/14" * 28
        metadata = template["metadata"] | {"ownerReferences": [reference], "annotations": {"example.com/net": network}}
        spec = template["spec"] | {"nodeName": objects.node_name(number % self._nodes if node is None else node)}
        state = "finished" if finished else "crashing" if objects.is_crashing(number) else "running"
        status = pod_status(self._random, spec, state) | {"podIP": address}
        return self._object(
            "v1", "Pod", name, owner["metadata"]["namespace"], metadata=metadata, spec=spec, status=status
        )

    def _daemonset(self, name):
        template = pod_template(self._random, name)
        counts = ("desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled", "numberReady")
        status = dict.fromkeys((*counts, "numberAvailable"), self._nodes) | {"observedGeneration": 1}
        spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
        yield (owner := self._object("apps/v1", "DaemonSet", name, objects.namespace_name(0), spec=spec, status=status))
        yield from (self._pod(f"{name}-{node:05}", owner, template, node) for node in range(self._nodes))

    def _finished(self, name, namespace, replicas):
        yield (owner := self._object("v1", "ConfigMap", name, namespace))
        template = pod_template(self._random, name)
        yield from (self._pod(f"{name}-{number}", owner, template, finished=True) for number in range(replicas))

    def _application(self, name, namespace, replicas):
        template, selector = pod_template(self._random, name), {"matchLabels": {"app": name}}
        spec = {"replicas": replicas, "selector": selector, "template": template}
        status = dict.fromkeys(("replicas", "readyReplicas", "updatedReplicas", "availableReplicas"), replicas)
        status |= {"observedGeneration": 1, "conditions": _conditions(Available=True, Progressing=True)}
        if self._random.random() < _STATEFUL:
            yield (owner := self._object("apps/v1", "StatefulSet", name, namespace, spec=spec, status=status))
            claim = {
                "accessModes": ["ReadWriteMany"],
                "resources": {"requests": {"storage": "1Gi"}},
                "volumeName": name,
            }
            yield self._object("v1", "PersistentVolumeClaim", name, namespace, spec=claim, status={"phase": "Bound"})
            template["spec"]["volumes"].append({"name": "data", "persistentVolumeClaim": {"claimName": name}})
        else:
            metadata = {"labels": {"app": name}, "annotations": {"deployment.kubernetes.io/revision": "1"}}
            yield self._object("apps/v1", "Deployment", name, namespace, metadata=metadata, spec=spec, status=status)
            hashed = f"{name}-{template['metadata']['labels']['pod-template-hash']}"
            yield (owner := self._object("apps/v1", "ReplicaSet", hashed, namespace, spec=spec, status=status))
        pods = [self._pod(f"{owner['metadata']['name']}-{number}", owner, template) for number in range(replicas)]
        yield from pods
        yield from self._service(name, namespace, pods)
        if self._random.random() < _WITH_BUDGET:
            budget = {"maxUnavailable": 1, "selector": selector}
            healthy = {"disruptionsAllowed": 1, "currentHealthy": replicas, "expectedPods": replicas}
            yield self._object("policy/v1", "PodDisruptionBudget", name, namespace, spec=budget, status=healthy)
        if self._random.random() < _WITH_ROUTE:
            yield from self._route(name, namespace)

    def _service(self, name, namespace, pods):
        number, labels = int(name.removeprefix("web")) + 2, {"labels": {"app": name}}
        address, port = f"172.30.{number >> 8 & 255}.{number & 255}", {"name": "https", "protocol": "TCP", "port": 8443}
        spec = {"selector": {"app": name}, "clusterIP": address, "ports": [port | {"targetPort": 8443}]}
        yield self._object("v1", "Service", name, namespace, metadata=labels, spec=spec)
        parent = {"parentRef": {"resource": "services", "namespace": namespace, "name": name}}
        managed = {"labels": {"ipaddress.kubernetes.io/managed-by": "ipallocator.k8s.io"}}
        yield self._object("networking.k8s.io/v1", "IPAddress", address, metadata=managed, spec=parent)
        endpoints = [{"addresses": [pod["status"]["podIP"]], "conditions": {"ready": True}} for pod in pods]
        yield self._object(
            "discovery.k8s.io/v1",
            "EndpointSlice",
            name,
            namespace,
            metadata={"labels": {"kubernetes.io/service-name": name}},
            addressType="IPv4",
            endpoints=endpoints,
            ports=[port],
        )

    def _route(self, name, namespace):
        spec = {"host": f"{name}.apps.example.com", "to": {"kind": "Service", "name": name, "weight": 100}}
        spec["tls"] = {"termination": "passthrough"}
        status = {
            "ingress": [{"host": spec["host"], "routerName": "default", "conditions": _conditions(Admitted=True)}]
        }
        yield self._object("route.openshift.io/v1", "Route", name, namespace, spec=spec, status=status)
        data = {"tls.crt": self._certificate, "tls.key": b64encode(self._random.randbytes(1700)).decode()}
        yield self._object("v1", "Secret", name, namespace, type="kubernetes.io/tls", data=data)


def _conditions(**truths):
    return [{"type": kind, "status": str(truth), "lastTransitionTime": SINCE} for kind, truth in truths.items()]
