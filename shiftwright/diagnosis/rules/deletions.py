"""Namespaces whose deletion does not end. The conditions are those of Kubernetes' namespace controller."""

import re
from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.events import gist
from shiftwright.diagnosis.pods.failures import GRACE
from shiftwright.diagnosis.pods.unready import FINALIZER_ADVICE
from shiftwright.diagnosis.pods.workloads import is_older
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.needs import watch
from shiftwright.model.objects import condition, dig, holds, moment, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote, some

NAMESPACE_TERMINATING = declare(
    "namespace-terminating",
    "A namespace is still there 10 minutes after its deletion. The finding names the API, finalizer or objects that "
    "hold it.",
)


@rule(Layer.SERVICES, watch("namespaces", "spec", "status"), namespaced=True, optional="deleted namespaces")
def deleted_namespaces(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    faults: dict[tuple[str, tuple[Ref, ...]], list[Finding]] = {}
    for obj in cluster.all(Address("namespaces", name=namespace)):
        if is_older(cluster, stamp := dig(obj, "metadata", "deletionTimestamp"), GRACE):
            why, fix, caused_by = _why(obj)
            finding = Finding(NAMESPACE_TERMINATING, Severity.WARNING, name_of(obj), why, fix=fix, caused_by=caused_by)
            finding = replace(finding, about=Ref.of("Namespace", obj), since=moment(stamp))
            faults.setdefault((why, caused_by), []).append(finding)
    for alike in faults.values():
        names = some((one.subject for one in alike), 3)
        who = f"{len(alike)} namespaces ({names}) are" if alike[1:] else f"Namespace {names} is"
        yield replace(alike[0], summary=f"{who} stuck in Terminating: {alike[0].summary}")


def _said(obj: Obj, kind: str) -> str:
    return str(condition(obj, kind).get("message") or "") if holds(obj, kind) else ""


def _why(obj: Obj) -> tuple[str, str, tuple[Ref, ...]]:
    """What holds it, the advice, and what would explain it."""
    name = name_of(obj)
    if apis := list(
        dict.fromkeys(re.findall(r"([a-z0-9.-]+/v\w+): ", _said(obj, "NamespaceDeletionDiscoveryFailure")))
    ):
        fix = (
            "Bring that API's server back, or delete its APIService if the add-on is gone for good. "
            "Removing the namespace's finalizer would leave its objects in etcd."
        )
        return f"the API {some(apis, 3)} does not answer", fix, tuple(map(links.api_group, apis))
    left = [kind.rstrip(".") for kind in re.findall(r"(\S+) has \d+ resource", _said(obj, "NamespaceContentRemaining"))]
    own = (links.deletion_in(name),) if {"pods", "persistentvolumeclaims"} & set(left) else ()
    look = f"See them: oc get {quote(','.join(left))} -n {quote(name)}" if left else ""
    if finalizers := re.findall(r"(\S+) in \d+ resource", _said(obj, "NamespaceFinalizersRemaining")):
        why = f"the finalizer {some(finalizers, 3)} holds its {some(left, 3) or 'objects'}"
        return why, f"{FINALIZER_ADVICE}\n{look}".strip(), own
    if failure := _said(obj, "NamespaceDeletionContentFailure"):
        hooks = map(links.webhook, re.findall(r'calling webhook "([^"]+)"', failure))
        return gist(failure), "Correct what the message names. The controller tries again by itself.", (*hooks, *own)
    if left:
        return f"it still holds {some(left)}", look, own
    finalizers = [*dig(obj, "metadata", "finalizers", default=[]), *dig(obj, "spec", "finalizers", default=[])]
    if others := [one for one in finalizers if one != "kubernetes"]:
        return f"it has the finalizer {some(others, 3)}", FINALIZER_ADVICE, ()
    fix = "Look for an APIService that is not available, and read the log of kube-controller-manager."
    return "no condition says why", fix, (links.deletion_in(name), links.CONTROLLER_MANAGER)
