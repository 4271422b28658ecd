"""Infra nodes need no subscription only while no application runs on them."""

import re
from collections.abc import Iterator

from shiftwright.diagnosis.scheduling import is_finished, node_of, untolerated
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import controller_of, dig, is_deleting, labels_of, name_of, qualified_name
from shiftwright.model.platform import Flavour, Platform
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, quote, some

AGENTS_ON_INFRA = declare(
    "agents-on-infra", "DaemonSets from outside the platform run on infra nodes. They need no subscription."
)
APPLICATIONS_ON_INFRA = declare(
    "applications-on-infra",
    "Pods from outside the platform's namespaces run on infra nodes. DaemonSets are listed apart, as "
    "`agents-on-infra`.",
)
INFRA_NODES_CLEAR = declare("infra-nodes-clear", "No application runs on the infra nodes.")

INFRA_ROLE = "node-role.kubernetes.io/infra"

# The platform's own namespaces, and those of the Red Hat management products that may share its nodes.
_INFRASTRUCTURE = re.compile(r"openshift(-.*)?|kube-.*|open-cluster-management(-.*)?|multicluster-engine|stackrox")
_MOST_LISTED = 40


def infra_label(platform: Platform) -> dict[str, str]:
    """The label that this release gives its infra nodes."""
    if platform.flavour is not Flavour.OPENSHIFT3:
        return {INFRA_ROLE: ""}
    # Origin 1.x aside, OpenShift 3.N runs Kubernetes 1.N.
    release = platform.openshift_release or platform.kubernetes_release
    return {"region": "infra"} if release and release[1] < 10 else {INFRA_ROLE: "true"}


def applications_on_infra_nodes(cluster: Snapshot) -> Iterator[Finding]:
    """Check that no application runs on an infra node."""
    if cluster.platform.flavour is not Flavour.OPENSHIFT4:
        return
    nodes = [node for node in cluster.all("nodes") if INFRA_ROLE in labels_of(node)]
    if not nodes:
        return
    lists = [Address("pods", fields=f"spec.nodeName={name_of(node)}") for node in nodes]
    cluster.want(*lists)
    foreign = [pod for address in lists for pod in cluster.all(address) if _is_foreign(pod)]
    agents = [pod for pod in foreign if dig(controller_of(pod), "kind") == "DaemonSet"]
    untainted = [name_of(node) for node in nodes if not untolerated([], node)]
    is_anywhere_else = any(node not in nodes and not untolerated([], node) for node in cluster.all("nodes"))
    if applications := [pod for pod in foreign if pod not in agents]:
        yield _applications(applications, untainted if is_anywhere_else else [])
    else:
        summary = f"No application runs on the {count(len(nodes), 'infra node')}"
        evidence = (f"No taint keeps applications off {some(untainted)}.",) if untainted else ()
        yield Finding(INFRA_NODES_CLEAR, Severity.INFO, "infra nodes", summary, evidence)
    if agents:
        summary = "DaemonSets from outside the platform run on infra nodes; node agents do not count as applications"
        yield Finding(AGENTS_ON_INFRA, Severity.INFO, "infra nodes", summary, _listed(agents))


def _is_foreign(pod: Obj) -> bool:
    return not (_INFRASTRUCTURE.fullmatch(pod["metadata"]["namespace"]) or is_finished(pod) or is_deleting(pod))


def _applications(pods: list[Obj], untainted: list[str]) -> Finding:
    used = sorted(set(map(node_of, pods)))
    summary = f"Infra nodes that run applications need a subscription: {count(len(pods), 'pod')} on {some(used)}"
    fix = (
        "Ask their owners whether these workloads belong there. If not, and the workers can take them, remove any "
        "toleration of the infra taint from their templates and roll them out again, which restarts their pods."
    )
    if exposed := [name for name in used if name in untainted]:
        fix += (
            " A taint keeps new pods off, but also the router, the registry and monitoring unless they tolerate it, "
            f"so run their moves again afterwards: "
            f"oc adm taint nodes {' '.join(map(quote, exposed))} {INFRA_ROLE}:NoSchedule"
        )
    return Finding(APPLICATIONS_ON_INFRA, Severity.WARNING, "infra nodes", summary, _listed(pods), fix)


def _listed(pods: list[Obj]) -> tuple[str, ...]:
    lines = sorted(f"{qualified_name(pod)} on {node_of(pod)}" for pod in pods)
    if rest := lines[_MOST_LISTED:]:
        namespaces = dict.fromkeys(line.partition("/")[0] for line in rest)
        return (*lines[:_MOST_LISTED], f"and {len(rest)} more, in {some(namespaces, 20)}")
    return tuple(lines)
