"""Putting DaemonSets on the real control plane, and reading what became of them without the product's help."""

import asyncio
import json
import time
from pathlib import Path

import yaml

from shiftwright.cluster.options import Options
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from tests import builders
from tests.lab.control_plane import eventually

HERE = Path(__file__).parent
NODES = yaml.safe_load((HERE / "nodes.yaml").read_text("utf-8"))["items"]
EXPECTED = json.loads((HERE / "expected.json").read_text("utf-8"))
KINDS = (
    "nodes,namespaces,daemonsets,pods,events,serviceaccounts,limitranges,resourcequotas,"
    "priorityclasses,runtimeclasses,persistentvolumeclaims,persistentvolumes,storageclasses"
)


def case(name, namespace=None):
    """The objects of a stored case, whose namespace has its name unless another is given."""
    text = (HERE / "cases" / f"{name}.yaml").read_text("utf-8")
    return list(yaml.safe_load_all(text.replace(name, namespace or name)))


def namespace(name, **metadata):
    return builders.namespace(name, metadata=metadata)


def pod_spec(container=None, **spec):
    return {"containers": [{"name": "agent", "image": "agent:1.0", **(container or {})}], **spec}


def pod(where, name, labels=None, **spec):
    return builders.pod(name, namespace=where, labels=labels or {}, **pod_spec(**spec))


def daemonset(where, name="agent", **spec):
    return builders.daemonset(name, namespace=where, **pod_spec(**spec))


def of_kind(objects, *kinds):
    return [obj for obj in objects if obj["kind"] in kinds]


def prepare(plane, objects):
    """Create everything but the DaemonSets, and wait until the cluster has taken it in."""

    def listed(resource):
        return plane.get(resource, "-A")["items"]

    if namespaces := of_kind(objects, "Namespace"):
        plane.create(*namespaces)
        names = {each["metadata"]["name"] for each in namespaces}
        eventually(lambda: names <= {each["metadata"]["namespace"] for each in listed("serviceaccounts")})
    if others := [obj for obj in objects if obj["kind"] not in ("Namespace", "Pod", "DaemonSet")]:
        plane.create(*others)
        eventually(lambda: all(quota.get("status", {}).get("used") for quota in listed("resourcequotas")))
        eventually(lambda: all(c["status"]["phase"] == "Bound" for c in listed("pvc") if c["spec"].get("volumeName")))
    if pods := of_kind(objects, "Pod"):
        plane.create(*pods)
    for each in (each for each in pods if "status" in each):
        where = (each["metadata"]["name"], "-n", each["metadata"]["namespace"])
        plane.kubectl("patch", "pod", *where, "--subresource=status", "-p", json.dumps({"status": each["status"]}))
    if others or pods:
        time.sleep(1)  # admission and the scheduler read from caches that cannot be asked


def launch(plane, daemonsets):
    """Create DaemonSets. For each NS/NAME: its DESIRED, the nodes with a bound pod, and those with a waiting one."""
    plane.create(*daemonsets)
    names = {f"{each['metadata']['namespace']}/{each['metadata']['name']}" for each in daemonsets}
    return eventually(lambda: _settled(plane, names), "the controller and the scheduler", 300)


def load(plane, objects):
    prepare(plane, objects)
    return launch(plane, of_kind(objects, "DaemonSet"))


def evaluate(plane, rule, user="operator"):
    async def run():
        async with Session(Options(plane.kubeconfig(user), read_only=True)) as session:
            return await Reader(session).evaluate(rule)

    return asyncio.run(run())


def dump(plane, path, kinds=KINDS):
    path.write_text(plane.kubectl("get", kinds, "-A", "-o", "json").stdout, "utf-8")
    return path


def _settled(plane, names):
    objects = plane.get("daemonsets,pods", "-A")["items"]
    events = plane.get("events", "-A", "--field-selector=reason=FailedCreate")["items"]
    refused = {event["involvedObject"]["uid"] for event in events}
    outcomes = {}
    for each in of_kind(objects, "DaemonSet"):
        metadata, status = each["metadata"], each["status"]
        if (name := f"{metadata['namespace']}/{metadata['name']}") not in names:
            continue
        pods = [
            p
            for p in of_kind(objects, "Pod")
            if p["metadata"].get("ownerReferences", [{}])[0].get("uid") == metadata["uid"]
        ]
        desired = status["desiredNumberScheduled"]
        made = status.get("observedGeneration") and len(pods) == desired == status["currentNumberScheduled"]
        if not (made or (metadata["uid"] in refused and desired)) or not all(map(_is_decided, pods)):
            return None
        bound = {p["spec"]["nodeName"] for p in pods if "nodeName" in p["spec"]}
        outcomes[name] = desired, bound, {_pin(p) for p in pods if "nodeName" not in p["spec"]}
    return outcomes


def _is_decided(pod):
    spec = pod["spec"]
    return "nodeName" in spec or spec["schedulerName"] != "default-scheduler" or pod["status"].get("conditions")


def _pin(pod):
    required = pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    return required["nodeSelectorTerms"][0]["matchFields"][0]["values"][0]
