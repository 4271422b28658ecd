"""Worker sets, Machines and certificate requests to build cases from."""

import base64
import ipaddress
import itertools
import json
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from shiftwright.model.address import Address
from shiftwright.model.platform import Flavour, Platform, ServedAs, WhichPlatform
from shiftwright.model.snapshot import Snapshot
from tests import builders

HERE = Path(__file__).parent
PROVIDERS = sorted(path.stem for path in (HERE / "worker_sets").glob("*.yaml"))
NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)
INFRA = "node-role.kubernetes.io/infra"
BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
BOOTSTRAP_GROUPS = ["system:serviceaccounts", "system:serviceaccounts:openshift-machine-config-operator"]

_RESOURCES = {
    "MachineSet": "machinesets.machine.openshift.io",
    "Machine": "machines.machine.openshift.io",
    "MachineAutoscaler": "machineautoscalers.autoscaling.openshift.io",
    "MachineConfigPool": "machineconfigpools.machineconfiguration.openshift.io",
    "CertificateSigningRequest": "certificatesigningrequests.certificates.k8s.io",
    "ClusterOperator": "clusteroperators.config.openshift.io",
    "Infrastructure": "infrastructures.config.openshift.io",
    "BareMetalHost": "baremetalhosts.metal3.io",
    "PodDisruptionBudget": "poddisruptionbudgets.policy",
    "ValidatingWebhookConfiguration": "validatingwebhookconfigurations.admissionregistration.k8s.io",
    "DNS": "dnses.config.openshift.io",
    "Deployment": "deployments.apps",
    "DaemonSet": "daemonsets.apps",
    **{kind: f"{kind.lower()}s" for kind in ("Node", "Event", "Secret", "Pod")},
}
_numbers = itertools.count(1)


def ago(minutes):
    return f"{NOW - timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"


def snapshot(*objects, release="4.20.2", without=()):
    """A cluster that holds just these objects. The kinds in `without` were not read."""
    cluster = Snapshot(NOW, live=True)
    cluster.record(WhichPlatform(), Platform(Flavour.OPENSHIFT4, "v1.34.3", release))
    for kind, resource in _RESOURCES.items():
        cluster.record(ServedAs(resource), "v1")
        if kind not in without:
            cluster.record(Address(resource), [obj for obj in objects if obj["kind"] == kind])
    return cluster


def worker_set(provider="gcp", *, swap=None, replicas=None, ready=None, **spec):
    """`swap` replaces text throughout, as from one zone to the next; `spec` goes into the providerSpec."""
    text = (HERE / "worker_sets" / f"{provider}.yaml").read_text("utf-8")
    for old, new in (swap or {}).items():
        text = text.replace(old, new)
    machineset = yaml.safe_load(text)
    provider_spec(machineset).update(spec)
    if replicas is not None:
        machineset["spec"]["replicas"] = machineset["status"]["readyReplicas"] = replicas
    if ready is not None:
        machineset["status"]["readyReplicas"] = ready
    return machineset


def gcp_set(letter, **options):
    return worker_set(swap={"worker-b": f"worker-{letter}", "us-east1-b": f"us-east1-{letter}"}, **options)


def provider_spec(machineset):
    return machineset["spec"]["template"]["spec"]["providerSpec"]["value"]


def machine(machineset, name="m1", *, age=30, status=None, **spec):
    template = deepcopy(machineset["spec"]["template"])
    template["spec"]["providerSpec"]["value"].update(spec)
    metadata = {"uid": name, "creationTimestamp": ago(age)} | template["metadata"]
    return builders.machine(name, status or None, metadata=metadata) | {"spec": template["spec"]}


def provisioned(name="m1"):
    addresses = [{"type": "InternalDNS", "address": name}, {"type": "InternalIP", "address": "10.0.0.7"}]
    return {"phase": "Provisioned", "addresses": addresses}


def running(name="m1"):
    return provisioned(name) | {"phase": "Running", "nodeRef": {"name": name}}


def event(about, reason, message, age=0):
    metadata = {"name": f"event-{next(_numbers)}", "namespace": "openshift-machine-api"}
    return {
        "kind": "Event",
        "metadata": metadata,
        "involvedObject": {"name": about},
        "reason": reason,
        "message": message,
        "lastTimestamp": ago(age),
    }


def pod(node, *, ready=True, **metadata):
    given = {"namespace": "default", "labels": {"app": "db"}, "metadata": metadata, "cpu": None}
    return builders.pod("db-0", builders.running(ready), of=("ReplicaSet", "db"), nodeName=node, **given)


def budget(*, healthy=1, wanted=1, expected=1, **spec):
    counts = {"currentHealthy": healthy, "desiredHealthy": wanted, "expectedPods": expected}
    return {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"namespace": "default", "name": "db"},
        "spec": {"minAvailable": wanted, "selector": {"matchLabels": {"app": "db"}}} | spec,
        "status": counts | {"disruptionsAllowed": max(0, healthy - wanted), "observedGeneration": 1},
    }


def infrastructure(topology):
    return {"kind": "Infrastructure", "metadata": {"name": "cluster"}, "status": {"controlPlaneTopology": topology}}


def daemonset(namespace, name, tolerations=(), selector=None, **status):
    spec = {"tolerations": list(tolerations), "nodeSelector": selector or {"kubernetes.io/os": "linux"}}
    return builders.daemonset(name, status, namespace=namespace, **spec)


def request(purpose, node, *names, organizations=("system:nodes",), extension=None, age=1, state=None, **spec):
    """A request as the API server stores a kubelet's, but for what is given."""
    subject = [x509.NameAttribute(x509.NameOID.ORGANIZATION_NAME, organization) for organization in organizations]
    subject.append(x509.NameAttribute(x509.NameOID.COMMON_NAME, f"system:node:{node}"))
    builder = x509.CertificateSigningRequestBuilder().subject_name(x509.Name(subject))
    if names:
        builder = builder.add_extension(x509.SubjectAlternativeName(map(_general_name, names)), critical=False)
    if extension:
        builder = builder.add_extension(extension, critical=True)
    pem = builder.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256()).public_bytes(
        serialization.Encoding.PEM
    )
    usual = {
        "client": ("kube-apiserver-client-kubelet", "client auth", BOOTSTRAPPER, BOOTSTRAP_GROUPS),
        "serving": ("kubelet-serving", "server auth", f"system:node:{node}", ["system:nodes"]),
    }
    signer, usage, username, groups = usual[purpose]
    number = next(_numbers)
    return {
        "apiVersion": "certificates.k8s.io/v1",
        "kind": "CertificateSigningRequest",
        "metadata": {"name": f"csr-{number}", "uid": f"uid-{number}", "creationTimestamp": ago(age)},
        "spec": {
            "request": base64.b64encode(pem).decode(),
            "signerName": f"kubernetes.io/{signer}",
            "usages": ["digital signature", usage],
            "username": username,
            "groups": [*groups, "system:authenticated"],
        }
        | spec,
        "status": {"conditions": [{"type": state, "status": "True"}]} if state else {},
    }


def let_anyone_ask(plane):
    plane.kubectl(
        "create", "clusterrolebinding", "ask", "--clusterrole=system:node-bootstrapper", "--group=system:authenticated"
    )


def send(plane, csr):
    """Have the real server take a request from the requester that it names. Returns its name."""
    spec, name = csr["spec"], csr["metadata"]["name"]
    sender = [f"--as={spec['username']}", *(f"--as-group={group}" for group in spec["groups"])]
    plane.kubectl(
        "create", "--validate=false", "-f", "-", *sender, stdin=json.dumps(csr | {"metadata": {"name": name}})
    )
    return name


def approved(plane):
    requests = plane.get("csr")["items"]
    return {
        r["metadata"]["name"]
        for r in requests
        if any(c["type"] == "Approved" for c in r["status"].get("conditions", []))
    }


def told(finding):
    """All the words of a finding."""
    return " ".join([finding.summary, *finding.evidence, finding.fix or ""])


def _general_name(name):
    if "://" in name:
        return x509.UniformResourceIdentifier(name)
    if "@" in name:
        return x509.RFC822Name(name)
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)
