"""Letting a host join that has no Machine: boot it, then approve its two CSRs."""

from collections.abc import Iterator

from shiftwright.diagnosis.csr.joining_host import JoiningHost
from shiftwright.diagnosis.csr.requests import Purpose
from shiftwright.diagnosis.ids import CSR_PENDING, HOST_NAME, NODE_EXISTS
from shiftwright.diagnosis.machines.advice import NAME_THE_HOST, is_localhost
from shiftwright.diagnosis.machines.approver import refusals
from shiftwright.diagnosis.machines.index import MachineIndex
from shiftwright.diagnosis.machines.sets import NAMESPACE, addresses_of
from shiftwright.diagnosis.machines.zones import INFRASTRUCTURE
from shiftwright.engine.changes.certificates import ApproveCsr
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.conditions.nodes import HostAsks, HostServes, NodeReady, NodeRegistered
from shiftwright.engine.ids import NO_ADDRESSES
from shiftwright.engine.step import Step
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Ref, Severity
from shiftwright.model.objects import dig, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote, some
from shiftwright.workflows.add_node.inputs import AddNode

_ON_PREMISES = ("None", "BareMetal", "VSphere", "Nutanix", "External")
_BOOT, _JOIN = 3600, 1200  # seconds


def problems(given: AddNode, cluster: Snapshot) -> Iterator[Finding]:
    applicant = _applicant(given, cluster)
    host = applicant.host
    if applicant.has_joined:
        summary = f"{host} is a Ready node already, and asks for nothing"
        yield Finding(
            NODE_EXISTS,
            Severity.WARNING,
            host,
            summary,
            fix="If you meant another host, correct host=",
            about=Ref("Node", host),
        )
        return
    if is_localhost(host) and not applicant.node:
        summary = f"{host} is what a host calls itself when it got no hostname from DHCP or reverse DNS"
        yield Finding(
            HOST_NAME, Severity.ERROR, host, summary, fix=NAME_THE_HOST, waivable=True, about=Ref("Host", host)
        )
    if applicant.node and not applicant.has_certificate("client"):
        summary = f"{host} is a node already, so you will be asked before it gets a new client certificate"
        evidence = ("Either the host was reinstalled or its certificate expired, or someone is posing as it.",)
        yield Finding(NODE_EXISTS, Severity.WARNING, host, summary, evidence, about=Ref("Node", host))
    if not given.addresses and not applicant.has_certificate("serving"):
        summary = f"No addresses are given, so this run approves no serving CSR that names an IP address of {host}"
        evidence = ("The cluster's approver does, if the host has a Machine with those addresses.",)
        fix = "Give the host's addresses in addresses="
        if reported := addresses_of(applicant.node or {}, "InternalIP", "ExternalIP"):
            fix = f"Its Node reports {some(reported)}. If they are the host's, give them in addresses="
        yield Finding(NO_ADDRESSES, Severity.WARNING, host, summary, evidence, fix, about=Ref("Host", host))


def conflicts(given: AddNode, cluster: Snapshot) -> Iterator[Finding]:
    applicant, index = _applicant(given, cluster), MachineIndex(cluster, few=True)
    yield from applicant.mismatches()
    for request in filter(None, (applicant.due("client"), applicant.due("serving"))):
        if machine := index.machine_of(applicant.host):
            summary = (
                f"{applicant.host} belongs to the Machine {name_of(machine)}, whose approver has left {request.name}"
            )
            evidence = tuple(refusals(index, request, machine))
            about = Ref("CertificateSigningRequest", request.name)
            yield Finding(
                CSR_PENDING,
                Severity.WARNING,
                request.name,
                f"{summary} pending",
                evidence,
                about=about,
                since=request.made,
            )


def steps(given: AddNode, cluster: Snapshot) -> Iterator[Step]:
    applicant = _applicant(given, cluster)
    host, node = applicant.host, Address("nodes", name=applicant.host)
    final: tuple[HostServes, ...] = ()
    if not applicant.has_joined:
        yield from _certificate(applicant, "client")
        yield from _certificate(applicant, "serving")
        final = (HostServes(host_serves=host, addresses=given.addresses),)
    if given.labels:
        if not applicant.node:
            yield Step(
                title=f"Wait for {host} to register", until=(NodeRegistered(node_registered=host),), timeout=_JOIN
            )
        yield Step(title=f"Label {host}", do=Mark(mark=node, labels=given.node_labels))
    ready = NodeReady(node_ready=host, labels=given.node_labels)
    yield Step(title=f"Wait for {host} to be Ready", until=(ready, *final), timeout=_JOIN, watch=node)


def _certificate(applicant: JoiningHost, purpose: Purpose) -> Iterator[Step]:
    host, addresses = applicant.host, applicant.addresses
    if applicant.has_certificate(purpose):
        return
    if not applicant.due(purpose):
        asks = (HostAsks(host_asks=purpose, host=host, addresses=addresses),)
        if purpose == "client" and not applicant.node:
            yield Step(title=f"Boot {host}", note=_how_to_boot(applicant), until=asks, timeout=_BOOT)
        else:
            yield Step(title=f"Wait for the {purpose} CSR of {host}", until=asks, timeout=_JOIN)
    names = ", ".join((host, *addresses))
    rule = (
        "OpenShift's node bootstrapper sent it"
        if purpose == "client"
        else f"the node sent it, and it names only {names}"
    )
    yield Step(
        title=f"Approve the {purpose} CSR of {host}",
        note=f"Only its newest, and only if {rule}.",
        do=ApproveCsr(approve_csr=purpose, host=host, addresses=addresses),
    )


def _how_to_boot(applicant: JoiningHost) -> str:
    cluster, host = applicant.cluster, applicant.host
    status = dig(cluster.attempt(cluster.get, INFRASTRUCTURE), "status", default={})
    platform = dig(status, "platformStatus", "type") or status.get("platform") or "None"
    server = str(status.get("apiServerInternalURI") or "https://api-int.DOMAIN").removesuffix(":6443")
    release = cluster.platform.openshift_release
    if release and release >= (4, 17) and platform in _ON_PREMISES:
        how = [
            "Make a boot image. This starts a pod in the cluster, and needs your registry credentials:",
            f"  oc adm node-image create --mac-address=MAC --hostname={quote(host)}",
            "Boot the host from the image. To follow it:",
            f"  oc adm node-image monitor --ip-addresses {quote(next(iter(applicant.addresses), 'IP'))}",
        ]
    else:
        # The managed Secret, and the coreos-installer command, came with 4.6.
        is_early = release is not None and release < (4, 6)
        secret = "worker-user-data" if is_early else "worker-user-data-managed"
        how = [
            "Get the workers' Ignition config" + (":" if is_early else " (from worker-user-data, if this is absent):"),
            f"  oc extract -n {NAMESPACE} secret/{secret} --keys=userData --to=- >worker.ign",
            f"Boot the RHCOS installer of {cluster.platform} on the host, and install with that config:",
            "  kernel arguments: coreos.inst.install_dev=DISK coreos.inst.ignition_url=URL_OF_worker.ign"
            if is_early
            else "  sudo coreos-installer install /dev/DISK --ignition-file worker.ign",
        ]
    return "\n".join([*how, f"Its hostname has to be {host}, and it has to reach {server}:22623. It reboots once."])


def _applicant(given: AddNode, cluster: Snapshot) -> JoiningHost:
    assert given.host
    return JoiningHost(cluster, given.host, given.addresses)
