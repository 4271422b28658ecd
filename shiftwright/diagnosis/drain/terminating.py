"""Why evicted pods do not go away."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from shiftwright.diagnosis import links
from shiftwright.diagnosis.pods.workloads import addressed, listed, verb
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref
from shiftwright.model.objects import dig, moment, qualified_name
from shiftwright.text import some, span


def terminating(finding: Finding, pods: Sequence[Obj], now: datetime) -> Finding:
    """The finding, whose summary gives the effect, with the cause before that. The pods have the same finalizers."""
    pod, finalizers = pods[0], dig(pods[0], "metadata", "finalizers", default=[])
    left = ((moment(pod["metadata"]["deletionTimestamp"]) or now) - now).total_seconds()
    if left > 0:
        cause = f"{verb(pods, 'has', 'have')} {span(left)} of terminationGracePeriodSeconds left"
        fix = "Wait: it may be finishing its work. Ask its owner before you cut that short."
    elif finalizers:
        cause = f"{verb(pods, 'is', 'are')} held in Terminating by the finalizer {some(finalizers, 3)}"
        fix = (
            "Bring back the controller that owns the finalizer. Only if it is gone for good, remove the finalizer, "
            f"which skips its cleanup: oc edit pod {addressed(pod)}"
        )
    else:
        cause = f"{verb(pods, 'is', 'are')} still Terminating {span(-left)} after the grace period"
        fix = (
            f"The kubelet of {node_of(pod)} cannot stop it or unmount its volumes: its log says which. "
            "A forced deletion would leave the process running, and its volumes in use."
        )
        finding = replace(finding, caused_by=tuple(links.node_ready(node_of(one)) for one in pods))
    return replace(
        finding,
        subject=qualified_name(pod),
        summary=f"{cause}, so {finding.summary}",
        evidence=(listed(pods), *finding.evidence),
        fix=fix,
        about=Ref.of("Pod", pod),
        breaks=(*finding.breaks, *(Ref.of("Pod", one) for one in pods)),
    )
